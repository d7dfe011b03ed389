//! GitLab.

use subtle::ConstantTimeEq;

use super::standard;
use crate::{
    base::{Result, Secret, Time, sha256},
    sources::{
        delivery::{Delivery, Lookup},
        forges,
        identity::Description,
        signature::{missing_header, refusal},
    },
};

pub const EVENT_HEADER: &str = "X-Gitlab-Event";
const TOKEN_HEADER: &str = "X-Gitlab-Token";
/// `X-Gitlab-Event-UUID` is no id: different events share it when one webhook sets off another.
const ID_HEADERS: &[&str] = &["Webhook-Id", "Idempotency-Key"];

/// GitLab may send both a secret token and a signature, and our secret may be the one behind either.
pub fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    let token = delivery.header(TOKEN_HEADER);
    // Hashes are compared, so that not even the secret's length shows in the time taken.
    if token.is_some_and(|token| sha256(token).ct_eq(&secret.hash()).into()) {
        return Ok("secret token");
    }
    if delivery.header(standard::SIGNATURE_HEADER).is_some() {
        return standard::verify(delivery, secret, now);
    }
    if token.is_none() {
        return Err(missing_header(TOKEN_HEADER));
    }
    Err(refusal(format!(
        "{TOKEN_HEADER} does not match; give GitLab this webhook's secret"
    )))
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let payload = delivery.payload;
    let kind = payload
        .first_text(&["/object_kind", "/event_name"])
        .or_else(|| delivery.header(EVENT_HEADER));
    Description {
        id: delivery.first_header(ID_HEADERS),
        kind,
        title: forges::gitlab::title(kind, payload),
    }
}
