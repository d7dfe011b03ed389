//! The steps that vend, edit and revoke endpoints.
//!
//! Endpoints may refer to each other, so all are made before any gets a term that names another.
//! A queue is added before anything feeds it, and dropped once nothing does.

use serde_json::{Value, json};

use super::job::{Job, NewSecrets, endpoint_of};
use crate::{
    access::{
        OwnerMutation,
        terms::{Format, TERMS, Term},
    },
    audit::Entry,
    base::Result,
    endpoints::{Changes, Edit, Edited, EndpointEdit, NewEndpoint, Revocation, Vend},
    fleet::{
        file::{EndpointSpec, Kind, named_as_in_file},
        plan::{Pair, Spec},
    },
};

/// Makes the endpoint active: vends it, or gives it its new lifetime.
pub async fn activate(job: &mut Job<'_>, pair: &Pair<EndpointSpec>) -> Result<()> {
    let Some(wanted) = &pair.wanted else {
        return Ok(());
    };
    let Some(existing) = &pair.existing else {
        return vend(job, pair, wanted).await;
    };
    job.note_id(pair, &existing.id);
    if existing.spec.terms.lifetime() != wanted.terms.lifetime() {
        let request = Edit {
            changes: changes(wanted, |term| term.format == Format::Lifetime),
            ..Edit::default()
        };
        edit(job, pair, EndpointEdit::prepare(request)?).await?;
    }
    Ok(())
}

async fn vend(job: &mut Job<'_>, pair: &Pair<EndpointSpec>, wanted: &EndpointSpec) -> Result<()> {
    let request = Vend {
        name: pair.name.clone(),
        queues: Some(wanted.queues.clone()),
        verbs: wanted.verbs.clone(),
        changes: changes(wanted, |term| names_in(wanted, term).is_empty()),
        webhook: Some(false),
        ..Vend::default()
    };
    let vending = NewEndpoint::prepare(request)?.apply(job.node, job.tx, job.authority);
    let vended = vending.await.map_err(named_as_in_file)?;
    job.note_id(pair, &vended.endpoint.id);
    job.done.new_secrets.push(NewSecrets {
        token: vended.reveal.map(|reveal| reveal.token),
        ..NewSecrets::of(Kind::Endpoint, &pair.name)
    });
    if !refers_to_endpoints(wanted) {
        job.warn(pair, vended.warning);
    }
    Ok(())
}

/// Sets the grant and every term but the lifetime, and adds the queues that are missing.
pub async fn set_terms(job: &mut Job<'_>, pair: &Pair<EndpointSpec>) -> Result<()> {
    let Some(wanted) = pair.wanted.as_ref().filter(|_| pair.differs()) else {
        return Ok(());
    };
    record_run(job, pair).await?;
    if pair.existing.is_none() && !refers_to_endpoints(wanted) {
        return Ok(());
    }

    let mut changes = changes(wanted, |term| term.format != Format::Lifetime);
    for term in TERMS {
        let mut ids = Vec::new();
        for name in names_in(wanted, term) {
            ids.push(job.endpoint_id(&name)?);
        }
        if !ids.is_empty() {
            changes.set(term, json!(ids));
        }
    }
    let request = Edit {
        verbs: wanted.verbs.clone(),
        add_queues: Some(wanted.queues.clone()),
        changes,
        ..Edit::default()
    };
    edit(job, pair, EndpointEdit::prepare(request)?).await?;
    Ok(())
}

/// Drops the queues that the file no longer names, and puts the rest in its order.
pub async fn settle_queues(job: &mut Job<'_>, pair: &Pair<EndpointSpec>) -> Result<()> {
    let (Some(current), Some(wanted)) = (pair.current(), &pair.wanted) else {
        return Ok(());
    };
    if current.queues == wanted.queues {
        return Ok(());
    }
    let mut dropped = current.queues.clone();
    dropped.retain(|queue| !wanted.queues.contains(queue));
    let request = Edit {
        drop_queues: Some(dropped),
        queue_order: Some(wanted.queues.clone()),
        ..Edit::default()
    };
    let step = EndpointEdit::prepare(request)?.despite(job.done.webhook_ids.clone());
    let edited = edit(job, pair, step).await;
    edited.map(drop).map_err(|error| error.in_field("queues"))
}

pub async fn prune(job: &mut Job<'_>, pair: &Pair<EndpointSpec>) -> Result<()> {
    if let Some(existing) = pair.existing.as_ref().filter(|_| pair.is_pruned) {
        job.apply(endpoint_of(existing)?, Revocation).await?;
    }
    Ok(())
}

async fn edit(job: &mut Job<'_>, pair: &Pair<EndpointSpec>, step: EndpointEdit) -> Result<Edited> {
    let id = job.endpoint_id(&pair.name)?;
    let edited = job.apply(&id, step).await.map_err(named_as_in_file)?;
    job.warn(pair, edited.warning.clone());
    Ok(edited)
}

/// No operation sets what runs, so no other entry in history would show that it changed.
async fn record_run(job: &Job<'_>, pair: &Pair<EndpointSpec>) -> Result<()> {
    let run_of = |spec: Option<&EndpointSpec>| match spec {
        Some(spec) => spec.shown(&pair.name)["run"].clone(),
        None => Value::Null,
    };
    let before = run_of(pair.current());
    let after = run_of(pair.wanted.as_ref());
    if before == after {
        return Ok(());
    }
    let authority = job.authority_for(&job.endpoint_id(&pair.name)?).await?;
    let entry = Entry::new(&authority, "set_run");
    entry.before(&before).after(&after).record(job.tx).await
}

/// Sets each chosen term, be it to its default.
fn changes(spec: &EndpointSpec, is_chosen: impl Fn(&Term) -> bool) -> Changes {
    let mut changes = Changes::default();
    for term in TERMS.iter().filter(|term| is_chosen(term)) {
        changes.set(term, spec.terms.value(term));
    }
    changes
}

/// The endpoints that a term names.
fn names_in(spec: &EndpointSpec, term: &Term) -> Vec<String> {
    let Format::Endpoints { .. } = term.format else {
        return Vec::new();
    };
    serde_json::from_value(spec.terms.value(term)).unwrap_or_default()
}

fn refers_to_endpoints(spec: &EndpointSpec) -> bool {
    TERMS.iter().any(|term| !names_in(spec, term).is_empty())
}
