//! GitHub and GitHub Enterprise Server.

use super::{Delivery, Handshake, Issue, Reading, Source, forge, signature};
use crate::base::{Result, Secret};

pub(super) const EVENT: &str = "X-GitHub-Event";
pub(super) const DELIVERY: &str = "X-GitHub-Delivery";
pub(super) const SIGNATURE: &str = "X-Hub-Signature-256";

/// In form mode too, the signature is of the body as sent.
pub(super) fn verify(delivery: &Delivery, secret: &Secret) -> Result<&'static str> {
    signature::check_hex(delivery, SIGNATURE, "sha256=", secret, &[delivery.raw])?;
    Ok("hmac-sha256 of the body")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let kind = delivery.header(EVENT);
    Reading {
        id: delivery.header(DELIVERY),
        kind,
        title: forge::title(kind, delivery.payload),
    }
}

pub(super) fn handshake(delivery: &Delivery) -> Option<Handshake> {
    (delivery.header(EVENT)? == "ping").then_some(Handshake::Ping)
}

pub(super) fn issue(delivery: &Delivery) -> Option<Issue> {
    let kind = delivery.header(EVENT).filter(|kind| *kind == "issues")?;
    forge::issue(Source::Github, kind, delivery.payload)
}
