//! Real servers on real databases, and small clients for them.

pub mod crash;
mod database;
mod endpoint;
pub mod forge;
pub mod gitea;
mod http;
pub mod model;
mod model_answers;
pub mod outside;
mod server;

use std::time::Duration;

pub use database::{Database, postgres_url};
pub use endpoint::{Endpoint, Stream};
pub use http::{Operator, Reply, client, send};
pub use serde_json::{Value, json};
pub use server::{Ran, Server, binary, run, run_within};

/// How long a test waits for something that should happen. It ends a hang; it measures nothing.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Looks until `look` finds something, for what happens in the background and sends no event.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = tokio::time::Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(tokio::time::Instant::now() < deadline, "never saw: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a string: {value}"))
        .to_owned()
}

/// The strings of an array, or of one field of each of its objects.
#[track_caller]
pub fn texts(array: &Value, field: &str) -> Vec<String> {
    let elements = array
        .as_array()
        .unwrap_or_else(|| panic!("not an array: {array}"));
    elements
        .iter()
        .map(|element| {
            text(if field.is_empty() {
                element
            } else {
                &element[field]
            })
        })
        .collect()
}

pub fn unique() -> String {
    let mut bytes = [0; 8];
    getrandom::fill(&mut bytes).unwrap();
    hex::encode(bytes)
}
