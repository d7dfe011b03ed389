//! The holder of an endpoint's credential.

use std::sync::Arc;

use super::{
    credential::Kind, endpoint::Endpoint, grant::Grant, store::AgentCredential, verb::Verb,
};
use crate::{
    base::{Code, CredentialId, Error, Result, Secret, Time, TodoId},
    db::Reader,
    node::{Batchable, Batches, Node, Refusal, Stat},
};

/// An agent that has been authenticated, with its endpoint as it was at that moment.
#[derive(Debug, Clone)]
pub struct Caller {
    pub credential_id: CredentialId,
    pub kind: Kind,
    /// The credential's oldest ancestor, or itself. Rate limits count by this, so that minting
    /// tokens gains nothing.
    pub root_id: CredentialId,
    /// The one todo of a todo token.
    pub todo_id: Option<TodoId>,
    pub expires_at: Option<Time>,
    /// The MCP session that the request named, if any.
    pub session: Option<String>,
    pub(super) endpoint: Arc<Endpoint>,
    verbs: Grant,
    token_hash: Vec<u8>,
}

impl Caller {
    pub async fn authenticate(node: Node, token: &Secret) -> Result<Self> {
        let token_hash = token.hash();
        let name = hex::encode(&token_hash);
        let batches: &Batches<Authentication> = node.cache();
        batches
            .run(&name, Authentication { node, token_hash })
            .await
    }

    /// Authenticates the same credential again, as is needed once a request's body has arrived.
    pub async fn refresh(&self, node: Node) -> Result<Self> {
        let reload = async |reader: &Reader| self.reload(reader).await;
        node.db.read_by_key(reload).await
    }

    pub(super) async fn reload(&self, reader: &Reader) -> Result<Self> {
        let mut caller = Self::load(reader, self.token_hash.clone()).await?;
        caller.session = self.session.clone();
        Ok(caller)
    }

    async fn load(reader: &Reader, token_hash: Vec<u8>) -> Result<Self> {
        let found = AgentCredential::find(reader, &token_hash).await?;
        let AgentCredential {
            row,
            expiries,
            endpoint,
        } = found.ok_or_else(refused)?;

        let opens_mcp = match row.kind {
            Kind::Key | Kind::Oauth => true,
            Kind::TodoToken => row.lease_end.is_some(),
            Kind::Operator | Kind::Local | Kind::Browser | Kind::Consent | Kind::Form => false,
        };
        let ends = [
            expiries.earliest(),
            endpoint.terms.expires_at,
            row.lease_end,
        ];
        let expires_at = ends.into_iter().flatten().min();
        let has_expired = expires_at.is_some_and(|end| end <= endpoint.now);
        if !opens_mcp || has_expired || !endpoint.is_active() {
            return Err(refused());
        }

        let verbs = match row.verb_limit {
            Some(limit) => limit & endpoint.terms.verbs,
            None => endpoint.terms.verbs,
        };
        Ok(Self {
            credential_id: row.id,
            kind: row.kind,
            root_id: row.root_id,
            todo_id: row.todo_id,
            expires_at,
            session: None,
            endpoint: Arc::new(endpoint),
            verbs,
            token_hash,
        })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The verbs that are in both the endpoint's grant and the credential's own limit.
    pub fn verbs(&self) -> Grant {
        self.verbs
    }

    /// How history names this caller.
    pub fn actor(&self) -> String {
        format!("{}:{}", self.kind, self.credential_id)
    }

    /// Counts a request, from which the endpoint's `last_seen_at` follows, and an OAuth client's
    /// `last_used_at`.
    pub fn note_request(&self, node: Node) {
        let endpoint = self.endpoint();
        node.counters
            .add(Stat::Seen, &endpoint.id, "", endpoint.now);
        if self.kind == Kind::Oauth {
            node.counters
                .add(Stat::Used, &self.root_id, "", endpoint.now);
        }
    }

    /// Records in history that a call to `verb` was refused.
    pub(super) fn note_refusal(&self, node: Node, verb: Verb) {
        self.note_refusal_on(node, verb, self.todo_id.clone());
    }

    pub(super) fn note_refusal_on(&self, node: Node, verb: Verb, todo_id: Option<TodoId>) {
        let refusal = Refusal {
            owner_id: self.endpoint.owner_id.clone(),
            endpoint_id: self.endpoint.id.clone(),
            actor: self.actor(),
            verb: verb.name(),
            todo_id,
        };
        node.counters.refuse(refusal, self.endpoint.now);
    }
}

/// The lookup of a credential. Requests that bring the same one at once can share it.
#[derive(Clone)]
struct Authentication {
    node: Node,
    token_hash: Vec<u8>,
}

impl Batchable for Authentication {
    type Output = Caller;

    async fn run_alone(self) -> Result<Caller> {
        let load = async |reader: &Reader| Caller::load(reader, self.token_hash).await;
        self.node.db.read_by_key(load).await
    }

    async fn run_together(batch: Vec<Self>) -> Result<Vec<Option<Caller>>> {
        let caller = batch[0].clone().run_alone().await?;
        Ok(vec![Some(caller); batch.len()])
    }
}

fn refused() -> Error {
    Code::Unauthorized.because(
        "this credential is unknown, expired, rotated or revoked; ask the operator for a new one",
    )
}
