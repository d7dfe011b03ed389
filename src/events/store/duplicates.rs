//! The keys by which an event is recognised when it comes again.

use crate::{
    base::{EventId, Result, Time},
    db::{Reader, Tx, record, sql},
};

pub async fn event_with_key(reader: &Reader, key: Option<&Vec<u8>>) -> Result<Option<EventId>> {
    let with_key = "SELECT id FROM events WHERE duplicate_key = $1";
    reader.optional(with_key, &[&key]).await
}

/// Takes the key from an event that has no live todo, and returns whether it did.
pub async fn free_key_unless_live(tx: &Tx, event: EventId) -> Result<bool> {
    let free = "
        UPDATE events SET duplicate_key = NULL
        WHERE id = $1
          AND NOT EXISTS (SELECT 1 FROM todos WHERE event_id = $1 AND ended_at IS NULL)";
    Ok(tx.execute(free, &[&event]).await? > 0)
}

pub async fn is_kept(reader: &Reader, event: EventId) -> Result<bool> {
    let is_kept = "SELECT EXISTS (SELECT 1 FROM events WHERE id = $1)";
    reader.one(is_kept, &[&event]).await
}

/// Counts one more duplicate of an event. Only a story shows the count, so an event with no subject
/// is spared the write.
pub async fn count_one(tx: &Tx, event: EventId) -> Result<()> {
    let count = "
        UPDATE events SET duplicates = duplicates + 1, last_duplicate_at = now_ms()
        WHERE id = $1 AND subject IS NOT NULL";
    tx.defer(count, &[&event]).await
}

record! {
    #[derive(Default)]
    pub struct Counted in "events" {
        pub count: i64 = "events.duplicates",
        pub last_at: Option<Time> = "events.last_duplicate_at",
    }
}

pub async fn of_event(reader: &Reader, event: EventId) -> Result<Counted> {
    let counted = sql!("SELECT {} FROM events WHERE id = $1", Counted::COLUMNS);
    // Retention may have removed the event since the caller read it.
    Ok(reader
        .optional(counted, &[&event])
        .await?
        .unwrap_or_default())
}
