//! Gitea, and its fork Forgejo. Both send GitHub's headers beside their own.

use std::borrow::Cow;

use super::github;
use crate::{
    base::{Result, Secret},
    sources::{
        delivery::Delivery,
        forges::{self, Issue},
        identity::Description,
        signature::HexSignature,
        source::Source,
    },
};

pub const EVENT_HEADERS: &[&str] = &["X-Gitea-Event", "X-Forgejo-Event"];
const EVENT_TYPE_HEADERS: &[&str] = &["X-Gitea-Event-Type", "X-Forgejo-Event-Type"];
const DELIVERY_HEADERS: &[&str] = &[
    "X-Gitea-Delivery",
    "X-Forgejo-Delivery",
    github::DELIVERY_HEADER,
];
const GITEA_SIGNATURE: HexSignature = HexSignature {
    header: "X-Gitea-Signature",
    prefix: "",
};
const FORGEJO_SIGNATURE: HexSignature = HexSignature {
    header: "X-Forgejo-Signature",
    prefix: "",
};

pub fn verify(delivery: &Delivery, secret: &Secret) -> Result<&'static str> {
    let signature = [GITEA_SIGNATURE, FORGEJO_SIGNATURE, github::SIGNATURE]
        .into_iter()
        .find(|signature| delivery.header(signature.header).is_some())
        .unwrap_or(GITEA_SIGNATURE);
    if let Some(payload) = form_payload(delivery.raw) {
        signature.check(delivery, secret, &[payload.as_bytes()])?;
        return Ok("hmac-sha256 of the form's payload");
    }
    signature.check(delivery, secret, &[delivery.raw])?;
    Ok("hmac-sha256 of the body")
}

/// In form mode Gitea signs the `payload` field and not the body. So the body must hold that field
/// alone, since whatever stood beside it would be unsigned.
fn form_payload(body: &[u8]) -> Option<Cow<'_, str>> {
    if !body.starts_with(b"payload=") || body.contains(&b'&') {
        return None;
    }
    let (_, payload) = url::form_urlencoded::parse(body).next()?;
    Some(payload)
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let kind = kind(delivery);
    Description {
        id: delivery.first_header(DELIVERY_HEADERS),
        kind,
        title: forges::github::title(kind, delivery.payload),
    }
}

pub fn issue(delivery: &Delivery) -> Option<Issue> {
    if kind(delivery) != Some("issues") {
        return None;
    }
    let event_type = delivery
        .first_header(EVENT_TYPE_HEADERS)
        .unwrap_or("issues");
    forges::github::issue(Source::Gitea, event_type, delivery.payload)
}

pub fn kind<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    delivery
        .first_header(EVENT_HEADERS)
        .or_else(|| delivery.header(github::EVENT_HEADER))
}
