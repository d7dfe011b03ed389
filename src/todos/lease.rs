//! Leases: their length, their tokens, and ending all of an endpoint's at once.

use super::{
    change,
    life::{Outcome, Proof, State},
    store::rows::{self, Locked},
};
use crate::{
    access::{Caller, Endpoint, Permit, Terms},
    base::{Error, Result, Secret, Span, random_hex, sha256},
    db::Tx,
    node::Node,
};

/// Returns the agent that is calling. The operator holds no leases.
pub(super) fn require_agent(permit: &Permit) -> Result<&Caller> {
    permit
        .caller()
        .ok_or_else(|| Error::forbidden("todos are worked with the endpoint's own credential"))
}

/// The length that a caller asked for, brought within bounds.
pub(super) fn clamp_length(seconds: i64) -> Span {
    Span(seconds.clamp(1, Terms::LONGEST_LEASE.0))
}

pub(super) fn mint_token() -> Secret {
    Secret::from(format!("lt_{}", random_hex::<16>()))
}

/// What an attempt keeps of a lease token or a session id.
pub(super) fn digest(secret: &str) -> String {
    hex::encode(&sha256(secret)[..12])
}

/// Gathers what a call offers as proof of its lease. A blank token is no token.
pub(super) fn proof(permit: &Permit, lease_token: Option<&Secret>) -> Result<Proof> {
    let caller = require_agent(permit)?;
    let token = lease_token
        .map(|token| token.expose().trim())
        .filter(|token| !token.is_empty());
    Ok(Proof {
        token_digest: token.map(digest),
        session_digest: caller.session.as_deref().map(digest),
        has_todo_token: caller.todo_id.is_some(),
    })
}

/// Ends every open attempt of an endpoint that is locked exclusively. Returns how many there were.
pub async fn end_leases(node: Node, tx: &Tx, endpoint: &Endpoint, outcome: Outcome) -> Result<i64> {
    let claimed = rows::lock_claimed(tx, &endpoint.id).await?;
    interrupt_all(node, tx, endpoint, claimed, outcome).await
}

/// Ends the leases of these todos, and returns how many had not lapsed already.
pub(super) async fn interrupt_all(
    node: Node,
    tx: &Tx,
    endpoint: &Endpoint,
    claimed: Vec<Locked>,
    outcome: Outcome,
) -> Result<i64> {
    let mut interrupted = 0;
    for Locked { mut todo, now } in claimed {
        todo.settle(endpoint, now);
        if todo.life.state == State::Claimed {
            todo.life.interrupt(now, outcome)?;
            interrupted += 1;
        }
        change::save(node, tx, endpoint, &mut todo).await?;
    }
    Ok(interrupted)
}
