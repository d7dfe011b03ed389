//! Asking a person, and storing what they approve as a consent.

use serde_json::json;
use url::Url;

use super::{
    cleanup,
    pkce::Challenge,
    refusal::{Reason, Refusal},
    resource::Resource,
    user_code::UserCode,
};
use crate::{
    access::{
        Endpoint, Grant, OwnerAuthority, OwnerMutation, OwnerPermit,
        credential::{self, Kind},
    },
    accounts::store::{
        clients::Client,
        consents::{self, StoredCode},
        device_requests::{self, UserCodeHash},
    },
    audit::Entry,
    base::{Code, EndpointId, Error, Result, Secret, Span},
    db::{Lock, Tx},
    node::Node,
};

const CODE_LIFETIME: Span = Span::minutes(5);

/// A client's request, put to a person who is entitled to approve it.
#[derive(Debug)]
pub struct ConsentRequest {
    pub client: Client,
    /// `None` when the client asks for the operator API.
    pub endpoint: Option<Endpoint>,
    permit: OwnerPermit,
}

impl ConsentRequest {
    /// Refuses a resource that is neither the API nor an active endpoint of this operator's owner.
    pub async fn new(
        node: Node,
        permit: OwnerPermit,
        client: Client,
        resource: &Resource,
    ) -> Result<Self, Refusal> {
        let endpoint = match resource {
            Resource::Api => None,
            Resource::Endpoint { slug } => Some(active_endpoint(node, &permit, slug).await?),
        };
        Ok(Self {
            client,
            endpoint,
            permit,
        })
    }

    /// Approves a request that came through the browser, and returns its authorization code.
    pub async fn approve_redirect(
        &self,
        node: Node,
        verbs: Grant,
        challenge: &Challenge,
        redirect_uri: &Url,
    ) -> Result<Secret> {
        cleanup::forget_expired(node).await?;
        let code = Secret::mint("sbg_");
        let stored = StoredCode {
            hash: code.hash(),
            challenge: Some(challenge.as_str().into()),
            redirect_uri: Some(redirect_uri.as_str().into()),
        };
        self.approve(node, verbs, Flow::Redirect(stored)).await?;
        Ok(code)
    }

    pub async fn approve_device(&self, node: Node, verbs: Grant, code: &UserCode) -> Result<()> {
        let flow = Flow::Device(code.hash(node));
        self.approve(node, verbs, flow).await
    }

    pub async fn deny_device(&self, node: Node, code: &UserCode) -> Result<()> {
        self.permit.run(node, DenyDevice(code.hash(node))).await
    }

    async fn approve(&self, node: Node, verbs: Grant, flow: Flow) -> Result<()> {
        let approve = Approve {
            client: self.client.clone(),
            endpoint_id: self.endpoint.as_ref().map(|endpoint| endpoint.id.clone()),
            verbs,
            flow,
        };
        self.permit.run(node, approve).await
    }
}

async fn active_endpoint(
    node: Node,
    permit: &OwnerPermit,
    slug: &str,
) -> Result<Endpoint, Refusal> {
    let missing = || {
        let cause = format!("the person signed in has no active endpoint {slug}");
        Reason::InvalidTarget.because(cause)
    };
    let found = match permit.for_endpoint(node, slug).await {
        Ok(found) => found,
        Err(error) if matches!(error.code, Code::NotFound | Code::Conflict) => {
            return Err(missing());
        }
        Err(error) => return Err(error.into()),
    };
    // The lookup also takes an id or a name, and a resource is only ever a slug.
    let endpoint = found.endpoint();
    if endpoint.slug != slug || !endpoint.is_active() {
        return Err(missing());
    }
    Ok(endpoint.clone())
}

/// How the client comes by its code.
enum Flow {
    /// The browser carries a new code to it.
    Redirect(StoredCode),
    /// It has one already: its device code becomes the consent's code.
    Device(UserCodeHash),
}

impl Flow {
    async fn into_code(self, tx: &Tx) -> Result<StoredCode> {
        match self {
            Self::Redirect(code) => Ok(code),
            Self::Device(user_code) => {
                let hash = device_requests::take_waiting(tx, &user_code).await?;
                Ok(StoredCode {
                    hash: hash.ok_or_else(UserCode::not_waiting)?,
                    challenge: None,
                    redirect_uri: None,
                })
            }
        }
    }
}

struct Approve {
    client: Client,
    endpoint_id: Option<EndpointId>,
    /// The verbs that were ticked. They mean nothing for the operator API.
    verbs: Grant,
    flow: Flow,
}

impl OwnerMutation for Approve {
    type Output = ();

    async fn apply(self, _: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<()> {
        let now = tx.now().await?;
        let lapses_at = now + CODE_LIFETIME;
        let mut consent =
            credential::New::of(Kind::Consent, authority.owner(), self.endpoint_id.as_ref());
        consent.name = Some(self.client.name.clone());
        let entry = match &self.endpoint_id {
            Some(id) => {
                // Under the endpoint's lock, a rotation either comes first or ends this consent too.
                let locked = authority.lock_endpoint(tx, id, Lock::Shared).await?;
                consent.verb_limit = Some(approved_verbs(locked.endpoint(), self.verbs)?);
                Entry::new(&locked, "approve_client")
            }
            None => {
                consent.expires_at = Some(lapses_at);
                Entry::by(authority, "approve_client")
            }
        };

        let code = self.flow.into_code(tx).await?;
        Client::note_use(tx, &self.client.id, now).await?;
        let verbs = consent.verb_limit;
        let (id, _) = consent.mint(tx).await?;
        consents::insert(tx, &id, &self.client.id, &code, lapses_at).await?;
        let approved = json!({
            "id": id,
            "client_name": self.client.name,
            "verbs": verbs,
            "redirect_uri": code.redirect_uri,
        });
        entry.after(&approved).record(tx).await
    }
}

fn approved_verbs(endpoint: &Endpoint, ticked: Grant) -> Result<Grant> {
    endpoint.require_active()?;
    let verbs = ticked & endpoint.terms.verbs;
    if verbs.is_empty() {
        return Err(Error::invalid(
            "no verb is ticked; tick at least one, or deny the request",
        ));
    }
    Ok(verbs)
}

struct DenyDevice(UserCodeHash);

impl OwnerMutation for DenyDevice {
    type Output = ();

    async fn apply(self, _: Node, tx: &Tx, _: &OwnerAuthority) -> Result<()> {
        if device_requests::deny(tx, &self.0).await? {
            return Ok(());
        }
        Err(UserCode::not_waiting())
    }
}
