//! Standard Webhooks, and Svix, which it came from.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

use crate::{
    base::{Result, Secret, Time},
    sources::{
        delivery::{Delivery, Lookup},
        identity::Description,
        signature::{
            HmacHash, TIME_WINDOW, check_any, check_time, missing_header, parse_unix_seconds,
            refusal,
        },
        title::Title,
    },
};

pub const SIGNATURE_HEADER: &str = "Webhook-Signature";
const TIMESTAMP_HEADER: &str = "Webhook-Timestamp";
const ID_HEADER: &str = "Webhook-Id";
const DETAIL_FIELDS: &[&str] = &[
    "/title",
    "/summary",
    "/message",
    "/text",
    "/data/title",
    "/data/summary",
    "/data/message",
    "/data/text",
    "/data/subject",
    "/data/name",
    "/data/id",
];

/// Returns the signing key. The secret looks like Stripe's, but unlike that one it is decoded.
pub fn key(secret: &Secret) -> Option<Vec<u8>> {
    let written = secret.expose();
    decode_base64(written.strip_prefix("whsec_").unwrap_or(written))
}

fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let decoded = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('='));
    decoded.ok().filter(|bytes| !bytes.is_empty())
}

pub fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let required = |name: &str, svix_name: &str| {
        let value = delivery.first_header(&[name, svix_name]);
        value.ok_or_else(|| missing_header(name))
    };
    let signatures = required(SIGNATURE_HEADER, "Svix-Signature")?;
    let id = required(ID_HEADER, "Svix-Id")?;
    let timestamp = required(TIMESTAMP_HEADER, "Svix-Timestamp")?;
    let Some(key) = key(secret) else {
        return Err(refusal(
            "this webhook's secret is not whsec_ followed by base64; \
             set the one the sender signs with",
        ));
    };

    let offered: Vec<_> = signatures
        .split(' ')
        .filter_map(|signature| signature.strip_prefix("v1,"))
        .filter_map(decode_base64)
        .collect();
    let signed = [
        id.as_bytes(),
        b".",
        timestamp.as_bytes(),
        b".",
        delivery.raw,
    ];
    check_any(
        SIGNATURE_HEADER,
        &offered,
        &HmacHash::Sha256.sign(&key, &signed),
    )?;
    check_time(
        TIMESTAMP_HEADER,
        parse_unix_seconds(timestamp),
        now,
        TIME_WINDOW,
    )?;
    Ok("hmac-sha256 of the id, time and body")
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let payload = delivery.payload;
    Description {
        id: delivery.first_header(&[ID_HEADER, "Svix-Id"]),
        kind: payload.text("/type"),
        title: Title {
            detail: payload.first_text(DETAIL_FIELDS),
            ..Title::default()
        },
    }
}
