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
    /// Only todos with this text in their title or id. Both databases fold only ASCII letters.
    pub text: Option<String>,
}

impl Filter {
    /// The text as a pattern for `LIKE … ESCAPE '!'`.
    fn pattern(&self) -> Option<String> {
        let text = self.text.as_ref()?.to_ascii_lowercase();
        let escaped = text
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        Some(format!("%{escaped}%"))
    }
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
           AND id || '' < $3 AND id || '' >= $6
           AND (CAST($4 AS TEXT) IS NULL
                OR lower(title) LIKE $4 ESCAPE '!' OR id LIKE $4 ESCAPE '!')
         ORDER BY id || '' DESC LIMIT $5",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let in_one_queue = sql!(
        "SELECT {}, {} FROM todos
         WHERE endpoint_id = $1 AND queue = $7 AND state = $2
           AND '' || id < $3 AND '' || id >= $6
           AND (CAST($4 AS TEXT) IS NULL
                OR lower(title) LIKE $4 ESCAPE '!' OR id LIKE $4 ESCAPE '!')
         ORDER BY '' || id DESC LIMIT $5",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let of_one_subject = sql!(
        "SELECT {}, {} FROM todos
         WHERE subject = $7 AND state = $2 AND endpoint_id || '' = $1
           AND id || '' < $3 AND id || '' >= $6
           AND (CAST($8 AS TEXT) IS NULL OR queue = $8)
           AND (CAST($4 AS TEXT) IS NULL
                OR lower(title) LIKE $4 ESCAPE '!' OR id LIKE $4 ESCAPE '!')
         ORDER BY id || '' DESC LIMIT $5",
        Head::COLUMNS,
        Progress::COLUMNS
    );
    let Filter { before, from, .. } = filter;
    let pattern = filter.pattern();
    let rows = match (&filter.subject, &filter.queue) {
        (Some(subject), queue) => {
            let params: Params = &[
                endpoint, &state, before, &pattern, &limit, from, subject, queue,
            ];
            reader.all(of_one_subject, params).await?
        }
        (None, None) => {
            let params: Params = &[endpoint, &state, before, &pattern, &limit, from];
            reader.all(in_any_queue, params).await?
        }
        (None, Some(queue)) => {
            let params: Params = &[endpoint, &state, before, &pattern, &limit, from, queue];
            reader.all(in_one_queue, params).await?
        }
    };
    Ok(rows.into_iter().map(listed).collect())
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
                  AND (CAST($4 AS TEXT) IS NULL
                       OR lower(title) LIKE $4 ESCAPE '!' OR id LIKE $4 ESCAPE '!')
                ORDER BY id || '' DESC LIMIT 1)
        FROM endpoints WHERE owner_id = $1";
    let in_one_queue = "
        SELECT endpoints.id,
               (SELECT id FROM todos
                WHERE endpoint_id = endpoints.id AND queue = $5 AND state = $2 AND '' || id < $3
                  AND (CAST($4 AS TEXT) IS NULL
                       OR lower(title) LIKE $4 ESCAPE '!' OR id LIKE $4 ESCAPE '!')
                ORDER BY '' || id DESC LIMIT 1)
        FROM endpoints WHERE owner_id = $1";
    let of_one_subject = "
        SELECT endpoints.id,
               (SELECT id FROM todos
                WHERE subject = $5 AND state = $2 AND endpoint_id || '' = endpoints.id || ''
                  AND id || '' < $3
                  AND (CAST($6 AS TEXT) IS NULL OR queue = $6)
                  AND (CAST($4 AS TEXT) IS NULL
                       OR lower(title) LIKE $4 ESCAPE '!' OR id LIKE $4 ESCAPE '!')
                ORDER BY id || '' DESC LIMIT 1)
        FROM endpoints WHERE owner_id = $1";
    let before = &filter.before;
    let pattern = filter.pattern();
    match (&filter.subject, &filter.queue) {
        (Some(subject), queue) => {
            let params: Params = &[owner, &state, before, &pattern, subject, queue];
            reader.all(of_one_subject, params).await
        }
        (None, None) => {
            let params: Params = &[owner, &state, before, &pattern];
            reader.all(in_any_queue, params).await
        }
        (None, Some(queue)) => {
            let params: Params = &[owner, &state, before, &pattern, queue];
            reader.all(in_one_queue, params).await
        }
    }
}
