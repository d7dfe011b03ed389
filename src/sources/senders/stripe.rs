//! Stripe, with both its snapshot and its thin events.

use crate::{
    base::{Result, Secret, Time},
    sources::{
        delivery::{Delivery, Lookup},
        identity::Description,
        signature::{
            HmacHash, TIME_WINDOW, check_any, check_time, parse_unix_seconds, refusal,
            required_header,
        },
        title::Title,
    },
};

const SIGNATURE_HEADER: &str = "Stripe-Signature";
const DETAIL_FIELDS: &[&str] = &[
    "/last_payment_error/message",
    "/failure_message",
    "/reason",
    "/description",
];

/// The key is the whole `whsec_…` text. While Stripe rolls a secret, it sends a `v1` for each.
pub fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let header = required_header(delivery, SIGNATURE_HEADER)?;
    let Some(timestamp) = values(header, "t=").next() else {
        return Err(refusal(format!(
            "{SIGNATURE_HEADER} is malformed; send t=<seconds>,v1=<hex>"
        )));
    };
    let offered: Vec<_> = values(header, "v1=").flat_map(hex::decode).collect();
    let signed = [timestamp.as_bytes(), b".", delivery.raw];
    let expected = HmacHash::Sha256.sign(secret.expose().as_bytes(), &signed);
    check_any(SIGNATURE_HEADER, &offered, &expected)?;

    let sent = parse_unix_seconds(timestamp);
    check_time("the t of Stripe-Signature", sent, now, TIME_WINDOW)?;
    Ok("hmac-sha256 of the time and body")
}

/// The rest of each item of a comma-separated header that starts with `prefix`.
fn values<'a>(header: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let items = header.split(',').map(str::trim);
    items.filter_map(move |item| item.strip_prefix(prefix))
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let payload = delivery.payload;
    let kind = payload.text("/type");
    let object_id = payload.first_text(&["/data/object/id", "/related_object/id"]);

    let mut title = Title {
        detail: payload["data"]["object"].first_text(DETAIL_FIELDS),
        ..Title::default()
    };
    if let (Some(kind), Some(object_id)) = (kind, object_id) {
        title.what = Some(format!("stripe {kind} for {object_id}"));
    }
    if payload["livemode"] == false {
        title.place = Some("test mode");
    }
    Description {
        id: payload.text("/id"),
        kind,
        title,
    }
}
