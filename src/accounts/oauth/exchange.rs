//! Tokens for a code, tokens for a refresh token, and giving them back.

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use url::Url;

use super::{Client, Reason, Refusal, Resource, Verdict, challenge_of};
use crate::{
    access::{
        Endpoint, Grant,
        credential::{self, Kind},
    },
    audit::Entry,
    base::{ClientId, CredentialId, EndpointId, OwnerId, Result, Secret, Span, Time},
    db::{Tx, record, sql},
    node::Node,
};

const ACCESS_LIFETIME: Span = Span::hours(1);
const LONGEST_IDLE: Span = Span::days(30);
/// Processes that share a refresh token find it due at the same moment.
const REUSE_WINDOW: Span = Span(30);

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

/// Who asks for tokens, and for what if it says.
pub struct Asker {
    pub client: Client,
    pub resource: Option<Resource>,
}

record! {
    pub(super) struct Consent in "consents" {
        id: CredentialId,
        client_id: ClientId,
        challenge: Option<String>,
        redirect_uri: Option<String>,
        refreshed_at: Option<Time>,
        lapses_at: Time,
        owner_id: OwnerId = "credentials.owner_id",
        endpoint_id: Option<EndpointId> = "credentials.endpoint_id",
        name: String = "credentials.name",
        verb_limit: Option<Grant> = "credentials.verb_limit",
        expires_at: Option<Time> = "credentials.expires_at",
        suspended: bool = "(SELECT suspended FROM owners WHERE owners.id = credentials.owner_id)",
        now: Time = "now_ms()",
    }
}

const BY_CODE: &str = "SELECT id FROM consents WHERE code_hash = $1";
const BY_REFRESH_TOKEN: &str =
    "SELECT consent_id FROM refresh_tokens WHERE hash = $1 AND expires_at > now_ms()";
const BY_ACCESS_TOKEN: &str = "SELECT parent_id FROM credentials
    WHERE hash = $1 AND kind IN ('oauth', 'operator') AND parent_id IS NOT NULL";

fn invalid_grant<T>(why: &str) -> Verdict<T> {
    Ok(Err(
        Reason::InvalidGrant.because(format!("{why}; authorize again"))
    ))
}

impl Consent {
    /// Locks the credential's row, which is where everything that ends a consent starts too.
    async fn hold(tx: &Tx, by: &'static str, secret: &Secret) -> Result<Option<Self>> {
        let Some(id) = tx.optional::<CredentialId>(by, &[&secret.hash()]).await? else {
            return Ok(None);
        };
        tx.optional::<CredentialId>(
            "SELECT id FROM credentials WHERE id = $1 FOR UPDATE",
            &[&id],
        )
        .await?;
        let load = sql!(
            "SELECT {} FROM consents JOIN credentials ON credentials.id = consents.id WHERE consents.id = $1",
            Consent::COLUMNS
        );
        tx.optional(load, &[&id]).await
    }

    pub(super) async fn of_device(tx: &Tx, asker: &Asker, code: &Secret) -> Result<Option<Self>> {
        let consent = Self::hold(tx, BY_CODE, code).await?;
        Ok(consent
            .filter(|consent| consent.client_id == asker.client.id && consent.challenge.is_none()))
    }

    async fn end(&self, tx: &Tx, reason: &str) -> Result<()> {
        credential::revoke(tx, &self.owner_id, &self.id).await?;
        Entry::of(
            &self.owner_id,
            self.endpoint_id.as_ref(),
            format!("consent:{}", self.id),
            "disconnect_client".into(),
        )
        .before(&json!({"id": self.id, "client_name": self.name, "verbs": self.verb_limit}))
        .after(&json!({"reason": reason}))
        .record(tx)
        .await
    }

    pub(super) async fn spend_code(self, tx: &Tx, asker: &Asker) -> Verdict<Tokens> {
        if self.refreshed_at.is_some() {
            self.end(tx, "its code was used twice").await?;
            return invalid_grant("this code was already used, so its tokens are now revoked");
        }
        self.issue(tx, asker).await
    }

    async fn issue(&self, tx: &Tx, asker: &Asker) -> Verdict<Tokens> {
        let now = self.now;
        let endpoint = match &self.endpoint_id {
            Some(id) => Some(Endpoint::load(tx, id).await?),
            None => None,
        };
        let ends = endpoint
            .iter()
            .flat_map(|endpoint| [self.expires_at, endpoint.terms.expires_at]);
        let expires_at = ends.flatten().fold(now + ACCESS_LIFETIME, Time::min);
        let active = !self.suspended && endpoint.as_ref().is_none_or(Endpoint::is_active);
        if !active || expires_at.min(self.lapses_at) <= now {
            return invalid_grant("this approval has expired or was ended");
        }
        let approved = Resource::of_slug(endpoint.map(|endpoint| endpoint.slug));
        if asker
            .resource
            .as_ref()
            .is_some_and(|asked| *asked != approved)
        {
            return Ok(Err(
                Reason::InvalidTarget.because("this resource is not the one that was approved")
            ));
        }

        let kind = if self.endpoint_id.is_some() {
            Kind::Oauth
        } else {
            Kind::Operator
        };
        let access = credential::New {
            parent_id: Some(self.id.clone()),
            verb_limit: self.verb_limit,
            expires_at: Some(expires_at),
            ..credential::New::of(kind, &self.owner_id, self.endpoint_id.as_ref())
        };
        let (_, access_token) = access.mint(tx).await?;
        let (refresh_token, lapses_at) = (Secret::mint("sbr_"), now + LONGEST_IDLE);
        tx.execute(
            "DELETE FROM refresh_tokens WHERE consent_id = $1 AND expires_at <= $2",
            &[&self.id, &now],
        )
        .await?;
        let insert =
            "INSERT INTO refresh_tokens (hash, consent_id, expires_at) VALUES ($1, $2, $3)";
        tx.execute(insert, &[&refresh_token.hash(), &self.id, &lapses_at])
            .await?;
        let renew = "UPDATE consents SET refreshed_at = $2, lapses_at = $3 WHERE id = $1";
        tx.execute(renew, &[&self.id, &now, &lapses_at]).await?;
        let renew = "UPDATE credentials SET expires_at = $2 WHERE id = $1 AND endpoint_id IS NULL";
        tx.execute(renew, &[&self.id, &lapses_at]).await?;
        Client::keep(tx, &self.client_id, now).await?;
        Ok(Ok(Tokens {
            access_token,
            token_type: "Bearer".into(),
            expires_in: expires_at.since(now).0,
            refresh_token,
            scope: self.verb_limit.map(|verbs| verbs.names().join(" ")),
        }))
    }
}

/// Only a request that would otherwise succeed counts as a replay. A code read from a log cannot end the consent.
pub async fn redeem(
    node: Node,
    asker: Asker,
    code: Secret,
    verifier: Secret,
    redirect_uri: Option<String>,
) -> Result<Tokens, Refusal> {
    if !(43..=128).contains(&verifier.expose().len()) {
        return Err(Reason::InvalidGrant.because("a code_verifier has 43 to 128 characters"));
    }
    let challenge = challenge_of(verifier.expose());
    let redirect_uri = redirect_uri.map(|text| Url::parse(&text).map_or(text, String::from));
    let redeem = async move |tx: &Tx| match Consent::hold(tx, BY_CODE, &code).await? {
        None => invalid_grant("this code is unknown or has expired"),
        Some(consent) if consent.client_id != asker.client.id => {
            invalid_grant("this code is another client's")
        }
        Some(consent) if consent.challenge.as_ref() != Some(&challenge) => {
            invalid_grant("the code_verifier does not match the code_challenge")
        }
        Some(consent) if redirect_uri.is_some() && redirect_uri != consent.redirect_uri => {
            invalid_grant("the redirect_uri is not the one that the code was sent to")
        }
        Some(consent) => consent.spend_code(tx, &asker).await,
    };
    node.db.legacy_write(redeem).await?
}

pub async fn refresh(node: Node, asker: Asker, token: Secret) -> Result<Tokens, Refusal> {
    let refresh = async move |tx: &Tx| {
        let consent = Consent::hold(tx, BY_REFRESH_TOKEN, &token).await?;
        let Some(consent) = consent.filter(|consent| consent.client_id == asker.client.id) else {
            return invalid_grant("this refresh token is unknown, has lapsed or was revoked");
        };
        let used_at = tx
            .optional(
                "SELECT used_at FROM refresh_tokens WHERE hash = $1",
                &[&token.hash()],
            )
            .await?;
        if used_at
            .flatten()
            .is_some_and(|used_at: Time| used_at + REUSE_WINDOW < consent.now)
        {
            consent
                .end(tx, "a spent refresh token was used again")
                .await?;
            return invalid_grant(
                "this refresh token was already used, so the grant is now revoked",
            );
        }
        let tokens = consent.issue(tx, &asker).await?;
        if tokens.is_ok() {
            let spend =
                "UPDATE refresh_tokens SET used_at = $2 WHERE hash = $1 AND used_at IS NULL";
            tx.execute(spend, &[&token.hash(), &consent.now]).await?;
        }
        Ok(tokens)
    };
    node.db.legacy_write(refresh).await?
}

/// Either token ends the whole consent. One that is unknown is no error (RFC 7009).
pub async fn revoke(node: Node, token: Secret, client: Option<String>) -> Verdict<()> {
    let revoke = async move |tx: &Tx| {
        for by in [BY_REFRESH_TOKEN, BY_ACCESS_TOKEN] {
            if let Some(consent) = Consent::hold(tx, by, &token).await? {
                if client
                    .as_deref()
                    .is_some_and(|client| client != &*consent.client_id)
                {
                    return Ok(Err(
                        Reason::InvalidGrant.because("this token was issued to another client")
                    ));
                }
                consent.end(tx, "the client revoked its token").await?;
            }
        }
        Ok(Ok(()))
    };
    node.db.legacy_write(revoke).await
}
