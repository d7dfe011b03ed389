//! Browser sessions, and the one-time links that start them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::address;
use crate::{
    access::{
        OwnerPermit,
        credential::{self, Kind},
    },
    audit::Entry,
    base::{Code, CredentialId, OwnerId, Result, Secret, Span, Time, json::Nothing},
    db::Tx,
    node::Node,
};

pub const LIFETIME: Span = Span::hours(12);
const LINK_LIFETIME: Span = Span::minutes(5);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LoginLink {
    /// Signs one browser in.
    pub url: Secret,
    pub expires_at: Time,
}

pub async fn login_link(node: Node, operator: OwnerPermit, _: Nothing) -> Result<LoginLink> {
    address::require_root(node)?;
    let token = Secret::mint("sbl_");
    let url = format!("{}/auth/link?token={}", node.base_url(), token.expose()).into();
    let store = async move |tx: &Tx| {
        let expires_at = tx.now().await? + LINK_LIFETIME;
        let forget = "DELETE FROM login_links WHERE hash IN
            (SELECT hash FROM login_links WHERE expires_at <= now_ms() FOR UPDATE SKIP LOCKED)";
        tx.execute(forget, &[]).await?;
        // An OAuth access token lasts an hour, so the consent behind it stands in for it.
        let insert = "INSERT INTO login_links (hash, credential_id, expires_at)
            VALUES ($1, COALESCE((SELECT parent_id FROM credentials WHERE id = $2), $2), $3)";
        tx.execute(
            insert,
            &[&token.hash(), operator.credential_id(), &expires_at],
        )
        .await?;
        Ok(LoginLink { url, expires_at })
    };
    node.db.legacy_write(store).await
}

/// Spends a link. Its session descends from the credential that asked for it, and so ends with that.
pub async fn follow_link(node: Node, token: Secret) -> Result<Secret> {
    let follow = async move |tx: &Tx| {
        let refused = || {
            Code::Unauthorized.because(
                "this link has been used or has expired; run `switchboard open` for a new one",
            )
        };
        let spend = "DELETE FROM login_links WHERE hash = $1 AND expires_at > now_ms() RETURNING credential_id";
        let parent: CredentialId = tx
            .optional(spend, &[&token.hash()])
            .await?
            .ok_or_else(refused)?;
        let holder = "SELECT owner_id FROM credentials
            WHERE id = $1 AND (expires_at IS NULL OR expires_at > now_ms()) FOR UPDATE";
        let owner: OwnerId = tx.optional(holder, &[&parent]).await?.ok_or_else(refused)?;
        begin(
            tx,
            credential::New {
                parent_id: Some(parent),
                ..credential::New::of(Kind::Browser, &owner, None)
            },
        )
        .await
    };
    node.db.legacy_write(follow).await
}

/// Mints a session and gives its cookie.
pub(super) async fn begin(tx: &Tx, session: credential::New) -> Result<Secret> {
    let how = match &session.parent_id {
        Some(parent) => json!({"link_from": parent}),
        None => json!({"person": session.name}),
    };
    let (owner, expires_at) = (session.owner_id.clone(), Some(tx.now().await? + LIFETIME));
    let (id, cookie) = credential::New {
        expires_at,
        ..session
    }
    .mint(tx)
    .await?;
    Entry::of(&owner, None, format!("operator:{id}"), "sign_in".into())
        .after(&how)
        .record(tx)
        .await?;
    Ok(cookie)
}

pub async fn end(node: Node, session: OwnerPermit) -> Result<()> {
    node.db
        .legacy_write(async move |tx| {
            credential::revoke(tx, session.owner(), session.credential_id())
                .await
                .map(drop)
        })
        .await
}

/// What a page calls the person who is signed in.
pub async fn label(node: Node, session: &crate::access::Operator) -> Result<String> {
    let label = "SELECT COALESCE(credentials.name, people.email, people.subject, 'Local owner')
        FROM credentials LEFT JOIN people ON people.owner_id = credentials.owner_id WHERE credentials.id = $1";
    Ok(node
        .db
        .lookup(label, &[session.credential_id()])
        .await?
        .unwrap_or_default())
}

/// Whether a form that works only once has been sent before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FormUse {
    First,
    Repeated,
}

/// Uses up the one-time token of a form that this session sent.
pub async fn spend_form(node: Node, session: &OwnerPermit, token: &str) -> Result<FormUse> {
    if session.spend(node, token).await? {
        return Ok(FormUse::First);
    }
    Ok(FormUse::Repeated)
}
