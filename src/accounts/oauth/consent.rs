//! Asking a person, and storing what they approve.

use serde_json::json;
use url::Url;

use super::{Client, Reason, Refusal, Resource, forget_expired};
use crate::{
    access::{
        Endpoint, Grant, OwnerPermit, Permit,
        credential::{self, Kind},
    },
    audit::Entry,
    base::{Error, Result, Secret, Span},
    db::{Lock, Tx},
    node::Node,
};

const CODE_LIFETIME: Span = Span::minutes(5);

/// A PKCE challenge.
#[derive(Debug, Clone)]
pub struct Challenge(String);

impl Challenge {
    pub fn parse(method: &str, challenge: &str) -> Result<Self, Refusal> {
        let base64url = challenge
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        match method == "S256" && challenge.len() == 43 && base64url {
            true => Ok(Self(challenge.into())),
            false => Err(Reason::InvalidRequest
                .because("PKCE is required; send code_challenge_method=S256 and a code_challenge of 43 characters")),
        }
    }
}

/// A client's request, put to a person who is entitled to grant it.
#[derive(Debug, Clone)]
pub struct Approval {
    pub client: Client,
    operator: OwnerPermit,
    permit: Option<Permit>,
}

impl Approval {
    pub async fn ask(
        node: Node,
        operator: &OwnerPermit,
        client: Client,
        resource: &Resource,
    ) -> Result<Self, Refusal> {
        Ok(Self {
            client,
            permit: resource.permit(node, operator).await?,
            operator: operator.clone(),
        })
    }

    /// `None` when the client asks for the operator API.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        self.permit.as_ref().map(Permit::endpoint)
    }

    /// Approves, and gives the authorization code.
    pub async fn grant(
        self,
        node: Node,
        verbs: Grant,
        challenge: Challenge,
        redirect: Url,
    ) -> Result<Secret> {
        forget_expired(node).await?;
        let code = Secret::mint("sbg_");
        node.db
            .legacy_write(async move |tx| {
                self.store(tx, verbs, code.hash(), Some((challenge, redirect)))
                    .await
                    .map(|()| code)
            })
            .await
    }

    /// Holds the endpoint's lock, so a rotation either comes first or ends this consent too.
    pub(super) async fn store(
        self,
        tx: &Tx,
        verbs: Grant,
        code_hash: Vec<u8>,
        browser: Option<(Challenge, Url)>,
    ) -> Result<()> {
        let mut consent = credential::New::of(Kind::Consent, self.operator.owner(), None);
        let entry = match &self.permit {
            None => Entry::by(&self.operator, "approve_client"),
            Some(permit) => {
                let permit = permit.hold(tx, Lock::Shared).await?;
                let endpoint = permit.endpoint();
                endpoint.require_active()?;
                let verbs = verbs & endpoint.terms.verbs;
                if verbs.is_empty() {
                    return Err(Error::invalid(
                        "no verb is ticked; tick at least one, or deny the request",
                    ));
                }
                (consent.endpoint_id, consent.verb_limit) =
                    (Some(endpoint.id.clone()), Some(verbs));
                Entry::new(&permit, "approve_client")
            }
        };
        let (
            Client {
                id: client_id,
                name,
                ..
            },
            verbs,
            now,
        ) = (self.client, consent.verb_limit, tx.now().await?);
        let (challenge, redirect_uri) = browser
            .map(|(challenge, url)| (challenge.0, String::from(url)))
            .unzip();
        Client::keep(tx, &client_id, now).await?;
        let lapses_at = now + CODE_LIFETIME;
        let expires_at = self.permit.is_none().then_some(lapses_at);
        let (id, _) = credential::New {
            name: Some(name.clone()),
            expires_at,
            ..consent
        }
        .mint(tx)
        .await?;
        tx.execute(
            "INSERT INTO consents (id, client_id, code_hash, challenge, redirect_uri, lapses_at)
             VALUES ($1, $2, $3, $4, $5, $6)",
            &[
                &id,
                &client_id,
                &code_hash,
                &challenge,
                &redirect_uri,
                &lapses_at,
            ],
        )
        .await?;
        entry
            .after(&json!({"id": id, "client_name": name, "verbs": verbs, "redirect_uri": redirect_uri}))
            .record(tx)
            .await
    }
}
