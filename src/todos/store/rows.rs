//! Inserting, reading, locking and updating single todos.

use serde_json::Value;

use crate::{
    base::{EndpointId, EventId, Result, Time, TodoId},
    db::{Reader, Tx, record, sql},
    todos::todo::Todo,
};

record! {
    /// A todo whose row is locked. Its statement locks in a subquery named `locked`, so that the
    /// clock is read after any wait for the lock.
    pub struct Locked in "locked" {
        pub todo: Todo = "locked.*",
        pub now: Time = "now_ms()",
    }
}

/// Inserts a todo that has had no attempt.
pub async fn insert(tx: &Tx, todo: &Todo) -> Result<()> {
    let Todo { head, life, .. } = todo;
    tx.defer_row(
        "INSERT INTO todos (id, endpoint_id, queue, event_id, about, title, created_at,
                            subject, priority, webhook_id, rule_id, succession,
                            state, ready_at, not_before, place_in_line,
                            pinned_sha, awaits_actions_of, attempt, attempts_total, attempts)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
                 $18, 0, 0, '[]')",
        &[
            &head.id,
            &head.endpoint_id,
            &head.queue,
            &head.event_id,
            &head.about,
            &head.title,
            &head.created_at,
            &head.subject,
            &head.priority,
            &head.webhook_id,
            &head.rule_id,
            &head.succession,
            &life.state,
            &life.ready_at,
            &life.not_before,
            &life.place_in_line,
            &head.pinned_sha,
            &life.awaits_actions_of,
        ],
    )
    .await
}

/// Stores the todo's life, and its new result if it has one.
pub async fn update(tx: &Tx, todo: &Todo) -> Result<()> {
    let life = &todo.life;
    tx.defer_row(
        "UPDATE todos
         SET state = $2, ready_at = $3, ended_at = $4, attempt = $5, attempts_total = $6,
             attempts = $7, result = COALESCE($8, result), not_before = $9, place_in_line = $10,
             canceled = $11, superseded_by = $12, staged_seq = $13, awaits_actions_of = $14
         WHERE id = $1",
        &[
            &todo.head.id,
            &life.state,
            &life.ready_at,
            &life.ended_at,
            &life.attempt,
            &life.attempts_total,
            &life.attempts,
            &todo.new_result,
            &life.not_before,
            &life.place_in_line,
            &life.is_canceled,
            &life.superseded_by,
            &life.staged_seq,
            &life.awaits_actions_of,
        ],
    )
    .await
}

/// Returns the todo's pinned commit, which is `sha` unless it had one already.
pub async fn pin(tx: &Tx, id: &TodoId, sha: &str) -> Result<Option<String>> {
    let pin = "
        UPDATE todos SET pinned_sha = COALESCE(pinned_sha, $2) WHERE id = $1 RETURNING pinned_sha";
    tx.optional(pin, &[id, &sha]).await
}

/// Stores the records of the todo's attempts, and nothing else of its life.
pub async fn update_attempts(tx: &Tx, todo: &Todo) -> Result<()> {
    let update = "UPDATE todos SET attempts = $2 WHERE id = $1";
    tx.defer(update, &[&todo.head.id, &todo.life.attempts])
        .await
}

pub async fn reassign(tx: &Tx, id: &TodoId, to: &EndpointId) -> Result<()> {
    let reassign = "UPDATE todos SET endpoint_id = $2 WHERE id = $1";
    tx.defer(reassign, &[id, to]).await
}

/// Finds a todo, with its result.
pub async fn find(reader: &Reader, id: &TodoId) -> Result<Option<(Todo, Option<Value>)>> {
    let find = sql!(
        "SELECT {}, result FROM todos WHERE id = $1",
        Todo::columns()
    );
    reader.optional(find, &[id]).await
}

/// Locks a todo, if it is this endpoint's.
pub async fn lock(tx: &Tx, endpoint: &EndpointId, id: &TodoId) -> Result<Option<Locked>> {
    // `|| ''` leaves the planner only the primary key.
    let lock = sql!(
        "SELECT {}
         FROM (SELECT {} FROM todos WHERE id = $1 AND endpoint_id || '' = $2 FOR UPDATE) AS locked",
        Locked::COLUMNS,
        Todo::columns()
    );
    tx.optional(lock, &[id, endpoint]).await
}

/// Locks those of `ids` that are this endpoint's, and that nobody else has locked.
pub async fn try_lock_all(
    tx: &Tx,
    endpoint: &EndpointId,
    mut ids: Vec<String>,
) -> Result<Vec<Locked>> {
    // No todo has such an id, and PostgreSQL would fail the statement for all of them.
    ids.retain(|id| !id.contains('\0'));
    // `|| ''` leaves the planner only the primary key.
    let lock = sql!(
        "SELECT {}
         FROM (SELECT {} FROM todos
               WHERE id IN keys($1) AND endpoint_id || '' = $2 FOR UPDATE SKIP LOCKED) AS locked",
        Locked::COLUMNS,
        Todo::columns()
    );
    tx.all(lock, &[&ids, endpoint]).await
}

/// Locks all of an endpoint's todos that are stored as claimed.
pub async fn lock_claimed(tx: &Tx, endpoint: &EndpointId) -> Result<Vec<Locked>> {
    // `id || ''` is the order of `todos_by_endpoint`.
    let lock = sql!(
        "SELECT {}
         FROM (SELECT {} FROM todos
               WHERE endpoint_id = $1 AND state = 'claimed'
               ORDER BY id || '' FOR UPDATE) AS locked",
        Locked::COLUMNS,
        Todo::columns()
    );
    tx.all(lock, &[endpoint]).await
}

impl Todo {
    /// The todos that an event made, in the order in which it made them.
    pub async fn of_event(reader: &Reader, event: EventId) -> Result<Vec<Self>> {
        let of_event = sql!(
            "SELECT {} FROM todos WHERE event_id = $1 ORDER BY id",
            Todo::columns()
        );
        reader.all(of_event, &[&event]).await
    }
}
