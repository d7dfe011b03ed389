//! Why a delivery went where it did.

use askama::{Template, filters::HtmlSafe};
use serde::Deserialize;
use serde_json::Value;

use crate::{events::Disposition, webhooks};

#[derive(Template)]
#[template(path = "trace.html")]
pub struct Trace(pub webhooks::Trace);

impl HtmlSafe for Trace {}

/// Someone whom the trust gate judged.
pub struct Actor<'a> {
    pub role: &'static str,
    pub name: &'a str,
    pub is_trusted: bool,
}

impl Trace {
    /// Reads an event's stored trace. A push or a hand-off has none.
    pub fn of(routing: &Option<Value>) -> Option<Self> {
        let trace = webhooks::Trace::deserialize(routing.as_ref()?).ok()?;
        Some(Self(trace))
    }

    pub fn is_own(&self) -> bool {
        let actor = self.0.actor.as_ref();
        actor.is_some_and(|actor| actor.own == Some(true))
    }

    pub fn actors(&self) -> Vec<Actor<'_>> {
        let mut actors = Vec::new();
        let Some(judged) = &self.0.actor else {
            return actors;
        };
        if let Some(name) = &judged.sender {
            actors.push(Actor {
                role: "Sender",
                name,
                is_trusted: judged.sender_trusted == Some(true),
            });
        }
        if let Some(name) = &judged.author {
            actors.push(Actor {
                role: "Author",
                name,
                is_trusted: judged.author_trusted == Some(true),
            });
        }
        actors
    }
}

/// Whom a stored trace names as a delivery's author, or else as its sender.
pub fn writer(routing: &Option<Value>) -> Option<String> {
    let actor = Trace::of(routing)?.0.actor?;
    actor.author.or(actor.sender)
}

pub fn tone(disposition: &Disposition) -> &'static str {
    match disposition {
        Disposition::Routed => "ok",
        Disposition::Dropped => "calm",
        Disposition::Quarantined => "warn",
        Disposition::Faulted => "bad",
    }
}
