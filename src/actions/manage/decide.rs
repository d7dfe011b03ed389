//! Approving, rejecting and retrying an action.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::view::{ListedAction, not_found};
use crate::{
    access::{Authority, Mutation, Permit},
    audit::Entry,
    base::{ActionId, Error, Fix, Result, Time},
    db::{Lock, Tx},
    node::Node,
    outbound::outbox,
    todos::{
        LockedAction,
        actions::{self, Action, ActionState, Decision},
    },
};

// What an action sends never changes, so its id names that. But it can come to wait a second time,
// for a graver reason, which only `changed_at` tells.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecideAction {
    pub id: ActionId,
    /// The action's changed_at as it was shown; the decision is refused if it has changed since
    pub changed_at: Option<Time>,
}

pub async fn approve(node: Node, permit: Permit, args: DecideAction) -> Result<ListedAction> {
    permit
        .run(node, Decide::new(Decision::Approve, &args))
        .await
}

pub async fn reject(node: Node, permit: Permit, args: DecideAction) -> Result<ListedAction> {
    permit.run(node, Decide::new(Decision::Reject, &args)).await
}

pub async fn retry(node: Node, permit: Permit, args: DecideAction) -> Result<ListedAction> {
    permit.run(node, Decide::new(Decision::Retry, &args)).await
}

struct Decide {
    decision: Decision,
    id: ActionId,
    seen_changed_at: Option<Time>,
}

impl Decide {
    fn new(decision: Decision, args: &DecideAction) -> Self {
        Self {
            decision,
            id: args.id.trim().to_owned().into(),
            seen_changed_at: args.changed_at,
        }
    }
}

impl Mutation for Decide {
    type Output = ListedAction;
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<ListedAction> {
        let endpoint = authority.endpoint();
        let locked = LockedAction::lock(tx, &self.id).await?;
        let mut locked = locked.ok_or_else(|| not_found(&self.id))?;
        let before = locked.action.state;
        require_unchanged(&locked.action, self.seen_changed_at)?;
        let after = before.after(self.decision)?;
        if after == ActionState::Queued {
            require_standing_origin(tx, &locked.action).await?;
        }
        locked.action.enter(after, endpoint.now);
        locked.action.actor = Some(authority.actor());
        locked.action.actor_name = authority.actor_name().map(String::from);
        let action = locked.save(node, tx).await?;
        if after == ActionState::Rejected {
            // The todo's next action waits until this one's message has left the outbox.
            outbox::hasten(tx, &action.id, endpoint.now).await?;
        }
        actions::send_next(tx, &action.todo_id, endpoint.now).await?;

        let summary = |state| json!({"action_id": action.id, "verb": action.verb, "state": state});
        Entry::new(authority, format!("{}_action", self.decision))
            .todo(&action.todo_id)
            .before(&summary(before))
            .after(&summary(after))
            .record(tx)
            .await?;
        Ok(ListedAction::of(action, endpoint))
    }
}

fn require_unchanged(action: &Action, seen_changed_at: Option<Time>) -> Result<()> {
    if seen_changed_at.is_some_and(|seen| seen != action.changed_at) {
        let state = action.state.to_string().replace('_', " ");
        return Err(Error::conflict(format!(
            "the action has changed since it was shown, and is now {state}; read it again"
        )));
    }
    Ok(())
}

async fn require_standing_origin(tx: &Tx, action: &Action) -> Result<()> {
    if let Err(severed) = action
        .origin
        .standing_connection(tx, &action.owner_id)
        .await?
    {
        let fix = Fix::new("put that back first, or give the action up")
            .command(format!("action reject {}", action.id));
        return Err(Error::conflict(severed.to_string()).with_fix(fix));
    }
    Ok(())
}
