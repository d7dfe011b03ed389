//! Taking a todo, which starts its lease.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    AttemptRow, Blocked, FullRow, PayloadOptions, Todo, life::Claimer, limits, read::Sight,
};
use crate::{
    access::{
        Caller, Endpoint, Grant, Permit, Terms,
        credential::{self, Kind},
    },
    base::{Error, Result, Secret, Span, Time, TodoId, random_hex, sha256},
    db::{Lock, Tx},
    events::{MaybeBody, Shown},
    node::Node,
};

const PRIOR_ATTEMPTS: usize = 5;
const TODO_TOKEN_LIFE: Span = Span::hours(24);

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

pub async fn claim(node: Node, permit: Permit, args: Claim) -> Result<Claimed> {
    let sight = args.options.check()?;
    let claim = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Shared).await?;
        let blocked = Blocked::for_claim(node, tx, permit.endpoint()).await?;
        let (todo, now) = Todo::lock(node, tx, &permit, &args.id).await?;
        if let Some(blocked) = permit
            .endpoint()
            .pauses
            .get(&todo.head.queue)
            .map(|_| Blocked::PAUSED)
            .or(blocked)
        {
            return Err(blocked.conflict());
        }
        Ok((
            Taken::take(node, tx, &permit, todo, now, &args.options).await?,
            permit,
        ))
    };
    let (taken, permit) = node.db.legacy_write(claim).await?;
    Ok(taken.show(node, permit.endpoint(), &sight).await)
}

/// A claim that has been made and not yet shown.
pub(super) struct Taken {
    todo: Todo,
    lease: Lease,
    body: MaybeBody,
}

impl Taken {
    pub async fn take(
        node: Node,
        tx: &Tx,
        permit: &Permit,
        mut todo: Todo,
        now: Time,
        options: &ClaimOptions,
    ) -> Result<Self> {
        let (caller, endpoint) = (caller(permit)?, permit.endpoint());
        let lease_token = Secret::from(format!("lt_{}", random_hex::<16>()));
        let (length, delegate) = (
            lease_length(options.lease_ttl_seconds).unwrap_or(endpoint.terms.lease()),
            options.delegate == Some(true),
        );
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
        Ok(Self {
            todo,
            lease,
            body: MaybeBody::default(),
        })
    }

    pub fn with(self, body: MaybeBody) -> Self {
        Self { body, ..self }
    }

    /// A body that is not at hand is read outside the job, so a large one holds up no other. If that fails the lease
    /// stands, so its holder must still get the token, and can ask for the payload again.
    pub async fn show(self, node: Node, endpoint: &Endpoint, sight: &Sight) -> Claimed {
        let omitted = |_| FullRow {
            row: self.todo.row(endpoint),
            shown: Shown {
                payload_omitted: true,
                ..Shown::default()
            },
        };
        let todo = sight
            .full_row(node, endpoint, &self.todo, self.body.0)
            .await
            .unwrap_or_else(omitted);
        Claimed {
            todo,
            lease: self.lease,
        }
    }
}

impl ClaimOptions {
    /// Everything that could be refused is refused before a lease starts.
    pub(super) fn check(&self) -> Result<Sight> {
        if self.claimant.as_ref().is_some_and(|name| name.len() > 128) {
            return Err(Error::invalid("claimant must be at most 128 bytes"));
        }
        self.payload.sight()
    }
}

pub(super) fn caller(permit: &Permit) -> Result<&Caller> {
    permit
        .caller()
        .ok_or_else(|| Error::forbidden("todos are worked with the endpoint's own credential"))
}

pub(super) fn lease_length(seconds: Option<i64>) -> Option<Span> {
    seconds.map(|seconds| Span(seconds.clamp(1, Terms::LONGEST_LEASE.0)))
}

/// What an attempt keeps of a lease token or a session id.
pub(super) fn digest(secret: &str) -> String {
    hex::encode(&sha256(secret)[..12])
}
