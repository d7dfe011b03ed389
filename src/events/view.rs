//! How much of a payload an agent is shown. Every byte of it costs the agent context.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{Body, Fields, Payload, brief};
use crate::{
    access::View,
    base::{EndpointId, EventId, Result, json::is_false},
    node::{BodyBudget, Node, Reservation},
};

/// No larger, or a listing would ask for room while it holds some.
const LARGEST_UNASKED: usize = BodyBudget::SMALL;
/// Shortening needs a tree, and nothing larger would come out small enough to show.
const LARGEST_SHORTENED: usize = 4 << 20;

#[derive(Debug, Clone, Default)]
pub struct Showing {
    /// What a rule left on the todo. Nothing below can show more.
    pub allowed: Option<Fields>,
    pub fields: Option<Fields>,
    pub view: View,
    /// The call itself asked for the full view.
    pub any_size: bool,
    pub from_forge: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Shown {
    pub payload: Option<Payload>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub payload_omitted: bool,
    pub payload_keys: Option<Vec<String>>,
    pub routing: Option<Value>,
    /// Held until the answer has been sent.
    #[serde(skip)]
    pub _room: Reservation,
}

/// Reads the event's body, unless the caller has it.
pub async fn show(
    node: Node,
    to: &EndpointId,
    event: EventId,
    size: i64,
    body: Option<Body>,
    showing: Showing,
) -> Result<Shown> {
    if showing.view == View::None && showing.fields.is_none() {
        let routing = match body {
            Some(body) => body.routing,
            None => node
                .db
                .lookup("SELECT routing FROM events WHERE id = $1", &[&event])
                .await?
                .flatten(),
        };
        return Ok(Shown {
            routing,
            ..Shown::default()
        });
    }
    let body = match body {
        Some(body) => body,
        None => Body::read(node, to, event, size).await?,
    };
    BodyBudget::work(body.bytes.len(), move || {
        let shown = showing.apply(body.payload());
        let is_large = shown
            .payload
            .as_ref()
            .is_some_and(|payload| payload.size() > BodyBudget::SMALL);
        Shown {
            routing: body.routing,
            _room: if is_large {
                body.room
            } else {
                Reservation::default()
            },
            ..shown
        }
    })
    .await
}

impl Showing {
    fn apply(&self, whole: Payload) -> Shown {
        let empty = || Payload::of(&json!({}));
        let visible = match &self.allowed {
            Some(allowed) => allowed.select(&whole).unwrap_or_else(empty),
            None => whole,
        };
        let chosen = match &self.fields {
            Some(fields) => match fields.select(&visible) {
                Some(hit) => hit,
                None => {
                    return Shown {
                        payload: Some(empty()),
                        payload_keys: Some(visible.keys()),
                        ..Shown::default()
                    };
                }
            },
            None if self.view == View::Brief => self.shortened(visible),
            None => visible,
        };
        if chosen.size() > LARGEST_UNASKED && !self.any_size {
            return Shown {
                payload_omitted: true,
                payload_keys: Some(chosen.keys()),
                ..Shown::default()
            };
        }
        Shown {
            payload: Some(chosen),
            ..Shown::default()
        }
    }

    fn shortened(&self, payload: Payload) -> Payload {
        let tree = (payload.size() <= LARGEST_SHORTENED)
            .then(|| serde_json::from_str(payload.raw().get()).ok())
            .flatten();
        match tree.filter(|tree| self.from_forge || brief::is_forge_shaped(tree)) {
            Some(mut tree) => {
                brief::shorten(&mut tree, 0);
                Payload::of(&tree)
            }
            None => payload,
        }
    }
}
