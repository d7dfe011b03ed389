//! What a rule does with a delivery that matches it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::once::Once;
use crate::{
    access::{Endpoint, queue_name},
    base::{Code, EndpointId, Error, Result, Span, json::is_false},
    events::Fields,
    todos::{Priority, Supersede, check_delay},
};

const MOST_ENDPOINTS: usize = 16;
const MOST_QUEUES: usize = 16;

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
    /// Cancel the unfinished todos of the delivery's subject; only the operator may save this
    #[serde(default, skip_serializing_if = "is_false")]
    pub cancel: bool,
    /// With cancel: only the todos in these queues
    pub queues: Option<Vec<String>>,
    /// With queue or cancel: a jq expression that gives the subject, in place of .subject
    pub subject: Option<String>,
    /// With queue: the todo is not ready for this long, such as 2m; at most 30d
    pub delay: Option<String>,
    /// With queue: cancel this rule's earlier todos of the subject; only the operator may save this
    pub supersede: Option<Supersede>,
    /// With queue: among ready todos the higher is claimed first
    pub priority: Option<Priority>,
    /// With queue: only these targets, by id, slug or name
    pub endpoints: Option<Vec<String>>,
    /// With queue: only the first target that has it
    #[serde(default, skip_serializing_if = "is_false")]
    pub exclusive: bool,
    /// With queue: only the first delivery about an issue (true), or about any subject ("subject")
    #[serde(default, skip_serializing_if = "Once::is_no")]
    pub once: Once,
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

    /// Whether the action ends todos that exist, by canceling or superseding them.
    pub fn ends_todos(&self) -> bool {
        self.cancel || self.supersede.is_some()
    }

    pub fn parsed_delay(&self) -> Result<Option<Span>> {
        let Some(text) = &self.delay else {
            return Ok(None);
        };
        let delay = text.parse()?;
        check_delay(delay)?;
        Ok(Some(delay))
    }

    /// Refuses an action that makes no sense on any webhook, and trims its queues' names.
    pub fn normalize(&mut self) -> Result<()> {
        let kinds = [
            self.queue.is_some(),
            self.drop,
            self.quarantine,
            self.cancel,
        ];
        if kinds.into_iter().filter(|is_given| *is_given).count() != 1 {
            return Err(Code::InvalidRule.because(
                "an action is exactly one of {\"queue\": NAME}, {\"drop\": true}, \
                 {\"quarantine\": true} and {\"cancel\": true}",
            ));
        }
        if self.queue.is_none() && !self.queue_options().is_empty() {
            return Err(Code::InvalidRule
                .because(
                    "endpoints, exclusive, once, delay, supersede, priority, payload_fields and \
                 work_order go only with queue",
                )
                .on_page("these options go only with a queue; clear them, or choose a queue"));
        }
        if self.subject.is_some() && self.queue.is_none() && !self.cancel {
            return Err(Code::InvalidRule.because("subject goes only with queue or cancel"));
        }
        if self.queues.is_some() && !self.cancel {
            return Err(Code::InvalidRule.because("queues goes only with cancel"));
        }
        self.normalize_queues()
            .and_then(|()| self.check_options())
            .map_err(|error| error.with_code(Code::InvalidRule))
    }

    fn normalize_queues(&mut self) -> Result<()> {
        if let Some(queues) = &self.queues
            && !(1..=MOST_QUEUES).contains(&queues.len())
        {
            return Err(Error::invalid(format!(
                "queues takes 1 to {MOST_QUEUES} names; leave it out for all of them"
            )));
        }
        for queue in self
            .queue
            .iter_mut()
            .chain(self.queues.iter_mut().flatten())
        {
            *queue = queue_name(queue)?;
        }
        Ok(())
    }

    fn check_options(&self) -> Result<()> {
        self.parsed_delay()
            .map_err(|error| error.in_field("delay"))?;
        if let Some(endpoints) = &self.endpoints
            && !(1..=MOST_ENDPOINTS).contains(&endpoints.len())
        {
            return Err(Code::InvalidRule.because(format!(
                "endpoints takes 1 to {MOST_ENDPOINTS} targets; leave it out for all of them"
            )));
        }
        if let Some(paths) = &self.payload_fields
            && Fields::parse(paths)?.is_none()
        {
            return Err(Code::InvalidRule
                .because("payload_fields names no path; leave it out to show the whole payload")
                .on_page("the fields name no path; leave them blank to show the whole payload"));
        }
        Ok(())
    }

    /// The options that go only with `queue` and are set, in words.
    fn queue_options(&self) -> Vec<String> {
        let mut options = Vec::new();
        if self.endpoints.is_some() {
            options.push("some targets".to_owned());
        }
        if self.exclusive {
            options.push("exclusive".to_owned());
        }
        match self.once {
            Once::No => {}
            Once::Issue => options.push("once".to_owned()),
            Once::Subject => options.push("once for each subject".to_owned()),
        }
        if let Some(delay) = &self.delay {
            options.push(format!("after {}", delay.trim()));
        }
        if let Some(supersede) = self.supersede {
            options.push(format!("supersede {supersede}"));
        }
        if let Some(priority) = self.priority {
            options.push(format!("{priority} priority"));
        }
        if self.payload_fields.is_some() {
            options.push("some fields".to_owned());
        }
        if self.work_order {
            options.push("work order".to_owned());
        }
        options
    }
}

impl fmt::Display for RuleAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.queue {
            Some(queue) => write!(f, "queue {queue}")?,
            None if self.cancel => f.write_str("cancel")?,
            None if self.drop => f.write_str("drop")?,
            None => f.write_str("quarantine")?,
        }
        if let Some(queues) = &self.queues {
            write!(f, " in {}", queues.join(" and "))?;
        }
        if self.subject.is_some() {
            f.write_str(", own subject")?;
        }
        for option in self.queue_options() {
            write!(f, ", {option}")?;
        }
        Ok(())
    }
}
