//! One action on one todo.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::action::Action;
use crate::{
    access::{Authority, Mutation, Permit},
    audit::Entry,
    base::{Error, Result, TodoId},
    db::{Lock, Tx},
    node::Node,
    todos::{
        change,
        life::State,
        line,
        store::{clocks, rows::Locked},
        view::Row,
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct One {
    pub id: TodoId,
    /// Refuse unless the todo's `attempts_total` is still this, so that no later attempt is touched
    pub if_attempts_total: Option<i64>,
}

pub async fn retry(node: Node, permit: Permit, args: One) -> Result<Row> {
    permit.run(node, ActOnOne::new(Action::Retry, args)).await
}

pub async fn release(node: Node, permit: Permit, args: One) -> Result<Row> {
    permit.run(node, ActOnOne::new(Action::Release, args)).await
}

pub async fn cancel(node: Node, permit: Permit, args: One) -> Result<Row> {
    permit.run(node, ActOnOne::new(Action::Cancel, args)).await
}

struct ActOnOne {
    action: Action,
    id: TodoId,
    if_attempts_total: Option<i64>,
}

impl ActOnOne {
    fn new(action: Action, args: One) -> Self {
        Self {
            action,
            id: args.id,
            if_attempts_total: args.if_attempts_total,
        }
    }

    fn require_attempts_seen(&self, attempts_total: i64) -> Result<()> {
        match self.if_attempts_total {
            Some(seen) if seen != attempts_total => Err(Error::conflict(format!(
                "{} has been claimed since you looked; look again before you {} it",
                self.id, self.action
            ))),
            _ => Ok(()),
        }
    }
}

impl Mutation for ActOnOne {
    type Output = Row;
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Row> {
        let endpoint = authority.endpoint();
        if endpoint.terms.one_per_subject {
            line::lock_subject_of(tx, endpoint, &self.id).await?;
        }
        let Locked { mut todo, now } = change::lock(node, tx, authority, &self.id).await?;
        self.require_attempts_seen(todo.life.attempts_total)?;
        self.action.check(endpoint, &todo.head.queue)?;
        self.action.apply_to(&mut todo, now)?;
        if self.action == Action::Retry {
            line::join(tx, endpoint, &mut todo, now).await?;
        }
        change::save(node, tx, endpoint, &mut todo).await?;
        if todo.life.state == State::Pending {
            clocks::restart_queue(tx, &endpoint.id, &todo.head.queue, now).await?;
        }
        let entry = Entry::new(authority, self.action).todo(&self.id);
        entry.record(tx).await?;
        Ok(Row::of(&todo, endpoint))
    }
}
