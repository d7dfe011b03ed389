//! What a notice says.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use crate::{
    access::Endpoint,
    base::{
        Error, Result, json,
        text::{entries, one_line, quoted},
    },
    db::{json_columns, word_columns},
};

const LONGEST_TEXT: usize = 600;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(ascii_case_insensitive)]
pub enum Topic {
    #[serde(rename = "todo.ready")]
    #[strum(to_string = "todo.ready")]
    TodoReady,
    #[serde(rename = "todo.dead_lettered")]
    #[strum(to_string = "todo.dead_lettered")]
    TodoDeadLettered,
    #[serde(rename = "queue.stalled")]
    #[strum(to_string = "queue.stalled")]
    QueueStalled,
    #[serde(rename = "verb.refused")]
    #[strum(to_string = "verb.refused")]
    VerbRefused,
    #[serde(rename = "delivery.held")]
    #[strum(to_string = "delivery.held")]
    DeliveryHeld,
    #[serde(rename = "delivery.refused")]
    #[strum(to_string = "delivery.refused")]
    DeliveryRefused,
}

word_columns!(Topic);
json_columns!(Vec<Topic>);

impl Topic {
    /// The topics that comma-separated lists name, in order; the default ones when there is no list.
    pub fn resolve(lists: &[String]) -> Result<Vec<Self>> {
        let choose = |problem: String| {
            Error::invalid(format!(
                "{problem}; choose from {}",
                Self::names(Self::VARIANTS).join(", ")
            ))
        };
        let named = entries(lists).map(|name| {
            name.parse()
                .map_err(|_| choose(format!("unknown type {}", quoted(name))))
        });
        let named = named.collect::<Result<std::collections::BTreeSet<Self>>>()?;
        match (lists.is_empty(), named.is_empty()) {
            (true, _) => Ok(vec![Self::TodoReady, Self::TodoDeadLettered]),
            (_, true) => Err(choose("types names nothing".into())),
            _ => Ok(named.into_iter().collect()),
        }
    }

    pub fn names(topics: &[Self]) -> Vec<String> {
        topics.iter().map(Self::to_string).collect()
    }
}

#[derive(Debug, Clone)]
#[must_use]
pub struct Notice {
    pub(super) topic: Topic,
    pub(super) reason: String,
    pub(super) queue: Option<String>,
    text: String,
    details: Map<String, Value>,
}

impl Notice {
    /// `text` is a plain sentence for a person. It may quote strangers: it is escaped on the way out.
    pub fn new(topic: Topic, reason: &str, text: String) -> Self {
        Self {
            topic,
            reason: reason.into(),
            queue: None,
            text,
            details: Map::new(),
        }
    }

    /// A hook that chose other queues does not hear it.
    pub fn queue(self, queue: &str) -> Self {
        Self {
            queue: Some(queue.into()),
            ..self
        }
        .with("queue", &queue)
    }

    /// One more field of the body. Never a payload.
    pub fn with(mut self, field: &str, value: &impl Serialize) -> Self {
        self.details.insert(field.into(), json::value(value));
        self
    }

    pub(super) fn body(&self, endpoint: &Endpoint) -> String {
        let Self {
            topic,
            reason,
            text,
            details,
            ..
        } = self;
        let mut body = json!({"type": topic, "text": for_chat(text), "reason": reason, "endpoint": endpoint.slug});
        details
            .iter()
            .for_each(|(field, value)| body[field] = value.clone());
        body["created_at"] = json::value(&endpoint.now);
        body.to_string()
    }
}

/// Slack reads `<…>` as a mention or a link. Its imitators also ping on a bare `@name` and render
/// `[words](url)`; a zero-width space breaks both and cannot be seen.
fn for_chat(text: &str) -> String {
    let escapes = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("@", "@\u{200b}"),
        ("](", "]\u{200b}("),
    ];
    escapes
        .iter()
        .fold(one_line(text, LONGEST_TEXT), |text, (raw, escaped)| {
            text.replace(raw, escaped)
        })
}
