//! Trying a draft beside the saved rules, on a webhook's latest deliveries.

use crate::{
    api::routes,
    base::{Code, Result},
    server::web::{format, visit::Visit, webhooks::recent_events},
    webhooks::{EventRow, SetRules, TestRules, TracedDecision},
};

#[derive(Default)]
pub struct Trial {
    /// Those that would go elsewhere come first.
    pub rows: Vec<TriedEvent>,
    /// What the rules see of the newest delivery.
    pub input: Option<String>,
}

pub struct TriedEvent {
    pub event: EventRow,
    pub saved: TracedDecision,
    pub draft: TracedDecision,
    /// Whether the trust gate holds it, whatever the rules say.
    pub is_untrusted: bool,
}

impl Trial {
    pub async fn run(visit: &Visit, draft: SetRules) -> Result<Self> {
        let mut trial = Self::default();
        for event in recent_events(visit).await? {
            let test_of_saved = TestRules {
                webhook_id: draft.webhook_id.clone(),
                event_id: Some(event.id),
                payload: None,
                headers: None,
                rules: None,
                default_action: None,
                params: None,
                omit_envelope: trial.input.is_some(),
            };
            let test_of_draft = TestRules {
                rules: Some(draft.rules.clone()),
                default_action: draft.default_action.clone(),
                params: draft.params.clone(),
                omit_envelope: true,
                ..test_of_saved.clone()
            };
            let by_draft = match visit.call(routes::TEST_RULES, test_of_draft).await {
                Ok(tested) => tested,
                // Retention has deleted the event since it was listed.
                Err(error) if error.code == Code::NotFound => continue,
                Err(error) => return Err(error),
            };
            let by_saved = visit.call(routes::TEST_RULES, test_of_saved).await?;
            if let Some(input) = by_saved.envelope {
                trial.input = Some(format::body(input.raw().get()));
            }
            trial.rows.push(TriedEvent {
                event,
                saved: by_saved.rules_would.unwrap_or(by_saved.decided),
                draft: by_draft.rules_would.unwrap_or(by_draft.decided),
                is_untrusted: by_draft.quarantined,
            });
        }
        trial.rows.sort_by_key(|row| !row.is_changed());
        Ok(trial)
    }

    pub fn changed(&self) -> usize {
        self.rows.iter().filter(|row| row.is_changed()).count()
    }
}

impl TriedEvent {
    pub fn is_changed(&self) -> bool {
        self.saved.decision != self.draft.decision
    }

    /// Words the draft's trace. It names rules by their numbers, as the form does, since a new rule
    /// has no id yet.
    pub fn verdict(&self) -> String {
        let number = |index: usize| (index + 1).to_string();
        let mut trace = self.draft.trace.clone();
        trace.rule_id = trace.rule_index.map(number);
        for fault in &mut trace.faults {
            fault.rule_id = number(fault.rule_index);
        }
        trace.to_string()
    }
}
