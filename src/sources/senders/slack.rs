//! Slack: the Events API, slash commands and interactions.

use crate::{
    base::{Result, Secret, Time},
    sources::{
        delivery::{Delivery, Handshake, Lookup},
        identity::Description,
        signature::{HexSignature, TIME_WINDOW, check_time, parse_unix_seconds, required_header},
        title::Title,
    },
};

const TIMESTAMP_HEADER: &str = "X-Slack-Request-Timestamp";
const SIGNATURE: HexSignature = HexSignature {
    header: "X-Slack-Signature",
    prefix: "v0=",
};
const USER_FIELDS: &[&str] = &["/event/user", "/user_name", "/user/username", "/user/id"];
const CHANNEL_FIELDS: &[&str] = &[
    "/event/channel",
    "/event/item/channel",
    "/channel_name",
    "/channel/name",
];
const DETAIL_FIELDS: &[&str] = &[
    "/event/text",
    "/event/message/text",
    "/event/reaction",
    "/text",
    "/actions/0/action_id",
    "/message/text",
    "/view/title/text",
    "/callback_id",
];

pub fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let timestamp = required_header(delivery, TIMESTAMP_HEADER)?;
    SIGNATURE.check(
        delivery,
        secret,
        &[b"v0:", timestamp.as_bytes(), b":", delivery.raw],
    )?;
    check_time(
        TIMESTAMP_HEADER,
        parse_unix_seconds(timestamp),
        now,
        TIME_WINDOW,
    )?;
    Ok("hmac-sha256 of the time and body")
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let payload = delivery.payload;
    let kind = payload.first_text(&["/event/type", "/command", "/type"]);
    let what = match (kind, payload.first_text(USER_FIELDS)) {
        (Some(kind), Some(user)) => Some(format!("slack {kind} from {user}")),
        _ => None,
    };
    Description {
        id: payload.first_text(&["/event_id", "/trigger_id"]),
        kind,
        title: Title {
            what,
            place: payload.first_text(CHANNEL_FIELDS),
            detail: payload.first_text(DETAIL_FIELDS),
        },
    }
}

pub fn handshake(delivery: &Delivery) -> Option<Handshake> {
    let payload = delivery.payload;
    if payload["type"] == "url_verification" {
        let challenge = payload["challenge"].as_str().unwrap_or_default();
        return Some(Handshake::Challenge(challenge.into()));
    }
    if payload["ssl_check"] == "1" {
        return Some(Handshake::Empty);
    }
    None
}
