//! Cairn, a store of artifacts that agents hand to one another.

use serde::Serialize;
use serde_json::Value;

use crate::{
    base::{Result, Secret, Time},
    sources::{
        authorship::Authorship,
        delivery::{Delivery, Lookup, is_identifier},
        identity::Description,
        signature::{HexSignature, TIME_WINDOW, check_time, parse_rfc3339, refusal},
        title::Title,
    },
};

const SIGNATURE: HexSignature = HexSignature {
    header: "X-Cairn-Signature",
    prefix: "sha256=",
};

/// An artifact event's fields as they were sent; null where missing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Artifact {
    pub event_id: Value,
    pub kind: Value,
    pub created_at: Value,
    pub id: Value,
    pub url: Value,
    pub title: Value,
    pub share_type: Value,
    pub channel: Value,
    pub model: Value,
    pub actor_id: Value,
    pub on_behalf_of: Value,
    pub expires_at: Value,
    pub tags: Value,
    pub metadata: Value,
    /// Names the artifact across all of its events.
    pub handle: Option<String>,
}

/// The id and the time are taken from the body, since only the body is signed.
pub fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    SIGNATURE.check(delivery, secret, &[delivery.raw])?;

    let payload = delivery.payload;
    let Some(event_id) = payload.text("/event_id").filter(|id| is_identifier(id)) else {
        return Err(refusal(
            "the body has no usable event_id; send one, as a string of at most 256 bytes",
        ));
    };
    if let Some(header_id) = delivery.header("X-Cairn-Event-Id")
        && header_id != event_id
    {
        return Err(refusal(
            "X-Cairn-Event-Id is not the body's event_id; send the same in both",
        ));
    }
    let sent = payload.text("/created_at").and_then(parse_rfc3339);
    check_time("created_at", sent, now, TIME_WINDOW)?;
    Ok("hmac-sha256 of the body, which holds the time")
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let payload = delivery.payload;
    Description {
        id: payload.text("/event_id"),
        kind: payload.text("/kind"),
        title: Title {
            detail: payload.first_text(&["/data/title", "/data/id"]),
            ..Title::default()
        },
    }
}

/// Returns the id of the artifact.
pub fn subject(payload: &Value) -> Option<&str> {
    payload.text("/data/id")
}

pub fn authorship(payload: &Value) -> Authorship {
    Authorship {
        sender: payload.identifier("/data/actor_id").map(String::from),
        sender_wrote: true,
        ..Authorship::default()
    }
}

pub fn artifact(payload: &Value) -> Artifact {
    let data = &payload["data"];
    Artifact {
        event_id: payload["event_id"].clone(),
        kind: payload["kind"].clone(),
        created_at: payload["created_at"].clone(),
        id: data["id"].clone(),
        url: data["url"].clone(),
        title: data["title"].clone(),
        share_type: data["share_type"].clone(),
        channel: data["channel"].clone(),
        model: data["model"].clone(),
        actor_id: data["actor_id"].clone(),
        on_behalf_of: data["on_behalf_of"].clone(),
        expires_at: data["expires_at"].clone(),
        tags: data["tags"].clone(),
        metadata: data["metadata"].clone(),
        handle: data.identifier("/id").map(|id| format!("mcp://cairn/{id}")),
    }
}
