//! Claiming the next todo by priority and age, now or when one comes.
//!
//! The usual claim takes the first pending todo that nobody has locked, and waits for no one. If
//! that finds nothing although there may be work, the claim is *obstructed*: a due todo has not been
//! settled, or others have locked every pending one and may yet leave it pending. The claim then
//! settles what is due, and tries again, this time waiting for locks.
//!
//! Each try is a job of its own. PostgreSQL keeps its lock on a row that was claimed just as a
//! statement reached it, so two claims that went on to wait in the same job could deadlock.
//!
//! Usual claims of one queue that overlap are made as a batch, which locks all of their todos with
//! one statement.

use futures_util::future::{try_join, try_join_all};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tokio::time::{Instant, sleep_until};

use super::{
    claim::{
        ClaimOptions, Claimed, Lease, LeaseRequest, StartedAttempt, render_claim, start_attempt,
    },
    lease,
    limits::{self, Blocked, Reason},
    payload_filter::PayloadFilter,
    store::{claimable, rows::Locked},
    sweep,
    view::FullRow,
};
use crate::{
    access::{Authority, BatchMutation, Endpoint, Mutation, Permit},
    base::{EndpointId, Result, Span},
    db::{Lock, Reader, Tx},
    events::MaybeBody,
    node::{Interest, Node, Stat, Waiter},
};

const LONGEST_WAIT: Span = Span(50);

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClaimNext {
    /// Only this queue
    pub queue: Option<String>,
    /// Wait up to this long (at most 50) for a todo
    pub wait_seconds: Option<i64>,
    #[serde(flatten)]
    pub options: ClaimOptions,
}

/// The lease comes before the todo, so that a client which cuts the answer short shows its token.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Next {
    pub empty: bool,
    pub reason: Option<Reason>,
    pub retry_after_seconds: Option<i64>,
    #[serde(flatten)]
    pub lease: Option<Lease>,
    pub todo: Option<FullRow>,
}

impl Next {
    fn claimed(claimed: Claimed) -> Self {
        Self {
            lease: Some(claimed.lease),
            todo: Some(claimed.todo),
            ..Self::default()
        }
    }

    fn empty(blocked: Option<Blocked>) -> Self {
        let retry_after = blocked.and_then(Blocked::retry_after);
        Self {
            empty: true,
            reason: blocked.map(Blocked::reason),
            retry_after_seconds: retry_after.map(|span| span.0),
            ..Self::default()
        }
    }
}

pub async fn claim_next(node: Node, permit: Permit, args: ClaimNext) -> Result<Next> {
    let endpoint = permit.endpoint();
    let request = LeaseRequest::parse(&permit, &args.options)?;
    let filter = PayloadFilter::parse(&args.options.payload)?;
    let queue = match &args.queue {
        Some(name) => Some(endpoint.queue(Some(name))?),
        None => None,
    };
    let wait = Span(args.wait_seconds.unwrap_or(0).clamp(0, LONGEST_WAIT.0));
    let deadline = Instant::now() + wait.duration();

    // The waiter is registered before the first try, so that no todo can arrive unnoticed.
    let mut waiter = None;
    if wait.0 > 0 {
        waiter = Some(start_listening(node, &permit, queue.as_deref())?);
    }

    let mut locks = RowLocks::Skip;
    loop {
        let claim = ClaimFront {
            queue: queue.clone(),
            request: request.clone(),
            locks,
        };
        match permit.run_batched(node, claim).await? {
            Try::Claimed(attempt) => {
                drop(waiter);
                let claimed = render_claim(node, *attempt, &filter).await;
                return Ok(Next::claimed(claimed));
            }
            Try::Obstructed => {
                sweep::settle_one_batch(node, &endpoint.id).await?;
                locks = match locks {
                    RowLocks::Skip => RowLocks::Wait,
                    // Another has taken the front, and those behind it may be free.
                    RowLocks::Wait => RowLocks::Skip,
                };
            }
            Try::Empty(blocked) => {
                let Some(waiter) = &mut waiter else {
                    return Ok(Next::empty(blocked));
                };
                if !wait_for_change(node, waiter, blocked, deadline).await {
                    return Ok(Next::empty(blocked));
                }
                locks = RowLocks::Skip;
            }
        }
    }
}

fn start_listening(node: Node, permit: &Permit, queue: Option<&str>) -> Result<Waiter> {
    let caller = lease::require_agent(permit)?;
    let endpoint = permit.endpoint();
    let interest = Interest::Claim(queue.map(str::to_owned));
    let waiter = node
        .waiters
        .register(&endpoint.id, &caller.root_id, interest)?;
    let queue_or_all = queue.unwrap_or_default();
    node.counters
        .add(Stat::Listening, &endpoint.id, queue_or_all, endpoint.now);
    Ok(waiter)
}

/// Waits until another try may succeed. Returns false if the call must end first.
async fn wait_for_change(
    node: Node,
    waiter: &mut Waiter,
    blocked: Option<Blocked>,
    deadline: Instant,
) -> bool {
    // No signal says that a budget has room again.
    let retry_at = match blocked.and_then(Blocked::retry_after) {
        Some(span) => Instant::now() + span.duration(),
        None => deadline,
    };
    tokio::select! {
        biased;
        () = node.stopping() => false,
        () = sleep_until(deadline) => false,
        () = waiter.woken() => true,
        () = sleep_until(retry_at) => true,
    }
}

/// What a try does about a todo that another job has locked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RowLocks {
    Skip,
    Wait,
}

#[derive(Clone)]
struct ClaimFront {
    queue: Option<String>,
    request: LeaseRequest,
    locks: RowLocks,
}

enum Try {
    Claimed(Box<StartedAttempt>),
    /// There is nothing to claim, or something blocks claims.
    Empty(Option<Blocked>),
    Obstructed,
}

impl Mutation for ClaimFront {
    type Output = Try;
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Try> {
        let endpoint = authority.endpoint();
        let asked = match &self.queue {
            Some(name) => vec![endpoint.queue(Some(name))?],
            None => endpoint.terms.queues.clone(),
        };
        let (paused, open): (Vec<String>, Vec<String>) = asked
            .into_iter()
            .partition(|queue| endpoint.pauses.contains_key(queue));
        if open.is_empty() {
            return Ok(Try::Empty(Some(Blocked::Paused)));
        }
        if let Some(blocked) = limits::lock_and_check(node, tx, endpoint).await? {
            return Ok(Try::Empty(Some(blocked)));
        }

        let in_order = if open.len() == 1 {
            open.clone()
        } else {
            queues_with_pending(tx, endpoint, &open).await?
        };
        for queue in &in_order {
            if let Some(attempt) = self.claim_front(node, tx, authority, queue).await? {
                return Ok(Try::Claimed(Box::new(attempt)));
            }
            // A try that has waited may hold a lock, so it must not wait for another.
            if matches!(self.locks, RowLocks::Wait) {
                break;
            }
        }

        if may_have_work(tx, endpoint, &open).await? {
            Ok(Try::Obstructed)
        } else if paused.is_empty() {
            Ok(Try::Empty(None))
        } else {
            Ok(Try::Empty(Some(Blocked::Paused)))
        }
    }
}

impl BatchMutation for ClaimFront {
    type Rows = Vec<(Locked, MaybeBody)>;

    /// The claim's one queue, if nothing but the lack of a todo can stop the claim.
    fn batch_name<'a>(&'a self, endpoint: &'a Endpoint) -> Option<&'a str> {
        if self.locks == RowLocks::Wait || endpoint.terms.limits_claims() {
            return None;
        }
        let queue = match (&self.queue, endpoint.terms.queues.as_slice()) {
            (Some(named), queues) if queues.contains(named) => named,
            (None, [only]) => only,
            _ => return None,
        };
        if endpoint.pauses.contains_key(queue) {
            return None;
        }
        Some(queue)
    }

    async fn lock_rows(
        batch: &[Self],
        queue: &str,
        tx: &Tx,
        endpoint_id: &EndpointId,
    ) -> Result<Self::Rows> {
        claimable::try_lock_first(tx, endpoint_id, queue, batch.len()).await
    }

    async fn apply_all(
        batch: Vec<Self>,
        queue: &str,
        todos: Self::Rows,
        node: Node,
        tx: &Tx,
        authority: &Authority,
    ) -> Result<Vec<Option<Try>>> {
        let claims = batch.len();
        let mut tries = Vec::new();
        for (claim, (locked, body)) in batch.into_iter().zip(todos) {
            let mut attempt = start_attempt(node, tx, authority, locked, claim.request).await?;
            attempt.body = body.0;
            tries.push(Some(Try::Claimed(Box::new(attempt))));
        }
        if tries.len() < claims {
            if may_have_work(tx, authority.endpoint(), &[queue.to_owned()]).await? {
                tries.resize_with(claims, || Some(Try::Obstructed));
            } else {
                tries.resize_with(claims, || Some(Try::Empty(None)));
            }
        }
        Ok(tries)
    }
}

impl ClaimFront {
    async fn claim_front(
        &self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        queue: &str,
    ) -> Result<Option<StartedAttempt>> {
        let endpoint_id = &authority.endpoint().id;
        let front = match self.locks {
            RowLocks::Skip => claimable::try_lock_first(tx, endpoint_id, queue, 1)
                .await?
                .pop(),
            RowLocks::Wait => claimable::lock_front(tx, endpoint_id, queue)
                .await?
                .map(|locked| (locked, MaybeBody::default())),
        };
        let Some((locked, body)) = front else {
            return Ok(None);
        };
        let mut attempt = start_attempt(node, tx, authority, locked, self.request.clone()).await?;
        attempt.body = body.0;
        Ok(Some(attempt))
    }
}

/// Those of `queues` that have a pending todo, in the order in which their fronts are to be claimed.
async fn queues_with_pending(
    reader: &Reader,
    endpoint: &Endpoint,
    queues: &[String],
) -> Result<Vec<String>> {
    // Statements that are awaited together share one round trip.
    let mut lookups = Vec::new();
    for queue in queues {
        lookups.push(claimable::place_of_front(reader, &endpoint.id, queue));
    }
    let mut fronts: Vec<_> = try_join_all(lookups).await?.into_iter().flatten().collect();
    fronts.sort();
    Ok(fronts.into_iter().map(|front| front.queue).collect())
}

async fn may_have_work(reader: &Reader, endpoint: &Endpoint, queues: &[String]) -> Result<bool> {
    // In this order, a todo that is settled between the two statements is seen by one of them.
    let (has_due, with_pending) = try_join(
        claimable::has_due(reader, &endpoint.id),
        queues_with_pending(reader, endpoint, queues),
    )
    .await?;
    Ok(has_due || !with_pending.is_empty())
}
