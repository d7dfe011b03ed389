//! Why a delivery went where it did.

use askama::Template;
use serde::Deserialize;
use serde_json::Value;

use crate::{events::Disposition, webhooks};

#[derive(Template)]
#[template(path = "trace.html")]
pub struct Trace(pub webhooks::Trace);

impl askama::filters::HtmlSafe for Trace {}

impl Trace {
    /// A push or a hand-off has none.
    pub fn of(routing: &Option<Value>) -> Option<Self> {
        webhooks::Trace::deserialize(routing.as_ref()?)
            .ok()
            .map(Self)
    }

    pub fn actors(&self) -> Vec<(&'static str, &String, bool)> {
        let named = self.0.actor.iter().flat_map(|actor| {
            [
                ("Sender", &actor.sender, actor.sender_trusted),
                ("Author", &actor.author, actor.author_trusted),
            ]
        });
        named
            .filter_map(|(role, name, trusted)| Some((role, name.as_ref()?, trusted == Some(true))))
            .collect()
    }
}

pub fn tone(disposition: &Disposition) -> &'static str {
    match disposition {
        Disposition::Routed => "ok",
        Disposition::Dropped => "calm",
        Disposition::Quarantined => "warn",
        Disposition::Faulted => "bad",
    }
}
