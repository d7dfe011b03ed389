//! Operator tokens, for scripts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{
        OwnerPermit,
        credential::{self, Kind},
    },
    audit::Entry,
    base::{
        CredentialId, Error, Result, Secret, Span, Time,
        json::Nothing,
        text::{self, quoted},
    },
    db::{Tx, record, sql},
    node::Node,
};

/// The owner's live ways into the operator API. An OAuth login is listed once, as its consent, which its tokens end with.
const LIVE: &str = "owner_id = $1 AND endpoint_id IS NULL AND parent_id IS NULL
    AND kind IN ('operator', 'local', 'consent') AND (expires_at IS NULL OR expires_at > now_ms())";

record! {
    #[skip_serializing_none]
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    pub struct TokenRow in "credentials" {
        pub id: CredentialId,
        pub name: String = "coalesce(name, '')",
        /// operator, local or oauth
        pub kind: String = "CASE kind WHEN 'consent' THEN 'oauth' ELSE kind END",
        pub created_at: Time,
        pub expires_at: Option<Time>,
    }
}

async fn find(tx: &Tx, operator: &OwnerPermit, id: &CredentialId) -> Result<TokenRow> {
    let by_id = sql!(
        "SELECT {} FROM credentials WHERE {LIVE} AND id = $2 FOR UPDATE",
        TokenRow::COLUMNS
    );
    // Someone who passes the token for its id must not have it quoted back.
    let named = if id.starts_with("cr_") {
        quoted(id)
    } else {
        "has this id".into()
    };
    let missing = || {
        Error::not_found(format!(
            "no live token {named}; `switchboard token list` shows the ids"
        ))
    };
    tx.optional(by_id, &[operator.owner(), id])
        .await?
        .ok_or_else(missing)
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreateToken {
    /// What it is for, in up to 128 characters
    pub name: String,
    /// How long it works; default: until it is revoked
    pub ttl: Option<Span>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub row: TokenRow,
    /// Shown only here
    pub token: Secret,
}

pub async fn create(node: Node, operator: OwnerPermit, args: CreateToken) -> Result<CreatedToken> {
    let name = text::name(&args.name)?;
    if args.ttl == Some(Span(0)) {
        return Err(Error::invalid(
            "ttl must be over 0; leave it out for a token that does not expire",
        ));
    }
    let create = async move |tx: &Tx| {
        let now = tx.now().await?;
        let new = credential::New {
            name: Some(name),
            expires_at: args.ttl.map(|ttl| now + ttl),
            ..credential::New::of(Kind::Operator, operator.owner(), None)
        };
        let (id, token) = new.mint(tx).await?;
        let row = find(tx, &operator, &id).await?;
        Entry::by(&operator, "create_token")
            .after(&row)
            .record(tx)
            .await?;
        Ok(CreatedToken { row, token })
    };
    node.db.legacy_write(create).await
}

pub async fn list(node: Node, operator: OwnerPermit, _: Nothing) -> Result<Vec<TokenRow>> {
    let all = sql!(
        "SELECT {} FROM credentials WHERE {LIVE} ORDER BY id",
        TokenRow::COLUMNS
    );
    node.db
        .read(async move |tx| tx.all(all, &[operator.owner()]).await)
        .await
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RevokeToken {
    /// From the list
    pub id: CredentialId,
}

pub async fn revoke(node: Node, operator: OwnerPermit, args: RevokeToken) -> Result<TokenRow> {
    let revoke = async move |tx: &Tx| {
        let row = find(tx, &operator, &args.id).await?;
        credential::revoke(tx, operator.owner(), &row.id).await?;
        Entry::by(&operator, "revoke_token")
            .before(&row)
            .record(tx)
            .await?;
        Ok(row)
    };
    node.db.legacy_write(revoke).await
}
