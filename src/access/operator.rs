//! The holder of an owner's credential: a token for the operator API, or a browser's session.

use super::{credential::Kind, store::OperatorCredential};
use crate::{
    base::{Code, CredentialId, Error, Fix, OwnerId, Result, Secret},
    db::Reader,
    node::Node,
};

const TOKEN_KINDS: &[Kind] = &[Kind::Operator, Kind::Local];
const SESSION_KINDS: &[Kind] = &[Kind::Browser];

/// The owner that every installation starts with.
pub fn local_owner() -> OwnerId {
    "own_local".to_owned().into()
}

/// An operator who has been authenticated.
#[derive(Debug, Clone)]
pub struct Operator {
    owner_id: OwnerId,
    credential_id: CredentialId,
    kind: Kind,
    secret_hash: Vec<u8>,
}

impl Operator {
    /// Authenticates a bearer token.
    pub async fn authenticate(node: Node, token: &Secret) -> Result<Self> {
        let load = async |reader: &Reader| Self::load(reader, token.hash(), TOKEN_KINDS).await;
        node.db.read_by_key(load).await
    }

    /// Authenticates a session cookie.
    pub async fn signed_in(node: Node, cookie: &Secret) -> Result<Self> {
        let load = async |reader: &Reader| Self::load(reader, cookie.hash(), SESSION_KINDS).await;
        node.db.read_by_key(load).await
    }

    /// Authenticates the same credential again, as is needed once a request's body has arrived.
    pub async fn refresh(&self, node: Node) -> Result<Self> {
        let reload = async |reader: &Reader| self.reload(reader).await;
        node.db.read_by_key(reload).await
    }

    pub(super) async fn reload(&self, reader: &Reader) -> Result<Self> {
        Self::load(reader, self.secret_hash.clone(), &[self.kind]).await
    }

    async fn load(reader: &Reader, secret_hash: Vec<u8>, kinds: &[Kind]) -> Result<Self> {
        let found = OperatorCredential::find(reader, &secret_hash).await?;
        let OperatorCredential { row, expiries } = found.ok_or_else(refused)?;
        let has_expired = expiries.earliest().is_some_and(|end| end <= row.now);
        if has_expired || !kinds.contains(&row.kind) {
            return Err(refused());
        }
        Ok(Self {
            owner_id: row.owner_id,
            credential_id: row.id,
            kind: row.kind,
            secret_hash,
        })
    }

    pub fn owner(&self) -> &OwnerId {
        &self.owner_id
    }

    pub fn credential_id(&self) -> &CredentialId {
        &self.credential_id
    }
}

fn refused() -> Error {
    Code::Unauthorized
        .because("this needs a live operator token (sbo_…) or session")
        .with_fix(Fix::new("check which login is in use").command("status"))
}
