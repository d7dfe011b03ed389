//! Deliveries that do not become todos, and notices that do not go out.

use super::{
    finding::{Finding, Kind},
    fleet::{Fleet, WEEK},
    succession::{advise_renewal, fixed_by_move},
};
use crate::{
    access::EndpointState,
    audit::store::used_names::rules_matched,
    base::{Result, text::count},
    db::Reader,
    hooks::{self, Hook},
    webhooks::{
        QuarantineReason, rule_title,
        store::doctor::{self as store, Quarantined, Refusals},
    },
};

/// A rule is judged once this many deliveries have arrived since it was saved.
const ENOUGH_DELIVERIES: i64 = 20;

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for refusals in store::refusals(reader, &fleet.owner, fleet.now - WEEK).await? {
        findings.extend(refused_deliveries(fleet, &refusals));
    }
    for quarantined in store::quarantined(reader).await? {
        findings.extend(quarantined_deliveries(fleet, &quarantined));
    }
    findings.extend(unmatched_rules(reader, fleet).await?);
    for hook in hooks::disabled_of_owner(reader, &fleet.owner).await? {
        findings.extend(disabled_hook(fleet, &hook));
    }
    Ok(findings)
}

fn refused_deliveries(fleet: &Fleet, refusals: &Refusals) -> Option<Finding> {
    let endpoint = fleet.find(&refusals.endpoint_id)?;
    let Refusals {
        webhook_id: id,
        reason,
        last_at,
        ..
    } = refusals;
    // A fault in the set-up refuses every delivery, so one that was taken shows it to be mended.
    let has_accepted_since = refusals.last_accepted_at > Some(*last_at);
    let is_mended = match reason.as_str() {
        "unauthorized" | "unavailable" => has_accepted_since,
        "gone" => has_accepted_since || endpoint.is_active(),
        _ => false,
    };
    let topic = format!("{id}:{reason}");
    if is_mended
        || fleet.is_topic_dismissed_since(endpoint, Kind::RefusedDeliveries, &topic, *last_at)
    {
        return None;
    }

    let summary = format!(
        "Webhook {id} refused deliveries as {reason}, last {}",
        fleet.ago(*last_at)
    );
    let finding = Finding::on(endpoint, Kind::RefusedDeliveries, summary)
        .of_webhook(id)
        .about(&topic);
    let set_secret = format!("webhook secret {id} --secret-file FILE");
    let finding = match reason.as_str() {
        "unauthorized" => finding
            .page(format!("/webhooks/{id}#secret"))
            .advise("Their signatures are wrong")
            .advise_command("Give both sides one secret", &set_secret)
            .fixed_by_dismissal(),
        "unavailable" => finding
            .advise("The server was too busy, its disk was low or its database was away")
            .advise_command(
                "Or the webhook has no signing secret; then set one",
                &set_secret,
            )
            .fixed_by_dismissal(),
        "gone" if endpoint.state() == EndpointState::Expired => {
            fixed_by_move(advise_renewal(finding, endpoint), fleet, endpoint)
                .advise("Or move the webhook to an endpoint that works")
        }
        "gone" => fixed_by_move(finding, fleet, endpoint)
            .advise("Its endpoint has ended, so move the webhook to one that works")
            .advise_command(
                "If it is not needed, delete it",
                &format!("webhook delete {id}"),
            ),
        "rate_limited" => finding
            .advise(
                "They came faster than SWITCHBOARD_WEBHOOK_RATE_RPS or the limit on bytes allows",
            )
            .fixed_by_dismissal(),
        _ => finding
            .advise("The sender's own log of deliveries has the full answer")
            .fixed_by_dismissal(),
    };
    Some(finding.advise("The refused deliveries were not stored, so have the sender repeat them"))
}

fn quarantined_deliveries(fleet: &Fleet, quarantined: &Quarantined) -> Option<Finding> {
    let endpoint = fleet.find(quarantined.endpoint_id.as_ref()?)?;
    let Quarantined {
        webhook_id: id,
        reason,
        last_at,
        ..
    } = quarantined;
    let topic = format!("{id}:{reason}");
    if fleet.is_topic_dismissed_since(endpoint, Kind::HeldDeliveries, &topic, *last_at) {
        return None;
    }

    let deliveries = match quarantined.count {
        1 => "1 delivery".into(),
        several => format!("{several} deliveries"),
    };
    let summary = format!(
        "Webhook {id} holds {deliveries} as {reason}, the last from {}",
        fleet.ago(*last_at)
    );
    let finding = Finding::on(endpoint, Kind::HeldDeliveries, summary)
        .about(&topic)
        .of_webhook(id)
        .page(format!("/quarantine?webhook={id}"))
        .advise_command("Read them", "quarantine list");

    // These two have passed the trust gate, and a release only runs the rules on them again.
    let release = format!("quarantine release --webhook {id} --reason {reason}");
    let rules_are_at_fault = matches!(
        reason,
        QuarantineReason::RuleFault | QuarantineReason::Unroutable
    );
    if rules_are_at_fault && quarantined.rules_saved_at > Some(*last_at) {
        let finding = finding.advise("The rules have been changed since, so release them");
        return Some(finding.fixed_by(&format!("{release} -y")));
    }

    let finding = match reason {
        QuarantineReason::UntrustedActor => {
            finding.advise_command("Let a sender in", "quarantine trust N")
        }
        QuarantineReason::RuleAction => {
            finding.advise_command("Let one in", "quarantine release N --queue QUEUE")
        }
        QuarantineReason::Loop => finding.advise_command(
            "Agents keep answering each other. If that should go on, release them",
            &release,
        ),
        QuarantineReason::RuleFault => {
            finding.advise_command("Mend the rule, then release them", &release)
        }
        QuarantineReason::Unroutable => finding.advise_command(
            "Give a target the queue that the rules name, then release them",
            &release,
        ),
    };
    Some(
        finding
            .advise("Dismissing leaves them held")
            .fixed_by_dismissal(),
    )
}

async fn unmatched_rules(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let saved_before = fleet.now - WEEK;
    let mut webhooks =
        store::settled_rules(reader, &fleet.owner, saved_before, ENOUGH_DELIVERIES).await?;
    webhooks.retain(|webhook| !webhook.rules.rules.is_empty());
    if webhooks.is_empty() {
        return Ok(Vec::new());
    }

    let matched = rules_matched(reader, &fleet.owner).await?;
    let mut findings = Vec::new();
    for webhook in webhooks {
        let Some(endpoint) = fleet.find_active(&webhook.endpoint_id) else {
            continue;
        };
        let id = &webhook.id;
        let mut unmatched = Vec::new();
        for (index, rule) in webhook.rules.rules.iter().enumerate() {
            if !matched.contains(id, &rule.id) {
                unmatched.push(rule_title(index, &rule.id, rule.name.as_deref()));
            }
        }
        if unmatched.is_empty()
            || fleet.is_topic_dismissed_since(endpoint, Kind::UnmatchedRules, id, webhook.saved_at)
        {
            continue;
        }
        let summary = format!(
            "Webhook {id} has {} that no delivery has matched in {}: {}",
            count(unmatched.len(), "rule"),
            fleet.now.since(webhook.saved_at).rounded(),
            unmatched.join(", ")
        );
        let finding = Finding::on(endpoint, Kind::UnmatchedRules, summary)
            .about(id)
            .of_webhook(id)
            .page(format!("/webhooks/{id}/rules"))
            .advise_command(
                "Test a delivery that should have matched",
                &format!("webhook rules test {id} --event N"),
            )
            .advise("Dismiss this if they wait for something rare")
            .fixed_by_dismissal();
        findings.push(finding);
    }
    Ok(findings)
}

fn disabled_hook(fleet: &Fleet, hook: &Hook) -> Option<Finding> {
    let endpoint = fleet.find_active(&hook.endpoint_id)?;
    let reason = hook.disabled_reason.as_ref()?;
    let id = &hook.id;
    let summary = format!("Hook {id} to {} is disabled: {reason}", hook.origin);
    let finding = Finding::on(endpoint, Kind::DisabledHook, summary)
        .page(format!("/hooks/{id}"))
        .advise("Rotating it enables it, with a new signing secret")
        .advise_command(
            "If it is not needed, remove it",
            &format!("hook delete {id}"),
        )
        .fixed_by(&format!("hook rotate {id}"));
    Some(finding)
}
