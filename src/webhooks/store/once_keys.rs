//! The table `once_keys`: the subjects for which a `once` action has made its todos.

use crate::{
    base::{EventId, Result},
    db::{Reader, Tx},
};

/// Takes the key for this event. Returns false if another event has it.
pub async fn take(tx: &Tx, hash: &Vec<u8>, event: EventId) -> Result<bool> {
    let statement = "INSERT INTO once_keys (hash, event_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    let inserted = tx.execute(statement, &[hash, &event]).await?;
    Ok(inserted > 0)
}

/// The event that took the key, if one has.
pub async fn taken_by(reader: &Reader, hash: &Vec<u8>) -> Result<Option<EventId>> {
    let statement = "SELECT event_id FROM once_keys WHERE hash = $1";
    reader.optional(statement, &[hash]).await
}
