//! Trying a draft as a save would, and wording the outcome in the form's terms.

use crate::{
    api::routes,
    base::{Code, EventId, Result, WebhookId},
    server::web::{format, visit::Visit},
    webhooks::{DryRun, RuleFile, RulePreview, SetRules, TestRules},
};

pub struct Trial {
    /// In each of its lists, the deliveries that would go elsewhere come first.
    pub preview: RulePreview,
    /// What the rules see of the newest delivery.
    pub input: Option<String>,
}

impl Trial {
    pub async fn run(visit: &Visit, draft: SetRules) -> Result<Self> {
        let webhook_id = draft.webhook_id.clone();
        let file = RuleFile::new(draft, None);
        let mut preview = visit.call(routes::PREVIEW_RULES, file).await?;

        let all = preview.deliveries.iter().chain(&preview.from_strangers);
        let newest = all.map(|tried| tried.event_id).max();
        let input = match newest {
            Some(event_id) => input_of(visit, webhook_id, event_id).await?,
            None => None,
        };
        preview.deliveries.sort_by_key(|tried| !tried.changed);
        preview.from_strangers.sort_by_key(|tried| !tried.changed);
        Ok(Self { preview, input })
    }
}

async fn input_of(
    visit: &Visit,
    webhook_id: WebhookId,
    event_id: EventId,
) -> Result<Option<String>> {
    // With no rules, since saved ones that are no longer valid would have the test refused.
    let test = TestRules {
        webhook_id,
        event_id: Some(event_id),
        payload: None,
        headers: None,
        rules: Some(Vec::new()),
        default_action: None,
        params: None,
        omit_envelope: false,
    };
    match visit.call(routes::TEST_RULES, test).await {
        Ok(tested) => Ok(tested.envelope.map(|input| format::body(input.raw().get()))),
        // Retention has deleted the event since it was tried.
        Err(error) if error.code == Code::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Names the rules that matched no delivery, by their numbers in the form.
pub fn describe_unmatched(run: &DryRun) -> Option<String> {
    let numbers: Vec<_> = run
        .unmatched
        .iter()
        .map(|index| (index + 1).to_string())
        .collect();
    match numbers.as_slice() {
        [] => None,
        [only] => Some(format!("Rule {only} matched no recent delivery.")),
        _ => Some(format!(
            "Rules {} matched no recent delivery.",
            numbers.join(", ")
        )),
    }
}
