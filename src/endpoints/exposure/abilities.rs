//! The worst that the holder of a grant could do, and which other endpoints that would touch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{power::Power, surroundings::Surroundings};
use crate::{
    access::{Family, Grant, Verb},
    base::WebhookId,
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Ability {
    pub text: String,
    /// The held verbs that give it.
    pub verbs: Grant,
    /// It touches more than this endpoint's own todos and settings.
    #[serde(rename = "beyond_lane")]
    pub beyond_endpoint: bool,
}

/// One ability for each power, in the order of the verbs.
pub(super) fn can(surroundings: &Surroundings) -> Vec<Ability> {
    let terms = &surroundings.endpoint.terms;
    let mut described = Vec::new();
    let mut abilities = Vec::new();
    for verb in surroundings.verbs.iter() {
        let power = Power::of(verb);
        if described.contains(&power) {
            continue;
        }
        described.push(power);

        let verbs: Grant = surroundings
            .verbs
            .iter()
            .filter(|other| Power::of(*other) == power)
            .collect();
        let hands_off = verb == Verb::Complete && !terms.handoff_to.is_empty();
        abilities.push(Ability {
            text: power.describe(verbs, terms),
            verbs,
            beyond_endpoint: hands_off || verb.family().warning().is_some(),
        });
    }
    abilities
}

pub(super) fn cannot(surroundings: &Surroundings) -> Vec<String> {
    let mut limits = vec![
        "widen the grant, mint a key or use the operator API".into(),
        "claim or close another endpoint's todos".into(),
    ];
    if !surroundings.verbs.has_any(Family::WebhookAdmin) {
        limits.push("see or change webhooks, routing or event history".into());
    } else if surroundings.endpoint.terms.admin_scope.is_some() {
        limits.push("read or feed an endpoint outside the admin scope".into());
    }
    if !surroundings.has(Power::Replay) && !surroundings.has(Power::CreateHooks) {
        limits.push("make the server call a URL of its choosing".into());
    }
    limits
}

/// The slugs of the active endpoints on which a thief could cause a todo.
pub(super) fn feeds(surroundings: &Surroundings) -> Vec<String> {
    let has_webhook = surroundings.has(Power::CreateWebhooks) || !surroundings.webhooks.is_empty();
    let feeds_all = has_webhook && surroundings.has(Power::AddRoutes);
    let controls_webhooks =
        surroundings.has(Power::LearnIngestUrls) || surroundings.has(Power::ChangeRouting);
    let completes = surroundings.verbs.has(Verb::Complete);

    let mut slugs = Vec::new();
    for other in surroundings.active_others() {
        let by_handoff = completes && surroundings.endpoint.terms.handoff_to.contains(&other.slug);
        let by_route = controls_webhooks && surroundings.routes_to(other);
        let is_in_scope = surroundings.endpoint.has_in_admin_scope(other);
        if by_handoff || (is_in_scope && (feeds_all || by_route)) {
            slugs.push(other.slug.clone());
        }
    }
    slugs
}

/// The slugs of the endpoints whose deliveries a thief could read. Events outlive their endpoint,
/// so endpoints that have ended count too.
pub(super) fn reads(surroundings: &Surroundings) -> Vec<String> {
    let replays_anywhere =
        surroundings.has(Power::Replay) && surroundings.endpoint.terms.replay_targets.is_empty();
    let reads_all = surroundings.has(Power::ReadEvents) || replays_anywhere;

    let mut slugs = Vec::new();
    for other in &surroundings.others {
        let by_testing_rules = surroundings.has(Power::TestRules) && surroundings.routes_to(other);
        let is_in_scope = surroundings.endpoint.has_in_admin_scope(other);
        if by_testing_rules || (is_in_scope && reads_all) {
            slugs.push(other.slug.clone());
        }
    }
    slugs
}

/// The webhooks that a thief could read, change or post to. No verb reaches another endpoint's.
pub(super) fn webhooks(surroundings: &Surroundings) -> Vec<WebhookId> {
    if !surroundings.verbs.has_any(Family::WebhookAdmin) {
        return Vec::new();
    }
    let own = surroundings.webhooks.iter();
    own.map(|wiring| wiring.webhook_id.clone()).collect()
}
