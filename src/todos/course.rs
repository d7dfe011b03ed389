//! A todo's course: all that has happened to it, without its payload or results.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    change,
    store::rows,
    todo::Todo,
    view::{AttemptRow, Row},
};
use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Time, TodoId},
    db::Reader,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Course {
    #[serde(flatten)]
    pub row: Row,
    pub endpoint_id: EndpointId,
    pub ended_at: Option<Time>,
    pub superseded_by: Option<TodoId>,
    /// The todo whose unsent actions this one waits for.
    pub awaits_actions_of: Option<TodoId>,
    /// The todos that its completions handed work to.
    pub handoffs: Vec<TodoId>,
    pub attempts_total: i64,
    /// The latest 50, oldest first.
    pub attempts: Vec<AttemptRow>,
}

impl Course {
    /// `endpoint` is the todo's own.
    pub fn of(mut todo: Todo, endpoint: &Endpoint) -> Self {
        todo.settle(endpoint, endpoint.now);
        let row = Row::of(&todo, endpoint);
        let life = todo.life;
        let endings = life
            .attempts
            .iter()
            .filter_map(|attempt| attempt.ending.as_ref());
        Self {
            row,
            endpoint_id: todo.head.endpoint_id,
            ended_at: life.ended_at,
            superseded_by: life.superseded_by,
            awaits_actions_of: life.awaits_actions_of,
            handoffs: endings
                .filter_map(|ending| ending.next_id.clone())
                .collect(),
            attempts_total: life.attempts_total,
            attempts: life.attempts.iter().map(AttemptRow::of).collect(),
        }
    }
}

/// Reads a todo that the caller has been authorized for.
pub async fn find_todo(reader: &Reader, id: &TodoId) -> Result<Todo> {
    let found = rows::find(reader, id).await?;
    let (todo, _result) = found.ok_or_else(|| change::not_found(id))?;
    Ok(todo)
}
