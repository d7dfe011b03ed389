//! Walking through an endpoint's todos, oldest first, for a bulk action or a move.
//!
//! The spelling `id || ''` selects the index `todos_by_endpoint`.

use std::collections::BTreeSet;

use super::{counts::QueueCount, rows::Locked};
use crate::{
    base::{EndpointId, Result, Time, TodoId},
    db::{Params, Reader, Tx, sql},
    todos::{life::State, todo::Todo},
};

/// The ids above `after`, up to and including `last`.
#[derive(Debug, Clone)]
pub struct IdRange {
    pub after: String,
    pub last: TodoId,
}

/// Some of an endpoint's todos.
#[derive(Debug, Clone)]
pub struct Selection {
    pub endpoint_id: EndpointId,
    pub states: Vec<State>,
    pub ids: IdRange,
    pub queue: Option<String>,
    /// Done todos are selected only if they ended at or after this time, and were not superseded.
    pub done_since: Option<Time>,
}

/// The id of the endpoint's newest todo in any of these states.
pub async fn newest_id(
    reader: &Reader,
    endpoint: &EndpointId,
    states: &[State],
) -> Result<Option<TodoId>> {
    let newest_in_state = "
        SELECT id FROM todos
        WHERE endpoint_id = $1 AND state = $2
        ORDER BY id || '' DESC LIMIT 1";
    let mut newest = None;
    for state in states {
        let id: Option<TodoId> = reader.optional(newest_in_state, &[endpoint, state]).await?;
        newest = newest.max(id);
    }
    Ok(newest)
}

impl Selection {
    /// The ids of the oldest selected todos.
    pub async fn oldest_ids(&self, reader: &Reader, limit: i64) -> Result<Vec<TodoId>> {
        let oldest_in_state = "
            SELECT id FROM todos
            WHERE endpoint_id = $1 AND state = $2 AND id || '' > $3 AND id || '' <= $4
              AND (CAST($5 AS TEXT) IS NULL OR queue = $5)
              AND ($2 <> 'done' OR (ended_at >= $6 AND superseded_by IS NULL))
            ORDER BY id || '' LIMIT $7";
        let mut ids = BTreeSet::new();
        for state in &self.states {
            let params: Params = &[
                &self.endpoint_id,
                state,
                &self.ids.after,
                &self.ids.last,
                &self.queue,
                &self.done_since,
                &limit,
            ];
            ids.extend(reader.all::<TodoId>(oldest_in_state, params).await?);
        }
        Ok(ids.into_iter().take(limit as usize).collect())
    }

    /// Counts the selected todos, for each state and queue.
    pub async fn count(&self, reader: &Reader) -> Result<Vec<QueueCount>> {
        let count_in_state = sql!(
            "SELECT {} FROM todos
             WHERE endpoint_id = $1 AND state = $2 AND id || '' > $3 AND id || '' <= $4
               AND (CAST($5 AS TEXT) IS NULL OR queue = $5)
               AND ($2 <> 'done' OR (ended_at >= $6 AND superseded_by IS NULL))
             GROUP BY 1",
            QueueCount::COLUMNS
        );
        let mut counts = Vec::new();
        for state in &self.states {
            let params: Params = &[
                &self.endpoint_id,
                state,
                &self.ids.after,
                &self.ids.last,
                &self.queue,
                &self.done_since,
            ];
            counts.extend(reader.all(count_in_state, params).await?);
        }
        Ok(counts)
    }
}

pub async fn lock(
    tx: &Tx,
    endpoint: &EndpointId,
    state: State,
    ids: &IdRange,
) -> Result<Vec<Locked>> {
    let lock = sql!(
        "SELECT {}
         FROM (SELECT {} FROM todos
               WHERE endpoint_id = $1 AND state = $2 AND id || '' > $3 AND id || '' <= $4
               ORDER BY id || '' FOR UPDATE) AS locked",
        Locked::COLUMNS,
        Todo::columns()
    );
    tx.all(lock, &[endpoint, &state, &ids.after, &ids.last])
        .await
}

/// Gives todos to another endpoint, and returns how many there were.
pub async fn reassign(
    tx: &Tx,
    from: &EndpointId,
    to: &EndpointId,
    state: State,
    ids: &IdRange,
) -> Result<u64> {
    let reassign = "
        UPDATE todos SET endpoint_id = $5
        WHERE endpoint_id = $1 AND state = $2 AND id || '' > $3 AND id || '' <= $4";
    tx.execute(reassign, &[from, &state, &ids.after, &ids.last, to])
        .await
}
