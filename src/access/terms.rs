//! Everything that the operator decides about an endpoint.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Grant;
use crate::{
    base::{Error, Result, Span, Time, text::quoted},
    sources::Source,
};

/// Stored as JSON and shown as it is, so a field added later needs `#[serde(default)]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub queues: Vec<String>,
    pub verbs: Grant,
    /// How many webhooks the endpoint may create itself.
    pub webhook_max: i64,
    pub source_types: Vec<Source>,
    pub replay_targets: Vec<String>,
    /// Slugs of the endpoints that `complete` may hand work to.
    pub handoff_to: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Time>,
    pub default_lease_ttl_seconds: Option<i64>,
    pub max_in_flight: Option<i64>,
    pub claim_budget: Option<Budget>,
    pub payload_view: Option<View>,
    pub max_attempts: Option<i64>,
    pub stall_after_seconds: Option<i64>,
}

crate::db::json_columns!(Terms);

/// At most `claims` claims in any `window_seconds`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    pub claims: i64,
    pub window_seconds: i64,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum View {
    #[default]
    Full,
    Brief,
    None,
}

impl Terms {
    pub const STANDARD_LEASE: Span = Span::minutes(5);
    pub const SHORTEST_DEFAULT_LEASE: Span = Span::minutes(1);
    pub const LONGEST_LEASE: Span = Span::days(1);

    pub fn limits_claims(&self) -> bool {
        self.max_in_flight.is_some() || self.claim_budget.is_some()
    }

    pub fn lease(&self) -> Span {
        self.default_lease_ttl_seconds
            .map_or(Self::STANDARD_LEASE, Span)
    }

    pub fn attempts_allowed(&self) -> i64 {
        self.max_attempts.unwrap_or(5)
    }

    pub fn stall_after(&self) -> Span {
        self.stall_after_seconds.map_or(Span::hours(2), Span)
    }

    pub fn has_queue(&self, queue: &str) -> bool {
        self.queues.iter().any(|own| own == queue)
    }

    pub fn set_default_lease(&mut self, seconds: Option<i64>) -> Result<()> {
        let (min, max) = (Self::SHORTEST_DEFAULT_LEASE.0, Self::LONGEST_LEASE.0);
        if let Some(seconds) = seconds.filter(|seconds| !(min..=max).contains(seconds)) {
            return Err(Error::invalid(format!(
                "default_lease_ttl_seconds must be from {min} to {max}, not {seconds}"
            )));
        }
        self.default_lease_ttl_seconds = seconds;
        Ok(())
    }
}

/// The trimmed name, if a queue may have it.
pub fn queue_name(written: &str) -> Result<String> {
    let name = written.trim();
    if name.eq_ignore_ascii_case("quarantine") {
        return Err(Error::invalid(
            "the queue name quarantine is reserved for held deliveries; choose another",
        ));
    }
    if !(1..=64).contains(&name.len())
        || !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-/:".contains(c))
    {
        return Err(Error::invalid(format!(
            "{} is not a queue name; use 1 to 64 letters, digits and ._-/:",
            quoted(name)
        )));
    }
    Ok(name.into())
}
