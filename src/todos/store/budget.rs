//! The claims that count against an endpoint's budget. Each endpoint's are numbered in order.

use crate::{
    base::{EndpointId, Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct PastClaim in "budget_claims" {
        pub at: Time,
        /// The time at which this was read.
        pub now: Time = "now_ms()",
    }
}

record! {
    /// All the claims that are kept for one endpoint.
    pub struct KeptClaims in "oldest" {
        pub endpoint_id: EndpointId,
        pub count: i64 =
            "(SELECT max(number) FROM budget_claims WHERE endpoint_id = id) - oldest.number + 1",
        pub oldest_at: Time = "oldest.at",
    }
}

/// Records a claim, and returns its number.
pub async fn insert(tx: &Tx, endpoint: &EndpointId, at: Time) -> Result<i64> {
    let insert = "
        INSERT INTO budget_claims (endpoint_id, number, at)
        VALUES ($1,
                COALESCE((SELECT max(number) FROM budget_claims WHERE endpoint_id = $1), 0) + 1,
                $2)
        RETURNING number";
    tx.one(insert, &[endpoint, &at]).await
}

/// Deletes the claims up to `number` that were made at or before `cutoff`.
pub async fn forget(tx: &Tx, endpoint: &EndpointId, number: i64, cutoff: Time) -> Result<()> {
    let forget = "DELETE FROM budget_claims WHERE endpoint_id = $1 AND number <= $2 AND at <= $3";
    tx.defer(forget, &[endpoint, &number, &cutoff]).await
}

/// The claim that is `nth` from the end, where the latest is the first.
pub async fn nth_latest(
    reader: &Reader,
    endpoint: &EndpointId,
    nth: i64,
) -> Result<Option<PastClaim>> {
    let nth_latest = sql!(
        "SELECT {} FROM budget_claims
         WHERE endpoint_id = $1
           AND number = (SELECT max(number) FROM budget_claims WHERE endpoint_id = $1) + 1 - $2",
        PastClaim::COLUMNS
    );
    reader.optional(nth_latest, &[endpoint, &nth]).await
}

pub async fn count_since(reader: &Reader, endpoint: &EndpointId, since: Time) -> Result<i64> {
    let count = "SELECT count(*) FROM budget_claims WHERE endpoint_id = $1 AND at > $2";
    reader.one(count, &[endpoint, &since]).await
}

pub async fn kept_by_endpoint(reader: &Reader) -> Result<Vec<KeptClaims>> {
    // `CROSS JOIN` has SQLite start from the endpoints, and probe each one's claims.
    let kept = sql!(
        "SELECT {} FROM endpoints CROSS JOIN budget_claims oldest
         WHERE oldest.endpoint_id = id
           AND oldest.number = (SELECT min(number) FROM budget_claims WHERE endpoint_id = id)",
        KeptClaims::COLUMNS
    );
    reader.all(kept, &[]).await
}
