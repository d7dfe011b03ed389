//! What still points at an endpoint that has ended, and which endpoint should take over.

use serde_json::Value;

use super::{
    finding::{Finding, Kind},
    fleet::Fleet,
};
use crate::{
    access::{
        Endpoint, EndpointState, Grant,
        terms::{Format, TERMS, Term},
    },
    base::{Span, json, text::count},
};

pub(super) fn examine(fleet: &Fleet) -> Vec<Finding> {
    let mut findings = Vec::new();
    for endpoint in fleet.examined() {
        if endpoint.is_active() {
            findings.extend(ended_handoff(fleet, endpoint));
        } else {
            findings.extend(stranded_todos(fleet, endpoint));
        }
    }
    findings
}

fn stranded_todos(fleet: &Fleet, ended: &Endpoint) -> Option<Finding> {
    let depths = fleet.survey.depths(&ended.id);
    let unfinished: i64 = depths.iter().map(|depth| depth.live() + depth.dead).sum();
    if unfinished == 0 {
        return None;
    }
    let slug = &ended.slug;
    let summary = format!(
        "The endpoint is {} and still has {}, which nobody can claim",
        ended.state(),
        count(unfinished, "unfinished todo")
    );
    let mut finding = Finding::on(ended, Kind::StrandedTodos, summary);
    if ended.state() == EndpointState::Expired {
        finding = advise_renewal(finding, ended);
    }
    let finding = finding.advise_command(
        "Move them to an endpoint that works, or give them up",
        &format!("todo cancel --endpoint {slug} --pending --claimed --dead"),
    );
    Some(fixed_by_move(finding, fleet, ended))
}

/// A renewal is advice and never the fix, because it makes the endpoint's old keys work again.
pub(super) fn advise_renewal(finding: Finding, expired: &Endpoint) -> Finding {
    finding.advise_command(
        "If the endpoint should go on, give it a new lifetime",
        &format!("endpoint edit {} --ttl 30d", expired.slug),
    )
}

fn ended_handoff(fleet: &Fleet, endpoint: &Endpoint) -> Option<Finding> {
    let mut ended_targets = Vec::new();
    let mut new_targets = Vec::new();
    for slug in &endpoint.terms.handoff_to {
        match fleet.all.iter().find(|target| target.slug == *slug) {
            Some(target) if !target.is_active() => {
                ended_targets.push(format!("{slug}, which is {}", target.state()));
                new_targets.extend(successor(fleet, target).map(|found| found.slug.as_str()));
            }
            _ => new_targets.push(slug),
        }
    }
    if ended_targets.is_empty() {
        return None;
    }
    if new_targets.is_empty() {
        new_targets.push("none");
    }
    let slug = &endpoint.slug;
    let summary = format!(
        "The endpoint hands work to {}",
        ended_targets.join(", and to ")
    );
    let finding = Finding::on(endpoint, Kind::EndedHandoff, summary)
        .page(format!("/endpoints/{slug}/edit"))
        .advise("A completion that hands off there is refused")
        .advise("Name the endpoint that took over, or take the old one off the list")
        .fixed_by(&format!(
            "endpoint edit {slug} --handoff-to {}",
            new_targets.join(",")
        ));
    Some(finding)
}

/// Makes a finding's fix the move of all that `ended` has to its successor. If it has none, the fix
/// vends one first.
pub(super) fn fixed_by_move(finding: Finding, fleet: &Fleet, ended: &Endpoint) -> Finding {
    let slug = &ended.slug;
    let finding = finding.page(format!("/endpoints/{slug}/move"));
    if let Some(successor) = successor(fleet, ended) {
        return finding.fixed_by(&format!("endpoint move {slug} --to {}", successor.slug));
    }
    let name = successor_name(ended);
    let flags = successor_flags(fleet, ended).join(" ");
    finding
        .fixed_by(&format!(
            "endpoint vend {name} {flags} --no-webhook --if-absent"
        ))
        .fixed_by(&format!("endpoint move {slug} --to {name}"))
}

/// Finds the newest active endpoint that has all the queues of `ended`, and either belongs to the
/// same agent or was vended for it by a fix.
fn successor<'a>(fleet: &'a Fleet, ended: &Endpoint) -> Option<&'a Endpoint> {
    let name = successor_name(ended);
    fleet.all.iter().rfind(|other| {
        let is_related = other.agent_id == ended.agent_id || other.agent_name == name;
        let mut queues = ended.terms.queues.iter();
        other.is_active() && is_related && queues.all(|queue| other.terms.has_queue(queue))
    })
}

fn successor_name(ended: &Endpoint) -> String {
    format!("{}-2", ended.slug)
}

/// Returns the flags that vend an endpoint with the terms of `ended`, but without its admin verbs
/// unless those are all that it had.
fn successor_flags(fleet: &Fleet, ended: &Endpoint) -> Vec<String> {
    let mut flags = Vec::new();
    for queue in &ended.terms.queues {
        flags.push(format!("--queue={queue}"));
    }
    let mut verbs = ended.terms.verbs & Grant::standard();
    if verbs.is_empty() {
        verbs = ended.terms.verbs;
    }
    if verbs != Grant::standard() {
        flags.push(format!("--verbs={verbs}"));
    }

    let stored = json::value(&ended.terms);
    for term in TERMS {
        let value = &stored[term.field];
        if term.is_unset(value) || !term.applies_to(verbs) {
            continue;
        }
        for argument in arguments(fleet, ended, term, value) {
            let argument = shlex::try_quote(&argument).unwrap_or_default();
            flags.push(format!("--{}={argument}", term.flag));
        }
    }
    flags
}

/// Returns the arguments of a term's flag that give a successor the same value.
fn arguments(fleet: &Fleet, ended: &Endpoint, term: &Term, value: &Value) -> Vec<String> {
    if term.format == Format::Lifetime {
        let end = ended.terms.expires_at.unwrap_or(ended.created_at);
        return vec![end.since(ended.created_at).max(Span::hours(1)).to_string()];
    }
    let Value::Array(entries) = value else {
        return vec![term.write(value)];
    };
    let mut arguments: Vec<String> = entries.iter().map(|entry| term.write(entry)).collect();
    if let Format::Endpoints { .. } = term.format {
        let is_active = |slug: &String| {
            let mut all = fleet.all.iter();
            all.any(|other| other.slug == *slug && other.is_active())
        };
        arguments.retain(is_active);
    }
    if arguments.is_empty() {
        arguments.push("none".into());
    }
    arguments
}
