//! What runs have used of models, by endpoint and time.

use crate::{
    base::{EndpointId, OwnerId, Result, Time},
    db::{Reader, Tx, record, sql},
    todos::{life::UsageCounts, todo::Todo},
};

const MILLISECONDS_IN_A_MINUTE: i64 = 60_000;

/// Adds to what an attempt has used in the present minute.
pub(in crate::todos) async fn add(
    tx: &Tx,
    todo: &Todo,
    seq: i64,
    now: Time,
    counts: UsageCounts,
) -> Result<()> {
    let add = "
        INSERT INTO model_usage (
            todo_id, seq, minute, endpoint_id, subject, at,
            requests, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
        ON CONFLICT (todo_id, seq, minute) DO UPDATE SET
            at = excluded.at,
            requests = model_usage.requests + excluded.requests,
            input_tokens = model_usage.input_tokens + excluded.input_tokens,
            output_tokens = model_usage.output_tokens + excluded.output_tokens,
            cache_read_tokens = model_usage.cache_read_tokens + excluded.cache_read_tokens,
            cache_write_tokens = model_usage.cache_write_tokens + excluded.cache_write_tokens";
    let minute = now.0 / MILLISECONDS_IN_A_MINUTE;
    tx.defer(
        add,
        &[
            &todo.head.id,
            &seq,
            &minute,
            &todo.head.endpoint_id,
            &todo.head.subject,
            &now,
            &counts.requests,
            &counts.input_tokens,
            &counts.output_tokens,
            &counts.cache_read_tokens,
            &counts.cache_write_tokens,
        ],
    )
    .await
}

/// The latest time after `since` from which on the endpoint has been charged `tokens` or more.
pub async fn latest_start_of(
    reader: &Reader,
    endpoint: &EndpointId,
    tokens: i64,
    since: Time,
) -> Result<Option<Time>> {
    let latest = "
        SELECT max(at) FROM (
            SELECT at, CAST(sum(input_tokens + output_tokens + cache_write_tokens)
                            OVER (ORDER BY at DESC) AS BIGINT) AS charged
            FROM model_usage WHERE endpoint_id = $1 AND at > $2
        ) AS running_sums
        WHERE charged >= $3";
    reader.one(latest, &[endpoint, &since, &tokens]).await
}

/// The tokens that the endpoint has been charged after `since`.
pub async fn charged_since(reader: &Reader, endpoint: &EndpointId, since: Time) -> Result<i64> {
    let charged = "
        SELECT CAST(COALESCE(sum(input_tokens + output_tokens + cache_write_tokens), 0) AS BIGINT)
        FROM model_usage WHERE endpoint_id = $1 AND at > $2";
    reader.one(charged, &[endpoint, &since]).await
}

record! {
    pub struct Sums in "model_usage" {
        requests: i64 = "CAST(sum(requests) AS BIGINT)",
        input_tokens: i64 = "CAST(sum(input_tokens) AS BIGINT)",
        output_tokens: i64 = "CAST(sum(output_tokens) AS BIGINT)",
        cache_read_tokens: i64 = "CAST(sum(cache_read_tokens) AS BIGINT)",
        cache_write_tokens: i64 = "CAST(sum(cache_write_tokens) AS BIGINT)",
    }
}

impl From<Sums> for UsageCounts {
    fn from(sums: Sums) -> Self {
        Self {
            requests: sums.requests,
            input_tokens: sums.input_tokens,
            output_tokens: sums.output_tokens,
            cache_read_tokens: sums.cache_read_tokens,
            cache_write_tokens: sums.cache_write_tokens,
        }
    }
}

/// The usage of an owner's endpoints, or of one of them, from a time on.
pub struct Scope {
    pub owner: OwnerId,
    pub only: Option<EndpointId>,
    pub since: Time,
}

const IN_SCOPE: &str = "
    FROM endpoints JOIN model_usage ON model_usage.endpoint_id = endpoints.id
    WHERE endpoints.owner_id = $1
      AND (CAST($2 AS TEXT) IS NULL OR endpoints.id = $2)
      AND model_usage.at >= $3";

impl Scope {
    /// By the endpoint's slug.
    pub async fn by_endpoint(&self, reader: &Reader) -> Result<Vec<(String, Sums)>> {
        let sums = sql!("SELECT slug, {} {} GROUP BY slug", Sums::COLUMNS, IN_SCOPE);
        reader
            .all(sums, &[&self.owner, &self.only, &self.since])
            .await
    }

    pub async fn by_subject(&self, reader: &Reader) -> Result<Vec<(Option<String>, Sums)>> {
        let sums = sql!(
            "SELECT subject, {} {} GROUP BY subject",
            Sums::COLUMNS,
            IN_SCOPE
        );
        reader
            .all(sums, &[&self.owner, &self.only, &self.since])
            .await
    }

    /// By the day in UTC, which is given by its first report.
    pub async fn by_day(&self, reader: &Reader) -> Result<Vec<(Time, Sums)>> {
        let sums = sql!(
            "SELECT min(model_usage.at), {} {} GROUP BY minute / (24 * 60)",
            Sums::COLUMNS,
            IN_SCOPE
        );
        reader
            .all(sums, &[&self.owner, &self.only, &self.since])
            .await
    }
}

/// Deletes up to `limit` rows from before `cutoff`, and returns how many.
pub async fn forget_old(tx: &Tx, cutoff: Time, limit: i64) -> Result<u64> {
    let forget = "
        DELETE FROM model_usage WHERE (todo_id, seq, minute) IN (
            SELECT todo_id, seq, minute FROM model_usage WHERE at < $1
            ORDER BY at LIMIT $2 FOR UPDATE SKIP LOCKED)";
    tx.execute(forget, &[&cutoff, &limit]).await
}
