//! Gitea, and its fork Forgejo.

use std::borrow::Cow;

use serde_json::Value;

use super::{Actors, Delivery, Issue, Reading, Source, forge, github, signature};
use crate::base::{Result, Secret};

pub(super) const EVENT: &[&str] = &["X-Gitea-Event", "X-Forgejo-Event"];
pub(super) const DELIVERY: &[&str] = &["X-Gitea-Delivery", "X-Forgejo-Delivery", github::DELIVERY];
const SIGNATURES: [(&str, &str); 3] = [
    ("X-Gitea-Signature", ""),
    ("X-Forgejo-Signature", ""),
    (github::SIGNATURE, "sha256="),
];

pub(super) fn verify(delivery: &Delivery, secret: &Secret) -> Result<&'static str> {
    let (header, prefix) = SIGNATURES
        .into_iter()
        .find(|(header, _)| delivery.header(header).is_some())
        .unwrap_or(SIGNATURES[0]);
    let check = |signed: &[u8]| signature::check_hex(delivery, header, prefix, secret, &[signed]);
    match form_payload(delivery.raw) {
        Some(payload) => check(payload.as_bytes()).map(|()| "hmac-sha256 of the form's payload"),
        None => check(delivery.raw).map(|()| "hmac-sha256 of the body"),
    }
}

/// Form mode signs the field and not the body, so the body must hold that field and nothing else:
/// whatever stood beside it would be unsigned.
fn form_payload(raw: &[u8]) -> Option<Cow<'_, str>> {
    if !raw.starts_with(b"payload=") || raw.contains(&b'&') {
        return None;
    }
    url::form_urlencoded::parse(raw)
        .next()
        .map(|(_, payload)| payload)
}

fn kind<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    delivery
        .first_header(EVENT)
        .or(delivery.header(github::EVENT))
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let kind = kind(delivery);
    Reading {
        id: delivery.first_header(DELIVERY),
        kind,
        title: forge::title(kind, delivery.payload),
    }
}

/// A review names no user here. Its sender wrote it, and must not pass for the pull request's author.
pub(super) fn actors(payload: &Value) -> Actors {
    let actors = forge::actors(payload);
    let unnamed_review = payload["review"].is_object() && payload["review"]["user"].is_null();
    if unnamed_review {
        Actors {
            author: actors.sender.clone(),
            ..actors
        }
    } else {
        actors
    }
}

pub(super) fn issue(delivery: &Delivery) -> Option<Issue> {
    let kind = kind(delivery).filter(|kind| *kind == "issues")?;
    let event_type = delivery
        .first_header(&["X-Gitea-Event-Type", "X-Forgejo-Event-Type"])
        .unwrap_or(kind);
    forge::issue(Source::Gitea, event_type, delivery.payload)
}
