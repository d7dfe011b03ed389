//! The tables `grant_widenings` and `dismissals`: the times from which `doctor` judges afresh.

use crate::{
    access::Authority,
    base::{EndpointId, OwnerId, Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    /// When an endpoint's grant last gained a verb.
    pub struct GrantWidening in "grant_widenings" {
        pub endpoint_id: EndpointId,
        pub widened_at: Time,
    }
}

pub async fn grant_widenings(reader: &Reader, owner: &OwnerId) -> Result<Vec<GrantWidening>> {
    let select = sql!(
        "SELECT {}
         FROM grant_widenings
         JOIN endpoints ON endpoints.id = grant_widenings.endpoint_id
         WHERE endpoints.owner_id = $1",
        GrantWidening::COLUMNS
    );
    reader.all(select, &[owner]).await
}

pub async fn record_grant_widening(tx: &Tx, authority: &Authority) -> Result<()> {
    let endpoint = authority.endpoint();
    let upsert = "INSERT INTO grant_widenings (endpoint_id, widened_at)
                  VALUES ($1, $2)
                  ON CONFLICT (endpoint_id) DO UPDATE SET widened_at = $2";
    tx.defer(upsert, &[&endpoint.id, &endpoint.now]).await
}

record! {
    /// When the operator last dismissed an endpoint's findings of one kind.
    pub struct Dismissal in "dismissals" {
        pub endpoint_id: EndpointId,
        pub kind: String,
        /// Which finding of that kind, or empty for all of them.
        pub topic: String,
        pub dismissed_at: Time,
    }
}

pub async fn dismissals(reader: &Reader, owner: &OwnerId) -> Result<Vec<Dismissal>> {
    let select = sql!(
        "SELECT {}
         FROM dismissals
         JOIN endpoints ON endpoints.id = dismissals.endpoint_id
         WHERE endpoints.owner_id = $1",
        Dismissal::COLUMNS
    );
    reader.all(select, &[owner]).await
}

/// A dismissal from an older page does not undo a later one.
pub async fn record_dismissal(tx: &Tx, dismissal: &Dismissal) -> Result<()> {
    let upsert = "INSERT INTO dismissals (endpoint_id, kind, topic, dismissed_at)
                  VALUES ($1, $2, $3, $4)
                  ON CONFLICT (endpoint_id, kind, topic) DO UPDATE SET dismissed_at = $4
                  WHERE dismissals.dismissed_at < $4";
    let Dismissal {
        endpoint_id,
        kind,
        topic,
        dismissed_at,
    } = dismissal;
    tx.defer(upsert, &[endpoint_id, kind, topic, dismissed_at])
        .await
}
