//! Permits: proof that a request was authorized. Only the `access` module can make one.

use std::{ops::Deref, sync::Arc};

use super::{
    caller::Caller, credential::Kind, endpoint::Endpoint, grant::Grant, operator::Operator,
    privilege::Privilege, store::Belonging, verb::Verb,
};
use crate::{
    base::{Error, Fix, Result, TodoId, Version, text::quoted},
    db::Reader,
    node::{Node, Stat},
};

impl Caller {
    /// Decides whether this agent may call `verb`, and counts the call or the refusal.
    pub fn authorize(&self, node: Node, verb: Verb) -> Result<Permit> {
        let permit = self.permit(verb);
        let stat = match permit {
            Ok(_) => Stat::Called,
            Err(_) => {
                self.note_refusal(node, verb);
                Stat::Refused
            }
        };
        let endpoint = self.endpoint();
        node.counters
            .add(stat, &endpoint.id, verb.name(), endpoint.now);
        permit
    }

    /// Decides whether this agent may report a run's usage and output. Whoever may renew a lease
    /// may, but for a todo token, which is in the hands of the run itself.
    pub fn authorize_run_report(&self) -> Result<Permit> {
        if self.kind == Kind::TodoToken {
            return Err(Error::forbidden("a todo token cannot report on its run"));
        }
        self.permit(Verb::Heartbeat)
    }

    /// Checks that the credential still works and still has `verb`. It counts nothing.
    pub async fn reauthorize(&self, node: Node, verb: Verb) -> Result<()> {
        self.refresh(node).await?.permit(verb)?;
        Ok(())
    }

    pub(super) fn permit(&self, verb: Verb) -> Result<Permit> {
        if !self.verbs().has(verb) {
            return Err(self.refusal(verb));
        }
        let caller = Arc::new(self.clone());
        Ok(Permit {
            endpoint: self.endpoint.clone(),
            holder: Holder::Agent { caller, verb },
            seen: None,
        })
    }

    fn refusal(&self, verb: Verb) -> Error {
        if self.kind == Kind::TodoToken && !Grant::for_one_todo().has(verb) {
            return Error::forbidden(format!(
                "{verb} is not open to a todo token, which only works on its own todo"
            ));
        }
        if self.endpoint.terms.verbs.has(verb) {
            return Error::forbidden(format!("{verb} was not approved for this credential"))
                .with_fix(Fix::new("approve a new one that has it"));
        }
        let slug = &self.endpoint.slug;
        let fix = Fix::new("add it").command(format!("endpoint edit {slug} --add-verbs {verb}"));
        Error::forbidden(format!("{verb} is not in this endpoint's grant")).with_fix(fix)
    }
}

impl Operator {
    /// Decides whether this operator's role has `privilege`.
    pub fn authorize(&self, privilege: Privilege) -> Result<OwnerPermit> {
        self.require(privilege)?;
        Ok(OwnerPermit {
            operator: self.clone(),
            privilege,
        })
    }
}

/// Allows one verb or privilege on one endpoint. It is enough to read; to write, pass a
/// [`Mutation`](super::Mutation) to [`Permit::run`].
#[derive(Debug, Clone)]
pub struct Permit {
    endpoint: Arc<Endpoint>,
    pub(super) holder: Holder,
    seen: Option<Seen>,
}

/// The version of an object that a person was looking at when they asked for a change.
#[derive(Debug, Clone, Copy)]
pub enum Seen {
    Endpoint(Version),
    Webhook(Version),
}

#[derive(Debug, Clone)]
pub(super) enum Holder {
    Agent { caller: Arc<Caller>, verb: Verb },
    Operator(OwnerPermit),
}

impl Permit {
    pub(super) fn for_operator(operator: OwnerPermit, endpoint: Endpoint) -> Self {
        Self {
            endpoint: Arc::new(endpoint),
            holder: Holder::Operator(operator),
            seen: None,
        }
    }

    /// Has every change under this permit refused if its object is no longer as it was `seen`.
    pub fn having_seen(mut self, seen: Seen) -> Self {
        self.seen = Some(seen);
        self
    }

    pub(super) fn endpoint_version_seen(&self) -> Option<Version> {
        match self.seen {
            Some(Seen::Endpoint(version)) => Some(version),
            _ => None,
        }
    }

    pub fn webhook_version_seen(&self) -> Option<Version> {
        match self.seen {
            Some(Seen::Webhook(version)) => Some(version),
            _ => None,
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

    /// The operator who is calling, or `None` when an agent is.
    pub fn operator(&self) -> Option<&OwnerPermit> {
        match &self.holder {
            Holder::Agent { .. } => None,
            Holder::Operator(operator) => Some(operator),
        }
    }

    /// How history names the holder.
    pub fn actor(&self) -> String {
        match &self.holder {
            Holder::Agent { caller, .. } => caller.actor(),
            Holder::Operator(operator) => operator.actor(),
        }
    }

    /// The person or the token, when the operator is calling.
    pub fn actor_name(&self) -> Option<&str> {
        self.operator().map(|operator| operator.actor_name())
    }

    /// Whether an answer may hold an ingest URL or a hook's URL. For an agent its verb decides that.
    pub fn may_read_secrets(&self) -> bool {
        match &self.holder {
            Holder::Agent { .. } => true,
            Holder::Operator(operator) => operator.may(Privilege::ReadSecrets),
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

    /// Like [`Self::note_refusal`], for a call about one of the endpoint's todos, which history
    /// then names whatever the credential.
    pub fn note_refusal_on(&self, node: Node, todo: &TodoId) {
        if let Holder::Agent { caller, verb } = &self.holder {
            caller.note_refusal_on(node, *verb, Some(todo.clone()));
        }
    }

    /// Authorizes an agent again, for work that goes on long after its request.
    pub async fn renewed(&self, node: Node) -> Result<Self> {
        match &self.holder {
            Holder::Agent { caller, verb } => caller.refresh(node).await?.permit(*verb),
            Holder::Operator(_) => Err(Error::internal("only an agent's permit is renewed")),
        }
    }
}

/// Allows an operator one privilege on anything of its owner's, and on nothing of another owner's.
#[derive(Debug, Clone)]
pub struct OwnerPermit {
    operator: Operator,
    privilege: Privilege,
}

impl Deref for OwnerPermit {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        &self.operator
    }
}

impl OwnerPermit {
    /// Authorizes the operator for the endpoint with this slug, id or name, whatever its state.
    pub async fn for_endpoint(&self, node: Node, reference: &str) -> Result<Permit> {
        let find = async |reader: &Reader| Endpoint::find(reader, self.owner(), reference).await;
        let endpoint = node.db.read_by_key(find).await?;
        Ok(Permit::for_operator(self.clone(), endpoint))
    }

    /// Authorizes the operator for the endpoint that has this todo.
    pub async fn for_todo(&self, node: Node, id: &str) -> Result<Permit> {
        self.for_endpoint_having(node, Belonging::Todo, id).await
    }

    /// Authorizes the operator for the endpoint that has this webhook.
    pub async fn for_webhook(&self, node: Node, id: &str) -> Result<Permit> {
        self.for_endpoint_having(node, Belonging::Webhook, id).await
    }

    /// Authorizes the operator for the endpoint that has this notify hook.
    pub async fn for_hook(&self, node: Node, id: &str) -> Result<Permit> {
        self.for_endpoint_having(node, Belonging::Hook, id).await
    }

    /// Authorizes the operator for the endpoint that has this schedule.
    pub async fn for_schedule(&self, node: Node, id: &str) -> Result<Permit> {
        self.for_endpoint_having(node, Belonging::Schedule, id)
            .await
    }

    /// Authorizes the operator for the endpoint that staged this action.
    pub async fn for_action(&self, node: Node, id: &str) -> Result<Permit> {
        self.for_endpoint_having(node, Belonging::Action, id).await
    }

    /// Returns `NotFound` for another owner's object, so that ids cannot be probed.
    async fn for_endpoint_having(&self, node: Node, kind: Belonging, id: &str) -> Result<Permit> {
        let find = async |reader: &Reader| Endpoint::having(reader, kind, id.trim()).await;
        let endpoint = node.db.read_by_key(find).await?;
        endpoint
            .and_then(|endpoint| self.permit(endpoint))
            .ok_or_else(|| Error::not_found(format!("no {kind} {}", quoted(id))))
    }

    /// Authorizes the operator for an endpoint that is loaded already, unless it is another owner's.
    pub fn permit(&self, endpoint: Endpoint) -> Option<Permit> {
        if endpoint.owner_id != *self.owner() {
            return None;
        }
        Some(Permit::for_operator(self.clone(), endpoint))
    }

    /// Checks the credential and its role again, after a read that has had to wait.
    pub async fn require_still_valid(&self, node: Node) -> Result<()> {
        self.operator.refresh(node).await?.require(self.privilege)
    }

    pub(super) async fn reauthorize(&self, reader: &Reader) -> Result<Self> {
        let operator = self.operator.reload(reader).await?;
        operator.authorize(self.privilege)
    }

    /// Catches an operation that writes, and whose route was declared as one that reads.
    pub(super) fn require_to_write(&self) -> Result<()> {
        if self.privilege == Privilege::Read {
            return Err(Error::internal("a permit to read was used to write"));
        }
        Ok(())
    }
}
