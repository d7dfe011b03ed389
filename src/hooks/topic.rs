//! What a hook can choose to be told about.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    base::{
        Error, Result,
        text::{entries, quoted},
    },
    db::{json_columns, word_columns},
};

// The API and the CLI call a topic a notice's `type`.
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
    #[serde(rename = "action.failed")]
    #[strum(to_string = "action.failed")]
    ActionFailed,
    #[serde(rename = "action.awaiting_approval")]
    #[strum(to_string = "action.awaiting_approval")]
    ActionAwaitingApproval,
}

word_columns!(Topic);
json_columns!(Vec<Topic>);

impl Topic {
    pub const DEFAULTS: [Self; 2] = [Self::TodoReady, Self::TodoDeadLettered];

    /// Parses comma-separated lists into sorted topics. No list at all means the default topics.
    pub fn resolve(lists: &[String]) -> Result<Vec<Self>> {
        if lists.is_empty() {
            return Ok(Self::DEFAULTS.to_vec());
        }
        let mut topics = BTreeSet::new();
        for name in entries(lists) {
            let Ok(topic) = name.parse() else {
                return Err(bad_choice(&format!("unknown type {}", quoted(name))));
            };
            topics.insert(topic);
        }
        if topics.is_empty() {
            return Err(bad_choice("types names nothing"));
        }
        Ok(topics.into_iter().collect())
    }

    pub fn names(topics: &[Self]) -> Vec<String> {
        topics.iter().map(Self::to_string).collect()
    }
}

fn bad_choice(problem: &str) -> Error {
    let choices = Topic::names(Topic::VARIANTS).join(", ");
    Error::invalid(format!("{problem}; choose from {choices}"))
}
