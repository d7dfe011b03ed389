//! Taking a todo: by id, or the next in order, now or when one comes.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tokio::time::{Instant, sleep_until};

use super::{
    AttemptRow, Blocked, FullRow, PayloadOptions, State, Todo,
    life::Claimer,
    limits::{self, Reason},
    read::Sight,
};
use crate::{
    access::{
        Caller, Endpoint, Grant, Permit, Terms,
        credential::{self, Kind},
    },
    base::{Error, Result, Secret, Span, Time, TodoId, random_hex, sha256},
    db::{Lock, Tx, sql},
    events::Shown,
    node::{Interest, Node, Stat},
};

const LONGEST_WAIT: i64 = 50;
const PRIOR_ATTEMPTS: usize = 5;
const TODO_TOKEN_LIFE: Span = Span::hours(24);

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClaimOptions {
    /// Lease length, 1 to 86400; default: the lane's
    pub lease_ttl_seconds: Option<i64>,
    /// Refuse later calls that lack the lease_token
    pub require_fence: Option<bool>,
    /// Your name, shown in the todo's attempts
    pub claimant: Option<String>,
    /// Also return a todo_token, which can work this todo only
    pub delegate: Option<bool>,
    #[serde(flatten)]
    pub payload: PayloadOptions,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    /// The todo's id
    pub id: TodoId,
    #[serde(flatten)]
    pub options: ClaimOptions,
}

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

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lease {
    pub lease_token: Secret,
    pub attempt_seq: i64,
    pub attempts_total: i64,
    pub prior_attempts: Vec<AttemptRow>,
    /// The length that the lease was given.
    pub lease_ttl_seconds: i64,
    pub todo_token: Option<Secret>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claimed {
    #[serde(flatten)]
    pub todo: FullRow,
    #[serde(flatten)]
    pub lease: Lease,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Next {
    pub empty: bool,
    pub todo: Option<FullRow>,
    #[serde(flatten)]
    pub lease: Option<Lease>,
    pub reason: Option<Reason>,
    pub retry_after_seconds: Option<i64>,
}

pub async fn claim(node: Node, permit: Permit, args: Claim) -> Result<Claimed> {
    let sight = args.options.check()?;
    let claim = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Shared).await?;
        let blocked = Blocked::for_claim(node, tx, permit.endpoint()).await?;
        let (todo, now) = Todo::lock(node, tx, &permit, &args.id).await?;
        if let Some(blocked) = permit.endpoint().pauses.get(&todo.head.queue).map(|_| Blocked::PAUSED).or(blocked) {
            return Err(blocked.conflict());
        }
        Taken::take(node, tx, permit, todo, now, &args.options).await
    };
    node.db.write_then(claim, |taken| taken.show(node, &sight)).await
}

pub async fn claim_next(node: Node, permit: Permit, args: ClaimNext) -> Result<Next> {
    let (sight, endpoint) = (args.options.check()?, permit.endpoint());
    let queue = args.queue.as_deref().map(|name| endpoint.queue(Some(name))).transpose()?;
    let wait = args.wait_seconds.unwrap_or(0).clamp(0, LONGEST_WAIT);
    let deadline = Instant::now() + Span(wait).duration();
    let mut seat = None;
    if wait > 0 {
        seat = Some(node.hub.seat(&endpoint.id, &caller(&permit)?.root_id, Interest::Claim(queue.clone()))?);
        node.tally.add(Stat::Listening, &endpoint.id, queue.as_deref().unwrap_or_default(), endpoint.now);
    }
    let mut contended = false;
    let blocked = loop {
        let patient = std::mem::take(&mut contended);
        let (permit, queue, options) = (permit.clone(), queue.clone(), args.options.clone());
        let take = async move |tx: &Tx| take_next(node, tx, &permit, queue, &options, patient).await;
        let show = async |taken: Result<Taken, _>| match taken {
            Ok(taken) => {
                drop(seat.take());
                taken.show(node, &sight).await.map(Ok)
            }
            Err(miss) => Ok(Err(miss)),
        };
        let blocked = match node.db.write_then(take, show).await? {
            Ok(Claimed { todo, lease }) => {
                return Ok(Next {
                    empty: false,
                    todo: Some(todo),
                    lease: Some(lease),
                    reason: None,
                    retry_after_seconds: None,
                });
            }
            Err(Miss::Empty(blocked)) => blocked,
            Err(Miss::Contended) => {
                contended = true;
                continue;
            }
        };
        let Some(seat) = &mut seat else { break blocked };
        let window_moves =
            blocked.and_then(|blocked| blocked.retry_after).map_or(Duration::from_secs(3600), Span::duration);
        tokio::select! {
            biased;
            () = node.stopping() => break blocked,
            () = sleep_until(deadline) => break blocked,
            () = seat.woken() => {}
            () = tokio::time::sleep(window_moves) => {}
        }
    };
    let retry_after_seconds = blocked.and_then(|blocked| blocked.retry_after).map(|span| span.0);
    Ok(Next {
        empty: true,
        todo: None,
        lease: None,
        reason: blocked.map(|blocked| blocked.reason),
        retry_after_seconds,
    })
}

enum Miss {
    /// With what stands in the way, if anything does.
    Empty(Option<Blocked>),
    /// Others have locked every ready todo, and a sweep that did will leave it ready. Waiting for them takes a new
    /// job: PostgreSQL keeps its lock on a row that was claimed just as this one reached it, so two could deadlock.
    Contended,
}

/// Takes the todo that has been ready longest. Unless `patient`, it passes over those that are locked.
async fn take_next(
    node: Node,
    tx: &Tx,
    permit: &Permit,
    queue: Option<String>,
    options: &ClaimOptions,
    patient: bool,
) -> Result<Result<Taken, Miss>> {
    let permit = permit.hold(tx, Lock::Shared).await?;
    let endpoint = permit.endpoint();
    let mut queues = match queue {
        Some(queue) => vec![endpoint.queue(Some(&queue))?],
        None => endpoint.terms.queues.clone(),
    };
    let asked = queues.len();
    queues.retain(|queue| !endpoint.pauses.contains_key(queue));
    let paused = (queues.len() < asked).then_some(Blocked::PAUSED);
    if queues.is_empty() {
        return Ok(Err(Miss::Empty(paused)));
    }
    if let Some(blocked) = Blocked::for_claim(node, tx, endpoint).await? {
        return Ok(Err(Miss::Empty(Some(blocked))));
    }
    while let Some((mut todo, now)) = lock_next(tx, endpoint, &queues, patient).await? {
        todo.life.settle(now, endpoint.terms.attempts_allowed());
        if todo.life.state == State::Pending {
            return Taken::take(node, tx, permit, todo, now, options).await.map(Ok);
        }
        todo.save(node, tx, endpoint, None).await?;
    }
    let contended = !patient && !by_age(tx, endpoint, &queues).await?.is_empty();
    Ok(Err(if contended { Miss::Contended } else { Miss::Empty(paused) }))
}

const HEAD: &str = "endpoint_id = $1 AND queue = $2 AND ready_at <= now_ms() ORDER BY ready_at, id LIMIT 1";

/// The queues that have a todo ready, the one with the oldest first.
async fn by_age(tx: &Tx, endpoint: &Endpoint, queues: &[String]) -> Result<Vec<String>> {
    let mut heads: Vec<((Time, TodoId), &String)> = Vec::new();
    for queue in queues {
        let head = tx.optional(sql!("SELECT ready_at, id FROM todos WHERE {HEAD}"), &[&endpoint.id, queue]).await?;
        heads.extend(head.map(|head| (head, queue)));
    }
    heads.sort();
    Ok(heads.into_iter().map(|(_, queue)| queue.clone()).collect())
}

async fn lock_next(tx: &Tx, endpoint: &Endpoint, queues: &[String], patient: bool) -> Result<Option<(Todo, Time)>> {
    let lock = match patient {
        true => sql!("{}", Todo::locking(&format!("{HEAD} FOR UPDATE"))),
        false => sql!("{}", Todo::locking(&format!("{HEAD} FOR UPDATE SKIP LOCKED"))),
    };
    let queues = if queues.len() == 1 { queues.to_vec() } else { by_age(tx, endpoint, queues).await? };
    for queue in &queues {
        if let Some(found) = tx.optional(lock, &[&endpoint.id, queue]).await? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// A claim that has been made and not yet shown.
struct Taken {
    permit: Permit,
    todo: Todo,
    lease: Lease,
}

impl Taken {
    async fn take(
        node: Node,
        tx: &Tx,
        permit: Permit,
        mut todo: Todo,
        now: Time,
        options: &ClaimOptions,
    ) -> Result<Self> {
        let (caller, endpoint) = (caller(&permit)?, permit.endpoint());
        let lease_token = Secret::from(format!("lt_{}", random_hex::<16>()));
        let (length, delegate) =
            (lease_length(options.lease_ttl_seconds).unwrap_or(endpoint.terms.lease()), options.delegate == Some(true));
        let claimer = Claimer {
            kind: caller.kind,
            credential_id: caller.credential_id.clone(),
            claimant: options.claimant.clone(),
            token: digest(lease_token.expose()),
            session: caller.session.as_deref().map(digest),
            fenced: delegate || options.require_fence == Some(true),
            lease_seconds: length.0,
        };
        todo.life.claim(now, claimer)?;
        todo.save(node, tx, endpoint, None).await?;
        limits::spend(tx, endpoint, now).await?;

        let seq = todo.life.attempts_total;
        let mut todo_token = None;
        if delegate {
            let token = credential::New {
                parent_id: Some(caller.credential_id.clone()),
                verb_limit: Some(caller.verbs() & Grant::for_one_todo()),
                attempt: Some((todo.head.id.clone(), seq)),
                expires_at: Some(now + TODO_TOKEN_LIFE),
                ..credential::New::of(Kind::TodoToken, &endpoint.owner_id, Some(&endpoint.id))
            };
            todo_token = Some(token.mint(tx).await?.1);
        }
        let prior_attempts = todo.attempt_rows().skip(1).take(PRIOR_ATTEMPTS).collect();
        let lease = Lease {
            lease_token,
            attempt_seq: seq,
            attempts_total: seq,
            prior_attempts,
            lease_ttl_seconds: length.0,
            todo_token,
        };
        Ok(Self { permit, todo, lease })
    }

    /// The payload is read outside the job, so a large one holds up no other. If that fails the lease stands, so its
    /// holder must still get the token, and can ask for the payload again.
    async fn show(self, node: Node, sight: &Sight) -> Result<Claimed> {
        let endpoint = self.permit.endpoint();
        let omitted =
            |_| FullRow { row: self.todo.row(endpoint), shown: Shown { payload_omitted: true, ..Shown::default() } };
        let todo = sight.full_row(node, endpoint, &self.todo).await.unwrap_or_else(omitted);
        Ok(Claimed { todo, lease: self.lease })
    }
}

impl ClaimOptions {
    /// Everything that could be refused is refused before a lease starts.
    fn check(&self) -> Result<Sight> {
        if self.claimant.as_ref().is_some_and(|name| name.len() > 128) {
            return Err(Error::invalid("claimant must be at most 128 bytes"));
        }
        self.payload.sight()
    }
}

pub(super) fn caller(permit: &Permit) -> Result<&Caller> {
    permit.caller().ok_or_else(|| Error::forbidden("todos are worked with the lane's own credential"))
}

pub(super) fn lease_length(seconds: Option<i64>) -> Option<Span> {
    seconds.map(|seconds| Span(seconds.clamp(1, Terms::LONGEST_LEASE.0)))
}

/// What an attempt keeps of a lease token or a session id.
pub(super) fn digest(secret: &str) -> String {
    hex::encode(&sha256(secret)[..12])
}
