use serde_json::json;

use super::*;
use crate::{
    access::Terms,
    base::{Time, Version},
    events::Headers,
    sources::Source,
    webhooks::routing::trusted_actors::TrustedActors,
};

/// A GitHub webhook that trusts ada, with one rule that has this action.
fn webhook(action: Value) -> Webhook {
    let mut webhook = Webhook::new(
        "wh_1".to_owned().into(),
        "own_1".to_owned().into(),
        "a".to_owned().into(),
        Source::Github,
        "inbox".into(),
    );
    let ada = vec!["ada".into()];
    webhook.trust = Some(TrustedActors::named(Source::Github, ada, None));
    let rules = json!({"rules": [{"id": "only", "expr": "true", "action": action}], "params": {}});
    webhook.rules = serde_json::from_value(rules).unwrap();
    webhook
}

fn issue_by(webhook: &Webhook, login: &str, number: i64) -> Facts {
    let payload = json!({
        "action": "opened",
        "issue": {"number": number, "title": "Totals", "user": {"login": login}},
        "repository": {"full_name": "acme/app"},
        "sender": {"login": login},
    });
    let headers = Headers::from([("x-github-event".into(), "issues".into())]);
    Facts::parse(webhook, headers, payload.to_string().as_bytes())
}

fn endpoint(id: &str, queue: &str) -> Endpoint {
    Endpoint {
        id: id.to_owned().into(),
        owner_id: "own_1".to_owned().into(),
        agent_id: id.to_owned().into(),
        agent_name: id.into(),
        slug: id.into(),
        terms: Terms {
            queues: vec![queue.into()],
            ..Terms::default()
        },
        pauses: Default::default(),
        version: Version::FIRST,
        created_at: Time(0),
        revoked_at: None,
        owner_suspended: false,
        has_hooks: false,
        now: Time(1),
    }
}

fn fault(cause: FaultCause) -> Verdict {
    Verdict::Fault {
        rule_index: 0,
        cause,
        detail: None,
    }
}

fn output(facts: &Facts, verdict: Verdict) -> RulesOutput {
    let subject = facts.default_subject().map(str::to_owned);
    RulesOutput { verdict, subject }
}

fn ruling(action: Value, login: &str, verdict: Verdict) -> Ruling {
    let webhook = webhook(action);
    let facts = issue_by(&webhook, login, 1);
    Ruling::on_arrival(&webhook, &facts, output(&facts, verdict))
}

/// The disposition, followed by the reason for quarantine or by the recipients.
fn outcome(ruling: &Ruling) -> String {
    let mut revoked = endpoint("revoked", "build");
    revoked.revoked_at = Some(Time(0));
    let targets = [
        endpoint("a", "inbox"),
        revoked,
        endpoint("b", "build"),
        endpoint("c", "build"),
    ];
    let decision = ruling.decide(&targets).decision;
    let mut words = vec![decision.disposition.to_string()];
    words.extend(decision.quarantine_reason.map(|reason| reason.to_string()));
    words.extend(decision.endpoints.iter().flatten().map(|id| id.to_string()));
    words.join(" ")
}

#[test]
fn a_matching_rules_action_decides() {
    let cases = [
        (json!({"queue": "build"}), "routed b c"),
        (json!({"queue": "build", "exclusive": true}), "routed b"),
        (json!({"queue": "build", "endpoints": ["c"]}), "routed c"),
        (json!({"queue": "other"}), "quarantined unroutable"),
        (json!({"drop": true}), "dropped"),
        (json!({"quarantine": true}), "quarantined rule_action"),
    ];
    for (action, expected) in cases {
        let ruling = ruling(action, "ada", Verdict::Matched(0));
        assert_eq!(outcome(&ruling), expected);
    }
}

#[test]
fn with_no_match_the_target_queue_gets_it() {
    let ruling = ruling(json!({"drop": true}), "ada", Verdict::NoMatch);
    assert_eq!(outcome(&ruling), "routed a");
    assert_eq!(ruling.trace.to_string(), "no rule matched: queue inbox");
}

#[test]
fn a_failed_rule_quarantines_even_if_it_would_drop() {
    let ruling = ruling(json!({"drop": true}), "ada", fault(FaultCause::Timeout));
    assert_eq!(outcome(&ruling), "faulted rule_fault");
    assert!(ruling.require_rules_ran().is_ok());
}

#[test]
fn a_missing_worker_is_told_apart_from_a_failed_rule() {
    for login in ["ada", "eve"] {
        let ruling = ruling(json!({"drop": true}), login, fault(FaultCause::NoWorker));
        let error = ruling.require_rules_ran().unwrap_err();
        assert_eq!(error.code, Code::Unavailable);
    }
}

#[test]
fn the_gate_overrides_every_action_but_drop() {
    let routed = ruling(json!({"queue": "build"}), "eve", Verdict::Matched(0));
    assert_eq!(outcome(&routed), "quarantined untrusted_actor");
    assert_eq!(routed.trace.to_string(), "eve is not trusted");
    assert_eq!(outcome(routed.of_rules()), "routed b c");

    let dropped = ruling(json!({"drop": true}), "eve", Verdict::Matched(0));
    assert_eq!(outcome(&dropped), "dropped");
}

#[test]
fn a_release_passes_the_gate_but_not_a_failed_rule() {
    let webhook = webhook(json!({"queue": "build"}));
    let facts = issue_by(&webhook, "eve", 1);
    let released = |verdict| {
        outcome(&Ruling::on_release(
            &webhook,
            &facts,
            output(&facts, verdict),
        ))
    };
    assert_eq!(released(Verdict::Matched(0)), "routed b c");
    assert_eq!(released(fault(FaultCause::Error)), "faulted rule_fault");
}

#[test]
fn the_once_key_follows_the_issue() {
    let webhook = webhook(json!({"queue": "build", "once": true}));
    let key = |number| {
        let facts = issue_by(&webhook, "ada", number);
        let ruling = Ruling::on_arrival(&webhook, &facts, output(&facts, Verdict::Matched(0)));
        ruling.once_hash.unwrap()
    };
    assert_eq!(key(1), key(1));
    assert_ne!(key(1), key(2));
}
