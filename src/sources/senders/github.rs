//! GitHub and GitHub Enterprise Server.

use crate::{
    base::{Result, Secret},
    sources::{
        delivery::{Delivery, Handshake},
        forges::{self, Issue},
        identity::Description,
        signature::HexSignature,
        source::Source,
    },
};

pub const EVENT_HEADER: &str = "X-GitHub-Event";
pub const DELIVERY_HEADER: &str = "X-GitHub-Delivery";
pub const SIGNATURE: HexSignature = HexSignature {
    header: "X-Hub-Signature-256",
    prefix: "sha256=",
};

/// In form mode too, GitHub signs the body as it is sent.
pub fn verify(delivery: &Delivery, secret: &Secret) -> Result<&'static str> {
    SIGNATURE.check(delivery, secret, &[delivery.raw])?;
    Ok("hmac-sha256 of the body")
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let kind = delivery.header(EVENT_HEADER);
    Description {
        id: delivery.header(DELIVERY_HEADER),
        kind,
        title: forges::github::title(kind, delivery.payload),
    }
}

pub fn handshake(delivery: &Delivery) -> Option<Handshake> {
    match delivery.header(EVENT_HEADER) {
        Some("ping") => Some(Handshake::Ping),
        _ => None,
    }
}

pub fn issue(delivery: &Delivery) -> Option<Issue> {
    if delivery.header(EVENT_HEADER) != Some("issues") {
        return None;
    }
    forges::github::issue(Source::Github, "issues", delivery.payload)
}
