//! An owner's credential, presented to the operator API or by a signed-in browser.

use super::{
    Action, OwnerPermit,
    credential::{EXPIRIES, Expiries, Kind, LINEAGE, earliest},
};
use crate::{
    base::{Code, CredentialId, Error, OwnerId, Result, Secret, Time, sha256},
    db::{Reader, record, sql},
    node::Node,
};

/// The owner that every installation starts with.
pub fn local_owner() -> OwnerId {
    "own_local".to_owned().into()
}

record! {
    /// An operator who has been authenticated. [`Operator::authorize`] says what it may do.
    #[derive(Debug, Clone)]
    pub struct Operator in "credentials" {
        owner_id: OwnerId,
        id: CredentialId,
        kind: Kind,
    }
}

fn lookup(key: &str) -> String {
    format!(
        "SELECT {}, {EXPIRIES}, now_ms() FROM {LINEAGE} JOIN owners ON owners.id = credentials.owner_id
         WHERE credentials.{key} = $1 AND owners.suspended = 0",
        Operator::COLUMNS
    )
}

fn refused() -> Error {
    Code::Unauthorized.because(
        "this needs a live operator token (sbo_…); `switchboard status` shows which is in use",
    )
}

impl Operator {
    /// Authenticates a bearer token.
    pub async fn authenticate(node: Node, token: &Secret) -> Result<Self> {
        Self::holding(node, token, &[Kind::Operator, Kind::Local]).await
    }

    /// Authenticates a session cookie.
    pub async fn signed_in(node: Node, cookie: &Secret) -> Result<Self> {
        Self::holding(node, cookie, &[Kind::Browser]).await
    }

    async fn holding(node: Node, secret: &Secret, kinds: &[Kind]) -> Result<Self> {
        let found = node
            .db
            .lookup(sql!("{}", lookup("hash")), &[&secret.hash()])
            .await?;
        let operator = Self::if_live(found)?;
        if !kinds.contains(&operator.kind) {
            return Err(refused());
        }
        Ok(operator)
    }

    /// Checks that the credential still works, as is needed once a request's body has arrived.
    pub async fn refresh(&self, node: Node) -> Result<Self> {
        node.db
            .read_by_key(async |reader| self.reload(reader).await)
            .await
    }

    pub(super) async fn reload(&self, reader: &Reader) -> Result<Self> {
        Self::if_live(
            reader
                .optional(sql!("{}", lookup("id")), &[&self.id])
                .await?,
        )
    }

    fn if_live(found: Option<(Self, Expiries, Time)>) -> Result<Self> {
        match found {
            Some((operator, expiries, now)) if earliest(expiries).is_none_or(|end| now < end) => {
                Ok(operator)
            }
            _ => Err(refused()),
        }
    }

    /// Every operator may take every action on its own owner's objects.
    pub fn authorize(&self, action: Action) -> OwnerPermit {
        OwnerPermit {
            operator: self.clone(),
            action,
        }
    }

    pub fn owner(&self) -> &OwnerId {
        &self.owner_id
    }

    pub fn credential_id(&self) -> &CredentialId {
        &self.id
    }
}

impl OwnerPermit {
    /// TRANSITIONAL: becomes an `OwnerMutation` in `accounts::sessions`.
    pub async fn spend(&self, node: Node, form: &str) -> Result<bool> {
        let (session, owner_id) = (self.credential_id().clone(), self.owner().clone());
        let hash = sha256(format!("{session} {form}"));
        let spend = "INSERT INTO credentials (id, hash, kind, owner_id, parent_id, created_at)
            VALUES ($1, $2, $3, $4, $5, now_ms()) ON CONFLICT DO NOTHING";
        let id = CredentialId::mint();
        Ok(node
            .db
            .legacy_write(async move |tx| {
                tx.execute(spend, &[&id, &hash, &Kind::Form, &owner_id, &session])
                    .await
            })
            .await?
            == 1)
    }
}
