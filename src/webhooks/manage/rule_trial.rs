//! Tries new rules on recent deliveries, so that a rule which fails is refused before it meets new
//! ones.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::Endpoint,
    base::{Code, Error, Result},
    db::Reader,
    events::{self, Event, store::routing::Filter},
    node::Node,
    webhooks::{
        routing::{
            facts::Facts, judge::judge, rule_set::RuleSet, ruling::TracedDecision, trace::Trace,
            webhook::Webhook,
        },
        store,
    },
};

const MOST_TRIED: usize = 50;
/// How many of the webhook's newest events are searched for deliveries to try.
const MOST_SEARCHED: i64 = 1000;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DryRun {
    pub checked: usize,
    /// How many of those the new rules send elsewhere than the old ones.
    pub changed: usize,
    /// Names the rules that matched none of them.
    pub warning: Option<String>,
}

pub async fn try_rules(node: Node, saved: &Webhook, rules: &RuleSet) -> Result<DryRun> {
    let edited = Webhook {
        rules: rules.clone(),
        ..saved.clone()
    };
    let find_targets = async |reader: &Reader| store::routes::targets(reader, &saved.id).await;
    let targets = node.db.read_by_key(find_targets).await?;

    let mut report = DryRun::default();
    let mut unmatched: Vec<&str> = rules.rules.iter().map(|rule| rule.id.as_str()).collect();
    for event in recent_trusted_events(node, saved).await? {
        let facts = match Facts::of_event(node, saved, &event).await {
            Ok(facts) if facts.is_ping => continue,
            Ok(facts) => facts,
            // Retention has just removed the event.
            Err(error) if error.code == Code::NotFound => continue,
            Err(error) => return Err(error),
        };
        let new = decide_by_rules(node, &edited, &facts, &targets).await?;
        if let Some(fault) = &new.decision.fault {
            let cause = format!(
                "fails on event {} ({fault}); nothing was saved. Guard what may be missing with ? \
                 or //",
                event.id
            );
            return Err(Error::invalid(cause).in_field(rules.field_of(fault.rule_index)));
        }
        report.checked += 1;
        unmatched.retain(|id| new.trace.rule_id.as_deref() != Some(id));

        if edited.rules != saved.rules {
            let old = decide_by_rules(node, saved, &facts, &targets).await?;
            if old.decision != new.decision {
                report.changed += 1;
            }
        }
    }

    if report.checked > 0 && !unmatched.is_empty() {
        report.warning = Some(format!(
            "These rules matched no recent delivery: {}.",
            unmatched.join(", ")
        ));
    }
    Ok(report)
}

/// What the rules alone decide, whatever the trust gate says.
async fn decide_by_rules(
    node: Node,
    webhook: &Webhook,
    facts: &Facts,
    targets: &[Endpoint],
) -> Result<TracedDecision> {
    let ruling = judge(node, webhook, facts, None).await;
    ruling.require_rules_ran()?;
    Ok(ruling.of_rules().decide(targets))
}

/// Strangers' deliveries are left out, or anyone could block a save with an odd payload.
async fn recent_trusted_events(node: Node, webhook: &Webhook) -> Result<Vec<Event>> {
    let mut filter = Filter::newest(webhook.owner_id.clone(), MOST_TRIED as i64);
    filter.webhook = Some(webhook.id.to_string());
    if webhook.trust.is_some() {
        filter.limit = MOST_SEARCHED;
    }
    let list = async move |reader: &Reader| {
        let newest = events::store::routing::list(reader, &filter).await?;
        let trusted = newest.into_iter().filter(|event| !is_from_stranger(event));
        Ok(trusted.take(MOST_TRIED).collect())
    };
    node.db.read(list).await
}

fn is_from_stranger(event: &Event) -> bool {
    let Some(routing) = &event.routing else {
        return false;
    };
    Trace::deserialize(routing).is_ok_and(|trace| trace.is_from_stranger())
}
