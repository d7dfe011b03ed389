//! The subjects that an owner's events are about.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    base::{OwnerId, Result, Time},
    db::{Reader, record, sql},
};

record! {
    /// A subject, with the title and the time of its newest event.
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    pub struct RecentSubject in "events" {
        pub subject: String,
        pub title: String,
        pub last_event_at: Time = "events.received_at",
    }
}

/// Up to `limit` of the subjects of the owner's newest `searched` events, newest first.
pub async fn recent(
    reader: &Reader,
    owner: &OwnerId,
    searched: i64,
    limit: i64,
) -> Result<Vec<RecentSubject>> {
    // The spelling `id + 0` selects the index `events_by_owner`.
    let recent = sql!(
        "SELECT {}
         FROM (SELECT max(id) AS id
               FROM (SELECT id, subject FROM events WHERE owner_id = $1
                     ORDER BY id + 0 DESC LIMIT $2) AS searched
               WHERE subject IS NOT NULL
               GROUP BY subject
               ORDER BY max(id) DESC LIMIT $3) AS newest
         JOIN events ON events.id = newest.id
         ORDER BY newest.id DESC",
        RecentSubject::COLUMNS
    );
    reader.all(recent, &[owner, &searched, &limit]).await
}

pub async fn exists(reader: &Reader, owner: &OwnerId, subject: &str) -> Result<bool> {
    let exists = "SELECT EXISTS (SELECT 1 FROM events WHERE owner_id = $1 AND subject = $2)";
    reader.one(exists, &[owner, &subject]).await
}

/// A stored subject that differs from `subject` only in the case of its ASCII letters, as the names
/// of repositories may.
pub async fn in_any_case(
    reader: &Reader,
    owner: &OwnerId,
    subject: &str,
) -> Result<Option<String>> {
    // Capitals sort first, so the range spares reading most of the index.
    let find = "
        SELECT subject FROM events
        WHERE owner_id = $1 AND subject >= $2 AND subject <= $3 AND lower(subject) = lower($3)
        LIMIT 1";
    let capitals = subject.to_ascii_uppercase();
    let small_letters = subject.to_ascii_lowercase();
    reader
        .optional(find, &[owner, &capitals, &small_letters])
        .await
}
