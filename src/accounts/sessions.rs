//! Browser sessions, and the one-time links that start them.
//!
//! A session that began with a link is a child of the credential that asked for the link, and so
//! ends with it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    address,
    store::{login_links, people},
};
use crate::{
    access::{
        Operator, OwnerAuthority, OwnerMutation, OwnerPermit,
        credential::{self, Kind},
        store::{credentials, sessions},
    },
    audit::Entry,
    base::{Code, CredentialId, Error, Fix, OwnerId, Result, Secret, Span, Time, json::Nothing},
    db::{Lock, Reader, Tx},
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

pub async fn login_link(node: Node, permit: OwnerPermit, _: Nothing) -> Result<LoginLink> {
    address::require_root(node)?;
    let token = Secret::mint("sbl_");
    permit.run(node, CreateLink { token }).await
}

struct CreateLink {
    token: Secret,
}

impl OwnerMutation for CreateLink {
    type Output = LoginLink;

    async fn apply(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<LoginLink> {
        login_links::forget_expired(tx).await?;
        let expires_at = tx.now().await? + LINK_LIFETIME;
        login_links::insert(tx, &self.token, authority.credential_id(), expires_at).await?;
        let token = self.token.expose();
        Ok(LoginLink {
            url: format!("{}/auth/link?token={token}", node.base_url()).into(),
            expires_at,
        })
    }
}

/// Uses a link up, and returns the cookie of the session that it starts.
pub async fn follow_link(node: Node, token: Secret) -> Result<Secret> {
    let follow = async move |tx: &Tx| {
        let link = login_links::find(tx, &token).await?.ok_or_else(dead_link)?;
        // A revocation takes this lock exclusively. So it either comes first and is seen below, or
        // comes after and ends the new session too.
        tx.lock(&link.owner_id, Lock::Shared);
        if !login_links::spend(tx, &token).await? {
            return Err(dead_link());
        }
        if !sessions::lock_parent_if_live(tx, &link.credential_id).await? {
            return Err(dead_link());
        }
        let origin = Origin::Link {
            asked_by: link.credential_id,
        };
        begin(tx, &link.owner_id, origin).await
    };
    node.db.write_without_authority(follow).await
}

fn dead_link() -> Error {
    let fix = Fix::new("get a new one")
        .command("open")
        .page("/auth/login");
    Code::Unauthorized
        .because("this link has been used or has expired")
        .with_fix(fix)
}

/// How a session began.
pub(super) enum Origin {
    Link { asked_by: CredentialId },
    Issuer { name: String },
}

/// Starts a session, and returns its cookie.
pub(super) async fn begin(tx: &Tx, owner: &OwnerId, origin: Origin) -> Result<Secret> {
    let mut session = credential::New::of(Kind::Browser, owner, None);
    session.expires_at = Some(tx.now().await? + LIFETIME);
    let described = match origin {
        Origin::Link { asked_by } => {
            session.parent_id = Some(asked_by.clone());
            json!({"link_from": asked_by})
        }
        Origin::Issuer { name } => {
            session.name = Some(name.clone());
            json!({"person": name})
        }
    };
    let (id, cookie) = session.mint(tx).await?;
    Entry::of(owner, None, format!("operator:{id}"), "sign_in".into())
        .after(&described)
        .record(tx)
        .await?;
    Ok(cookie)
}

/// Ends the session that holds this permit.
pub async fn sign_out(node: Node, session: &OwnerPermit) -> Result<()> {
    session.run(node, SignOut).await
}

struct SignOut;

impl OwnerMutation for SignOut {
    type Output = ();

    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, _: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<()> {
        credentials::revoke(tx, authority.owner(), authority.credential_id()).await?;
        Ok(())
    }
}

/// Whether a form that works only once has been sent before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FormUse {
    First,
    Repeated,
}

/// Uses up the one-time token of a form that this session sent.
pub async fn spend_form(node: Node, session: &OwnerPermit, token: &str) -> Result<FormUse> {
    let token = token.to_owned();
    session.run(node, SpendForm { token }).await
}

struct SpendForm {
    token: String,
}

impl OwnerMutation for SpendForm {
    type Output = FormUse;

    async fn apply(self, _: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<FormUse> {
        if sessions::insert_form_if_new(tx, authority, &self.token).await? {
            Ok(FormUse::First)
        } else {
            Ok(FormUse::Repeated)
        }
    }
}

/// What a page calls the person who is signed in.
pub async fn label(node: Node, session: &Operator) -> Result<String> {
    let id = session.credential_id();
    let find = async |reader: &Reader| people::name_of_session(reader, id).await;
    let name = node.db.read_by_key(find).await?;
    Ok(name.unwrap_or_else(|| "Local owner".into()))
}
