//! Stopping claims on a queue, and starting them again. Intake goes on throughout.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{list::Queues, survey::Survey};
use crate::{
    access::{Authority, Endpoint, Mutation, OwnerAuthority, OwnerMutation, OwnerPermit},
    audit::Entry,
    base::{EndpointId, Error, Fix, Result, text::quoted},
    db::{Lock, Reader, Signal, Tx},
    node::Node,
    todos::{
        doorbell,
        notices::{self, Cause},
        short_line::short_line,
        store::{claimable, clocks},
    },
};

const ENDPOINTS_PER_JOB: usize = 50;
const LONGEST_REASON: usize = 200;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pause {
    pub queue: String,
    /// Default: every endpoint of yours that has this queue
    pub endpoint: Option<String>,
    /// Up to 200 characters, kept in history and shown while it is paused
    pub reason: Option<String>,
    /// Refuse if the queue is paused for another reason than this, which is empty for none
    pub if_reason: Option<String>,
}

pub async fn pause(node: Node, operator: OwnerPermit, args: Pause) -> Result<Queues> {
    switch_all(node, operator, args, Direction::Pause).await
}

pub async fn resume(node: Node, operator: OwnerPermit, args: Pause) -> Result<Queues> {
    switch_all(node, operator, args, Direction::Resume).await
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Direction {
    Pause,
    Resume,
}

async fn switch_all(
    node: Node,
    operator: OwnerPermit,
    args: Pause,
    direction: Direction,
) -> Result<Queues> {
    let reason = match args.reason.as_deref().map(str::trim) {
        None | Some("") => None,
        Some(reason) => Some(short_line("reason", reason, LONGEST_REASON)?),
    };
    let switch = Switch {
        direction,
        queue: args.queue.trim().to_owned(),
        reason,
        if_reason: args.if_reason,
    };
    let ids =
        endpoints_with_queue(node, &operator, &switch.queue, args.endpoint.as_deref()).await?;

    let mut switched = Vec::new();
    for ids in ids.chunks(ENDPOINTS_PER_JOB) {
        let batch = SwitchBatch {
            endpoint_ids: ids.to_vec(),
            switch: switch.clone(),
        };
        switched.extend(operator.run(node, batch).await?);
    }
    let (endpoints, survey) = Survey::of(node, switched, Some(operator.owner().clone())).await?;
    let mut list = Queues::of(&endpoints, &survey);
    list.queues.retain(|row| row.queue == switch.queue);
    Ok(list)
}

/// The active endpoints that have the queue, in the order in which endpoints are locked.
async fn endpoints_with_queue(
    node: Node,
    operator: &OwnerPermit,
    queue: &str,
    reference: Option<&str>,
) -> Result<Vec<EndpointId>> {
    let mut endpoints = match reference {
        Some(reference) => {
            let permit = operator.for_endpoint(node, reference).await?;
            permit.endpoint().require_active()?;
            vec![permit.endpoint().clone()]
        }
        None => {
            let owner = operator.owner().clone();
            let all = async move |reader: &Reader| Endpoint::all(reader, &owner).await;
            node.db.read(all).await?
        }
    };
    endpoints.retain(|endpoint| endpoint.is_active() && endpoint.terms.has_queue(queue));
    if endpoints.is_empty() {
        let place = reference.map_or("any active endpoint".into(), quoted);
        let error = Error::not_found(format!("no queue {} on {place}", quoted(queue)));
        let fix = Fix::new("see which there are")
            .command("queue list")
            .page("/");
        return Err(error.with_fix(fix));
    }
    Ok(endpoints.into_iter().map(|endpoint| endpoint.id).collect())
}

/// Pauses or resumes a queue of one endpoint.
#[derive(Clone)]
struct Switch {
    direction: Direction,
    queue: String,
    reason: Option<String>,
    if_reason: Option<String>,
}

impl Switch {
    /// Keeps a person from lifting a pause whose reason they have not read.
    fn require_reason_seen(&self, endpoint: &Endpoint) -> Result<()> {
        let (Some(seen), Some(reason)) = (&self.if_reason, endpoint.pauses.get(&self.queue)) else {
            return Ok(());
        };
        if seen == reason.as_deref().unwrap_or_default() {
            return Ok(());
        }
        Err(Error::conflict(format!(
            "{} on {} has been paused for another reason since you looked; read it first",
            self.queue, endpoint.slug
        )))
    }
}

impl Mutation for Switch {
    type Output = Endpoint;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<Endpoint> {
        let before = authority.endpoint();
        self.require_reason_seen(before)?;
        let queue = &self.queue;
        let mut endpoint = before.clone();
        let earlier_reason = endpoint.pauses.remove(queue).flatten();
        if self.direction == Direction::Pause && endpoint.terms.has_queue(queue) {
            let reason = self.reason.clone().or(earlier_reason);
            endpoint.pauses.insert(queue.clone(), reason);
        }
        if endpoint.pauses == before.pauses {
            return Ok(endpoint);
        }

        endpoint.save(tx).await?;
        let change = json!({"queue": queue, "reason": self.reason});
        let entry = Entry::new(authority, self.direction).after(&change);
        entry.record(tx).await?;
        match self.direction {
            Direction::Resume => reopen(tx, &endpoint, queue).await?,
            // The age of a paused queue's backlog counts from the pause, and not from a new reason.
            Direction::Pause if !before.pauses.contains_key(queue) => {
                clocks::restart_queue(tx, &endpoint.id, queue, endpoint.now).await?;
            }
            Direction::Pause => {}
        }
        Ok(endpoint)
    }
}

struct SwitchBatch {
    endpoint_ids: Vec<EndpointId>,
    switch: Switch,
}

impl OwnerMutation for SwitchBatch {
    type Output = Vec<Endpoint>;

    async fn apply(self, node: Node, tx: &Tx, owner: &OwnerAuthority) -> Result<Vec<Endpoint>> {
        let mut endpoints = Vec::new();
        for id in &self.endpoint_ids {
            let authority = owner.lock_endpoint(tx, id, Switch::LOCK).await?;
            endpoints.push(self.switch.clone().apply(node, tx, &authority).await?);
        }
        Ok(endpoints)
    }
}

/// Calls workers to a backlog that has just become theirs to claim. `endpoint` must be locked.
pub async fn reopen(tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<()> {
    clocks::restart_queue(tx, &endpoint.id, queue, endpoint.now).await?;
    doorbell::rearm(tx, endpoint, queue).await?;
    tx.wake(Signal::Ready(endpoint.id.clone()));
    // One notice, about the todo at the front, stands for the whole backlog.
    if let Some(front) = claimable::front(tx, &endpoint.id, queue).await? {
        notices::ready(tx, endpoint, &front, Cause::Resumed).await?;
    }
    Ok(())
}
