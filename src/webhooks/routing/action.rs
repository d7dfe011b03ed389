//! What a rule does with a delivery that matches it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, queue_name},
    base::{Code, EndpointId, Error, Result, json::is_false},
    events::Fields,
};

const MOST_ENDPOINTS: usize = 16;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Action")]
pub struct RuleAction {
    /// Make a todo on each target that has this queue
    pub queue: Option<String>,
    /// Store the delivery and make no todo
    #[serde(default, skip_serializing_if = "is_false")]
    pub drop: bool,
    /// Hold the delivery for the operator
    #[serde(default, skip_serializing_if = "is_false")]
    pub quarantine: bool,
    /// With queue: only these targets, by id, slug or name
    pub endpoints: Option<Vec<String>>,
    /// With queue: only the first target that has it
    #[serde(default, skip_serializing_if = "is_false")]
    pub exclusive: bool,
    /// With queue: only the first delivery about an issue or artifact
    #[serde(default, skip_serializing_if = "is_false")]
    pub once: bool,
    /// With queue: the todo shows only these paths of the payload
    pub payload_fields: Option<Vec<String>>,
    /// With queue: attach a work order that says what authorized the todo
    #[serde(default, skip_serializing_if = "is_false")]
    pub work_order: bool,
}

impl RuleAction {
    pub fn to_queue(queue: &str) -> Self {
        Self {
            queue: Some(queue.to_owned()),
            ..Self::default()
        }
    }

    pub fn to_drop() -> Self {
        Self {
            drop: true,
            ..Self::default()
        }
    }

    pub fn to_quarantine() -> Self {
        Self {
            quarantine: true,
            ..Self::default()
        }
    }

    /// Whether the action's list of endpoints, if it has one, includes `target`.
    pub fn allows_target(&self, target: &EndpointId) -> bool {
        match &self.endpoints {
            Some(ids) => ids.iter().any(|id| id.as_str() == &**target),
            None => true,
        }
    }

    /// The targets that get a todo, in order.
    pub fn recipients<'a>(&self, targets: &'a [Endpoint]) -> Vec<&'a Endpoint> {
        let Some(queue) = &self.queue else {
            return Vec::new();
        };
        let mut recipients: Vec<&Endpoint> = targets
            .iter()
            .filter(|target| target.is_active() && target.terms.has_queue(queue))
            .filter(|target| self.allows_target(&target.id))
            .collect();
        if self.exclusive {
            recipients.truncate(1);
        }
        recipients
    }

    /// Refuses an action that makes no sense on any webhook, and trims its queue's name.
    pub fn normalize(&mut self) -> Result<()> {
        let kinds = [self.queue.is_some(), self.drop, self.quarantine];
        if kinds.into_iter().filter(|is_given| *is_given).count() != 1 {
            return Err(Code::InvalidRule.because(
                "an action is exactly one of {\"queue\": NAME}, {\"drop\": true} and \
                 {\"quarantine\": true}",
            ));
        }
        let Some(queue) = &self.queue else {
            if self.options().is_empty() {
                return Ok(());
            }
            return Err(Code::InvalidRule.because(
                "endpoints, exclusive, once, payload_fields and work_order go only with queue",
            ));
        };

        let as_invalid_rule = |error: Error| error.with_code(Code::InvalidRule);
        self.queue = Some(queue_name(queue).map_err(as_invalid_rule)?);
        if let Some(endpoints) = &self.endpoints
            && !(1..=MOST_ENDPOINTS).contains(&endpoints.len())
        {
            return Err(Code::InvalidRule.because(format!(
                "endpoints takes 1 to {MOST_ENDPOINTS} targets; leave it out for all of them"
            )));
        }
        if let Some(paths) = &self.payload_fields
            && Fields::parse(paths).map_err(as_invalid_rule)?.is_none()
        {
            return Err(Code::InvalidRule
                .because("payload_fields names no path; leave it out to show the whole payload"));
        }
        Ok(())
    }

    /// The options that are set, in words.
    fn options(&self) -> Vec<&'static str> {
        let mut options = Vec::new();
        if self.endpoints.is_some() {
            options.push("some targets");
        }
        if self.exclusive {
            options.push("exclusive");
        }
        if self.once {
            options.push("once");
        }
        if self.payload_fields.is_some() {
            options.push("some fields");
        }
        if self.work_order {
            options.push("work order");
        }
        options
    }
}

impl fmt::Display for RuleAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(queue) = &self.queue else {
            return f.write_str(if self.drop { "drop" } else { "quarantine" });
        };
        write!(f, "queue {queue}")?;
        for option in self.options() {
            write!(f, ", {option}")?;
        }
        Ok(())
    }
}
