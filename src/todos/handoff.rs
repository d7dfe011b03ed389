//! One endpoint's completion makes the next endpoint's todo.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{About, Admission, Duplicates, NewTodo, Todo, admit, create::short_line};
use crate::{
    access::Endpoint,
    base::{Error, Result, TodoId, json, text::quoted},
    db::{Reader, Tx, sql},
    events::NewEvent,
    node::Node,
};

const MOST_HANDOFFS: i64 = 16;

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

impl Handoff {
    /// The endpoint on `from`'s list that `to` names. Among namesakes, an active one.
    pub(super) async fn target(
        &self,
        reader: &Reader,
        from: &Endpoint,
    ) -> Result<Option<Endpoint>> {
        let named = sql!(
            "SELECT {} FROM endpoints WHERE slug = $1 AND (slug = $2 OR agent_name = $2)",
            Endpoint::COLUMNS
        );
        let mut found: Vec<Endpoint> = Vec::new();
        for slug in &from.terms.handoff_to {
            found.extend(reader.optional(named, &[slug, &self.to.trim()]).await?);
        }
        Ok(found.into_iter().max_by_key(Endpoint::is_active))
    }

    pub(super) async fn make(
        self,
        node: Node,
        tx: &Tx,
        from: &Endpoint,
        target: Option<Endpoint>,
        parent: &Todo,
    ) -> Result<TodoId> {
        let Some(target) = target.filter(|target| from.terms.handoff_to.contains(&target.slug))
        else {
            return Err(Error::forbidden(format!(
                "this endpoint may not hand work to {}, only to [{}]; the operator can allow it with `switchboard endpoint edit {} --handoff-to REF`",
                quoted(&self.to),
                from.terms.handoff_to.join(", "),
                from.slug
            )));
        };
        let hops = parent.head.about.hops.unwrap_or(0) + 1;
        if hops > MOST_HANDOFFS {
            return Err(Error::forbidden(format!(
                "this chain has had its {MOST_HANDOFFS} hand-offs; complete without next"
            )));
        }
        let target = Endpoint::load(tx, &target.id).await?;
        if !target.is_active() {
            return Err(Error::forbidden(format!(
                "{} is {}, so it takes no work; tell the operator",
                target.slug,
                target.state()
            )));
        }
        let (queue, title) = (
            target.queue(self.queue.as_deref())?,
            short_line("next.title", &self.title, 200)?,
        );
        let event = NewEvent::internal(
            &from.owner_id,
            "handoff",
            title.clone(),
            self.payload.as_ref(),
        );
        let (Admission::New(event_id) | Admission::Duplicate(event_id)) =
            admit(tx, &event, &Duplicates::Allowed).await?;
        let about = About {
            source: event.source,
            kind: "handoff".into(),
            payload_size: event.body.len() as i64,
            parent_id: Some(parent.head.id.clone()),
            hops: Some(hops),
            ..About::default()
        };
        Ok(NewTodo {
            queue,
            event_id,
            title,
            about,
        }
        .insert(node, tx, &target)
        .await?
        .head
        .id)
    }
}
