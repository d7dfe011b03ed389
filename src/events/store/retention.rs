//! Finding and deleting old events.
//!
//! An event is *needed* while it has a todo, or while it is quarantined for any reason but an
//! untrusted actor. Strangers can send any number of those, so they are not kept for ever.

use crate::{
    base::{EventId, Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct Arrival in "events" {
        pub id: EventId,
        pub received_at: Time,
        pub payload_size: i64,
    }
}

pub async fn arrivals_after(reader: &Reader, id: EventId, limit: i64) -> Result<Vec<Arrival>> {
    let after = sql!(
        "SELECT {} FROM events WHERE id > $1 ORDER BY id LIMIT $2",
        Arrival::COLUMNS
    );
    reader.all(after, &[&id, &limit]).await
}

pub async fn unneeded_among(reader: &Reader, ids: Vec<EventId>) -> Result<Vec<Arrival>> {
    let unneeded = sql!(
        "SELECT {} FROM events
         WHERE id IN numbers($1)
           AND NOT EXISTS (SELECT 1 FROM todos WHERE event_id = events.id)
           AND NOT EXISTS (SELECT 1 FROM holds
                           WHERE event_id = events.id AND reason <> 'untrusted_actor')",
        Arrival::COLUMNS
    );
    reader.all(unneeded, &[&ids]).await
}

/// Deletes those of these events that are still not needed, and returns how many.
pub async fn forget_unneeded(tx: &Tx, ids: Vec<EventId>) -> Result<u64> {
    let forget = "
        DELETE FROM events
        WHERE id IN numbers($1)
          AND NOT EXISTS (SELECT 1 FROM todos WHERE event_id = events.id)
          AND NOT EXISTS (SELECT 1 FROM holds
                          WHERE event_id = events.id AND reason <> 'untrusted_actor')";
    tx.execute(forget, &[&ids]).await
}
