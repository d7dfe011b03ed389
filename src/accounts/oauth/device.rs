//! The device grant (RFC 8628): a program shows a short code, and a person approves it in any browser.

use serde::{Deserialize, Serialize};

use super::{
    Approval, Client, Reason, Refusal, Resource,
    exchange::{Asker, Consent, Tokens},
    forget_expired,
};
use crate::{
    access::{Grant, OwnerPermit},
    base::{ClientId, Error, Result, Secret, Span, Time},
    db::Tx,
    node::Node,
};

const LIFETIME: Span = Span::minutes(10);
const INTERVAL: Span = Span(2);
/// Half the interval, so that a client that keeps to it is never told off for the network's jitter.
const TOO_SOON: Span = Span(1);
/// No vowels, so no words; no digits, so nothing to mistake for a letter.
const ALPHABET: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";

/// Eight letters, shown as `BCDF-GHJK`.
#[derive(Debug, Clone)]
pub struct UserCode(String);

impl UserCode {
    fn mint() -> Result<Self> {
        let random = getrandom::u64().map_err(Error::internal)?;
        Ok(Self(
            (0..8)
                .map(|place| char::from(ALPHABET[(random / 20_u64.pow(place) % 20) as usize]))
                .collect(),
        ))
    }

    pub fn typed(text: &str) -> Self {
        Self(
            text.chars()
                .filter(char::is_ascii_alphanumeric)
                .map(|c| c.to_ascii_uppercase())
                .collect(),
        )
    }

    /// Keyed, because a plain hash of so short a code could be reversed.
    fn hash(&self, node: Node) -> Vec<u8> {
        node.vault.mac("user code", self.0.as_bytes()).into()
    }

    pub fn shown(&self) -> String {
        let (left, right) = self.0.split_at(self.0.len() / 2);
        format!("{left}-{right}")
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Started {
    pub device_code: Secret,
    pub user_code: String,
    pub verification_uri: String,
    pub verification_uri_complete: String,
    pub expires_in: i64,
    pub interval: i64,
}

/// With no resource it asks for the operator API.
pub async fn start(node: Node, asker: Asker) -> Result<Started> {
    forget_expired(node).await?;
    let (device_code, user_code) = (Secret::mint("sbd_"), UserCode::mint()?);
    let (hash, user_code_hash) = (device_code.hash(), user_code.hash(node));
    let store = async move |tx: &Tx| {
        let (slug, expires_at) = (
            asker.resource.as_ref().and_then(Resource::slug),
            tx.now().await? + LIFETIME,
        );
        tx.execute(
            "INSERT INTO device_requests (hash, user_code_hash, client_id, slug, denied, expires_at)
             VALUES ($1, $2, $3, $4, 0, $5)",
            &[&hash, &user_code_hash, &asker.client.id, &slug, &expires_at],
        )
        .await
    };
    node.db.legacy_write(store).await?;
    let (page, user_code) = (
        format!("{}/oauth/device", node.base_url()),
        user_code.shown(),
    );
    Ok(Started {
        device_code,
        verification_uri_complete: format!("{page}?user_code={user_code}"),
        verification_uri: page,
        user_code,
        expires_in: LIFETIME.0,
        interval: INTERVAL.0,
    })
}

fn unknown() -> Error {
    Error::not_found("no device is waiting with this code; check it, or start the login again")
}

pub async fn ask(node: Node, operator: &OwnerPermit, code: &UserCode) -> Result<Approval> {
    let find = "SELECT client_id, slug FROM device_requests
        WHERE user_code_hash = $1 AND denied = 0 AND expires_at > now_ms()";
    let (client_id, slug): (ClientId, _) = node
        .db
        .lookup(find, &[&code.hash(node)])
        .await?
        .ok_or_else(unknown)?;
    Ok(Approval::ask(
        node,
        operator,
        Client::find(node, &client_id).await?,
        &Resource::of_slug(slug),
    )
    .await?)
}

/// The device code becomes the consent's code.
pub async fn approve(node: Node, approval: Approval, verbs: Grant, code: &UserCode) -> Result<()> {
    let user_code_hash = code.hash(node);
    let approve = async move |tx: &Tx| {
        let take = "DELETE FROM device_requests
            WHERE user_code_hash = $1 AND denied = 0 AND expires_at > now_ms() RETURNING hash";
        let hash = tx
            .optional(take, &[&user_code_hash])
            .await?
            .ok_or_else(unknown)?;
        approval.store(tx, verbs, hash, None).await
    };
    node.db.legacy_write(approve).await
}

pub async fn deny(node: Node, code: &UserCode) -> Result<()> {
    let (deny, hash) = (
        "UPDATE device_requests SET denied = 1 WHERE user_code_hash = $1",
        code.hash(node),
    );
    match node
        .db
        .legacy_write(async move |tx| tx.execute(deny, &[&hash]).await)
        .await?
    {
        0 => Err(unknown()),
        _ => Ok(()),
    }
}

pub async fn poll(node: Node, asker: Asker, code: Secret) -> Result<Tokens, Refusal> {
    let poll = async move |tx: &Tx| {
        let find = "SELECT denied, polled_at, expires_at, now_ms() FROM device_requests
            WHERE hash = $1 AND client_id = $2 FOR UPDATE";
        let waiting: Option<(bool, Option<Time>, Time, Time)> =
            tx.optional(find, &[&code.hash(), &asker.client.id]).await?;
        let Some((denied, polled_at, expires_at, now)) = waiting else {
            return match Consent::of_device(tx, &asker, &code).await? {
                Some(consent) => consent.spend_code(tx, &asker).await,
                None => Ok(Err(Reason::InvalidGrant.because(
                    "this device code is unknown or has expired; start again",
                ))),
            };
        };
        tx.execute(
            "UPDATE device_requests SET polled_at = $2 WHERE hash = $1",
            &[&code.hash(), &now],
        )
        .await?;
        Ok(Err(if denied {
            Reason::AccessDenied.because("the request was denied")
        } else if expires_at <= now {
            Reason::ExpiredToken.because("nobody approved the code in time; start again")
        } else if polled_at.is_some_and(|at| now < at + TOO_SOON) {
            Reason::SlowDown.because("ask less often")
        } else {
            Reason::AuthorizationPending.because("nobody has approved the code yet")
        }))
    };
    node.db.legacy_write(poll).await?
}
