//! Which todos can be claimed, and in what order. No other file decides either.
//!
//! A todo is *claimable* when its state is `pending`. The clock has no say, so no step of the clock
//! can hide one. Those of a queue are claimed in the order of `todos_pending`: by priority,
//! and then the one that has been pending longest. The first is the queue's *front*.
//!
//! A todo that waits for its subject is in no index of this file, so any number of them cost a claim
//! nothing. Any other live todo waits for a time, in `todos_due`. Once that has come it is *due*,
//! and settling it makes it pending or dead. The sweep does so twice a second, and a claim that
//! finds a due todo does so at once, so a claim never depends on the sweep.

use super::rows::{self, Locked};
use crate::{
    base::{EndpointId, Result, Time, TodoId},
    db::{Reader, Tx, record, sql},
    events::{Body, MaybeBody},
    node::LARGEST_BATCH,
    todos::{handling::Priority, life::State, todo::Todo},
};

record! {
    /// A pending todo's place among the pending. The lesser is claimed first.
    #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Place in "todos" {
        pub priority: Priority,
        pub ready_at: Time,
        pub id: TodoId,
        pub queue: String,
    }
}

pub async fn place_of_front(
    reader: &Reader,
    endpoint: &EndpointId,
    queue: &str,
) -> Result<Option<Place>> {
    let front = sql!(
        "SELECT {} FROM todos
         WHERE endpoint_id = $1 AND queue = $2 AND state = 'pending'
         ORDER BY priority, ready_at, id LIMIT 1",
        Place::COLUMNS
    );
    reader.optional(front, &[endpoint, &queue]).await
}

pub async fn front(reader: &Reader, endpoint: &EndpointId, queue: &str) -> Result<Option<Todo>> {
    let front = sql!(
        "SELECT {} FROM todos
         WHERE endpoint_id = $1 AND queue = $2 AND state = 'pending'
         ORDER BY priority, ready_at, id LIMIT 1",
        Todo::columns()
    );
    reader.optional(front, &[endpoint, &queue]).await
}

/// Locks the first `count` pending todos that nobody else has locked, up to the size of a batch. A
/// small body comes with each, which saves the claim a round trip.
///
/// Finds nothing while the endpoint has a due todo, because that one might belong ahead.
pub async fn try_lock_first(
    tx: &Tx,
    endpoint: &EndpointId,
    queue: &str,
    count: usize,
) -> Result<Vec<(Locked, MaybeBody)>> {
    // PostgreSQL must expect one row, or it would scan events and bodies while they are few, and keep
    // that plan as they grow. The inner limit and the last condition only tell it so. `+ 0` hides the
    // statistics on which it would choose to walk all events in order.
    let lock = sql!(
        "SELECT {}, headers, bytes, is_payload, content_type, routing
         FROM (SELECT * FROM (
                   SELECT {} FROM todos
                   WHERE endpoint_id = $1 AND queue = $2 AND state = 'pending'
                     AND (SELECT min(ready_at) FROM todos
                          WHERE endpoint_id = $1 AND state <> 'pending' AND ready_at <= now_ms()
                         ) IS NULL
                   ORDER BY priority, ready_at, id LIMIT {LARGEST_BATCH} FOR UPDATE SKIP LOCKED
               ) AS pending LIMIT $3) AS locked
         LEFT JOIN events ON events.id = locked.event_id + 0
         LEFT JOIN bodies ON bodies.event_id = locked.event_id + 0 AND payload_size <= {}
         WHERE locked.queue || '' = $2",
        Locked::COLUMNS,
        Todo::columns(),
        Body::LARGEST_IN_A_JOB
    );
    tx.all(lock, &[endpoint, &queue, &(count as i64)]).await
}

/// Locks the front, and waits for whoever has locked it. Finds nothing if they have taken it.
///
/// One statement would go on to wait for the next todo while it kept the lock on the first, and so
/// could deadlock with a claim that saw them in another order, or with the sweep.
pub async fn lock_front(tx: &Tx, endpoint: &EndpointId, queue: &str) -> Result<Option<Locked>> {
    let Some(front) = place_of_front(tx, endpoint, queue).await? else {
        return Ok(None);
    };
    let locked = rows::lock(tx, endpoint, &front.id).await?;
    Ok(locked.filter(|locked| locked.todo.life.state == State::Pending))
}

/// The endpoints that have a pending todo. It probes each once, however long its backlog.
pub async fn endpoints_with_pending(reader: &Reader) -> Result<Vec<EndpointId>> {
    // `id || ''` selects `todos_by_endpoint`.
    let with_pending = "
        SELECT id FROM endpoints
        WHERE revoked_at IS NULL
          AND (SELECT id FROM todos
               WHERE endpoint_id = endpoints.id AND state = 'pending'
               ORDER BY id || '' LIMIT 1) IS NOT NULL";
    reader.all(with_pending, &[]).await
}

pub async fn has_due(reader: &Reader, endpoint: &EndpointId) -> Result<bool> {
    // For `EXISTS`, PostgreSQL may scan the table in the hope of an early match.
    let first_due = "
        SELECT min(ready_at) FROM todos
        WHERE endpoint_id = $1 AND state <> 'pending' AND ready_at <= now_ms()";
    let first_due: Option<Time> = reader.one(first_due, &[endpoint]).await?;
    Ok(first_due.is_some())
}

record! {
    pub struct Due in "todos" {
        pub id: TodoId,
        pub subject: Option<String>,
    }
}

/// The todos that have been due longest.
pub async fn due(reader: &Reader, endpoint: &EndpointId, limit: i64) -> Result<Vec<Due>> {
    let due = sql!(
        "SELECT {} FROM todos
         WHERE endpoint_id = $1 AND state <> 'pending' AND ready_at <= now_ms()
         ORDER BY ready_at, id LIMIT $2",
        Due::COLUMNS
    );
    reader.all(due, &[endpoint, &limit]).await
}

/// The endpoints that have a due todo. It probes each once, however many todos wait for a time.
pub async fn endpoints_with_due(reader: &Reader) -> Result<Vec<EndpointId>> {
    let with_due = "
        SELECT id FROM endpoints
        WHERE (SELECT min(ready_at) FROM todos
               WHERE endpoint_id = endpoints.id AND state <> 'pending' AND ready_at <= now_ms()
              ) IS NOT NULL";
    reader.all(with_due, &[]).await
}
