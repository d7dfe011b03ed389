//! The table `once_keys`: the subjects for which a `once` action has made its todos.

use crate::{
    base::{EventId, Result},
    db::{Reader, Tx},
    webhooks::routing::once::Once,
};

/// Takes the key for this event. Returns false if another event has it.
pub async fn take(tx: &Tx, hash: &Vec<u8>, once: Once, event: EventId) -> Result<bool> {
    let is_for_subject = once == Once::Subject;
    let inserted = tx
        .execute(
            "INSERT INTO once_keys (hash, event_id, is_for_subject) VALUES ($1, $2, $3)
             ON CONFLICT DO NOTHING",
            &[hash, &event, &is_for_subject],
        )
        .await?;
    Ok(inserted > 0)
}

pub async fn free(tx: &Tx, hash: &Vec<u8>) -> Result<()> {
    let statement = "DELETE FROM once_keys WHERE hash = $1";
    tx.defer(statement, &[hash]).await
}

/// Frees the keys that this event took by `"once": "subject"`.
pub async fn free_subject_of(tx: &Tx, event: EventId) -> Result<()> {
    let statement = "DELETE FROM once_keys WHERE event_id = $1 AND is_for_subject = 1";
    tx.defer(statement, &[&event]).await
}

/// The event that took the key, if one has.
pub async fn taken_by(reader: &Reader, hash: &Vec<u8>) -> Result<Option<EventId>> {
    let statement = "SELECT event_id FROM once_keys WHERE hash = $1";
    reader.optional(statement, &[hash]).await
}
