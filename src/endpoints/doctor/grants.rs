//! Grants that do not fit their use.

use std::collections::BTreeSet;

use super::{
    finding::{Finding, Kind},
    fleet::{Fleet, WEEK},
    gateway,
};
use crate::{
    access::{Endpoint, Family, Grant, Verb},
    audit::{Total, store::used_names::admin_verbs_called},
    base::{Result, Span},
    db::Reader,
    endpoints::verb_use::totals_by_id,
    node::Stat,
    webhooks::{Wiring, wirings},
};

/// An admin verb counts as unused once it has had no call for this long.
const UNUSED_FOR: Span = Span::days(30);

/// The topic of refused verbs, whose kind the gateway's finding shares.
const VERBS: &str = "verbs";

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let refusals = totals_by_id(reader, &fleet.owner, Stat::Refused, fleet.now - WEEK).await?;
    for endpoint in fleet.examined_and_active() {
        if let Some(own_refusals) = refusals.get(&*endpoint.id) {
            findings.extend(refused_verbs(fleet, endpoint, own_refusals));
            findings.extend(gateway::examine(reader, fleet, endpoint, own_refusals).await?);
        }
    }
    findings.extend(examine_admin_verbs(reader, fleet).await?);
    findings.extend(examine_admin_scopes(reader, fleet).await?);
    Ok(findings)
}

fn refused_verbs(fleet: &Fleet, endpoint: &Endpoint, refusals: &[Total]) -> Option<Finding> {
    let mut verbs = Vec::new();
    let mut last_at = None;
    for refusal in refusals {
        let Ok(verb) = refusal.name.parse::<Verb>() else {
            continue;
        };
        let was_granted_since =
            endpoint.terms.verbs.has(verb) && fleet.granted_at(endpoint) >= refusal.last_at;
        let is_dismissed =
            fleet.is_topic_dismissed_since(endpoint, Kind::RefusedVerbs, VERBS, refusal.last_at);
        if !was_granted_since && !is_dismissed {
            verbs.push(verb);
            last_at = last_at.max(Some(refusal.last_at));
        }
    }
    let last_at = last_at?;
    let verbs = Grant::from(verbs);

    let slug = &endpoint.slug;
    let summary = format!(
        "The endpoint was refused {}, last {}",
        verbs.names().join(", "),
        fleet.ago(last_at)
    );
    let finding = Finding::on(endpoint, Kind::RefusedVerbs, summary)
        .about(VERBS)
        .page(format!("/endpoints/{slug}#history"))
        .advise("That can be a prompt injection or a stolen key")
        .advise_command("See who asked", &format!("endpoint history {slug}"))
        .advise_command(
            "If it was a thief, replace the key",
            &format!("endpoint rotate {slug}"),
        );
    let lacking = verbs - endpoint.terms.verbs;
    let finding = if lacking.is_empty() {
        finding
            .advise("The caller was a todo token or a client with less than the endpoint's grant")
    } else {
        let command = format!("endpoint edit {slug} --add-verbs {lacking}");
        finding.advise_command("If the endpoint does need more, grant it", &command)
    };
    Some(finding.fixed_by_dismissal())
}

async fn examine_admin_verbs(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let admin_verbs = Grant::family(Family::WebhookAdmin) | Grant::family(Family::NotifyHook);
    let mut suspects = Vec::new();
    for endpoint in fleet.examined_and_active() {
        let granted_at = fleet.granted_at(endpoint);
        if !(endpoint.terms.verbs & admin_verbs).is_empty()
            && granted_at + WEEK <= fleet.now
            && !fleet.is_dismissed_since(endpoint, Kind::UnusedAdminVerbs, granted_at)
        {
            suspects.push(endpoint);
        }
    }
    if suspects.is_empty() {
        return Ok(Vec::new());
    }

    let called = admin_verbs_called(reader, &fleet.owner, fleet.now - UNUSED_FOR).await?;
    let mut findings = Vec::new();
    for endpoint in suspects {
        let unused: Grant = (endpoint.terms.verbs & admin_verbs)
            .iter()
            .filter(|verb| !called.contains(&endpoint.id, verb.name()))
            .collect();
        if !unused.is_empty() {
            findings.push(unused_admin_verbs(fleet, endpoint, unused));
        }
    }
    Ok(findings)
}

fn unused_admin_verbs(fleet: &Fleet, endpoint: &Endpoint, unused: Grant) -> Finding {
    let slug = &endpoint.slug;
    let names = short_names(unused);
    let unused_for = fleet.now.since(fleet.granted_at(endpoint)).min(UNUSED_FOR);
    let summary = format!(
        "The endpoint holds admin verbs that it has not used in {}, and that a thief could: {}",
        unused_for.rounded(),
        names.join(", ")
    );
    let finding = Finding::on(endpoint, Kind::UnusedAdminVerbs, summary)
        .page(format!("/endpoints/{slug}#grant"));
    // A grant cannot be empty, and a revocation cannot be undone, so neither is the fix.
    if unused == endpoint.terms.verbs {
        return finding
            .advise("They are all it has")
            .advise_command(
                "If it is not needed, end it",
                &format!("endpoint revoke {slug}"),
            )
            .fixed_by_dismissal();
    }
    finding
        .advise("Drop them from its grant")
        .fixed_by(&format!(
            "endpoint edit {slug} --drop-verbs {}",
            names.join(",")
        ))
}

async fn examine_admin_scopes(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut suspects = Vec::new();
    for endpoint in fleet.examined_and_active() {
        let granted_at = fleet.granted_at(endpoint);
        if endpoint.terms.has_unscoped_admin_verbs()
            && !fleet.is_dismissed_since(endpoint, Kind::UnscopedAdminVerbs, granted_at)
        {
            suspects.push(endpoint);
        }
    }
    let has_others_to_reach = fleet.all.iter().filter(|other| other.is_active()).count() > 1;
    if suspects.is_empty() || !has_others_to_reach {
        return Ok(Vec::new());
    }

    let webhooks = wirings(reader, &fleet.owner).await?;
    let finding = |endpoint| unscoped_admin_verbs(fleet, endpoint, &webhooks);
    Ok(suspects.into_iter().map(finding).collect())
}

/// The fix confines the endpoint to those that its webhooks feed already.
fn unscoped_admin_verbs(fleet: &Fleet, endpoint: &Endpoint, webhooks: &[Wiring]) -> Finding {
    let own_webhooks = webhooks
        .iter()
        .filter(|webhook| webhook.endpoint_id == endpoint.id);
    let targets: BTreeSet<_> = own_webhooks
        .flat_map(|webhook| &webhook.routes)
        .map(|route| &route.target_endpoint_id)
        .collect();
    let mut scope = Vec::new();
    for other in &fleet.all {
        if other.is_active() && targets.contains(&other.id) {
            scope.push(other.slug.as_str());
        }
    }
    if scope.is_empty() {
        scope.push("none");
    }

    let slug = &endpoint.slug;
    let summary = "The endpoint's webhook-admin verbs reach every other endpoint".into();
    Finding::on(endpoint, Kind::UnscopedAdminVerbs, summary)
        .page(format!("/endpoints/{slug}#terms"))
        .advise("Give it an admin scope of only the endpoints that it needs")
        .fixed_by(&format!(
            "endpoint edit {slug} --admin-scope {}",
            scope.join(",")
        ))
}

/// Names the verbs, with the preset `webhook-admin` in place of that whole family.
fn short_names(verbs: Grant) -> Vec<String> {
    let family = Grant::family(Family::WebhookAdmin);
    if verbs & family != family {
        return verbs.names();
    }
    let mut names = vec![Family::WebhookAdmin.to_string()];
    names.extend((verbs - family).names());
    names
}
