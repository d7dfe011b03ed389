//! The declaration of every term, and the record in which an endpoint's terms are stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::{
    forge::{Verdicts, WRITING_VERBS},
    format::Format,
    term::{Section, Term, declare_terms},
};
use crate::{
    access::{Family, Grant, Verb},
    base::{Result, Span, Time, json},
    db::json_columns,
    sources::{ReviewVerdict, Source},
};

declare_terms! {
    webhook_max: i64 {
        flag: "webhook-max",
        label: "Webhook ceiling",
        help: "How many webhooks the endpoint may create itself; needs create_webhook",
        format: Format::Count { least: 0, most: 1000 },
        unset: "0",
        section: Section::Ceiling,
        verb: Some(Verb::CreateWebhook),
    }
    source_types: Vec<Source> {
        flag: "source-types",
        label: "Webhook sources",
        help: "The sources that the endpoint's own webhooks may have",
        format: Format::Sources,
        unset: "no source",
        section: Section::Ceiling,
        verb: Some(Verb::CreateWebhook),
    }
    replay_targets: Vec<String> {
        flag: "replay-target",
        label: "Replays to",
        help: "The only URLs that the endpoint may replay deliveries to",
        format: Format::Urls { most: 16 },
        unset: "any URL",
        section: Section::Admin,
        verb: Some(Verb::ReplayWebhookEvent),
    }
    admin_scope: Option<Vec<String>> {
        flag: "admin-scope",
        label: "Admin scope",
        help: "The other endpoints that its webhook-admin verbs may read and feed",
        format: Format::Endpoints { most: 64 },
        unset: "every endpoint",
        section: Section::Admin,
        family: Some(Family::WebhookAdmin),
    }
    handoff_to: Vec<String> {
        flag: "handoff-to",
        label: "Hands off to",
        help: "The endpoints that this one may hand work to",
        format: Format::Endpoints { most: 16 },
        unset: "no endpoint",
    }
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<Time> {
        flag: "ttl",
        label: "Expires",
        help: "Lifetime from now, such as 12h, 7d or 1y",
        format: Format::Lifetime,
        unset: "never",
        section: Section::Lifetime,
        request_field: Some("ttl"),
    }
    default_lease_ttl_seconds: Option<i64> {
        flag: "lease-ttl",
        label: "Lease",
        help: "How long a claim that names no length lasts without a heartbeat: 1m to 1d",
        format: Format::Seconds {
            least: Terms::SHORTEST_DEFAULT_LEASE,
            most: Terms::LONGEST_LEASE,
        },
        unset: "5m (default)",
        section: Section::Lifetime,
    }
    max_in_flight: Option<i64> {
        flag: "max-in-flight",
        label: "Most in flight",
        help: "Most todos claimed at once",
        format: Format::Count { least: 1, most: 100_000 },
        unset: "no limit",
        section: Section::Budgets,
    }
    claim_budget: Option<Budget> {
        flag: "budget",
        label: "Claim budget",
        help: "Most claims in a rolling window, such as 100/1d",
        format: Format::Rate { unit: "claims", most: 1_000_000 },
        unset: "no limit",
        section: Section::Budgets,
    }
    token_budget: Option<TokenBudget> {
        flag: "token-budget",
        label: "Token budget",
        help: "Model tokens in a rolling window at which claims stop, such as 5000000/1d",
        format: Format::Rate { unit: "tokens", most: 1_000_000_000_000 },
        unset: "no limit",
        section: Section::Budgets,
    }
    payload_view: Option<View> {
        flag: "payload-view",
        label: "Payload view",
        help: "The view of a call that names none: full, brief or none",
        format: Format::Choice { words: View::VARIANTS, placeholder: "VIEW" },
        unset: "full (default)",
    }
    max_attempts: Option<i64> {
        flag: "max-attempts",
        label: "Attempts",
        help: "Attempts before a todo becomes a dead letter",
        format: Format::Count { least: 1, most: 1000 },
        unset: "5 (default)",
    }
    stall_after_seconds: Option<i64> {
        flag: "stall-after",
        label: "Stalled after",
        help: "How long a queue with work may complete nothing before it is stalled",
        format: Format::Seconds { least: Span(1), most: Span::days(366) },
        unset: "2h (default)",
    }
    one_per_subject: bool {
        flag: "one-per-subject",
        label: "One per subject",
        help: "Give out the todos of each subject one at a time, in order",
        format: Format::Switch,
        unset: "no",
    }
    labels: Vec<String> {
        flag: "labels",
        label: "Labels",
        help: "The labels that set_labels may add and remove: names, or patterns with *",
        format: Format::Labels { most: 200 },
        unset: "no label",
        section: Section::Forge,
        verb: Some(Verb::SetLabels),
    }
    review_verdicts: Verdicts {
        flag: "review-verdicts",
        label: "Review verdicts",
        help: "The verdicts that add_review may give: comment, approve or request_changes",
        format: Format::Choices { words: ReviewVerdict::VARIANTS },
        unset: "comment (default)",
        section: Section::Forge,
        verb: Some(Verb::AddReview),
    }
    protected_paths: Vec<String> {
        flag: "protected-paths",
        label: "Protected paths",
        help: "Further paths that propose_change may not touch, as in .gitignore; !pattern lifts one",
        format: Format::Paths { most: 200 },
        unset: "only the defaults",
        section: Section::Forge,
        verb: Some(Verb::ProposeChange),
    }
    needs_approval: Vec<Verb> {
        flag: "needs-approval",
        label: "Needs approval",
        help: "The forge verbs whose actions wait until a person approves them",
        format: Format::Choices { words: WRITING_VERBS },
        unset: "no verb",
        section: Section::Forge,
    }
}

json_columns!(Terms);

/// At most `claims` claims in any `window_seconds`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    pub claims: i64,
    pub window_seconds: i64,
}

/// No claims while runs have used `tokens` model tokens in the last `window_seconds`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TokenBudget {
    pub tokens: i64,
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
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum View {
    #[default]
    Full,
    Brief,
    None,
}

/// A term and its value, in words for people.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fact {
    pub label: &'static str,
    pub text: String,
}

impl Term {
    /// Finds the term that is stored under this name.
    pub fn stored_as(field: &str) -> Option<&'static Self> {
        TERMS.iter().find(|term| term.field == field)
    }

    /// Finds the term that a request sets by this name.
    pub fn requested_as(name: &str) -> Option<&'static Self> {
        TERMS.iter().find(|term| term.request_name() == name)
    }
}

impl Terms {
    pub const STANDARD_LEASE: Span = Span::minutes(5);
    pub const SHORTEST_DEFAULT_LEASE: Span = Span::minutes(1);
    pub const LONGEST_LEASE: Span = Span::days(1);
    const STANDARD_ATTEMPTS: i64 = 5;
    const STANDARD_STALL: Span = Span::hours(2);

    pub fn limits_claims(&self) -> bool {
        self.max_in_flight.is_some() || self.claim_budget.is_some() || self.token_budget.is_some()
    }

    pub fn lease(&self) -> Span {
        self.default_lease_ttl_seconds
            .map_or(Self::STANDARD_LEASE, Span)
    }

    pub fn attempts_allowed(&self) -> i64 {
        self.max_attempts.unwrap_or(Self::STANDARD_ATTEMPTS)
    }

    pub fn stall_after(&self) -> Span {
        self.stall_after_seconds.map_or(Self::STANDARD_STALL, Span)
    }

    pub fn has_queue(&self, queue: &str) -> bool {
        self.queues.iter().any(|own| own == queue)
    }

    /// Whether the endpoint can have stored deliveries sent wherever it likes. An empty list of
    /// replay targets is no limit, unlike the other lists, in which empty means nothing.
    pub fn replays_to_any_url(&self) -> bool {
        self.verbs.has(Verb::ReplayWebhookEvent) && self.replay_targets.is_empty()
    }

    /// Whether the endpoint has webhook-admin verbs that reach all of its owner's endpoints.
    pub fn has_unscoped_admin_verbs(&self) -> bool {
        self.verbs.has_any(Family::WebhookAdmin) && self.admin_scope.is_none()
    }

    /// Whether the endpoint holds `create_webhook` under a ceiling that refuses every call of it.
    pub fn has_useless_ceiling(&self) -> bool {
        let admits_nothing = self.webhook_max == 0 || self.source_types.is_empty();
        self.verbs.has(Verb::CreateWebhook) && admits_nothing
    }

    pub fn can_claim(&self) -> bool {
        self.verbs.has(Verb::Claim) || self.verbs.has(Verb::ClaimNext)
    }

    /// Sets the one term that an agent may change itself, within the bounds that the operator has.
    pub fn set_default_lease(&mut self, seconds: Option<i64>) -> Result<()> {
        let term = Term::stored_as("default_lease_ttl_seconds").expect("it is declared above");
        term.check_bounds(&json::value(&seconds))?;
        self.default_lease_ttl_seconds = seconds;
        Ok(())
    }

    /// Describes every term, set or not, but for unset ones whose verb the endpoint lacks.
    pub fn facts(&self) -> Vec<Fact> {
        let stored = json::value(self);
        let mut facts = Vec::new();
        for term in TERMS {
            let value = &stored[term.field];
            if term.applies_to(self.verbs) || !term.is_unset(value) {
                facts.push(Fact {
                    label: term.label,
                    text: term.describe(value),
                });
            }
        }
        facts
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn term(field: &str) -> &'static Term {
        Term::stored_as(field).unwrap()
    }

    #[test]
    fn the_words_for_a_default_name_the_default_that_applies() {
        let terms = Terms::default();
        for (field, applied) in [
            ("default_lease_ttl_seconds", terms.lease().to_string()),
            ("max_attempts", terms.attempts_allowed().to_string()),
            ("stall_after_seconds", terms.stall_after().to_string()),
            ("payload_view", View::default().to_string()),
            ("review_verdicts", terms.review_verdicts.0[0].to_string()),
        ] {
            assert_eq!(term(field).unset, format!("{applied} (default)"));
        }
    }

    #[test]
    fn a_record_from_before_a_term_was_declared_has_it_unset() {
        let stored: Terms = serde_json::from_str(r#"{"queues": [], "verbs": []}"#).unwrap();
        assert_eq!(stored, Terms::default());
    }

    #[test]
    fn what_is_typed_is_written_back_the_same() {
        for (field, typed, value) in [
            ("max_in_flight", "3", json!(3)),
            ("stall_after_seconds", "1h30m", json!(5400)),
            ("payload_view", "none", json!("none")),
            ("handoff_to", "a, b", json!(["a", "b"])),
            (
                "claim_budget",
                "100/1d",
                json!({"claims": 100, "window_seconds": 86_400}),
            ),
        ] {
            assert_eq!(term(field).parse(&[typed]).unwrap(), value);
            assert_eq!(term(field).write(&value), typed);
        }
    }

    #[test]
    fn a_reset_word_unsets_a_term_and_a_blank_does_not() {
        for (field, typed) in [
            ("max_in_flight", " NONE"),
            ("expires_at", "never"),
            ("payload_view", "default"),
            ("replay_targets", "none"),
            ("webhook_max", "none"),
        ] {
            let term = term(field);
            assert!(term.is_unset(&term.parse(&[typed]).unwrap()), "{field}");
            let blank = term.parse(&[""]);
            assert!(!blank.is_ok_and(|value| term.is_unset(&value)), "{field}");
        }
    }

    #[test]
    fn a_value_out_of_bounds_is_refused_with_its_field() {
        let budget = json!({"claims": 0, "window_seconds": 60});
        let error = term("claim_budget").check_bounds(&budget).unwrap_err();
        assert_eq!(error.field.as_deref(), Some("claim_budget.claims"));
        assert!(term("max_attempts").check_bounds(&json!(1001)).is_err());
        assert!(term("max_attempts").check_bounds(&json!(1000)).is_ok());
        assert!(term("max_attempts").check_bounds(&Value::Null).is_ok());
    }

    #[test]
    fn a_removed_limit_never_reads_as_a_narrowing() {
        let url = "https://a.example/";
        for (field, before, after, words) in [
            ("max_in_flight", json!(2), Value::Null, "2 → no limit"),
            (
                "payload_view",
                json!("none"),
                Value::Null,
                "none → full (default)",
            ),
            (
                "replay_targets",
                json!([url]),
                json!([]),
                "https://a.example/ → any URL",
            ),
            (
                "replay_targets",
                json!([]),
                json!([url]),
                "any URL → https://a.example/",
            ),
        ] {
            assert_eq!(term(field).describe_change(&before, &after), words);
        }
    }
}
