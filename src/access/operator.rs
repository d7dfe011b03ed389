//! An owner, acting through the API or a browser. It reaches all of its own and nothing of another's.

use super::{
    Endpoint, Permit,
    credential::{EXPIRIES, Expiries, Kind, LINEAGE, earliest},
};
use crate::{
    base::{
        Code, CredentialId, EndpointId, Error, OwnerId, Result, Secret, Time, sha256, text::quoted,
    },
    db::{record, sql},
    node::Node,
};

/// The owner that every installation starts with.
pub fn local_owner() -> OwnerId {
    "own_local".to_owned().into()
}

record! {
    #[derive(Debug, Clone)]
    pub struct Operator in "credentials" {
        owner_id: OwnerId,
        id: CredentialId,
        kind: Kind,
    }
}

impl Operator {
    /// From a bearer token.
    pub async fn authenticate(node: Node, token: &Secret) -> Result<Self> {
        Self::holding(node, token, &[Kind::Operator, Kind::Local]).await
    }

    /// From a session cookie.
    pub async fn signed_in(node: Node, cookie: &Secret) -> Result<Self> {
        Self::holding(node, cookie, &[Kind::Browser]).await
    }

    async fn holding(node: Node, secret: &Secret, kinds: &[Kind]) -> Result<Self> {
        let lookup = sql!(
            "SELECT {}, {EXPIRIES}, now_ms() FROM {LINEAGE} JOIN owners ON owners.id = credentials.owner_id
             WHERE credentials.hash = $1 AND owners.suspended = 0",
            Operator::COLUMNS
        );
        match node.db.lookup::<(Self, Expiries, Time)>(lookup, &[&secret.hash()]).await? {
            Some((operator, expiries, now))
                if kinds.contains(&operator.kind) && earliest(expiries).is_none_or(|end| now < end) =>
            {
                Ok(operator)
            }
            _ => Err(Code::Unauthorized
                .because("this needs a live operator token (sbo_…); `switchboard status` shows which is in use")),
        }
    }

    pub fn owner(&self) -> &OwnerId {
        &self.owner_id
    }

    pub fn credential_id(&self) -> &CredentialId {
        &self.id
    }

    /// How history names this operator.
    pub fn actor(&self) -> String {
        format!("operator:{}", self.id)
    }

    /// Leave to act on the endpoint with this slug, id or name, whatever its grant and state.
    pub async fn on(&self, node: Node, reference: &str) -> Result<Permit> {
        let (owner, reference) = (self.owner_id.clone(), reference.to_owned());
        let endpoint = node
            .db
            .probe(async move |tx| Endpoint::find(tx, &owner, &reference).await)
            .await?;
        Ok(Permit::for_operator(self.clone(), endpoint))
    }

    pub async fn on_todo(&self, node: Node, id: &str) -> Result<Permit> {
        self.on_holder(
            node,
            "todo",
            "SELECT endpoint_id FROM todos WHERE id = $1",
            id,
        )
        .await
    }

    pub async fn on_webhook(&self, node: Node, id: &str) -> Result<Permit> {
        self.on_holder(
            node,
            "webhook",
            "SELECT endpoint_id FROM webhooks WHERE id = $1",
            id,
        )
        .await
    }

    pub async fn on_hook(&self, node: Node, id: &str) -> Result<Permit> {
        self.on_holder(
            node,
            "hook",
            "SELECT endpoint_id FROM hooks WHERE id = $1",
            id,
        )
        .await
    }

    /// Leave to act on the endpoint that holds something. Another owner's is missing, like one that is.
    async fn on_holder(
        &self,
        node: Node,
        noun: &str,
        holder: &'static str,
        id: &str,
    ) -> Result<Permit> {
        let missing = || Error::not_found(format!("no {noun} {}", quoted(id)));
        let holder: EndpointId = node
            .db
            .lookup(holder, &[&id.trim()])
            .await?
            .ok_or_else(missing)?;
        self.permit(
            node.db
                .probe(async move |tx| Endpoint::load(tx, &holder).await)
                .await?,
        )
        .ok_or_else(missing)
    }

    /// True only the first time that this session presents `form`, on any node.
    pub async fn spend(&self, node: Node, form: &str) -> Result<bool> {
        let (
            Self {
                id: session,
                owner_id,
                ..
            },
            hash,
        ) = (self.clone(), sha256(format!("{} {form}", self.id)));
        let spend = "INSERT INTO credentials (id, hash, kind, owner_id, parent_id, created_at)
            VALUES ($1, $2, $3, $4, $5, now_ms()) ON CONFLICT DO NOTHING";
        let id = CredentialId::mint();
        Ok(node
            .db
            .write(async move |tx| {
                tx.execute(spend, &[&id, &hash, &Kind::Form, &owner_id, &session])
                    .await
            })
            .await?
            == 1)
    }

    /// Leave to act on an endpoint already loaded; `None` if it is another owner's.
    pub fn permit(&self, endpoint: Endpoint) -> Option<Permit> {
        (endpoint.owner_id == self.owner_id).then(|| Permit::for_operator(self.clone(), endpoint))
    }
}
