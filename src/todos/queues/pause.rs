//! Stopping claims on a queue, and starting them again. Intake goes on throughout.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{Queues, Survey, restart_clock};
use crate::{
    access::{Endpoint, OwnerPermit, Permit},
    audit::Entry,
    base::{Error, Result, text::quoted},
    db::{Lock, Reader, Signal, Tx, sql},
    node::Node,
    todos::{Todo, create::short_line, next::FRONT, notices, ring::forget_rings},
};

const ENDPOINTS_PER_JOB: usize = 50;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pause {
    pub queue: String,
    /// Default: every endpoint of yours that has this queue
    pub endpoint: Option<String>,
    /// Up to 200 characters, kept in history and shown while it is paused
    pub reason: Option<String>,
}

pub async fn pause(node: Node, operator: OwnerPermit, args: Pause) -> Result<Queues> {
    switch(node, operator, args, true).await
}

pub async fn resume(node: Node, operator: OwnerPermit, args: Pause) -> Result<Queues> {
    switch(node, operator, args, false).await
}

async fn switch(node: Node, operator: OwnerPermit, args: Pause, paused: bool) -> Result<Queues> {
    let reason = args.reason.filter(|reason| !reason.trim().is_empty());
    let reason = reason
        .map(|reason| short_line("reason", &reason, 200))
        .transpose()?;
    let queue = args.queue.trim().to_owned();
    let mut switched = Vec::new();
    for permits in holders(node, &operator, &queue, args.endpoint.as_deref())
        .await?
        .chunks(ENDPOINTS_PER_JOB)
    {
        let (permits, queue, reason) = (permits.to_vec(), queue.clone(), reason.clone());
        let job = async move |tx: &Tx| {
            let mut endpoints = Vec::new();
            for permit in permits {
                endpoints.push(switch_one(tx, &permit, &queue, &reason, paused).await?);
            }
            Ok(endpoints)
        };
        switched.extend(node.db.legacy_write(job).await?);
    }
    let (endpoints, survey) = Survey::of(node, switched, Some(operator.owner().clone())).await?;
    let rows = endpoints
        .iter()
        .flat_map(|endpoint| survey.queues(endpoint));
    Ok(Queues {
        queues: rows.filter(|row| row.queue == queue).collect(),
    })
}

/// The active endpoints that have the queue, in the order in which endpoints are locked.
async fn holders(
    node: Node,
    operator: &OwnerPermit,
    queue: &str,
    reference: Option<&str>,
) -> Result<Vec<Permit>> {
    let mut permits = match reference {
        Some(reference) => {
            let permit = operator.for_endpoint(node, reference).await?;
            permit.endpoint().require_active()?;
            vec![permit]
        }
        None => {
            let owner = operator.owner().clone();
            let all = node
                .db
                .read(async move |tx| Endpoint::all(tx, &owner).await)
                .await?;
            all.into_iter()
                .filter(Endpoint::is_active)
                .filter_map(|endpoint| operator.permit(endpoint))
                .collect()
        }
    };
    permits.retain(|permit| permit.endpoint().terms.has_queue(queue));
    if permits.is_empty() {
        let place = reference.map_or("any active endpoint".into(), quoted);
        return Err(Error::not_found(format!(
            "no queue {} on {place}; `switchboard queue list` shows them",
            quoted(queue)
        )));
    }
    Ok(permits)
}

async fn switch_one(
    tx: &Tx,
    permit: &Permit,
    queue: &str,
    reason: &Option<String>,
    paused: bool,
) -> Result<Endpoint> {
    let permit = permit.hold(tx, Lock::Exclusive).await?;
    let mut endpoint = permit.endpoint().clone();
    let earlier = endpoint.pauses.remove(queue);
    if paused && endpoint.terms.has_queue(queue) {
        endpoint
            .pauses
            .insert(queue.into(), reason.clone().or(earlier.flatten()));
    }
    if endpoint.pauses == permit.endpoint().pauses {
        return Ok(endpoint);
    }
    endpoint.save(tx).await?;
    let entry = Entry::new(&permit, if paused { "pause" } else { "resume" });
    entry
        .after(&json!({"queue": queue, "reason": reason}))
        .record(tx)
        .await?;
    if !paused {
        reopen(tx, &endpoint, queue).await?;
    }
    Ok(endpoint)
}

/// Calls workers to a backlog that has just become theirs to claim. `endpoint` is held.
pub async fn reopen(tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<()> {
    restart_clock(tx, &endpoint.id, Some(queue), endpoint.now).await?;
    forget_rings(tx, endpoint, queue).await?;
    tx.wake(Signal::Ready(endpoint.id.clone()));
    match front(tx, endpoint, queue).await? {
        Some(todo) => notices::ready(tx, endpoint, &todo, "resumed").await,
        None => Ok(()),
    }
}

/// The todo that would be claimed next. One notice of it stands for the whole backlog.
pub(super) async fn front(
    reader: &Reader,
    endpoint: &Endpoint,
    queue: &str,
) -> Result<Option<Todo>> {
    let front = sql!("SELECT {} FROM todos WHERE {FRONT}", Todo::columns());
    reader.optional(front, &[&endpoint.id, &queue]).await
}
