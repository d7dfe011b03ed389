//! Locking a todo, and saving it. Every change to a todo passes through here.

use super::{
    life::State,
    notices,
    store::rows::{self, Locked},
    todo::{Changes, Todo},
};
use crate::{
    access::{Authority, Endpoint, Permit},
    base::{Error, Result, TodoId, text::quoted},
    db::{Signal, Tx},
    node::{Node, Stat},
};

pub fn not_found(id: &TodoId) -> Error {
    Error::not_found(format!("no todo {}", quoted(id)))
}

/// Returns `NotFound` to a todo token for any todo but its own, so that ids cannot be probed.
pub fn require_allowed(node: Node, permit: &Permit, id: &TodoId) -> Result<()> {
    if permit.allows_todo(node, id) {
        Ok(())
    } else {
        Err(not_found(id))
    }
}

/// Locks and settles one of the endpoint's todos.
pub async fn lock(node: Node, tx: &Tx, authority: &Authority, id: &TodoId) -> Result<Locked> {
    require_allowed(node, authority, id)?;
    let locked = lock_if_present(tx, authority.endpoint(), id).await?;
    let caller = authority.caller();
    if caller.is_some_and(|caller| caller.todo_id.is_some()) {
        // The token's attempt may have ended while this job waited for the row.
        authority.reauthorize(tx).await?;
    }
    locked.ok_or_else(|| not_found(id))
}

/// Like [`lock`], for the operator. Returns `None` if the endpoint has no such todo.
pub async fn lock_if_present(tx: &Tx, endpoint: &Endpoint, id: &TodoId) -> Result<Option<Locked>> {
    let mut locked = rows::lock(tx, &endpoint.id, id).await?;
    if let Some(Locked { todo, now }) = &mut locked {
        todo.settle(endpoint, *now);
    }
    Ok(locked)
}

/// Stores a locked todo, with the counts, wake-ups and notices that follow from what changed.
pub async fn save(node: Node, tx: &Tx, endpoint: &Endpoint, todo: &mut Todo) -> Result<()> {
    let changes = save_without_notice(node, tx, endpoint, todo).await?;
    if !changes.has_changed {
        return Ok(());
    }
    match todo.life.state {
        State::Pending => notices::ready(tx, endpoint, todo, notices::Cause::Requeued).await,
        State::Dead => notices::dead_lettered(tx, endpoint, todo).await,
        State::Claimed | State::Retrying | State::Done => Ok(()),
    }
}

/// Like [`save`], but notify hooks are told nothing.
pub async fn save_without_notice(
    node: Node,
    tx: &Tx,
    endpoint: &Endpoint,
    todo: &mut Todo,
) -> Result<Changes> {
    rows::update(tx, todo).await?;
    let changes = todo.take_changes();

    let queue = &todo.head.queue;
    if changes.lease_lapsed {
        count(node, tx, Stat::Lapsed, endpoint, queue);
    }
    if changes.was_claimed {
        count(node, tx, Stat::Claimed, endpoint, queue);
    }
    if changes.was_completed {
        count(node, tx, Stat::Completed, endpoint, queue);
    }

    let frees_a_slot = changes.lease_ended && endpoint.terms.max_in_flight.is_some();
    if frees_a_slot || todo.life.state == State::Pending {
        tx.wake(Signal::Ready(endpoint.id.clone()));
    }
    Ok(changes)
}

/// Counts a step of a todo in this queue, once the job has committed.
pub fn count(node: Node, tx: &Tx, stat: Stat, endpoint: &Endpoint, queue: &str) {
    let endpoint_id = endpoint.id.clone();
    let queue = queue.to_owned();
    let now = endpoint.now;
    tx.after_commit(move || node.counters.add(stat, &endpoint_id, &queue, now));
}
