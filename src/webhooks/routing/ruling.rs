//! From the rules' verdict to what becomes of a delivery. Everything here is pure.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    action::RuleAction,
    facts::Facts,
    trace::{Fault, Outcome, QuarantineReason, Stage, Trace},
    webhook::Webhook,
    work_order::work_order,
};
use crate::{
    access::Endpoint,
    base::{Code, EndpointId, Result, json::is_false, sha256, text::one_line},
    events::Disposition,
    rules::{FaultCause, Verdict},
};

const LONGEST_SHOWN_ONCE_KEY: usize = 400;

/// What the gate and the rules say, before it is known which targets can take the work.
#[derive(Debug, Clone)]
pub struct Ruling {
    pub trace: Trace,
    /// For an action with `once`: the key that only the first delivery about a subject gets.
    pub once_hash: Option<Vec<u8>>,
    pub work_order: Option<Value>,
    /// What the rules said, if the gate overrode them.
    pub overridden: Option<Box<Ruling>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub disposition: Disposition,
    pub drop: bool,
    pub faulted: bool,
    pub queue: Option<String>,
    pub endpoints: Option<Vec<EndpointId>>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub quarantine: bool,
    pub quarantine_reason: Option<QuarantineReason>,
    pub fault: Option<Fault>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Decided {
    pub decision: Decision,
    pub trace: Trace,
}

impl Ruling {
    /// A ruling with no once key and no work order.
    pub fn from_trace(trace: Trace) -> Self {
        Self {
            trace,
            once_hash: None,
            work_order: None,
            overridden: None,
        }
    }

    pub fn for_ping() -> Self {
        let mut trace = Trace::new(Stage::Default, RuleAction::to_drop(), None);
        trace.outcome = Some(Outcome::Ping);
        Self::from_trace(trace)
    }

    /// The ruling on a new delivery. The gate quarantines a stranger's, unless the rules drop it:
    /// nobody needs to review what would make no todo.
    pub fn on_arrival(webhook: &Webhook, facts: &Facts, verdict: Verdict) -> Self {
        let trace = trace_of(webhook, facts, verdict);
        let of_rules = Self::with_options(webhook, facts, trace);
        if !of_rules.trace.is_from_stranger() || of_rules.trace.action.drop {
            return of_rules;
        }
        let actor = of_rules.trace.actor.clone();
        let distrust = facts.assess(webhook).and_then(|found| found.distrust);
        let mut trace = Trace::new(Stage::TrustGate, RuleAction::to_quarantine(), actor);
        trace.cause = Some(QuarantineReason::UntrustedActor.to_string());
        trace.gate_reason = distrust.map(|distrust| distrust.to_string());
        Self {
            overridden: Some(Box::new(of_rules)),
            ..Self::from_trace(trace)
        }
    }

    /// The ruling on a delivery that the operator releases, which the gate does not stop.
    pub fn on_release(webhook: &Webhook, facts: &Facts, verdict: Verdict) -> Self {
        let mut trace = trace_of(webhook, facts, verdict);
        if trace.stage != Stage::Fault {
            trace.stage = Stage::Release;
            trace.cause = None;
        }
        Self::with_options(webhook, facts, trace)
    }

    /// Adds the once key and the work order, if the trace's action asks for them.
    fn with_options(webhook: &Webhook, facts: &Facts, trace: Trace) -> Self {
        let mut ruling = Self::from_trace(trace);
        if ruling.trace.action.once
            && let Some(queue) = &ruling.trace.action.queue
            && let Some(subject) = facts.subject_key()
        {
            let key = format!("{queue} {subject}");
            ruling.once_hash = Some(sha256(format!("{} {key}", webhook.id)));
            ruling.trace.once_key = Some(one_line(&key, LONGEST_SHOWN_ONCE_KEY));
        }
        if ruling.trace.action.work_order {
            ruling.work_order = Some(work_order(webhook, facts, &ruling.trace));
        }
        ruling
    }

    /// Fails if the rules did not run, because the server could not start a rule worker. That is no
    /// fault of the rules or the delivery, so whoever can try again should be told to.
    pub fn require_rules_ran(&self) -> Result<()> {
        let faults = &self.of_rules().trace.faults;
        if faults
            .iter()
            .any(|fault| fault.cause == FaultCause::NoWorker)
        {
            return Err(Code::Unavailable.because(
                "the server cannot run rules at the moment; try again, or see its log for the cause",
            ));
        }
        Ok(())
    }

    /// What the rules say, whether or not the gate overrode them.
    pub fn of_rules(&self) -> &Self {
        self.overridden.as_deref().unwrap_or(self)
    }

    /// What becomes of the delivery if some target has its queue.
    pub fn expected_disposition(&self) -> Disposition {
        match self.quarantine_reason() {
            Some(QuarantineReason::RuleFault) => Disposition::Faulted,
            Some(_) => Disposition::Quarantined,
            None if self.trace.action.drop => Disposition::Dropped,
            None => Disposition::Routed,
        }
    }

    /// Why the delivery is quarantined whatever the targets are, if it is.
    fn quarantine_reason(&self) -> Option<QuarantineReason> {
        match self.trace.stage {
            Stage::Fault => Some(QuarantineReason::RuleFault),
            Stage::TrustGate => Some(QuarantineReason::UntrustedActor),
            _ if self.trace.action.quarantine => Some(QuarantineReason::RuleAction),
            _ => None,
        }
    }

    /// What becomes of the delivery on a webhook that has these targets.
    pub fn decide(&self, targets: &[Endpoint]) -> Decided {
        let action = &self.trace.action;
        let mut trace = self.trace.clone();
        let mut disposition = self.expected_disposition();
        let mut quarantine_reason = self.quarantine_reason();
        let mut endpoints = None;

        let recipients = action.recipients(targets);
        if !recipients.is_empty() {
            endpoints = Some(recipients.iter().map(|target| target.id.clone()).collect());
        } else if disposition == Disposition::Routed {
            disposition = Disposition::Quarantined;
            quarantine_reason = Some(QuarantineReason::Unroutable);
            trace.outcome = Some(Outcome::Unroutable);
        }

        let decision = Decision {
            disposition,
            drop: action.drop,
            faulted: disposition == Disposition::Faulted,
            queue: action.queue.clone(),
            endpoints,
            quarantine: quarantine_reason.is_some(),
            quarantine_reason,
            fault: trace.faults.first().cloned(),
        };
        Decided { decision, trace }
    }
}

/// The trace of what the rules alone make of a delivery.
fn trace_of(webhook: &Webhook, facts: &Facts, verdict: Verdict) -> Trace {
    let rules = &webhook.rules.rules;
    let actor = facts.actor(webhook);
    let mut trace = Trace::new(Stage::Default, webhook.default_action(), actor);
    let deciding_index = match verdict {
        Verdict::NoMatch => {
            trace.cause = Some("no_match_default".to_owned());
            return trace;
        }
        Verdict::Matched(index) => {
            trace.stage = Stage::Rule;
            trace.action = rules[index].action.clone();
            index
        }
        Verdict::Fault {
            rule_index,
            cause,
            detail,
        } => {
            trace.stage = Stage::Fault;
            trace.action = RuleAction::to_quarantine();
            trace.cause = Some(cause.to_string());
            trace.faults.push(Fault {
                rule_index,
                rule_id: rules[rule_index].id.clone(),
                cause,
                detail,
            });
            rule_index
        }
    };
    trace.rule_index = Some(deciding_index);
    trace.rule_id = Some(rules[deciding_index].id.clone());
    trace.rule_name = rules[deciding_index].name.clone();
    trace
}

#[cfg(test)]
mod tests;
