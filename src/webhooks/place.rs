//! Turning a stored delivery into the todos that its ruling calls for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    decide::{Ruling, Trace},
    facts::Facts,
};
use crate::{
    access::Endpoint,
    base::{EndpointId, EventId, Result, TodoId},
    db::Tx,
    events::Disposition,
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
    pub fn of(Todo { head, .. }: Todo, created: bool) -> Self {
        Self {
            id: head.id,
            endpoint_id: head.endpoint_id,
            queue: head.queue,
            created,
        }
    }
}

/// What a transaction needs of a delivery and its ruling.
#[derive(Debug)]
pub struct Work {
    pub ruling: Ruling,
    title: String,
    about: About,
}

impl Work {
    pub fn new(source: Source, facts: &Facts, ruling: Ruling) -> Self {
        let about = About {
            source: source.to_string(),
            kind: "webhook".into(),
            event_kind: facts.identity.kind.clone(),
            payload_size: facts.size as i64,
            payload_fields: ruling.trace.action.payload_fields.clone(),
            work_order: ruling.work_order.clone(),
            ..About::default()
        };
        Self {
            ruling,
            title: facts.identity.title.clone(),
            about,
        }
    }

    /// For a ruling that routes, with `targets` held. It makes no todo if its `once` key is taken.
    pub async fn place(
        &self,
        node: Node,
        tx: &Tx,
        event_id: EventId,
        targets: &[Endpoint],
    ) -> Result<Vec<Placed>> {
        let (action, mut placed) = (&self.ruling.trace.action, Vec::new());
        let take = "INSERT INTO once_keys (hash, event_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        if let Some(hash) = &self.ruling.once_hash
            && tx.execute(take, &[hash, &event_id]).await? == 0
        {
            return Ok(placed);
        }
        for taker in action.takers(targets) {
            let queue = action.queue.clone().unwrap_or_default();
            let todo = NewTodo {
                queue,
                event_id,
                title: self.title.clone(),
                about: self.about.clone(),
            };
            placed.push(Placed::of(todo.insert(node, tx, taker).await?, true));
        }
        Ok(placed)
    }
}

/// Records that an event ended otherwise than it was stored.
pub async fn amend(tx: &Tx, event: EventId, disposition: Disposition, trace: &Trace) -> Result<()> {
    let amend = "UPDATE events SET disposition = $2, routing = $3 WHERE id = $1";
    tx.execute(amend, &[&event, &disposition, trace])
        .await
        .map(drop)
}
