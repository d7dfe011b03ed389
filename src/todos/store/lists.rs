//! Listing todos, newest first.
//!
//! A *run* is one endpoint's todos in one state. An index holds each run in the order of its ids,
//! and another holds each queue's part of it. A list merges the newest of a few runs, so its cost
//! does not depend on the todos that it leaves out.
//!
//! The spelling `id || ''` selects the index `todos_by_endpoint`, and `'' || id` `todos_by_queue`.
//! `endpoint_id || ''` selects `todos_by_subject`.

use crate::{
    base::{EndpointId, OwnerId, Result, Time, TodoId},
    db::{Params, Reader, record, sql},
    todos::{
        life::{Life, State},
        todo::{Head, Todo},
    },
};

#[derive(Debug, Clone)]
pub struct Filter {
    pub queue: Option<String>,
    pub subject: Option<String>,
    /// Only ids from this one on. A merge raises it as its page fills.
    pub from: String,
    /// Only ids below this one.
    pub before: String,
}

record! {
    /// What a list needs of a life. The attempts are left out, as they can take 130 KB a todo.
    struct Progress in "todos" {
        state: State,
        ready_at: Option<Time>,
        attempt: i64,
        not_before: Option<Time>,
        canceled: bool,
    }
}

/// A todo without its attempts. It can be shown, and must never be saved.
fn listed((head, progress): (Head, Progress)) -> Todo {
    let life = Life {
        state: progress.state,
        ready_at: progress.ready_at,
        attempt: progress.attempt,
        not_before: progress.not_before,
        is_canceled: progress.canceled,
        ..Life::new(head.created_at)
    };
    Todo::new(head, life)
}

/// The newest matches in one run, without their attempts.
pub async fn newest(
    reader: &Reader,
    endpoint: &EndpointId,
    state: State,
    filter: &Filter,
    limit: i64,
) -> Result<Vec<Todo>> {
    let in_any_queue = sql!(
        "SELECT {}, {} FROM todos
         WHERE endpoint_id = $1 AND state = $2
           AND id || '' < $3 AND id || '' >= $5
         ORDER BY id || '' DESC LIMIT $4",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let in_one_queue = sql!(
        "SELECT {}, {} FROM todos
         WHERE endpoint_id = $1 AND queue = $6 AND state = $2
           AND '' || id < $3 AND '' || id >= $5
         ORDER BY '' || id DESC LIMIT $4",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let of_one_subject = sql!(
        "SELECT {}, {} FROM todos
         WHERE subject = $6 AND state = $2 AND endpoint_id || '' = $1
           AND id || '' < $3 AND id || '' >= $5
           AND (CAST($7 AS TEXT) IS NULL OR queue = $7)
         ORDER BY id || '' DESC LIMIT $4",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let Filter { before, from, .. } = filter;
    let rows = match (&filter.subject, &filter.queue) {
        (Some(subject), queue) => {
            let params: Params = &[endpoint, &state, before, &limit, from, subject, queue];
            reader.all(of_one_subject, params).await?
        }
        (None, None) => {
            let params: Params = &[endpoint, &state, before, &limit, from];
            reader.all(in_any_queue, params).await?
        }
        (None, Some(queue)) => {
            let params: Params = &[endpoint, &state, before, &limit, from, queue];
            reader.all(in_one_queue, params).await?
        }
    };
    Ok(rows.into_iter().map(listed).collect())
}

/// The todos with these ids, newest first and without their attempts.
pub async fn by_ids(reader: &Reader, ids: &Vec<String>) -> Result<Vec<Todo>> {
    let by_ids = sql!(
        "SELECT {}, {} FROM todos WHERE id IN ids($1) ORDER BY id DESC",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let rows = reader.all(by_ids, &[ids]).await?;
    Ok(rows.into_iter().map(listed).collect())
}

/// The endpoints whose todos an owner's list may show.
pub async fn endpoint_ids(reader: &Reader, owner: &OwnerId) -> Result<Vec<EndpointId>> {
    let of_owner = "SELECT id FROM endpoints WHERE owner_id = $1";
    reader.all(of_owner, &[owner]).await
}

/// For each of an owner's endpoints, the id of the newest match in this state.
pub async fn newest_id_by_endpoint(
    reader: &Reader,
    owner: &OwnerId,
    state: State,
    filter: &Filter,
) -> Result<Vec<(EndpointId, Option<TodoId>)>> {
    let in_any_queue = "
        SELECT endpoints.id,
               (SELECT id FROM todos
                WHERE endpoint_id = endpoints.id AND state = $2 AND id || '' < $3
                ORDER BY id || '' DESC LIMIT 1)
        FROM endpoints WHERE owner_id = $1";
    let in_one_queue = "
        SELECT endpoints.id,
               (SELECT id FROM todos
                WHERE endpoint_id = endpoints.id AND queue = $4 AND state = $2 AND '' || id < $3
                ORDER BY '' || id DESC LIMIT 1)
        FROM endpoints WHERE owner_id = $1";
    let of_one_subject = "
        SELECT endpoints.id,
               (SELECT id FROM todos
                WHERE subject = $4 AND state = $2 AND endpoint_id || '' = endpoints.id || ''
                  AND id || '' < $3
                  AND (CAST($5 AS TEXT) IS NULL OR queue = $5)
                ORDER BY id || '' DESC LIMIT 1)
        FROM endpoints WHERE owner_id = $1";
    let before = &filter.before;
    match (&filter.subject, &filter.queue) {
        (Some(subject), queue) => {
            let params: Params = &[owner, &state, before, subject, queue];
            reader.all(of_one_subject, params).await
        }
        (None, None) => {
            let params: Params = &[owner, &state, before];
            reader.all(in_any_queue, params).await
        }
        (None, Some(queue)) => {
            let params: Params = &[owner, &state, before, queue];
            reader.all(in_one_queue, params).await
        }
    }
}
