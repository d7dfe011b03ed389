//! Turns a stored delivery into the todos that its ruling calls for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    routing::{facts::Facts, ruling::Ruling},
    store,
};
use crate::{
    access::Endpoint,
    base::{EndpointId, EventId, Result, TodoId},
    db::Tx,
    node::Node,
    sources::Source,
    todos::{About, NewTodo, Todo},
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Placed {
    pub id: TodoId,
    pub endpoint_id: EndpointId,
    pub queue: String,
    pub created: bool,
}

impl Placed {
    /// A todo that an earlier delivery made.
    pub fn existing(todo: Todo) -> Self {
        Self {
            id: todo.head.id,
            endpoint_id: todo.head.endpoint_id,
            queue: todo.head.queue,
            created: false,
        }
    }

    fn created(todo: Todo) -> Self {
        Self {
            created: true,
            ..Self::existing(todo)
        }
    }
}

/// A ruling, with what its todos need to know of the delivery. It leaves out the payload, so that
/// the payload's memory is free while the job waits for its transaction.
#[derive(Debug)]
pub struct Placement {
    pub ruling: Ruling,
    title: String,
    about: About,
}

impl Placement {
    pub fn new(source: Source, facts: Facts, ruling: Ruling) -> Self {
        let about = About {
            source: source.to_string(),
            kind: "webhook".into(),
            event_kind: facts.identity.kind,
            payload_size: facts.size as i64,
            payload_fields: ruling.trace.action.payload_fields.clone(),
            work_order: ruling.work_order.clone(),
            ..About::default()
        };
        Self {
            ruling,
            title: facts.identity.title,
            about,
        }
    }

    /// Makes a todo on each recipient among `targets`, which are locked. It makes none if another
    /// delivery has taken the once key.
    pub async fn make_todos(
        &self,
        node: Node,
        tx: &Tx,
        event_id: EventId,
        targets: &[Endpoint],
    ) -> Result<Vec<Placed>> {
        let action = &self.ruling.trace.action;
        let Some(queue) = &action.queue else {
            return Ok(Vec::new());
        };
        if let Some(hash) = &self.ruling.once_hash
            && !store::once_keys::take(tx, hash, event_id).await?
        {
            return Ok(Vec::new());
        }
        let mut placed = Vec::new();
        for recipient in action.recipients(targets) {
            let new_todo = NewTodo {
                queue: queue.clone(),
                event_id,
                title: self.title.clone(),
                about: self.about.clone(),
            };
            let todo = new_todo.insert(node, tx, recipient).await?;
            placed.push(Placed::created(todo));
        }
        Ok(placed)
    }
}
