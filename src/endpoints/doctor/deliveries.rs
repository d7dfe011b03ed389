//! Deliveries that do not become todos, and notices that do not go out.

use std::collections::HashSet;

use super::{Finding, Fleet, Kind, WEEK};
use crate::{
    base::{HookId, Result, Time, WebhookId, text::count},
    db::{Reader, sql},
    webhooks::{HoldReason, rule_set::RuleSet},
};

/// A rule is judged once it has let this many deliveries pass.
const ENOUGH_DELIVERIES: i64 = 20;

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut findings = refused(reader, fleet).await?;
    findings.extend(held(reader, fleet).await?);
    findings.extend(unmatched_rules(reader, fleet).await?);
    findings.extend(disabled_hooks(reader, fleet).await?);
    Ok(findings)
}

async fn refused(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let refusals = "SELECT endpoint_id, id, name, max(last_at),
            (SELECT max(last_at) FROM counters WHERE subject = webhooks.id AND stat = 'delivered')
        FROM webhooks CROSS JOIN counters WHERE owner_id = $1 AND subject = id AND stat = 'rejected' AND last_at >= $2
        GROUP BY id, endpoint_id, name";
    let finding = |(endpoint, id, reason, last_at, accepted_at): (
        String,
        WebhookId,
        String,
        Time,
        Option<Time>,
    )| {
        let endpoint = fleet.endpoints.get(&endpoint)?;
        let secret = format!("`switchboard webhook secret {id} --secret-file FILE`");
        // A fault in the set-up refuses every delivery, so one that is taken shows it to be mended.
        let (advice, in_setup) = match &*reason {
            "unauthorized" => (
                format!("Their signatures are wrong; give both sides one secret with {secret}"),
                true,
            ),
            "unavailable" => (
                format!(
                    "It had no signing secret, or the server was too busy or its database away; {secret} sets one"
                ),
                true,
            ),
            "gone" => (
                format!(
                    "Its endpoint has ended; `switchboard endpoint move {} --to REF`",
                    endpoint.slug
                ),
                true,
            ),
            "rate_limited" => (
                "They came faster than SWITCHBOARD_WEBHOOK_RATE_RPS allows".into(),
                false,
            ),
            _ => (
                "The sender's own log of deliveries has the full answer".into(),
                false,
            ),
        };
        let mended = in_setup && accepted_at > Some(last_at);
        (!mended && fleet.is_news(endpoint, Kind::RefusedDeliveries, last_at)).then(|| {
            let message = format!(
                "Webhook {id} refused deliveries as {reason}, last {}. {advice}. They were not stored: have the sender repeat them.",
                fleet.ago(last_at)
            );
            Finding { webhook_id: Some(id), ..Finding::dismissible(endpoint, Kind::RefusedDeliveries, message) }
        })
    };
    Ok(reader
        .all(refusals, &[&fleet.owner, &(fleet.now - WEEK)])
        .await?
        .into_iter()
        .filter_map(finding)
        .collect())
}

async fn held(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let holds = "SELECT COALESCE((SELECT endpoint_id FROM webhooks WHERE id = held.webhook_id), held.endpoint_id, ''),
            webhook_id, reason, total, (SELECT received_at FROM events WHERE id = newest)
        FROM (SELECT webhook_id, endpoint_id, reason, count(*) AS total, max(event_id) AS newest
            FROM holds GROUP BY webhook_id, endpoint_id, reason) AS held";
    let finding = |(endpoint, id, reason, total, last_at): (
        String,
        WebhookId,
        HoldReason,
        i64,
        Time,
    )| {
        let endpoint = fleet.endpoints.get(&endpoint)?;
        let release = format!("`switchboard quarantine release --webhook {id} --reason {reason}`");
        let advice = match reason {
            HoldReason::UntrustedActor => {
                "`switchboard quarantine trust N` lets a sender in".into()
            }
            HoldReason::RuleAction => {
                "`switchboard quarantine release N --queue QUEUE` lets one in".into()
            }
            HoldReason::RuleFault => format!("mend the rule, then {release}"),
            HoldReason::Unroutable => {
                format!("give a target the queue that the rules name, then {release}")
            }
        };
        fleet.is_news(endpoint, Kind::HeldDeliveries, last_at).then(|| {
            let message = format!(
                "Webhook {id} holds {} as {reason}, the last from {}. Read them with `switchboard quarantine list`; {advice}. Dismissing leaves them held.",
                if total == 1 { "1 delivery".into() } else { format!("{total} deliveries") },
                fleet.ago(last_at)
            );
            Finding { webhook_id: Some(id), ..Finding::dismissible(endpoint, Kind::HeldDeliveries, message) }
        })
    };
    Ok(reader
        .all(holds, &[])
        .await?
        .into_iter()
        .filter_map(finding)
        .collect())
}

async fn unmatched_rules(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let seasoned = sql!(
        "SELECT endpoint_id, id, rules, created_at, (SELECT received_at FROM events
            WHERE webhook_id = webhooks.id ORDER BY events.id DESC LIMIT 1 OFFSET {})
         FROM webhooks WHERE owner_id = $1 AND created_at <= $2 AND rules LIKE '%\"expr\"%'",
        ENOUGH_DELIVERIES - 1
    );
    let seasoned: Vec<(String, WebhookId, RuleSet, Time, Option<Time>)> = reader
        .all(seasoned, &[&fleet.owner, &(fleet.now - WEEK)])
        .await?;
    if seasoned.is_empty() {
        return Ok(Vec::new());
    }
    let matched = "SELECT subject, name FROM counters
        WHERE subject IN (SELECT id FROM webhooks WHERE owner_id = $1) AND stat = 'matched'";
    let matched: HashSet<(WebhookId, String)> = reader
        .all(matched, &[&fleet.owner])
        .await?
        .into_iter()
        .collect();
    let finding = |(endpoint, id, set, created_at, enough_since): (
        String,
        WebhookId,
        RuleSet,
        Time,
        Option<Time>,
    )| {
        let endpoint = fleet.active(&endpoint)?;
        let saved_at = fleet
            .survey
            .marks
            .get(&endpoint.id, &format!("rules {id}"))
            .unwrap_or(created_at);
        let rules = set.rules.into_iter().map(|rule| rule.id);
        let idle: Vec<_> = rules
            .filter(|rule| !matched.contains(&(id.clone(), rule.clone())))
            .collect();
        let judged = saved_at + WEEK <= fleet.now && enough_since? >= saved_at;
        (judged && !idle.is_empty() && fleet.is_news(endpoint, Kind::UnmatchedRules, saved_at)).then(|| {
            let message = format!(
                "Webhook {id} has {} that no delivery has matched in {}: {}. `switchboard webhook rules test {id} --event N` shows where one that should have went. Dismiss this if they wait for something rare.",
                count(idle.len(), "rule"),
                fleet.now.since(saved_at).rounded(),
                idle.join(", ")
            );
            Finding { webhook_id: Some(id), ..Finding::dismissible(endpoint, Kind::UnmatchedRules, message) }
        })
    };
    Ok(seasoned.into_iter().filter_map(finding).collect())
}

async fn disabled_hooks(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let disabled = "SELECT endpoint_id, id, origin, disabled_reason FROM hooks WHERE disabled_reason IS NOT NULL";
    let finding = |(endpoint, id, origin, reason): (String, HookId, String, String)| {
        let message = format!(
            "Hook {id} to {origin} is disabled: {reason}. Rotating enables it, with a new signing secret; `switchboard hook delete {id}` removes it."
        );
        Some(Finding::new(
            fleet.active(&endpoint)?,
            Kind::DisabledHook,
            message,
            format!("switchboard hook rotate {id}"),
        ))
    };
    Ok(reader
        .all(disabled, &[])
        .await?
        .into_iter()
        .filter_map(finding)
        .collect())
}
