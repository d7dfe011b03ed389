//! Telling a queue that has nothing to do from one on which nothing is being done.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    Depth,
    depth::depths,
    marks::{BUDGET_OPENS, Marks},
};
use crate::{
    access::{Endpoint, OwnerPermit, Terms},
    audit,
    base::{EndpointId, OwnerId, Result, Span, Time},
    db::{Reader, sql},
    node::{Node, Stat},
    todos::{Reason, limits},
};

/// How long a ready todo may go with no worker at all.
const UNCLAIMED_FOR: Span = Span::minutes(2);
/// A worker whose attempts come to nothing may rest this long between them, and is not absent.
const LONGEST_BACKOFF: Span = Span::minutes(20);
const LISTENING_FOR: Span = Span::minutes(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Idle,
    Working,
    Waiting,
    Limited,
    Paused,
    Stalled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    /// A todo has been ready for this long, and nobody has claimed anything.
    Unclaimed(Span),
    /// It has had live todos for this long, and completed none.
    Uncompleted(Span),
    /// The same, and the leases that it has are old ones.
    Hung(Span),
}

impl Stall {
    /// `since` is when the queue's clock was last restarted. An endpoint that `is_busy` holds a lease on one of its queues.
    fn of(depth: &Depth, is_busy: bool, stall_after: Span, since: Option<Time>) -> Option<Self> {
        let claimed_within = |span| {
            depth
                .last_claim_at
                .is_some_and(|at| depth.counted_at.since(at) < span)
        };
        let uncompleted = depth.uncompleted_for(since)?;
        match depth
            .unclaimed_for(since)
            .filter(|span| *span >= UNCLAIMED_FOR && !is_busy)
        {
            Some(_) if claimed_within(LONGEST_BACKOFF) && depth.last_claim_was_fruitless() => {
                Some(Self::Uncompleted(uncompleted))
            }
            Some(span) => Some(Self::Unclaimed(span)),
            None if uncompleted < stall_after => None,
            None if depth.claimed > 0 && !claimed_within(Span(stall_after.0 / 2)) => {
                Some(Self::Hung(uncompleted))
            }
            None => Some(Self::Uncompleted(uncompleted)),
        }
    }

    /// A budget excuses a wait as long as its window, but not a whole window of claims that came to nothing.
    fn of_wasted_budget(depth: &Depth, terms: &Terms, since: Option<Time>) -> Option<Self> {
        let patience = Span(terms.claim_budget?.window_seconds + terms.stall_after().0);
        let uncompleted = depth
            .uncompleted_for(since)
            .filter(|span| *span >= patience)?;
        depth
            .last_claim_was_fruitless()
            .then_some(Self::Uncompleted(uncompleted))
    }
}

impl std::fmt::Display for Stall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unclaimed(span) => write!(f, "nothing claimed for {}", span.rounded()),
            Self::Uncompleted(span) | Self::Hung(span) => {
                write!(f, "nothing completed for {}", span.rounded())
            }
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QueueRow {
    /// The endpoint's slug.
    pub endpoint: String,
    pub queue: String,
    pub pending: i64,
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
    /// Also set on a `limited` queue whose slots or budget go to a worker that completes nothing.
    #[serde(skip)]
    pub stall: Option<Stall>,
    #[serde(skip)]
    pub last_completion_at: Option<Time>,
}

impl QueueRow {
    pub fn unfinished(&self) -> i64 {
        self.pending + self.claimed + self.retrying
    }
}

/// What it takes to judge any number of queues, read in a fixed number of statements.
pub struct Survey {
    depths: Arc<Vec<Depth>>,
    pub marks: Marks,
    out_of_budget: HashSet<EndpointId>,
    /// By endpoint, the queues that are listened to. No name stands for all.
    listeners: HashMap<String, Vec<String>>,
}

impl Survey {
    /// Of all of an owner's endpoints, or the one that `reference` names.
    pub async fn for_owner(
        node: Node,
        operator: &OwnerPermit,
        reference: Option<&str>,
    ) -> Result<(Vec<Endpoint>, Self)> {
        let (owner, reference) = (operator.owner().clone(), reference.map(str::to_owned));
        let endpoints = node.db.read(async move |tx| match reference {
            Some(reference) => Ok(vec![Endpoint::find(tx, &owner, &reference).await?]),
            None => Endpoint::all(tx, &owner).await,
        });
        Self::of(node, endpoints.await?, Some(operator.owner().clone())).await
    }

    /// Of every owner's endpoints that have unfinished todos.
    pub async fn for_all(node: Node) -> Result<(Vec<Endpoint>, Self)> {
        let with_work = sql!(
            "SELECT {} FROM endpoints WHERE revoked_at IS NULL
                AND (SELECT 1 FROM todos WHERE endpoint_id = endpoints.id AND ready_at IS NOT NULL LIMIT 1) = 1",
            Endpoint::COLUMNS
        );
        Self::of(
            node,
            node.db
                .read(async |tx| tx.all(with_work, &[]).await)
                .await?,
            None,
        )
        .await
    }

    /// Only the endpoints of `listeners_of` are seen to be listened to.
    pub(super) async fn of(
        node: Node,
        endpoints: Vec<Endpoint>,
        listeners_of: Option<OwnerId>,
    ) -> Result<(Vec<Endpoint>, Self)> {
        audit::flush(node).await?;
        let depths = depths(node).await?;
        let survey = async move |tx: &Reader| {
            let mut listeners: HashMap<_, Vec<_>> = HashMap::new();
            if let Some((owner, first)) = listeners_of.zip(endpoints.first()) {
                for seen in audit::totals_by_endpoint(
                    tx,
                    &owner,
                    Stat::Listening,
                    first.now - LISTENING_FOR,
                )
                .await?
                {
                    listeners.entry(seen.subject).or_default().push(seen.name);
                }
            }
            let (marks, out_of_budget) = (
                Marks::load(tx).await?,
                limits::out_of_budget(tx, &endpoints).await?,
            );
            Ok((
                endpoints,
                Self {
                    depths,
                    marks,
                    out_of_budget,
                    listeners,
                },
            ))
        };
        node.db.read(survey).await
    }

    /// Every owner's queues that hold anything.
    pub fn all_depths(&self) -> &[Depth] {
        &self.depths
    }

    /// The endpoint's queues that hold anything, those that it has dropped included.
    pub fn depths(&self, endpoint: &EndpointId) -> &[Depth] {
        let from = &self.depths[self
            .depths
            .partition_point(|depth| depth.endpoint_id < *endpoint)..];
        &from[..from.partition_point(|depth| depth.endpoint_id == *endpoint)]
    }

    /// None for an endpoint that is revoked or has expired.
    pub fn queues(&self, endpoint: &Endpoint) -> Vec<QueueRow> {
        let depths = self.depths(&endpoint.id);
        let in_flight: i64 = depths.iter().map(|depth| depth.claimed).sum();
        let limit = (self
            .out_of_budget
            .contains(&endpoint.id)
            .then_some(Reason::Budget))
        .or(endpoint
            .terms
            .max_in_flight
            .filter(|max| in_flight >= *max)
            .map(|_| Reason::MaxInFlight));
        let row = |queue: &String| match depths.iter().find(|depth| depth.queue == *queue) {
            Some(depth) => self.judge(endpoint, depth, in_flight > 0, limit),
            None => self.judge(
                endpoint,
                &Depth::empty(endpoint.id.clone(), queue.clone(), endpoint.now),
                false,
                limit,
            ),
        };
        endpoint
            .terms
            .queues
            .iter()
            .filter(|_| endpoint.is_active())
            .map(row)
            .collect()
    }

    fn judge(
        &self,
        endpoint: &Endpoint,
        depth: &Depth,
        is_busy: bool,
        limit: Option<Reason>,
    ) -> QueueRow {
        let (queue, pause) = (&depth.queue, endpoint.pauses.get(&depth.queue));
        let limit = limit.filter(|_| depth.pending + depth.retrying > 0);
        // A limit excuses waiting, but not the leases that fill it.
        let excused = limit.is_some_and(|limit| limit == Reason::Budget || depth.claimed == 0);
        let restarted = self.marks.restarted(&endpoint.id, queue);
        let reopened = self
            .marks
            .get(&endpoint.id, BUDGET_OPENS)
            .filter(|at| *at <= endpoint.now);
        let stall = Stall::of(
            depth,
            is_busy,
            endpoint.terms.stall_after(),
            restarted.max(reopened),
        )
        .filter(|_| !excused)
        .or_else(|| Stall::of_wasted_budget(depth, &endpoint.terms, restarted))
        .filter(|_| pause.is_none());
        let (status, reason) = match (pause, limit, stall) {
            (Some(reason), ..) => (Status::Paused, reason.clone()),
            (_, Some(limit), _) => (Status::Limited, Some(limit.to_string())),
            (.., Some(stall)) => (Status::Stalled, Some(stall.to_string())),
            _ if depth.claimed > 0 => (Status::Working, None),
            _ if depth.live() > 0 => (Status::Waiting, None),
            _ => (Status::Idle, None),
        };
        let mut listeners = self.listeners.get(&*endpoint.id).into_iter().flatten();
        QueueRow {
            endpoint: endpoint.slug.clone(),
            queue: queue.clone(),
            pending: depth.pending,
            claimed: depth.claimed,
            retrying: depth.retrying,
            dead: depth.dead,
            oldest_pending_seconds: depth.oldest_ready_at.map(|at| depth.counted_at.since(at).0),
            listening: listeners.any(|name| name.is_empty() || name == queue),
            status,
            paused: pause.is_some(),
            reason,
            stall,
            last_completion_at: depth.last_completion_at,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListQueues {
    /// Only this endpoint's
    pub endpoint: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Queues {
    pub queues: Vec<QueueRow>,
}

pub async fn list(node: Node, operator: OwnerPermit, args: ListQueues) -> Result<Queues> {
    let (endpoints, survey) = Survey::for_owner(node, &operator, args.endpoint.as_deref()).await?;
    Ok(Queues {
        queues: endpoints
            .iter()
            .flat_map(|endpoint| survey.queues(endpoint))
            .collect(),
    })
}
