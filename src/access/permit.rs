//! Proof that a call was authorized. Only this module's parent can make one.

use std::sync::Arc;

use super::{Caller, Endpoint, Operator, Verb};
use crate::{
    base::{Result, TodoId},
    db::{Lock, Tx},
    node::Node,
};

#[derive(Debug, Clone)]
pub struct Permit {
    endpoint: Arc<Endpoint>,
    holder: Holder,
}

#[derive(Debug, Clone)]
enum Holder {
    Caller(Arc<Caller>, Verb),
    Operator(Operator),
}

impl Permit {
    pub(super) fn for_caller(caller: Caller, verb: Verb) -> Self {
        Self {
            endpoint: caller.endpoint.clone(),
            holder: Holder::Caller(Arc::new(caller), verb),
        }
    }

    pub(super) fn for_operator(operator: Operator, endpoint: Endpoint) -> Self {
        Self {
            endpoint: Arc::new(endpoint),
            holder: Holder::Operator(operator),
        }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The endpoint's own credential; `None` when the operator acts.
    pub fn caller(&self) -> Option<&Caller> {
        match &self.holder {
            Holder::Caller(caller, _) => Some(caller),
            Holder::Operator(_) => None,
        }
    }

    pub fn actor(&self) -> String {
        match &self.holder {
            Holder::Caller(caller, _) => caller.actor(),
            Holder::Operator(operator) => operator.actor(),
        }
    }

    /// False for a todo token and any todo but its own, which history then shows as a refusal.
    pub fn reaches(&self, node: Node, todo: &TodoId) -> bool {
        let is_anothers = self
            .caller()
            .and_then(|caller| caller.todo_id.as_ref())
            .is_some_and(|own| own != todo);
        if is_anothers {
            self.note_refusal(node);
        }
        !is_anothers
    }

    /// Has history show that this call tried something that the endpoint may not do.
    pub fn note_refusal(&self, node: Node) {
        if let Holder::Caller(caller, verb) = &self.holder {
            caller.note_refusal(node, *verb);
        }
    }

    /// Locks the endpoint and authorizes again. A job that writes starts with this, so it either
    /// commits before a revocation or a narrowing does, or sees it.
    pub async fn hold(&self, tx: &Tx, lock: Lock) -> Result<Self> {
        tx.lock(&self.endpoint.id, lock);
        match &self.holder {
            Holder::Caller(caller, verb) => {
                let found = caller.refresh_in(tx).await?;
                caller.confirm(&found, *verb)?;
                found.allow(*verb)
            }
            Holder::Operator(operator) => Ok(Self::for_operator(
                operator.clone(),
                Endpoint::load(tx, &self.endpoint.id).await?,
            )),
        }
    }
}
