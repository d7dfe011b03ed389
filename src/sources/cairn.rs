//! Cairn, a store of artifacts that agents hand to one another.

use serde::Serialize;
use serde_json::Value;

use super::{
    Actors, Delivery, Reading,
    delivery::{Fields, identifier},
    signature::{self, WINDOW},
    title::Title,
};
use crate::base::{Result, Secret, Time};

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

/// The id and time are taken from the body, since only the body is signed.
pub(super) fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    signature::check_hex(
        delivery,
        "X-Cairn-Signature",
        "sha256=",
        secret,
        &[delivery.raw],
    )?;
    let payload = delivery.payload;
    let id = payload
        .text("/event_id")
        .and_then(identifier)
        .ok_or_else(|| {
            signature::refusal(
                "the body has no usable event_id; send one, as a string of at most 256 bytes",
            )
        })?;
    if delivery
        .header("X-Cairn-Event-Id")
        .is_some_and(|header| header != id)
    {
        return Err(signature::refusal(
            "X-Cairn-Event-Id is not the body's event_id; send the same in both",
        ));
    }
    let sent = payload
        .text("/created_at")
        .and_then(|at| at.parse::<jiff::Timestamp>().ok());
    signature::check_time("created_at", sent.map(Time::from), now, WINDOW)?;
    Ok("hmac-sha256 of the body, which holds the time")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let title = Title {
        detail: payload.first_text(&["/data/title", "/data/id"]),
        ..Title::default()
    };
    Reading {
        id: payload.text("/event_id"),
        kind: payload.text("/kind"),
        title,
    }
}

pub(super) fn actors(payload: &Value) -> Actors {
    Actors {
        sender: payload.name("/data/actor_id"),
        ..Actors::default()
    }
}

pub(super) fn artifact(payload: &Value) -> Artifact {
    let data = |key: &str| payload["data"][key].clone();
    Artifact {
        event_id: payload["event_id"].clone(),
        kind: payload["kind"].clone(),
        created_at: payload["created_at"].clone(),
        id: data("id"),
        url: data("url"),
        title: data("title"),
        share_type: data("share_type"),
        channel: data("channel"),
        model: data("model"),
        actor_id: data("actor_id"),
        on_behalf_of: data("on_behalf_of"),
        expires_at: data("expires_at"),
        tags: data("tags"),
        metadata: data("metadata"),
        handle: payload
            .name("/data/id")
            .map(|id| format!("mcp://cairn/{id}")),
    }
}
