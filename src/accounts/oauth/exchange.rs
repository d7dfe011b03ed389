//! Tokens for a code, tokens for a refresh token, and giving them back.
//!
//! The code or token is the only credential that these steps have, so they write without authority.

use url::Url;

use super::{
    consent::{ClientRequest, LockedConsent, Tokens, invalid_grant},
    pkce::Challenge,
    refusal::{OauthResult, Reason},
};
use crate::{
    accounts::store::{consents, refresh_tokens},
    base::{CredentialId, Result, Secret, Span},
    db::{Reader, Tx},
    node::Node,
};

/// A refresh token still works for this long after its first use, because processes that share one
/// all find it due at the same moment.
const REUSE_WINDOW: Span = Span(30);

/// An authorization code, with what proves that the caller is the program that asked for it.
pub struct CodeExchange {
    pub code: Secret,
    pub verifier: Secret,
    pub redirect_uri: Option<String>,
}

pub async fn redeem(
    node: Node,
    request: ClientRequest,
    exchange: CodeExchange,
) -> OauthResult<Tokens> {
    let challenge = Challenge::answered_by(&exchange.verifier)?;
    let redirect_uri = exchange.redirect_uri.map(normalize);
    let redeem = async move |tx: &Tx| {
        let refuse = |cause| Ok(Err(invalid_grant(cause)));
        let Some(consent) = LockedConsent::by_code(tx, &exchange.code).await? else {
            return refuse("this code is unknown or has expired");
        };
        // Only a request that passes these checks can count as a replay. So a code that someone
        // read in a log cannot end the consent.
        if consent.client_id != request.client.id {
            return refuse("this code is another client's");
        }
        if consent.challenge.as_deref() != Some(challenge.as_str()) {
            return refuse("the code_verifier does not match the code_challenge");
        }
        if redirect_uri.is_some() && redirect_uri != consent.redirect_uri {
            return refuse("the redirect_uri is not the one that the code was sent to");
        }
        consent.spend_code(tx, &request).await
    };
    node.db.write_without_authority(redeem).await?
}

/// Spells a URI as the consent's is stored.
fn normalize(uri: String) -> String {
    match Url::parse(&uri) {
        Ok(url) => url.into(),
        Err(_) => uri,
    }
}

pub async fn refresh(node: Node, request: ClientRequest, token: Secret) -> OauthResult<Tokens> {
    let refresh = async move |tx: &Tx| rotate_refresh_token(tx, &request, &token).await;
    node.db.write_without_authority(refresh).await?
}

async fn rotate_refresh_token(
    tx: &Tx,
    request: &ClientRequest,
    token: &Secret,
) -> Result<OauthResult<Tokens>> {
    let unknown = || invalid_grant("this refresh token is unknown, has lapsed or was revoked");
    let Some(unlocked) = refresh_tokens::find_live(tx, token).await? else {
        return Ok(Err(unknown()));
    };
    let consent = match LockedConsent::by_id(tx, &unlocked.consent_id).await? {
        Some(consent) if consent.client_id == request.client.id => consent,
        _ => return Ok(Err(unknown())),
    };
    // Another request may have used the token while this one waited for the lock.
    let Some(stored) = refresh_tokens::find_live(tx, token).await? else {
        return Ok(Err(unknown()));
    };

    if let Some(used_at) = stored.used_at
        && used_at + REUSE_WINDOW < consent.now
    {
        let reason = "a spent refresh token was used again";
        consent.end(tx, reason).await?;
        let cause = "this refresh token was already used, so the consent is now revoked";
        return Ok(Err(invalid_grant(cause)));
    }
    let verdict = consent.issue_tokens(tx, request).await?;
    if verdict.is_ok() {
        refresh_tokens::note_first_use(tx, token, consent.now).await?;
    }
    Ok(verdict)
}

/// Ends the whole consent of an access or refresh token. An unknown token is no error (RFC 7009).
pub async fn revoke(node: Node, token: Secret, client_id: Option<String>) -> OauthResult<()> {
    let revoke = async move |tx: &Tx| {
        let Some(id) = consent_of_token(tx, &token).await? else {
            return Ok(Ok(()));
        };
        let Some(consent) = LockedConsent::by_id(tx, &id).await? else {
            return Ok(Ok(()));
        };
        if client_id.is_some_and(|client_id| client_id != *consent.client_id) {
            let cause = "this token was issued to another client";
            return Ok(Err(Reason::InvalidGrant.because(cause)));
        }
        consent.end(tx, "the client revoked its token").await?;
        Ok(Ok(()))
    };
    node.db.write_without_authority(revoke).await?
}

async fn consent_of_token(reader: &Reader, token: &Secret) -> Result<Option<CredentialId>> {
    match refresh_tokens::find_live(reader, token).await? {
        Some(refresh_token) => Ok(Some(refresh_token.consent_id)),
        None => consents::id_by_access_token(reader, token).await,
    }
}
