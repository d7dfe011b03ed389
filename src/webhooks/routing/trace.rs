//! The trace: the stored account of how a delivery was routed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{action::RuleAction, gate::Actor, rule_set::rule_title};
use crate::{
    base::{TodoId, text::count},
    db::{json_columns, word_columns},
    rules::FaultCause,
};

// Which step had the last word on a delivery.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Rule,
    Default,
    Fault,
    TrustGate,
    Release,
}

/// Why a delivery did not end as its action says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Ping,
    Repeat,
    Unroutable,
    Discarded,
    UntrustedCancel,
    Own,
    Loop,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "HoldReason")]
pub enum QuarantineReason {
    UntrustedActor,
    RuleFault,
    RuleAction,
    Unroutable,
    Loop,
}

word_columns!(QuarantineReason);

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    pub rule_index: usize,
    pub rule_id: String,
    pub cause: FaultCause,
    pub detail: Option<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{}: {detail}", self.cause),
            None => write!(f, "{}", self.cause),
        }
    }
}

/// An event's `routing`.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    pub stage: Stage,
    pub cause: Option<String>,
    pub rule_index: Option<usize>,
    pub rule_id: Option<String>,
    pub rule_name: Option<String>,
    pub action: RuleAction,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    pub once_key: Option<String>,
    pub actor: Option<Actor>,
    /// Why the trust gate held the delivery, in words.
    pub gate_reason: Option<String>,
    pub outcome: Option<Outcome>,
    /// The todos that the action `cancel` ended.
    pub canceled: Option<Vec<TodoId>>,
}

json_columns!(Trace);

impl Trace {
    pub fn new(stage: Stage, action: RuleAction, actor: Option<Actor>) -> Self {
        Self {
            stage,
            cause: None,
            rule_index: None,
            rule_id: None,
            rule_name: None,
            action,
            faults: Vec::new(),
            once_key: None,
            actor,
            gate_reason: None,
            outcome: None,
            canceled: None,
        }
    }

    /// Whether the webhook has a trust gate, and the gate did not trust this delivery.
    pub fn is_from_stranger(&self) -> bool {
        let is_untrusted = |actor: &Actor| actor.trusted != Some(true);
        self.actor.as_ref().is_some_and(is_untrusted)
    }

    fn why_untrusted(&self) -> String {
        if let Some(reason) = &self.gate_reason {
            return reason.clone();
        }
        // A trace from format 4 has only the actor.
        let actor = self.actor.clone().unwrap_or_default();
        if actor.sender_trusted == Some(true) {
            return "its author, or the author of its thread, is not trusted".to_owned();
        }
        let sender = actor.sender.as_deref().unwrap_or("an unnamed sender");
        format!("{sender} is not trusted")
    }

    /// The deciding rule as people know it, unless the default action decided.
    pub fn rule_title(&self) -> Option<String> {
        let index = self.rule_index?;
        let id = self.rule_id.as_ref()?;
        Some(rule_title(index, id, self.rule_name.as_deref()))
    }

    /// One sentence for a page, which names a rule by its title. It may contain a stranger's login.
    pub fn page_sentence(&self) -> String {
        self.sentence(self.rule_title())
    }

    /// `rule` is what to call the deciding rule.
    fn sentence(&self, rule: Option<String>) -> String {
        let ending = match self.outcome {
            Some(Outcome::Ping) => return "a ping only tests the connection".into(),
            Some(Outcome::Own) => {
                return "it reports our own action, and no rule with own took it".into();
            }
            Some(Outcome::Loop) => "; held, as our own actions keep making todos on this subject",
            Some(Outcome::Repeat) => "; another delivery already made the todo",
            Some(Outcome::Unroutable) => "; no active target has that queue",
            Some(Outcome::Discarded) => "; discarded by the operator",
            Some(Outcome::UntrustedCancel) => "; a stranger's delivery cancels nothing",
            None => "",
        };
        let decision = self.what_decided(rule);
        match &self.canceled {
            Some(ids) => format!(
                "{decision}{ending}; it canceled {}",
                count(ids.len(), "todo")
            ),
            None => format!("{decision}{ending}"),
        }
    }

    fn what_decided(&self, rule: Option<String>) -> String {
        if let Some(fault) = self.faults.first() {
            if fault.cause == FaultCause::NoWorker {
                return format!("the rules could not be run ({fault})");
            }
            let culprit = rule.as_deref().unwrap_or("the default action");
            return format!("{culprit} failed ({fault})");
        }
        let action = &self.action;
        match (self.stage, rule) {
            (Stage::TrustGate, _) => self.why_untrusted(),
            (Stage::Release, Some(rule)) => format!("released, and {rule} matched: {action}"),
            (Stage::Release, None) => format!("released: {action}"),
            (_, Some(rule)) => format!("{rule} matched: {action}"),
            (_, None) => format!("no rule matched: {action}"),
        }
    }
}

/// One sentence that names a rule by its id, which commands take. It may contain a stranger's login.
impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of_fault = self.faults.first().map(|fault| &fault.rule_id);
        let id = of_fault.or(self.rule_id.as_ref());
        f.write_str(&self.sentence(id.map(|id| format!("rule {id}"))))
    }
}
