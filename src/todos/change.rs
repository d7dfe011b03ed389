//! Locking a todo, and saving it.

use super::{
    line, saving,
    store::rows::{self, Locked},
    todo::Todo,
};
use crate::{
    access::{Authority, Endpoint, Permit},
    base::{Error, Result, TodoId, text::quoted},
    db::Tx,
    node::Node,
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

/// Stores a locked todo, with all that follows from what changed. If the change can end the todo's
/// turn in its line, the subject must be locked too.
pub async fn save(node: Node, tx: &Tx, endpoint: &Endpoint, todo: &mut Todo) -> Result<()> {
    if todo.is_back_from_lease() {
        line::keep_one_turn(tx, endpoint, todo).await?;
    }
    let changes = saving::store_and_notify(node, tx, endpoint, todo).await?;
    if changes.gave_up_turn
        && let Some(subject) = &todo.head.subject
    {
        line::advance(node, tx, endpoint, subject).await?;
    }
    Ok(())
}
