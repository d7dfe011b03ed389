//! How much of a payload an agent is shown. Every byte of it costs the agent context.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{
    brief,
    fields::Fields,
    payload::Payload,
    store::{self, Body},
};
use crate::{
    access::View,
    base::{EndpointId, EventId, Result, json::is_false},
    db::Reader,
    node::{BodyBudget, Node, Reservation},
};

/// A larger payload is shown only to a call that asks for the full view. This must not exceed
/// [`BodyBudget::SMALL`], or a listing would wait for a reservation while it holds another.
const MAX_UNASKED_BYTES: usize = BodyBudget::SMALL;
/// A larger payload is not shortened, since it would not come out small enough to show.
const MAX_SHORTENED_BYTES: usize = 4 << 20;

/// Which part of a payload to show.
#[derive(Debug, Clone, Default)]
pub struct PayloadRequest {
    /// The fields that a rule left on the todo. Nothing else in the request can show more.
    pub allowed: Option<Fields>,
    pub fields: Option<Fields>,
    pub view: View,
    /// Whether the call itself asked for the full view.
    pub any_size: bool,
    /// Whether the delivery is known to come from a forge.
    pub from_forge: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Shown {
    /// The payload has invisible characters, which may spell out text that no person has seen
    #[serde(default, skip_serializing_if = "is_false")]
    pub hidden_text: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub payload_omitted: bool,
    pub payload_keys: Option<Vec<String>>,
    pub routing: Option<Value>,
    // The payload comes last, because some clients cut a long result short.
    pub payload: Option<Payload>,
    // A large payload's part of the body budget, which is kept until the answer has been sent.
    #[serde(skip)]
    pub _reservation: Reservation,
}

/// Shows an event's payload to an endpoint, at the cost of that endpoint's share of memory and
/// time. `size` is the event's `payload_size`. The body is read unless the caller passes it.
pub async fn show(
    node: Node,
    endpoint: &EndpointId,
    event: EventId,
    size: i64,
    body: Option<Body>,
    request: PayloadRequest,
) -> Result<Shown> {
    if request.view == View::None && request.fields.is_none() {
        return show_trace_alone(node, event, body).await;
    }
    let body = match body {
        Some(body) => body,
        None => Body::read(node, endpoint, event, size).await?,
    };
    let bytes = body.bytes.len();
    let job = move || {
        let mut shown = request.apply(body.payload());
        shown.routing = body.routing;
        if shown.payload.as_ref().map_or(0, Payload::size) > BodyBudget::SMALL {
            shown._reservation = body.reservation;
        }
        shown
    };
    node.work.run(endpoint, bytes, job).await
}

async fn show_trace_alone(node: Node, event: EventId, body: Option<Body>) -> Result<Shown> {
    let routing = match body {
        Some(body) => body.routing,
        None => {
            let job = async |reader: &Reader| store::trace_of(reader, event).await;
            node.db.read_by_key(job).await?
        }
    };
    Ok(Shown {
        routing,
        ..Shown::default()
    })
}

impl PayloadRequest {
    fn apply(&self, whole: Payload) -> Shown {
        let allowed = match &self.allowed {
            Some(fields) => fields.select(&whole).unwrap_or_else(empty_object),
            None => whole,
        };
        let mut chosen = match &self.fields {
            Some(fields) => match fields.select(&allowed) {
                Some(picked) => picked,
                None => return Shown::nothing_picked(&allowed),
            },
            None if self.view == View::Brief => self.shorten(allowed),
            None => allowed,
        };
        if self.view == View::Brief {
            chosen = chosen.without_invisible();
        }
        if chosen.size() > MAX_UNASKED_BYTES && !self.any_size {
            return Shown::too_large(&chosen);
        }
        Shown {
            hidden_text: chosen.has_invisible(),
            payload: Some(chosen),
            ..Shown::default()
        }
    }

    fn shorten(&self, payload: Payload) -> Payload {
        if payload.size() > MAX_SHORTENED_BYTES {
            return payload;
        }
        if self.from_forge || brief::is_forge_shaped(&payload) {
            return brief::shorten(&payload);
        }
        payload
    }
}

impl Shown {
    /// Lists the keys that there are, so that the agent can correct its paths.
    fn nothing_picked(payload: &Payload) -> Self {
        Self {
            payload: Some(empty_object()),
            payload_keys: Some(payload.keys()),
            ..Self::default()
        }
    }

    fn too_large(payload: &Payload) -> Self {
        Self {
            payload_omitted: true,
            payload_keys: Some(payload.keys()),
            ..Self::default()
        }
    }
}

fn empty_object() -> Payload {
    Payload::of(&json!({}))
}
