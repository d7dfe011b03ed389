//! The operation that reports an endpoint's exposure.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    abilities::{self, Ability},
    leftovers::{self, Leftover},
    surroundings::Surroundings,
};
use crate::{
    access::{
        Endpoint, EndpointState, Family, Grant, Permit,
        credential::Kind,
        store::live_credentials::{self, LiveCredential},
    },
    audit,
    base::{Result, Time, WebhookId},
    db::Reader,
    links::{Repositories, Repository},
    node::Node,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ShowReach")]
pub struct ShowExposure {
    /// Answer as if the endpoint held these comma-separated verbs and presets; default: its grant
    pub verbs: Option<String>,
    /// Answer as if the endpoint had been revoked
    pub revoked: Option<bool>,
}

/// It errs towards saying too much: an endpoint is named if any use of the verbs could get there.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Reach")]
pub struct Exposure {
    pub slug: String,
    pub state: EndpointState,
    /// The keys and OAuth approvals that work now.
    pub credentials: Vec<LiveCredential>,
    /// What a thief with its key could do. Empty once it is revoked or expired.
    pub can: Vec<Ability>,
    pub cannot: Vec<String>,
    /// Other endpoints on which the thief could cause a todo.
    pub feeds: Vec<String>,
    /// Other endpoints whose deliveries the thief could read.
    pub reads: Vec<String>,
    /// Its own webhooks, if it has verbs with which the thief could read, change or post to them.
    #[serde(default)]
    pub webhooks: Vec<WebhookId>,
    /// Where its forge verbs could act, beside any origin that the operator pushes.
    #[serde(default)]
    pub repositories: Vec<Repository>,
    /// What a rotation, a revocation or a narrower grant does not end.
    pub stays_live: Vec<Leftover>,
}

impl Exposure {
    /// When each key that is in its grace stops working. Only a rotation gives a key an end of its own.
    pub fn grace_ends(&self) -> Vec<Time> {
        let keys = self
            .credentials
            .iter()
            .filter(|live| live.kind == Kind::Key);
        keys.filter_map(|key| key.expires_at).collect()
    }
}

pub async fn exposure(node: Node, permit: Permit, args: ShowExposure) -> Result<Exposure> {
    let verbs = match &args.verbs {
        Some(list) => Grant::resolve(&[list])?,
        None => permit.endpoint().terms.verbs,
    };
    audit::flush_for_report(node).await;
    let report = async move |reader: &Reader| {
        let mut endpoint = permit.endpoint().clone();
        if args.revoked == Some(true) {
            endpoint.revoked_at.get_or_insert(endpoint.now);
        }
        let endpoint = &endpoint;
        let mut surroundings = Surroundings::load(reader, endpoint, verbs).await?;
        // What stays live depends on the verbs that the key had, even if it has ended.
        let stays_live = leftovers::of_key(reader, &surroundings).await?;

        let mut credentials = Vec::new();
        if endpoint.is_active() {
            credentials = live_credentials::of_endpoint(reader, &endpoint.id).await?;
        } else {
            surroundings.verbs = Grant::default();
        }
        Ok(Exposure {
            slug: endpoint.slug.clone(),
            state: endpoint.state(),
            credentials,
            can: abilities::can(&surroundings),
            cannot: abilities::cannot(&surroundings),
            feeds: abilities::feeds(&surroundings),
            reads: abilities::reads(&surroundings),
            webhooks: abilities::webhooks(&surroundings),
            repositories: repositories(reader, endpoint, surroundings.verbs).await?,
            stays_live,
        })
    };
    node.db.read(report).await
}

async fn repositories(
    reader: &Reader,
    endpoint: &Endpoint,
    verbs: Grant,
) -> Result<Vec<Repository>> {
    if !verbs.has_any(Family::Forge) {
        return Ok(Vec::new());
    }
    let endpoints = Endpoint::all(reader, &endpoint.owner_id).await?;
    let all = Repositories::load(reader, &endpoint.owner_id, &endpoints).await?;
    Ok(all.of(&endpoint.id).cloned().collect())
}
