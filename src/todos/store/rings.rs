//! How often each pending todo has rung the doorbell.
//!
//! A row counts only for the `ready_at` that it names, so a todo that becomes pending again starts
//! afresh.

use crate::{
    base::{EndpointId, Result, Time},
    db::{Reader, Tx, record, sql},
    todos::{handling::Priority, todo::Todo},
};

record! {
    pub struct Rung in "rings" {
        pub count: i64 = "COALESCE(rings.count, 0)",
        /// When the todo may ring again, if it has rung.
        pub next_at: Option<Time>,
    }
}

/// The todos at the front of a queue.
pub async fn oldest_pending(
    reader: &Reader,
    endpoint: &EndpointId,
    queue: &str,
    limit: i64,
) -> Result<Vec<(Todo, Rung)>> {
    let oldest = sql!(
        "SELECT {}, {} FROM todos
         LEFT JOIN rings ON rings.todo_id = todos.id AND rings.ready_at = todos.ready_at
         WHERE endpoint_id = $1 AND queue = $2 AND state = 'pending'
         ORDER BY priority, todos.ready_at, id LIMIT $3",
        Todo::columns(),
        Rung::COLUMNS
    );
    reader.all(oldest, &[endpoint, &queue, &limit]).await
}

/// The last of a queue's todos of one priority, if they became pending at or after `since`.
pub async fn newest_pending(
    reader: &Reader,
    endpoint: &EndpointId,
    queue: &str,
    priority: Priority,
    since: Time,
    limit: i64,
) -> Result<Vec<(Todo, Rung)>> {
    let newest = sql!(
        "SELECT {}, {} FROM todos
         LEFT JOIN rings ON rings.todo_id = todos.id AND rings.ready_at = todos.ready_at
         WHERE endpoint_id = $1 AND queue = $2 AND state = 'pending' AND priority = $5
           AND todos.ready_at >= $3
         ORDER BY todos.ready_at DESC, id DESC LIMIT $4",
        Todo::columns(),
        Rung::COLUMNS
    );
    reader
        .all(newest, &[endpoint, &queue, &since, &limit, &priority])
        .await
}

/// Records a ring, unless the todo has moved on or someone else has just rung for it. Returns
/// whether it did.
pub async fn try_record(tx: &Tx, todo: &Todo, rung: Rung, now: Time) -> Result<bool> {
    let record = "
        INSERT INTO rings (todo_id, ready_at, count, next_at)
        SELECT id, ready_at, $3, $4 FROM todos WHERE id = $1 AND ready_at = $2
        ON CONFLICT (todo_id) DO UPDATE SET ready_at = $2, count = $3, next_at = $4
        WHERE rings.ready_at <> $2 OR rings.next_at <= $5";
    let id = &todo.head.id;
    let ready_at = &todo.life.ready_at;
    let recorded = tx
        .execute(record, &[id, ready_at, &rung.count, &rung.next_at, &now])
        .await?;
    Ok(recorded == 1)
}

/// Forgets the rings of the todos at the front of a queue.
pub async fn forget_oldest(tx: &Tx, endpoint: &EndpointId, queue: &str, limit: i64) -> Result<()> {
    let forget = "
        DELETE FROM rings
        WHERE todo_id IN (SELECT id FROM todos
                          WHERE endpoint_id = $1 AND queue = $2 AND state = 'pending'
                          ORDER BY priority, ready_at, id LIMIT $3)";
    tx.defer(forget, &[endpoint, &queue, &limit]).await
}
