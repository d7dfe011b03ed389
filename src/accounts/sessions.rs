//! Browser sessions, and the one-time links that start them.
//!
//! A session that began with a link is a child of the credential that asked for the link, and so
//! ends with it. One that began at the issuer is a person's, who can swap it for a session in
//! another of their fleets.
//!
//! All the sessions of one browser share a *browser hash*. So its forms go on working when it signs
//! in again, and signing out ends them all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    address,
    fleets::{self, Fleet},
    store::{
        self,
        fleets::FleetRow,
        login_links,
        people::{self, Identity},
    },
};
use crate::{
    access::{
        Operator, OwnerAuthority, OwnerMutation, OwnerPermit,
        credential::{self, Kind},
        store::{credentials, sessions},
    },
    audit::Entry,
    base::{
        Code, CredentialId, Error, Fix, OwnerId, Result, Secret, Span, Time, json::Nothing,
        text::quoted,
    },
    db::{Lock, Reader, Tx},
    node::Node,
};

pub const LIFETIME: Span = Span::hours(12);
/// How long a browser is known again after it last signed in.
pub const BROWSER_LIFETIME: Span = Span::days(30);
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
pub async fn follow_link(node: Node, token: Secret, browser_hash: Vec<u8>) -> Result<Secret> {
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
        let session = NewSession {
            origin: Origin::Link {
                owner: link.owner_id,
                asked_by: link.credential_id,
            },
            browser_hash,
            expires_at: tx.now().await? + LIFETIME,
        };
        session.begin(tx).await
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
    Link {
        owner: OwnerId,
        asked_by: CredentialId,
    },
    Issuer {
        person: Identity,
        fleet: FleetRow,
    },
}

pub(super) struct NewSession {
    pub origin: Origin,
    pub browser_hash: Vec<u8>,
    pub expires_at: Time,
}

impl NewSession {
    /// Starts the session, and returns its cookie.
    pub async fn begin(self, tx: &Tx) -> Result<Secret> {
        let (mut session, person, described) = match &self.origin {
            Origin::Link { owner, asked_by } => {
                let mut session = credential::New::of(Kind::Browser, owner, None);
                session.parent_id = Some(asked_by.clone());
                (session, None, json!({"link_from": asked_by}))
            }
            Origin::Issuer { person, fleet } => {
                let mut session = credential::New::of(Kind::Browser, &fleet.id, None);
                session.name = Some(person.name().into());
                if !fleets::is_personal(fleet, person) {
                    session.member_email = person.email.clone();
                }
                (session, Some(person), json!({"person": person.name()}))
            }
        };
        session.expires_at = Some(self.expires_at);
        let (id, cookie) = session.mint(tx).await?;
        store::sessions::insert(tx, &id, &self.browser_hash, person).await?;

        let operator = Operator::of_session(tx, &cookie).await?;
        Entry::of(operator.owner(), None, operator.actor(), "sign_in".into())
            .naming(&operator)
            .after(&described)
            .record(tx)
            .await?;
        Ok(cookie)
    }
}

/// What the pages know of a session, beside its authority.
#[derive(Debug, Clone)]
pub struct Account {
    /// Who is signed in, for people to read.
    pub label: String,
    pub fleet: Fleet,
    /// The person's other fleets. A session that began with a link has none.
    pub other_fleets: Vec<Fleet>,
    pub browser_hash: Vec<u8>,
    /// The same for two sessions if one browser has them for one person or token, in one fleet.
    pub fingerprint: String,
}

impl Account {
    /// Returns `None` if the session has just ended.
    pub async fn of(node: Node, session: &Operator) -> Result<Option<Self>> {
        let load = async |reader: &Reader| Self::load(reader, session).await;
        node.db.read_by_key(load).await
    }

    async fn load(reader: &Reader, session: &Operator) -> Result<Option<Self>> {
        let Some(stored) = store::sessions::find(reader, session.credential_id()).await? else {
            return Ok(None);
        };
        let owner = session.owner();
        let mut holder = session.root_id().to_string();
        let mut other_fleets = Vec::new();
        if let Some(person) = stored.person() {
            other_fleets = fleets::open_to(reader, &person).await?;
            other_fleets.retain(|fleet| fleet.id != *owner);
            holder = format!("{} {}", person.issuer, person.subject);
        }
        let label = match session.root_kind() {
            Kind::Local => "Local owner",
            _ => session.actor_name(),
        };
        Ok(Some(Self {
            label: label.into(),
            fleet: store::fleets::load(reader, owner).await?.into(),
            other_fleets: other_fleets.into_iter().map(Fleet::from).collect(),
            fingerprint: format!("{} {owner} {holder}", hex::encode(&stored.browser_hash)),
            browser_hash: stored.browser_hash,
        }))
    }
}

/// Starts a session for the same person in another of their fleets, and returns its cookie. It ends
/// when this one would have, so that switching cannot put off a sign-in.
pub async fn switch_fleet(node: Node, session: &OwnerPermit, fleet: OwnerId) -> Result<Secret> {
    let id = session.credential_id().clone();
    let switch = async move |tx: &Tx| {
        people::lock(tx);
        let not_theirs = || Error::not_found(format!("you have no fleet {}", quoted(&fleet)));
        let stored = store::sessions::find(tx, &id)
            .await?
            .ok_or_else(not_theirs)?;
        let person = stored.person().ok_or_else(not_theirs)?;
        let theirs = fleets::open_to(tx, &person).await?;
        let chosen = theirs.into_iter().find(|open| open.id == fleet);
        let session = NewSession {
            origin: Origin::Issuer {
                fleet: chosen.ok_or_else(not_theirs)?,
                person,
            },
            browser_hash: stored.browser_hash,
            expires_at: stored.expires_at,
        };
        session.begin(tx).await
    };
    node.db.write_without_authority(switch).await
}

/// Ends a session, as when another has taken its place in the browser.
pub async fn end(node: Node, session: &Operator) -> Result<()> {
    revoke(
        node,
        session.owner().clone(),
        session.credential_id().clone(),
    )
    .await
}

/// Ends a session, and every other that its browser has had.
pub async fn sign_out(node: Node, session: &Operator, account: &Account) -> Result<()> {
    let find =
        async |reader: &Reader| store::sessions::of_browser(reader, &account.browser_hash).await;
    for other in node.db.read_by_key(find).await? {
        if other.id != *session.credential_id() {
            revoke(node, other.owner_id, other.id).await?;
        }
    }
    end(node, session).await
}

/// Each session is ended in a job of its own, so that no job needs the locks of two owners.
async fn revoke(node: Node, owner: OwnerId, id: CredentialId) -> Result<()> {
    let revoke = async move |tx: &Tx| {
        tx.lock(&owner, Lock::Exclusive);
        credentials::revoke(tx, &owner, &id).await
    };
    node.db.write_without_authority(revoke).await?;
    Ok(())
}
