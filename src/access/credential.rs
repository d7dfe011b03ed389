//! Credentials of every kind: minting them, ending them, and what it takes for one to work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Grant;
use crate::{
    base::{CredentialId, EndpointId, OwnerId, Result, Secret, Time, TodoId},
    db::{Signal, Tx, word_columns},
};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    // These three open an endpoint's MCP URL.
    Key,
    TodoToken,
    Oauth,
    // These two open the operator API.
    Operator,
    Local,
    // A signed-in browser.
    Browser,
    // What a person approved. It opens nothing itself; the tokens issued under it end with it.
    Consent,
    // A form that a browser has sent. It opens nothing, and only stops that form from working twice.
    Form,
}

word_columns!(Kind);

impl Kind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Key => "sbk_",
            Self::TodoToken => "sbt_",
            Self::Oauth => "sba_",
            Self::Operator | Self::Local => "sbo_",
            Self::Browser | Self::Form => "sbs_",
            Self::Consent => "sbc_",
        }
    }
}

/// A credential with its ancestors. The longest line is a consent, an OAuth token and a todo token.
pub(super) const LINEAGE: &str = "credentials
    LEFT JOIN credentials parent ON parent.id = credentials.parent_id
    LEFT JOIN credentials grandparent ON grandparent.id = parent.parent_id";

/// The expiries along a [`LINEAGE`], to be read as [`Expiries`].
pub(super) const EXPIRIES: &str =
    "credentials.expires_at, parent.expires_at, grandparent.expires_at";

pub(super) type Expiries = (Option<Time>, Option<Time>, Option<Time>);

pub(super) fn earliest((own, parent, grandparent): Expiries) -> Option<Time> {
    [own, parent, grandparent].into_iter().flatten().min()
}

/// A credential to be minted. Start from [`New::of`] and set what applies.
#[derive(Debug, Clone)]
pub struct New {
    pub kind: Kind,
    pub owner_id: OwnerId,
    pub endpoint_id: Option<EndpointId>,
    pub parent_id: Option<CredentialId>,
    pub name: Option<String>,
    /// Must lie within the parent's. `None` follows the endpoint's grant wherever that goes.
    pub verb_limit: Option<Grant>,
    /// The one attempt, by its `seq`, that a todo token is for.
    pub attempt: Option<(TodoId, i64)>,
    pub expires_at: Option<Time>,
}

impl New {
    pub fn of(kind: Kind, owner: &OwnerId, endpoint: Option<&EndpointId>) -> Self {
        let (owner_id, endpoint_id) = (owner.clone(), endpoint.cloned());
        Self {
            kind,
            owner_id,
            endpoint_id,
            parent_id: None,
            name: None,
            verb_limit: None,
            attempt: None,
            expires_at: None,
        }
    }

    /// Stores a hash. The secret that this returns exists nowhere else.
    pub async fn mint(self, tx: &Tx) -> Result<(CredentialId, Secret)> {
        let (id, secret) = (CredentialId::mint(), Secret::mint(self.kind.prefix()));
        let (todo_id, seq) = self.attempt.unzip();
        tx.execute(
            "INSERT INTO credentials
                (id, hash, kind, owner_id, endpoint_id, parent_id, name, verb_limit, todo_id, attempt_seq, expires_at, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, now_ms())",
            &[
                &id, &secret.hash(), &self.kind, &self.owner_id, &self.endpoint_id, &self.parent_id, &self.name,
                &self.verb_limit, &todo_id, &seq, &self.expires_at,
            ],
        )
        .await?;
        Ok((id, secret))
    }
}

/// Ends one of an owner's credentials, and all that descend from it. False if there is none.
pub async fn revoke(tx: &Tx, owner: &OwnerId, id: &CredentialId) -> Result<bool> {
    let revoke = "DELETE FROM credentials WHERE id = $1 AND owner_id = $2 RETURNING endpoint_id";
    let revoked: Option<Option<EndpointId>> = tx.optional(revoke, &[id, owner]).await?;
    if let Some(Some(endpoint)) = &revoked {
        tx.wake(Signal::Access(endpoint.clone()));
    }
    Ok(revoked.is_some())
}

/// Has every credential of an endpoint end at `end`, unless it ends sooner.
pub async fn end_all(tx: &Tx, endpoint: &EndpointId, end: Time) -> Result<()> {
    tx.wake(Signal::Access(endpoint.clone()));
    let shorten = "UPDATE credentials SET expires_at = $2
        WHERE endpoint_id = $1 AND parent_id IS NULL AND (expires_at IS NULL OR expires_at > $2)";
    tx.execute(shorten, &[endpoint, &end]).await.map(drop)
}
