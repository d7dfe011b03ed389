//! An issue event, in the same words whichever forge sent it.

use serde::Serialize;
use serde_json::Value;

use crate::sources::source::Source;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Issue {
    pub provider: Source,
    pub action: String,
    pub event_type: String,
    pub repo: String,
    pub number: i64,
    pub title: String,
    pub url: String,
    pub state: String,
    pub author: String,
    pub sender: String,
    pub labels: Vec<String>,
    /// The label that changed, where the forge says.
    pub label: Option<String>,
    pub body_size: usize,
    pub label_event: bool,
    /// Names the issue across all of its events.
    pub key: String,
}

impl Issue {
    pub(super) fn key(provider: Source, repo: &str, number: i64) -> String {
        format!("{provider}:{repo}#{number}")
    }
}

pub(super) fn string_or_empty(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// Returns the string under `key` in each object of a list.
pub(super) fn strings_under(list: &Value, key: &str) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items
        .filter_map(|item| item[key].as_str())
        .map(String::from)
        .collect()
}
