//! Shows what people wrote in an event, apart from the rest of its payload.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::OwnerPermit,
    base::{EventId, Result, json::is_false},
    db::Reader,
    events::{Body, Event},
    node::Node,
    sources::{Delivery, Passage, Source},
    webhooks::routing::headers,
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetExcerpt {
    /// The event's id
    pub id: EventId,
    /// Leave a body of more bytes than this unread
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// What the event is about comes first, such as a comment, and then what that belongs to.
    pub passages: Vec<Passage>,
    /// The body is larger than max_bytes.
    #[serde(default, skip_serializing_if = "is_false")]
    pub unread: bool,
}

pub async fn get_excerpt(node: Node, operator: OwnerPermit, args: GetExcerpt) -> Result<Excerpt> {
    let owner = operator.owner();
    let find = async |reader: &Reader| Event::find(reader, owner, args.id).await;
    let event = node.db.read_by_key(find).await?;
    if args.max_bytes.is_some_and(|most| event.payload_size > most) {
        return Ok(Excerpt {
            passages: Vec::new(),
            unread: true,
        });
    }

    // A push, a hand-off or a tick has no source of its own, and may hold anything.
    let source = event.source.parse().unwrap_or(Source::Generic);
    let body = Body::read(node, owner, event.id, event.payload_size).await?;
    let size = body.bytes.len();
    let read = move || {
        let header_map = headers::restore(&body.headers);
        source.passages(&Delivery {
            headers: &header_map,
            raw: &body.bytes,
            payload: &body.payload().outline(),
        })
    };
    Ok(Excerpt {
        passages: node.work.run(owner, size, read).await?,
        unread: false,
    })
}
