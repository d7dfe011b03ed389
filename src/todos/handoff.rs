//! A hand-off: one endpoint's completion makes a todo on another, in the same transaction.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    admission::{Duplicates, admit},
    create::NewTodo,
    short_line::{LONGEST_TITLE, short_line},
    todo::{About, Todo},
};
use crate::{
    access::{Authority, Endpoint, Permit},
    base::{EndpointId, Error, Fix, Result, TodoId, json, text::quoted},
    db::{Reader, Tx},
    events::NewEvent,
    node::Node,
};

/// Ends a chain of hand-offs that goes round in a circle.
const LONGEST_CHAIN: i64 = 16;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Handoff {
    /// Slug or name of an endpoint that this one may feed
    pub to: String,
    /// Default: that endpoint's first
    pub queue: Option<String>,
    /// One line of up to 200 characters
    pub title: String,
    /// Any JSON for the next worker
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub payload: Option<Value>,
}

#[derive(Clone)]
pub(super) struct PreparedHandoff {
    /// The target, as the caller named it.
    to: String,
    /// `None` if the endpoint may feed no such target. That is refused only when it is applied, so
    /// that the repeat of a completion still succeeds after the terms have changed.
    target_id: Option<EndpointId>,
    queue: Option<String>,
    event: NewEvent,
}

impl PreparedHandoff {
    pub async fn prepare(node: Node, permit: &Permit, handoff: Handoff) -> Result<Self> {
        let from = permit.endpoint();
        let title = short_line("next.title", &handoff.title, LONGEST_TITLE)?;
        let event = NewEvent::internal(&from.owner_id, "handoff", title, handoff.payload.as_ref());
        node.disk().require_room_for(event.body.len())?;

        let find = async |reader: &Reader| find_target(reader, from, handoff.to.trim()).await;
        let target = node.db.read_by_key(find).await?;
        Ok(Self {
            to: handoff.to,
            target_id: target.map(|target| target.id),
            queue: handoff.queue,
            event,
        })
    }

    /// The endpoints that the job must lock for this hand-off.
    pub fn other_endpoints(&self) -> Vec<EndpointId> {
        self.target_id.iter().cloned().collect()
    }

    /// Makes the next todo, and returns its id.
    pub async fn apply(
        mut self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        parent: &Todo,
    ) -> Result<TodoId> {
        let target = match &self.target_id {
            Some(id) => Some(Endpoint::load(tx, id).await?),
            None => None,
        };
        let hops = parent.head.about.hops.unwrap_or(0) + 1;
        let (target, queue) = self
            .check(authority.endpoint(), target, hops)
            .inspect_err(|_| authority.note_refusal(node))?;

        self.event.subject = parent.head.subject.clone();
        let admission = admit(tx, &self.event, &Duplicates::Allowed).await?;
        let next = NewTodo {
            queue,
            event_id: admission.event_id(),
            title: self.event.title,
            about: About {
                source: self.event.source,
                kind: "handoff".into(),
                payload_size: self.event.body.len() as i64,
                parent_id: Some(parent.head.id.clone()),
                hops: Some(hops),
                ..About::default()
            },
        };
        let todo = next.insert_child(node, tx, &target, &parent.head).await?;
        Ok(todo.head.id)
    }

    /// Returns the endpoint and the queue that take the work, if the hand-off is allowed.
    fn check(
        &self,
        from: &Endpoint,
        target: Option<Endpoint>,
        hops: i64,
    ) -> Result<(Endpoint, String)> {
        let allowed = &from.terms.handoff_to;
        let Some(target) = target.filter(|target| allowed.contains(&target.slug)) else {
            let cause = format!(
                "this endpoint may not hand work to {}, only to [{}]",
                quoted(&self.to),
                allowed.join(", ")
            );
            let fix = Fix::new("allow it")
                .command(format!("endpoint edit {} --handoff-to REF", from.slug))
                .page(format!("/endpoints/{}/edit", from.slug));
            return Err(Error::forbidden(cause).with_fix(fix));
        };
        if hops > LONGEST_CHAIN {
            return Err(Error::forbidden(format!(
                "this chain has had its {LONGEST_CHAIN} hand-offs; complete without next"
            )));
        }
        if !target.is_active() {
            return Err(Error::forbidden(format!(
                "{} is {}, so it takes no work; tell the operator",
                target.slug,
                target.state()
            )));
        }
        let queue = target.queue(self.queue.as_deref())?;
        Ok((target, queue))
    }
}

/// Finds the endpoint with this slug or name among those that `from` may feed. Of several with one
/// name, it prefers one that is active.
async fn find_target(reader: &Reader, from: &Endpoint, to: &str) -> Result<Option<Endpoint>> {
    let is_allowed = |slug: &str| from.terms.handoff_to.iter().any(|allowed| allowed == slug);
    if is_allowed(to) {
        return Endpoint::find(reader, &from.owner_id, to).await.map(Some);
    }
    let namesakes = Endpoint::named(reader, &from.owner_id, to).await?;
    let allowed = namesakes
        .into_iter()
        .filter(|endpoint| is_allowed(&endpoint.slug));
    Ok(allowed.max_by_key(Endpoint::is_active))
}
