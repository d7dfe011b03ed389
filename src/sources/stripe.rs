//! Stripe, both snapshot and thin events.

use super::{
    Delivery, Reading,
    delivery::Fields,
    signature::{self, WINDOW},
    title::Title,
};
use crate::base::{Result, Secret, Time};

const SIGNATURE: &str = "Stripe-Signature";

/// The key is the whole `whsec_…` text. While a secret is being rolled, there is a `v1` for each.
pub(super) fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let header = signature::required(delivery, SIGNATURE)?;
    let values = |key: &'static str| {
        header
            .split(',')
            .filter_map(move |item| item.trim().strip_prefix(key))
    };
    let sent = values("t=").next().ok_or_else(|| {
        signature::refusal(format!(
            "{SIGNATURE} is malformed; send t=<seconds>,v1=<hex>"
        ))
    })?;
    let claims = values("v1=").filter_map(|digits| hex::decode(digits).ok());
    signature::check(
        SIGNATURE,
        secret.expose().as_bytes(),
        &[sent.as_bytes(), b".", delivery.raw],
        claims,
    )?;
    signature::check_time(
        "the t of Stripe-Signature",
        signature::unix_seconds(sent),
        now,
        WINDOW,
    )?;
    Ok("hmac-sha256 of the time and body")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let kind = payload.text("/type");
    let object = payload.first_text(&["/data/object/id", "/related_object/id"]);
    let what = kind
        .zip(object)
        .map(|(kind, object)| format!("stripe {kind} for {object}"));
    let place = (payload["livemode"] == false).then_some("test mode");
    let reasons = [
        "/last_payment_error/message",
        "/failure_message",
        "/reason",
        "/description",
    ];
    let detail = payload["data"]["object"].first_text(&reasons);
    Reading {
        id: payload.text("/id"),
        kind,
        title: Title {
            what,
            place,
            detail,
        },
    }
}
