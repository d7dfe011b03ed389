//! What the operator does to todos: find, retry, release and cancel them, one or many.

mod bulk;
mod search;

pub use bulk::{Bulk, Bulked, bulk};
use schemars::JsonSchema;
pub use search::{FoundPage, SearchAll, search_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Outcome, Row, Todo, life::Life, queues::restart_clock};
use crate::{
    access::{Endpoint, Permit},
    audit::Entry,
    base::{Result, Time, TodoId},
    db::{Lock, Tx},
    node::Node,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Retry,
    Release,
    Cancel,
}

impl Action {
    /// A retry must not hide a todo on a queue that the endpoint has dropped. On an endpoint that has ended it is allowed, so
    /// that work which a thief marked as done can follow a move.
    fn check(self, endpoint: &Endpoint, queue: Option<&str>) -> Result<()> {
        if self == Self::Retry {
            endpoint.queue(queue)?;
        }
        Ok(())
    }

    /// Gives the todo's new result, if that changes.
    fn apply(self, life: &mut Life, now: Time) -> Result<Option<Value>> {
        match self {
            Self::Retry => life.retry(now).map(|()| Some(Value::Null)),
            Self::Release => life.interrupt(now, Outcome::Released).map(|()| None),
            Self::Cancel => life.cancel(now).map(|()| Some(json!({"canceled": true}))),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct One {
    pub id: TodoId,
}

pub async fn retry(node: Node, permit: Permit, args: One) -> Result<Row> {
    act(node, permit, args.id, Action::Retry).await
}

pub async fn release(node: Node, permit: Permit, args: One) -> Result<Row> {
    act(node, permit, args.id, Action::Release).await
}

pub async fn cancel(node: Node, permit: Permit, args: One) -> Result<Row> {
    act(node, permit, args.id, Action::Cancel).await
}

async fn act(node: Node, permit: Permit, id: TodoId, action: Action) -> Result<Row> {
    let act = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Shared).await?;
        let endpoint = permit.endpoint();
        let (mut todo, now) = Todo::lock(node, tx, &permit, &id).await?;
        action.check(endpoint, Some(&todo.head.queue))?;
        let result = action.apply(&mut todo.life, now)?;
        todo.save(node, tx, endpoint, result.as_ref()).await?;
        if action != Action::Cancel {
            restart_clock(tx, &endpoint.id, Some(&todo.head.queue), now).await?;
        }
        Entry::new(&permit, action).todo(&id).record(tx).await?;
        Ok(todo.row(endpoint))
    };
    node.db.legacy_write(act).await
}
