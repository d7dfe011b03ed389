//! Standard Webhooks, and Svix, which it came from.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

use super::{
    Delivery, Reading,
    delivery::Fields,
    generic,
    signature::{self, WINDOW},
    title::Title,
};
use crate::base::{Result, Secret, Time};

pub(super) const SIGNATURE: &str = "Webhook-Signature";
const ID: [&str; 2] = ["Webhook-Id", "Svix-Id"];
const TIMESTAMP: [&str; 2] = ["Webhook-Timestamp", "Svix-Timestamp"];

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD_NO_PAD
        .decode(text.trim_end_matches('='))
        .ok()
        .filter(|bytes| !bytes.is_empty())
}

/// Unlike Stripe's, which looks the same, this secret is decoded.
pub(super) fn key(secret: &Secret) -> Option<Vec<u8>> {
    let text = secret.expose();
    decode(text.strip_prefix("whsec_").unwrap_or(text))
}

pub(super) fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let required = |names: [&str; 2]| {
        delivery
            .first_header(&names)
            .ok_or_else(|| signature::missing(names[0]))
    };
    let (list, id, sent) = (
        required([SIGNATURE, "Svix-Signature"])?,
        required(ID)?,
        required(TIMESTAMP)?,
    );
    let key = key(secret).ok_or_else(|| {
        signature::refusal("this webhook's secret is not whsec_ followed by base64; set the one the sender signs with")
    })?;
    let claims = list
        .split(' ')
        .filter_map(|item| decode(item.strip_prefix("v1,")?));
    signature::check(
        SIGNATURE,
        &key,
        &[id.as_bytes(), b".", sent.as_bytes(), b".", delivery.raw],
        claims,
    )?;
    signature::check_time(TIMESTAMP[0], signature::unix_seconds(sent), now, WINDOW)?;
    Ok("hmac-sha256 of the id, time and body")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let kind = payload.text("/type");
    let detail = generic::own_words(payload)
        .or_else(|| generic::own_words(&payload["data"]))
        .or_else(|| payload["data"].first_text(&["/subject", "/name", "/id"]));
    Reading {
        id: delivery.first_header(&ID),
        kind,
        title: Title {
            detail,
            ..Title::default()
        },
    }
}
