//! Permits: proof that a request was authorized. Only the `access` module can make one.

use std::sync::Arc;

use super::{Action, Caller, Endpoint, Operator, Verb};
use crate::{
    base::{CredentialId, EndpointId, Error, OwnerId, Result, TodoId, text::quoted},
    db::Reader,
    node::Node,
};

/// Allows one verb or action on one endpoint. It is enough to read; to write, pass a
/// [`Mutation`](super::Mutation) to [`Permit::run`].
#[derive(Debug, Clone)]
pub struct Permit {
    endpoint: Arc<Endpoint>,
    pub(super) holder: Holder,
}

#[derive(Debug, Clone)]
pub(super) enum Holder {
    Agent { caller: Arc<Caller>, verb: Verb },
    Operator(OwnerPermit),
}

impl Permit {
    pub(super) fn for_caller(caller: Caller, verb: Verb) -> Self {
        let endpoint = caller.endpoint.clone();
        let caller = Arc::new(caller);
        Self {
            endpoint,
            holder: Holder::Agent { caller, verb },
        }
    }

    pub(super) fn for_operator(operator: OwnerPermit, endpoint: Endpoint) -> Self {
        Self {
            endpoint: Arc::new(endpoint),
            holder: Holder::Operator(operator),
        }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The agent that is calling, or `None` when the operator is.
    pub fn caller(&self) -> Option<&Caller> {
        match &self.holder {
            Holder::Agent { caller, .. } => Some(caller),
            Holder::Operator(_) => None,
        }
    }

    /// How history names the holder.
    pub fn actor(&self) -> String {
        match &self.holder {
            Holder::Agent { caller, .. } => caller.actor(),
            Holder::Operator(operator) => operator.actor(),
        }
    }

    /// Returns false if the holder is a todo token for another todo, and records that refusal.
    pub fn allows_todo(&self, node: Node, todo: &TodoId) -> bool {
        let own_todo = self.caller().and_then(|caller| caller.todo_id.as_ref());
        if own_todo.is_some_and(|own| own != todo) {
            self.note_refusal(node);
            return false;
        }
        true
    }

    /// Records in history that an agent's call tried something that its endpoint may not do.
    pub fn note_refusal(&self, node: Node) {
        if let Holder::Agent { caller, verb } = &self.holder {
            caller.note_refusal(node, *verb);
        }
    }
}

/// Allows an operator one action on anything of its owner's, and on nothing of another owner's.
#[derive(Debug, Clone)]
pub struct OwnerPermit {
    pub(super) operator: Operator,
    pub(super) action: Action,
}

impl OwnerPermit {
    pub fn owner(&self) -> &OwnerId {
        self.operator.owner()
    }

    pub fn credential_id(&self) -> &CredentialId {
        self.operator.credential_id()
    }

    /// How history names the holder.
    pub fn actor(&self) -> String {
        format!("operator:{}", self.credential_id())
    }

    /// Authorizes the operator for the endpoint with this slug, id or name, whatever its state.
    pub async fn for_endpoint(&self, node: Node, reference: &str) -> Result<Permit> {
        let find = async |reader: &Reader| Endpoint::find(reader, self.owner(), reference).await;
        let endpoint = node.db.read_by_key(find).await?;
        Ok(Permit::for_operator(self.clone(), endpoint))
    }

    /// Authorizes the operator for the endpoint that has this todo.
    pub async fn for_todo(&self, node: Node, id: &str) -> Result<Permit> {
        let endpoint_of = "SELECT endpoint_id FROM todos WHERE id = $1";
        self.for_endpoint_of(node, "todo", endpoint_of, id).await
    }

    /// Authorizes the operator for the endpoint that has this webhook.
    pub async fn for_webhook(&self, node: Node, id: &str) -> Result<Permit> {
        let endpoint_of = "SELECT endpoint_id FROM webhooks WHERE id = $1";
        self.for_endpoint_of(node, "webhook", endpoint_of, id).await
    }

    /// Authorizes the operator for the endpoint that has this notify hook.
    pub async fn for_hook(&self, node: Node, id: &str) -> Result<Permit> {
        let endpoint_of = "SELECT endpoint_id FROM hooks WHERE id = $1";
        self.for_endpoint_of(node, "hook", endpoint_of, id).await
    }

    /// Returns `NotFound` for another owner's object, so that ids cannot be probed.
    async fn for_endpoint_of(
        &self,
        node: Node,
        noun: &str,
        endpoint_of: &'static str,
        id: &str,
    ) -> Result<Permit> {
        let missing = || Error::not_found(format!("no {noun} {}", quoted(id)));
        let holder: EndpointId = node
            .db
            .lookup(endpoint_of, &[&id.trim()])
            .await?
            .ok_or_else(missing)?;
        let load = async |reader: &Reader| Endpoint::load(reader, &holder).await;
        let endpoint = node.db.read_by_key(load).await?;
        self.permit(endpoint).ok_or_else(missing)
    }

    /// Authorizes the operator for an endpoint that is loaded already, unless it is another owner's.
    pub fn permit(&self, endpoint: Endpoint) -> Option<Permit> {
        if endpoint.owner_id != *self.owner() {
            return None;
        }
        Some(Permit::for_operator(self.clone(), endpoint))
    }

    pub(super) async fn reauthorize_to_write(&self, reader: &Reader) -> Result<Self> {
        if self.action == Action::Read {
            return Err(Error::internal("a permit to read was used to write"));
        }
        Ok(self.operator.reload(reader).await?.authorize(self.action))
    }
}
