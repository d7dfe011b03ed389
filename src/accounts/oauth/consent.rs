//! A consent under its lock: issuing its tokens, and ending it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{
    refusal::{OauthResult, Reason, Refusal},
    resource::Resource,
};
use crate::{
    access::{
        Endpoint,
        credential::{self, Kind},
        store::{consent_credentials, credentials},
    },
    accounts::store::{
        clients::Client,
        consents::{self, Consent},
        refresh_tokens,
    },
    audit::Entry,
    base::{CredentialId, Result, Secret, Span, Time},
    db::{Lock, Tx},
};

const ACCESS_TOKEN_LIFETIME: Span = Span::hours(1);
/// A consent lapses when its client has fetched no token for this long.
const LONGEST_IDLE: Span = Span::days(30);

/// The client that is calling, and the resource if it names one.
pub struct ClientRequest {
    pub client: Client,
    pub resource: Option<Resource>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Tokens {
    pub access_token: Secret,
    pub token_type: String,
    pub expires_in: i64,
    pub refresh_token: Secret,
    /// The approved verbs, for an endpoint.
    pub scope: Option<String>,
}

pub fn invalid_grant(cause: &str) -> Refusal {
    Reason::InvalidGrant.because(format!("{cause}; authorize again"))
}

/// A consent that no other job can use, change or end until this one commits.
pub struct LockedConsent(Consent);

impl std::ops::Deref for LockedConsent {
    type Target = Consent;

    fn deref(&self) -> &Consent {
        &self.0
    }
}

impl LockedConsent {
    /// Takes the lock that the writes of this consent's tokens share. It is always exclusive: any
    /// exchange may turn out to be a replay, which ends the consent, and two jobs that each tried to
    /// upgrade a shared lock would deadlock.
    pub async fn by_id(tx: &Tx, id: &CredentialId) -> Result<Option<Self>> {
        // A consent's owner and endpoint never change, so they can be read before the lock.
        let Some(unlocked) = consents::find(tx, id).await? else {
            return Ok(None);
        };
        match &unlocked.endpoint_id {
            Some(endpoint) => tx.lock(endpoint, Lock::Exclusive),
            None => tx.lock(&unlocked.owner_id, Lock::Exclusive),
        }
        // The jobs that forget lapsed and expired consents heed only the row's lock.
        consent_credentials::lock_row(tx, id).await?;
        Ok(consents::find(tx, id).await?.map(Self))
    }

    pub async fn by_code(tx: &Tx, code: &Secret) -> Result<Option<Self>> {
        match consents::id_by_code(tx, code).await? {
            Some(id) => Self::by_id(tx, &id).await,
            None => Ok(None),
        }
    }

    /// Ends the consent with all its tokens, and puts the reason in history.
    pub async fn end(self, tx: &Tx, reason: &str) -> Result<()> {
        credentials::revoke(tx, &self.owner_id, &self.id).await?;
        let actor = format!("consent:{}", self.id);
        let endpoint = self.endpoint_id.as_ref();
        Entry::of(&self.owner_id, endpoint, actor, "disconnect_client".into())
            .before(&json!({"id": self.id, "client_name": self.client_name, "verbs": self.verbs}))
            .after(&json!({"reason": reason}))
            .record(tx)
            .await
    }

    /// Issues the first tokens. A second use means that the code has leaked, and ends the consent.
    pub async fn spend_code(self, tx: &Tx, request: &ClientRequest) -> Result<OauthResult<Tokens>> {
        if self.refreshed_at.is_none() {
            return self.issue_tokens(tx, request).await;
        }
        self.end(tx, "its code was used twice").await?;
        let cause = "this code was already used, so its tokens are now revoked";
        Ok(Err(invalid_grant(cause)))
    }

    pub async fn issue_tokens(
        &self,
        tx: &Tx,
        request: &ClientRequest,
    ) -> Result<OauthResult<Tokens>> {
        let endpoint = match &self.endpoint_id {
            Some(id) => Some(Endpoint::load(tx, id).await?),
            None => None,
        };
        let Some(expires_at) = self.access_token_expiry(endpoint.as_ref()) else {
            return Ok(Err(invalid_grant("this approval has expired or was ended")));
        };
        let approved = Resource::of_slug(endpoint.map(|endpoint| endpoint.slug));
        if let Some(requested) = &request.resource
            && *requested != approved
        {
            let cause = "this resource is not the one that was approved";
            return Ok(Err(Reason::InvalidTarget.because(cause)));
        }

        Ok(Ok(Tokens {
            access_token: self.mint_access_token(tx, expires_at).await?,
            token_type: "Bearer".into(),
            expires_in: expires_at.since(self.now).0,
            refresh_token: self.renew(tx).await?,
            scope: self.verbs.map(|verbs| verbs.names().join(" ")),
        }))
    }

    /// When a new access token would end. Returns `None` if the consent can have no more tokens.
    fn access_token_expiry(&self, endpoint: Option<&Endpoint>) -> Option<Time> {
        if self.owner_suspended || self.lapses_at <= self.now {
            return None;
        }
        let full_lifetime = self.now + ACCESS_TOKEN_LIFETIME;
        let Some(endpoint) = endpoint else {
            return Some(full_lifetime);
        };
        // A token outlives neither a rotation's grace period nor its endpoint.
        let ends = [
            Some(full_lifetime),
            self.expires_at,
            endpoint.terms.expires_at,
        ];
        let expiry = ends.into_iter().flatten().min()?;
        if !endpoint.is_active() || expiry <= self.now {
            return None;
        }
        Some(expiry)
    }

    async fn mint_access_token(&self, tx: &Tx, expires_at: Time) -> Result<Secret> {
        let kind = match self.endpoint_id {
            Some(_) => Kind::Oauth,
            None => Kind::Operator,
        };
        let mut token = credential::New::of(kind, &self.owner_id, self.endpoint_id.as_ref());
        token.parent_id = Some(self.id.clone());
        token.verb_limit = self.verbs;
        token.expires_at = Some(expires_at);
        let (_, secret) = token.mint(tx).await?;
        Ok(secret)
    }

    /// Puts off the consent's lapse, and returns a refresh token that works until then.
    async fn renew(&self, tx: &Tx) -> Result<Secret> {
        let lapses_at = self.now + LONGEST_IDLE;
        let token = Secret::mint("sbr_");
        refresh_tokens::forget_expired(tx, &self.id, self.now).await?;
        refresh_tokens::insert(tx, &token, &self.id, lapses_at).await?;
        consents::note_refresh(tx, &self.id, self.now, lapses_at).await?;
        if self.endpoint_id.is_none() {
            consent_credentials::set_expiry(tx, &self.id, lapses_at).await?;
        }
        Client::note_use(tx, &self.client_id, self.now).await?;
        Ok(token)
    }
}
