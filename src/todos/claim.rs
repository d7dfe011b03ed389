//! Claiming a todo, which starts an attempt and its lease.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    change, lease,
    life::Claimer,
    limits::{self, Blocked},
    line,
    payload_filter::{PayloadFilter, PayloadOptions},
    results,
    store::rows::Locked,
    todo::Todo,
    view::{AttemptRow, FullRow, Row},
};
use crate::{
    access::{
        Authority, Caller, Grant, Mutation, Permit,
        credential::{self, Kind},
    },
    base::{Error, Result, Secret, Span, Time, TodoId},
    db::{Lock, Tx},
    events::{Body, Shown},
    node::Node,
};

const LONGEST_CLAIMANT: usize = 128;
const TODO_TOKEN_LIFETIME: Span = Span::hours(24);
const PRIOR_ATTEMPTS_SHOWN: usize = 5;
/// The most bytes of earlier attempts' results that a claim reads and shows.
const PRIOR_RESULT_BYTES: usize = 16 << 10;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClaimOptions {
    /// Lease length, 1 to 86400; default: the endpoint's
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
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lease {
    pub lease_token: Secret,
    pub todo_token: Option<Secret>,
    /// The length that the lease was given.
    pub lease_ttl_seconds: i64,
    pub attempt_seq: i64,
    pub attempts_total: i64,
    pub prior_attempts: Vec<AttemptRow>,
}

/// The lease comes first, so that a client which cuts the answer short still shows its token.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claimed {
    #[serde(flatten)]
    pub lease: Lease,
    #[serde(flatten)]
    pub todo: FullRow,
}

pub async fn claim(node: Node, permit: Permit, args: Claim) -> Result<Claimed> {
    let claim = ClaimById {
        id: args.id,
        request: LeaseRequest::parse(&permit, &args.options)?,
    };
    let filter = PayloadFilter::parse(&args.options.payload)?;
    let attempt = permit.run(node, claim).await?;
    Ok(render_claim(node, attempt, &filter).await)
}

/// The lease that a claim asks for.
#[derive(Debug, Clone)]
pub(super) struct LeaseRequest {
    length: Option<Span>,
    claimant: Option<String>,
    session_digest: Option<String>,
    is_fenced: bool,
    wants_todo_token: bool,
}

impl LeaseRequest {
    pub fn parse(permit: &Permit, options: &ClaimOptions) -> Result<Self> {
        if let Some(claimant) = &options.claimant
            && claimant.len() > LONGEST_CLAIMANT
        {
            let cause = format!("must be at most {LONGEST_CLAIMANT} bytes");
            return Err(Error::invalid(cause).in_field("claimant"));
        }
        let caller = lease::require_agent(permit)?;
        let wants_todo_token = options.delegate == Some(true);
        Ok(Self {
            length: options.lease_ttl_seconds.map(lease::clamp_length),
            claimant: options.claimant.clone(),
            session_digest: caller.session.as_deref().map(lease::digest),
            is_fenced: wants_todo_token || options.require_fence == Some(true),
            wants_todo_token,
        })
    }
}

struct ClaimById {
    id: TodoId,
    request: LeaseRequest,
}

impl Mutation for ClaimById {
    type Output = StartedAttempt;
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<StartedAttempt> {
        let endpoint = authority.endpoint();
        let blocked = limits::lock_and_check(node, tx, endpoint).await?;
        let locked = change::lock(node, tx, authority, &self.id).await?;
        if endpoint.pauses.contains_key(&locked.todo.head.queue) {
            return Err(Blocked::Paused.to_error());
        }
        if let Some(blocked) = blocked {
            return Err(blocked.to_error());
        }
        line::require_turn(tx, &locked.todo).await?;
        start_attempt(node, tx, authority, locked, self.request).await
    }
}

/// A claim that has been made, and is yet to be shown.
pub(super) struct StartedAttempt {
    permit: Permit,
    todo: Todo,
    lease_token: Secret,
    lease_length: Span,
    todo_token: Option<Secret>,
    /// The todo's body, if it was read along with the todo.
    pub body: Option<Body>,
}

/// Starts an attempt at a settled todo. The caller has checked the endpoint's limits and pauses.
pub(super) async fn start_attempt(
    node: Node,
    tx: &Tx,
    authority: &Authority,
    locked: Locked,
    request: LeaseRequest,
) -> Result<StartedAttempt> {
    let Locked { mut todo, now } = locked;
    let caller = lease::require_agent(authority)?;
    let endpoint = authority.endpoint();
    let lease_token = lease::mint_token();
    let lease_length = request.length.unwrap_or(endpoint.terms.lease());

    let claimer = Claimer {
        kind: caller.kind,
        credential_id: caller.credential_id.clone(),
        claimant: request.claimant,
        token_digest: lease::digest(lease_token.expose()),
        session_digest: request.session_digest,
        is_fenced: request.is_fenced,
        lease_seconds: lease_length.0,
    };
    todo.life.claim(now, claimer)?;
    change::save(node, tx, endpoint, &mut todo).await?;
    limits::spend_budget(tx, endpoint, now).await?;

    let mut todo_token = None;
    if request.wants_todo_token {
        todo_token = Some(mint_todo_token(tx, caller, &todo, now).await?);
    }
    Ok(StartedAttempt {
        permit: Permit::clone(authority),
        todo,
        lease_token,
        lease_length,
        todo_token,
        body: None,
    })
}

async fn mint_todo_token(tx: &Tx, caller: &Caller, todo: &Todo, now: Time) -> Result<Secret> {
    let endpoint = caller.endpoint();
    let token = credential::New {
        parent_id: Some(caller.credential_id.clone()),
        verb_limit: Some(caller.verbs() & Grant::for_one_todo()),
        attempt: Some((todo.head.id.clone(), todo.life.attempts_total)),
        expires_at: Some(now + TODO_TOKEN_LIFETIME),
        ..credential::New::of(Kind::TodoToken, &endpoint.owner_id, Some(&endpoint.id))
    };
    let (_, secret) = token.mint(tx).await?;
    Ok(secret)
}

/// Shows a claim that has committed. What is large is read here, where it holds up no other job.
///
/// This cannot fail: the lease stands, so its holder must get the token. Whatever could not be read
/// is marked as omitted, and `get_todo` can be asked for it.
pub(super) async fn render_claim(
    node: Node,
    attempt: StartedAttempt,
    filter: &PayloadFilter,
) -> Claimed {
    let endpoint = attempt.permit.endpoint();
    let todo = &attempt.todo;
    let prior_attempts = show_prior_attempts(node, todo).await;
    let shown = match filter.show(node, endpoint, todo, attempt.body).await {
        Ok(shown) => shown,
        Err(_) => Shown {
            payload_omitted: true,
            ..Shown::default()
        },
    };
    Claimed {
        lease: Lease {
            lease_token: attempt.lease_token,
            todo_token: attempt.todo_token,
            lease_ttl_seconds: attempt.lease_length.0,
            attempt_seq: todo.life.attempts_total,
            attempts_total: todo.life.attempts_total,
            prior_attempts,
        },
        todo: FullRow {
            row: Row::of(todo, endpoint),
            shown,
        },
    }
}

async fn show_prior_attempts(node: Node, todo: &Todo) -> Vec<AttemptRow> {
    let Some((_open, earlier)) = todo.life.attempts.split_last() else {
        return Vec::new();
    };
    let prior = &earlier[earlier.len().saturating_sub(PRIOR_ATTEMPTS_SHOWN)..];
    results::show_attempts(node, &todo.head.id, prior, PRIOR_RESULT_BYTES)
        .await
        .unwrap_or_else(|_| results::without_results(prior))
}
