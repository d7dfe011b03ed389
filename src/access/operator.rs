//! An owner, acting through the API or a browser. It reaches all of its own and nothing of another's.

use super::{
    Endpoint, Permit,
    credential::{EXPIRIES, Expiries, Kind, LINEAGE, earliest},
};
use crate::{
    base::{Code, CredentialId, EndpointId, OwnerId, Result, Secret, Time},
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
        let endpoint = node.db.read(async move |tx| Endpoint::find(tx, &owner, &reference).await).await?;
        Ok(Permit::for_operator(self.clone(), endpoint))
    }

    /// Leave to act on the endpoint that holds something, which `holder_sql` finds from `id`.
    /// `None` when it is missing, or another owner's.
    pub async fn on_holder(&self, node: Node, holder_sql: &'static str, id: &str) -> Result<Option<Permit>> {
        let Some(holder) = node.db.lookup::<EndpointId>(holder_sql, &[&id.trim()]).await? else { return Ok(None) };
        let endpoint = node.db.read(async move |tx| Endpoint::load(tx, &holder).await).await?;
        Ok(self.permit(endpoint))
    }

    /// Leave to act on an endpoint already loaded; `None` if it is another owner's.
    pub fn permit(&self, endpoint: Endpoint) -> Option<Permit> {
        (endpoint.owner_id == self.owner_id).then(|| Permit::for_operator(self.clone(), endpoint))
    }
}
