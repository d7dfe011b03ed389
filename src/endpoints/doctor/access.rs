//! Grants that do not fit their use, and keys that are about to end.

use std::collections::HashMap;

use super::{Finding, Fleet, Kind, WEEK};
use crate::{
    access::{Endpoint, Family, Grant, Verb},
    audit,
    base::{Result, Span, Time},
    db::{Reader, sql},
    node::Stat,
};

const UNUSED_FOR: Span = Span::days(30);

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut findings = refused_verbs(reader, fleet).await?;
    findings.extend(unused_admin_verbs(reader, fleet).await?);
    findings.extend(
        fleet
            .endpoints
            .values()
            .filter(|endpoint| endpoint.is_active())
            .filter_map(expiring),
    );
    Ok(findings)
}

/// When the grant last gained a verb.
fn granted_at(fleet: &Fleet, endpoint: &Endpoint) -> Time {
    fleet
        .survey
        .marks
        .get(&endpoint.id, "granted")
        .unwrap_or(endpoint.created_at)
}

async fn refused_verbs(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut refused: HashMap<&str, (&Endpoint, Vec<Verb>, Time)> = HashMap::new();
    for total in
        audit::totals_by_endpoint(reader, &fleet.owner, Stat::Refused, fleet.now - WEEK).await?
    {
        let (Some(endpoint), Ok(verb)) = (fleet.active(&total.subject), total.name.parse()) else {
            continue;
        };
        let granted_since =
            endpoint.terms.verbs.has(verb) && granted_at(fleet, endpoint) >= total.last_at;
        if !granted_since && fleet.is_news(endpoint, Kind::RefusedVerbs, total.last_at) {
            let (_, verbs, last_at) =
                refused
                    .entry(&endpoint.id)
                    .or_insert((endpoint, Vec::new(), total.last_at));
            verbs.push(verb);
            *last_at = total.last_at.max(*last_at);
        }
    }
    let finding = |(endpoint, verbs, last_at): (&Endpoint, Vec<Verb>, Time)| {
        let (slug, verbs) = (&endpoint.slug, Grant::from(verbs));
        let otherwise = match verbs - endpoint.terms.verbs {
            lacking if lacking.is_empty() => {
                "The caller was a todo token or a client with less than the endpoint's grant."
                    .into()
            }
            lacking => format!(
                "If the endpoint does need it: `switchboard endpoint edit {slug} --add-verbs {}`.",
                lacking.names().join(",")
            ),
        };
        let message = format!(
            "The endpoint was refused {}, last {}. That can be a prompt injection or a stolen key; `switchboard endpoint history {slug}` shows who asked. {otherwise}",
            verbs.names().join(", "),
            fleet.ago(last_at)
        );
        Finding::dismissible(endpoint, Kind::RefusedVerbs, message)
    };
    Ok(refused.into_values().map(finding).collect())
}

fn admin_verbs() -> Grant {
    Grant::family(Family::WebhookAdmin) | Grant::family(Family::NotifyHook)
}

async fn unused_admin_verbs(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut unused: HashMap<&str, (&Endpoint, Grant)> = HashMap::new();
    for endpoint in fleet
        .endpoints
        .values()
        .filter(|endpoint| endpoint.is_active())
    {
        let (held, since) = (
            endpoint.terms.verbs & admin_verbs(),
            granted_at(fleet, endpoint),
        );
        if !held.is_empty()
            && since + WEEK <= fleet.now
            && fleet.is_news(endpoint, Kind::UnusedAdminVerbs, since)
        {
            unused.insert(&endpoint.id, (endpoint, held));
        }
    }
    if unused.is_empty() {
        return Ok(Vec::new());
    }
    // By name, to pass over the far more numerous counts of todo verbs.
    let used = sql!(
        "SELECT DISTINCT subject, name FROM counters WHERE subject IN (SELECT id FROM endpoints WHERE owner_id = $1)
         AND stat = 'called' AND name IN ('{}') AND last_at >= $2",
        admin_verbs().names().join("', '")
    );
    for (id, name) in reader
        .all::<(String, String)>(used, &[&fleet.owner, &(fleet.now - UNUSED_FOR)])
        .await?
    {
        if let Some((_, verbs)) = unused.get_mut(&*id) {
            *verbs = verbs.iter().filter(|verb| verb.name() != name).collect();
        }
    }
    let finding = |(endpoint, verbs): (&Endpoint, Grant)| {
        let (slug, span) = (
            &endpoint.slug,
            fleet
                .now
                .since(granted_at(fleet, endpoint))
                .min(UNUSED_FOR)
                .rounded(),
        );
        let whole = Grant::family(Family::WebhookAdmin);
        let names = match verbs & whole == whole {
            true => [
                vec![Family::WebhookAdmin.to_string()],
                (verbs - whole).names(),
            ]
            .concat(),
            false => verbs.names(),
        };
        let message = format!(
            "The endpoint holds admin verbs that it has not used in {span}, and that a thief could: {}.",
            names.join(", ")
        );
        // A grant cannot be empty, and revoking cannot be undone.
        if verbs == endpoint.terms.verbs {
            let message = format!(
                "{message} They are all it has; `switchboard endpoint revoke {slug}` ends it."
            );
            return Finding::dismissible(endpoint, Kind::UnusedAdminVerbs, message);
        }
        let fix = format!(
            "switchboard endpoint edit {slug} --drop-verbs {}",
            names.join(",")
        );
        Finding::new(endpoint, Kind::UnusedAdminVerbs, message, fix)
    };
    Ok(unused
        .into_values()
        .filter(|(_, verbs)| !verbs.is_empty())
        .map(finding)
        .collect())
}

/// The warning comes in the last fifth of a lifetime, within bounds that leave time to act.
fn expiring(endpoint: &Endpoint) -> Option<Finding> {
    let end = endpoint.terms.expires_at?;
    let (left, lifetime) = (end.since(endpoint.now), end.since(endpoint.created_at));
    let renewal = [Span::days(1), WEEK]
        .into_iter()
        .find(|renewal| lifetime <= *renewal)
        .unwrap_or(Span::days(30));
    (left <= Span(lifetime.0 / 5).clamp(Span::hours(12), WEEK)).then(|| {
        let message = format!(
            "The endpoint expires in {}. Its key then stops working, and it takes no deliveries.",
            left.rounded()
        );
        let fix = format!(
            "switchboard endpoint edit {} --ttl {renewal}",
            endpoint.slug
        );
        Finding::new(endpoint, Kind::ExpiringKey, message, fix)
    })
}
