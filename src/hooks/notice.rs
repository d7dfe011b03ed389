//! What a notice says, whatever the format in which it is sent.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{format::Content, topic::Topic};
use crate::{access::Endpoint, base::json};

#[derive(Debug, Clone)]
#[must_use]
pub struct Notice {
    pub(super) topic: Topic,
    pub(super) queue: Option<String>,
    reason: String,
    text: String,
    details: Map<String, Value>,
}

impl Notice {
    /// `text` is a plain sentence for a person. It may quote strangers, since each format makes it
    /// safe for its own receiver.
    pub fn new(topic: Topic, reason: &str, text: String) -> Self {
        Self {
            topic,
            queue: None,
            reason: reason.into(),
            text,
            details: Map::new(),
        }
    }

    /// Names the queue that the notice is about. A hook that chose other queues does not get it.
    pub fn queue(mut self, queue: &str) -> Self {
        self.queue = Some(queue.into());
        self.with("queue", &queue)
    }

    /// Adds a field to the standard format's body. It must never hold a payload.
    pub fn with(mut self, field: &str, value: &impl Serialize) -> Self {
        self.details.insert(field.into(), json::value(value));
        self
    }

    /// Returns the queue, if the notice says that a todo which is not new is ready.
    pub(super) fn requeued_on(&self) -> Option<&str> {
        if self.topic == Topic::TodoReady && self.reason != "created" {
            self.queue.as_deref()
        } else {
            None
        }
    }

    pub(super) fn content<'a>(&'a self, endpoint: &'a Endpoint) -> Content<'a> {
        Content {
            kind: self.topic.to_string(),
            text: &self.text,
            reason: &self.reason,
            endpoint: &endpoint.slug,
            details: &self.details,
            created_at: endpoint.now,
        }
    }
}
