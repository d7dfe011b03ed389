//! Reading what it takes to judge any number of queues, in a fixed number of statements.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    clocks::Clocks,
    depth::Depth,
    depth_cache,
    status::{QueueFacts, Stall, Status},
};
use crate::{
    access::{Endpoint, OwnerPermit, Terms},
    audit,
    base::{EndpointId, OwnerId, Result, Span, Time},
    db::Reader,
    node::{Node, Stat},
    todos::{
        limits::{self, Blocked, Reason},
        store::counts,
    },
};

/// A stream or a waiting claim counts as listening for this long after it was last seen.
const LISTENING_FOR: Span = Span::minutes(1);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QueueRow {
    /// The endpoint's slug.
    pub endpoint: String,
    pub queue: String,
    /// Those that are delayed or waiting included.
    pub pending: i64,
    /// Pending todos that are not ready before a time.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub delayed: i64,
    /// Pending todos that wait behind another of their subject.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub waiting: i64,
    pub claimed: i64,
    pub retrying: i64,
    pub dead: i64,
    pub oldest_pending_seconds: Option<i64>,
    /// A stream or a waiting claim was there in the last minute.
    pub listening: bool,
    pub status: Status,
    pub paused: bool,
    /// Why it is paused, limited or stalled.
    pub reason: Option<String>,
    /// The limit that keeps its ready todos from being claimed.
    #[serde(skip)]
    pub limit: Option<Reason>,
    /// Also set on a `limited` queue whose slots or budget go to a worker that completes nothing.
    #[serde(skip)]
    pub stall: Option<Stall>,
    /// How long a paused queue's oldest ready todo has waited since the pause.
    #[serde(skip)]
    pub paused_backlog: Option<Span>,
    #[serde(skip)]
    pub last_completion_at: Option<Time>,
}

fn is_zero(count: &i64) -> bool {
    *count == 0
}

impl QueueRow {
    /// The todos that a worker has yet to finish. Dead letters are not among them.
    pub fn unfinished(&self) -> i64 {
        self.pending + self.claimed + self.retrying
    }
}

pub struct Survey {
    depths: Arc<Vec<Depth>>,
    clocks: HashMap<EndpointId, Clocks>,
    out_of_budget: HashSet<EndpointId>,
    /// By endpoint id, the queues that are listened to. An empty name stands for all of them.
    listened_to: HashMap<String, Vec<String>>,
}

impl Survey {
    /// Surveys all of an owner's endpoints, or the one that `reference` names.
    pub async fn for_owner(
        node: Node,
        operator: &OwnerPermit,
        reference: Option<&str>,
    ) -> Result<(Vec<Endpoint>, Self)> {
        let endpoints = match reference {
            Some(reference) => {
                let permit = operator.for_endpoint(node, reference).await?;
                vec![permit.endpoint().clone()]
            }
            None => {
                let owner = operator.owner().clone();
                let all = async move |reader: &Reader| Endpoint::all(reader, &owner).await;
                node.db.read(all).await?
            }
        };
        Self::of(node, endpoints, Some(operator.owner().clone())).await
    }

    /// Surveys every owner's endpoints that have live todos. It does not see who is listening.
    pub async fn for_all(node: Node) -> Result<(Vec<Endpoint>, Self)> {
        let endpoints = node.db.read(counts::endpoints_with_live_todos).await?;
        Self::of(node, endpoints, None).await
    }

    /// Surveys `endpoints`, and hands them back. It sees listeners only on those of `listeners_of`.
    pub(super) async fn of(
        node: Node,
        endpoints: Vec<Endpoint>,
        listeners_of: Option<OwnerId>,
    ) -> Result<(Vec<Endpoint>, Self)> {
        audit::flush_for_report(node).await;
        let depths = depth_cache::depths(node).await?;
        let read = async move |reader: &Reader| {
            let listened_to = match (&listeners_of, endpoints.first()) {
                (Some(owner), Some(any)) => read_listeners(reader, owner, any.now).await?,
                _ => HashMap::new(),
            };
            let survey = Self {
                depths,
                clocks: Clocks::by_endpoint(reader).await?,
                out_of_budget: limits::out_of_budget(reader, &endpoints).await?,
                listened_to,
            };
            Ok((endpoints, survey))
        };
        node.db.read(read).await
    }

    /// Every owner's queues that hold anything.
    pub fn all_depths(&self) -> &[Depth] {
        &self.depths
    }

    /// The endpoint's queues that hold anything, those that it has dropped included.
    pub fn depths(&self, endpoint: &EndpointId) -> &[Depth] {
        let all = self.all_depths();
        let start = all.partition_point(|depth| depth.endpoint_id < *endpoint);
        let end = all.partition_point(|depth| depth.endpoint_id <= *endpoint);
        &all[start..end]
    }

    /// A row for each of the endpoint's queues. One that is revoked or has expired has none.
    pub fn queues(&self, endpoint: &Endpoint) -> Vec<QueueRow> {
        if !endpoint.is_active() {
            return Vec::new();
        }
        let depths = self.depths(&endpoint.id);
        let in_flight = depths.iter().map(|depth| depth.claimed).sum();
        let mut rows = Vec::new();
        for queue in &endpoint.terms.queues {
            let empty = Depth::empty(endpoint.id.clone(), queue.clone(), endpoint.now);
            let depth = depths.iter().find(|depth| depth.queue == *queue);
            let facts = self.facts(endpoint, depth.unwrap_or(&empty), in_flight);
            rows.push(self.row(endpoint, &facts));
        }
        rows
    }

    fn facts<'a>(&self, endpoint: &Endpoint, depth: &'a Depth, in_flight: i64) -> QueueFacts<'a> {
        let terms = &endpoint.terms;
        let limit = if self.out_of_budget.contains(&endpoint.id) {
            Some(Reason::Budget)
        } else {
            Blocked::by_max_in_flight(terms.max_in_flight, in_flight).map(Blocked::reason)
        };
        let clocks = self.clocks.get(&endpoint.id);
        let budget_opens_at = clocks.and_then(|clocks| clocks.budget_opens_at);
        QueueFacts {
            depth,
            is_paused: endpoint.pauses.contains_key(&depth.queue),
            limit,
            endpoint_is_busy: in_flight > 0,
            stall_after: terms.stall_after(),
            budget_window: longest_budget_window(terms),
            clock_restarted_at: clocks.and_then(|clocks| clocks.restarted_at(&depth.queue)),
            budget_opened_at: budget_opens_at.filter(|opens_at| *opens_at <= endpoint.now),
        }
    }

    fn row(&self, endpoint: &Endpoint, facts: &QueueFacts) -> QueueRow {
        let depth = facts.depth;
        let status = facts.status();
        let stall = facts.stall();
        let reason = match status {
            Status::Paused => endpoint.pauses.get(&depth.queue).cloned().flatten(),
            Status::Limited => facts.binding_limit().map(|limit| limit.to_string()),
            Status::Stalled => stall.map(|stall| stall.to_string()),
            Status::Idle | Status::Working | Status::Waiting => None,
        };
        let oldest_pending = depth.oldest_ready_at.map(|at| depth.counted_at.since(at));
        QueueRow {
            endpoint: endpoint.slug.clone(),
            queue: depth.queue.clone(),
            pending: depth.pending,
            delayed: depth.delayed,
            waiting: depth.waiting,
            claimed: depth.claimed,
            retrying: depth.retrying,
            dead: depth.dead,
            oldest_pending_seconds: oldest_pending.map(|span| span.0),
            listening: self.is_listened_to(&endpoint.id, &depth.queue),
            status,
            paused: facts.is_paused,
            reason,
            limit: facts.binding_limit(),
            stall,
            paused_backlog: facts.paused_backlog(),
            last_completion_at: depth.last_completion_at,
        }
    }

    fn is_listened_to(&self, endpoint_id: &str, queue: &str) -> bool {
        let Some(names) = self.listened_to.get(endpoint_id) else {
            return false;
        };
        names.iter().any(|name| name.is_empty() || name == queue)
    }
}

fn longest_budget_window(terms: &Terms) -> Option<Span> {
    let of_claims = terms.claim_budget.map(|budget| budget.window_seconds);
    let of_tokens = terms.token_budget.map(|budget| budget.window_seconds);
    of_claims.max(of_tokens).map(Span)
}

async fn read_listeners(
    reader: &Reader,
    owner: &OwnerId,
    now: Time,
) -> Result<HashMap<String, Vec<String>>> {
    let since = now - LISTENING_FOR;
    let mut listened_to = HashMap::<String, Vec<String>>::new();
    for seen in audit::totals_by_endpoint(reader, owner, Stat::Listening, since).await? {
        listened_to.entry(seen.subject).or_default().push(seen.name);
    }
    Ok(listened_to)
}
