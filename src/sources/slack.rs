//! Slack: the Events API, slash commands and interactions.

use super::{
    Delivery, Handshake, Reading,
    delivery::Fields,
    signature::{self, WINDOW},
    title::Title,
};
use crate::base::{Result, Secret, Time};

const TIMESTAMP: &str = "X-Slack-Request-Timestamp";

pub(super) fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let sent = signature::required(delivery, TIMESTAMP)?;
    signature::check_hex(
        delivery,
        "X-Slack-Signature",
        "v0=",
        secret,
        &[b"v0:", sent.as_bytes(), b":", delivery.raw],
    )?;
    signature::check_time(TIMESTAMP, signature::unix_seconds(sent), now, WINDOW)?;
    Ok("hmac-sha256 of the time and body")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let kind = payload.first_text(&["/event/type", "/command", "/type"]);
    let user = payload.first_text(&["/event/user", "/user_name", "/user/username", "/user/id"]);
    let title = Title {
        what: kind
            .zip(user)
            .map(|(kind, user)| format!("slack {kind} from {user}")),
        place: payload.first_text(&[
            "/event/channel",
            "/event/item/channel",
            "/channel_name",
            "/channel/name",
        ]),
        detail: payload.first_text(&[
            "/event/text",
            "/event/message/text",
            "/event/reaction",
            "/text",
            "/actions/0/action_id",
            "/message/text",
            "/view/title/text",
            "/callback_id",
        ]),
    };
    Reading {
        id: payload.first_text(&["/event_id", "/trigger_id"]),
        kind,
        title,
    }
}

pub(super) fn handshake(delivery: &Delivery) -> Option<Handshake> {
    let payload = delivery.payload;
    if payload["type"] == "url_verification" {
        return Some(Handshake::Challenge(
            payload["challenge"].as_str().unwrap_or_default().into(),
        ));
    }
    (payload["ssl_check"] == "1").then_some(Handshake::Empty)
}
