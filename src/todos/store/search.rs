//! Todos as a search reads them: only what it compares and filters by.

use std::ops::RangeInclusive;

use super::lists::Filter;
use crate::{
    base::{EndpointId, EventId, Result, TodoId},
    db::{Reader, Tx, record, sql},
    todos::life::State,
};

record! {
    pub struct Searchable in "todos" {
        pub id: TodoId,
        pub event_id: EventId,
        pub title: String,
        pub endpoint_id: EndpointId,
        pub queue: String,
        pub subject: Option<String>,
        pub(in crate::todos) state: State,
    }
}

pub async fn count_of_events_in(reader: &Reader, ids: &RangeInclusive<EventId>) -> Result<i64> {
    let count = "SELECT count(*) FROM todos WHERE event_id BETWEEN $1 AND $2";
    reader.one(count, &[ids.start(), ids.end()]).await
}

pub async fn of_events_in(
    reader: &Reader,
    ids: &RangeInclusive<EventId>,
) -> Result<Vec<Searchable>> {
    let in_range = sql!(
        "SELECT {} FROM todos WHERE event_id BETWEEN $1 AND $2",
        Searchable::COLUMNS
    );
    reader.all(in_range, &[ids.start(), ids.end()]).await
}

pub async fn of_events(reader: &Reader, ids: &Vec<EventId>) -> Result<Vec<Searchable>> {
    let listed = sql!(
        "SELECT {} FROM todos WHERE event_id IN numbers($1)",
        Searchable::COLUMNS
    );
    reader.all(listed, &[ids]).await
}

/// Records a todo that was made after its event was stored, and which the index may therefore lack.
pub async fn mark_late(tx: &Tx, id: &TodoId) -> Result<()> {
    let mark = "INSERT INTO late_todos (todo_id) VALUES ($1)";
    tx.defer(mark, &[id]).await
}

/// Takes the mark off those of these todos that have it, once the index has them.
pub async fn unmark_late(tx: &Tx, ids: &Vec<String>) -> Result<()> {
    let unmark = "DELETE FROM late_todos WHERE todo_id IN ids($1)";
    tx.defer(unmark, &[ids]).await
}

pub async fn late(reader: &Reader) -> Result<Vec<Searchable>> {
    let marked: Vec<String> = reader.all("SELECT todo_id FROM late_todos", &[]).await?;
    let by_id = sql!(
        "SELECT {} FROM todos WHERE id IN ids($1)",
        Searchable::COLUMNS
    );
    reader.all(by_id, &[&marked]).await
}

/// Up to `limit` todos of these endpoints in one state, with the filter's subject or else its queue.
pub(in crate::todos) async fn some(
    reader: &Reader,
    endpoint_ids: &Vec<String>,
    state: State,
    filter: &Filter,
    limit: i64,
) -> Result<Vec<Searchable>> {
    // Each order is that of an index in `lists`, and keeps PostgreSQL from reading the whole table.
    if let Some(subject) = &filter.subject {
        let of_subject = sql!(
            "SELECT {} FROM todos
             WHERE subject = $4 AND state = $2 AND (endpoint_id || '') IN ids($1)
             ORDER BY endpoint_id || '', id || '' LIMIT $3",
            Searchable::COLUMNS
        );
        return reader
            .all(of_subject, &[endpoint_ids, &state, &limit, subject])
            .await;
    }
    if let Some(queue) = &filter.queue {
        let in_queue = sql!(
            "SELECT {} FROM todos
             WHERE endpoint_id IN ids($1) AND queue = $4 AND state = $2
             ORDER BY endpoint_id, '' || id LIMIT $3",
            Searchable::COLUMNS
        );
        return reader
            .all(in_queue, &[endpoint_ids, &state, &limit, queue])
            .await;
    }
    let in_any_queue = sql!(
        "SELECT {} FROM todos
         WHERE endpoint_id IN ids($1) AND state = $2
         ORDER BY endpoint_id, id || '' LIMIT $3",
        Searchable::COLUMNS
    );
    reader
        .all(in_any_queue, &[endpoint_ids, &state, &limit])
        .await
}
