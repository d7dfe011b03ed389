//! The forms that browsers have sent, so that a repeat gets the first one's answer and does nothing.
//!
//! A form is *claimed* before it is acted on. It is then *settled* with its answer, or *forgotten* if
//! it changed nothing. The record is in the database, since the repeat may reach another node.

use super::{
    sessions::BROWSER_LIFETIME,
    store::sent_forms::{self, SentForm},
};
use crate::{
    access::{OwnerAuthority, OwnerMutation, OwnerPermit},
    base::{Result, sha256},
    db::Tx,
    node::Node,
};

/// What a form and its repeats have in common.
#[derive(Debug, Clone)]
pub struct FormKey(Vec<u8>);

impl FormKey {
    /// Only a hash of `identity` is kept, because a form may hold a secret.
    pub fn of(identity: &str) -> Self {
        Self(sha256(identity).to_vec())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Claim {
    /// The form is new, and the caller must settle or forget it.
    First,
    /// It was sent before, and has no answer yet.
    Unsettled,
    /// It was carried out, and led to this path. With none, its answer was a page that shows once.
    Settled { location: Option<String> },
}

pub async fn claim(node: Node, session: &OwnerPermit, key: &FormKey) -> Result<Claim> {
    session.run(node, ClaimForm(key.clone())).await
}

struct ClaimForm(FormKey);

impl OwnerMutation for ClaimForm {
    type Output = Claim;

    async fn apply(self, _: Node, tx: &Tx, _: &OwnerAuthority) -> Result<Claim> {
        let FormKey(hash) = self.0;
        sent_forms::forget_expired(tx).await?;
        // A form still works after its browser has signed in again, so the record outlasts the session.
        let expires_at = tx.now().await? + BROWSER_LIFETIME;
        if sent_forms::insert_if_new(tx, &hash, expires_at).await? {
            return Ok(Claim::First);
        }
        Ok(match sent_forms::find(tx, &hash).await? {
            Some(SentForm {
                settled_at: Some(_),
                location,
            }) => Claim::Settled { location },
            _ => Claim::Unsettled,
        })
    }
}

/// It needs no authority, because the form may have ended the session that sent it.
pub async fn settle(node: Node, FormKey(hash): FormKey, location: Option<String>) -> Result<()> {
    let settle = async move |tx: &Tx| sent_forms::settle(tx, &hash, &location).await;
    node.db.write_without_authority(settle).await
}

/// Lets the form be sent again.
pub async fn forget(node: Node, FormKey(hash): FormKey) -> Result<()> {
    let forget = async move |tx: &Tx| sent_forms::delete(tx, &hash).await;
    node.db.write_without_authority(forget).await
}
