//! Endpoints and agents as the operator sees them: never with a credential or an ingest URL.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, EndpointState, OwnerPermit, Permit, Terms},
    audit,
    base::{AgentId, EndpointId, Result, Time, json::Nothing},
    db::Reader,
    node::{Node, Stat},
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct EndpointRow {
    pub id: EndpointId,
    pub slug: String,
    pub agent_name: String,
    pub state: EndpointState,
    #[serde(flatten)]
    pub terms: Terms,
    pub effective_lease_ttl_seconds: i64,
    pub created_at: Time,
    pub last_seen_at: Option<Time>,
}

impl EndpointRow {
    pub fn of(endpoint: &Endpoint, last_seen_at: Option<Time>) -> Self {
        let Endpoint {
            id,
            slug,
            agent_name,
            terms,
            created_at,
            ..
        } = endpoint.clone();
        Self {
            id,
            slug,
            agent_name,
            state: endpoint.state(),
            effective_lease_ttl_seconds: terms.lease().0,
            terms,
            created_at,
            last_seen_at,
        }
    }

    pub(super) async fn load(reader: &Reader, endpoint: &Endpoint) -> Result<Self> {
        let seen = audit::totals(reader, &endpoint.id, Stat::Seen, Time(0)).await?;
        Ok(Self::of(endpoint, seen.first().map(|seen| seen.last_at)))
    }
}

pub async fn get(node: Node, permit: Permit, _: Nothing) -> Result<EndpointRow> {
    audit::flush(node).await?;
    node.db
        .read(async move |tx| EndpointRow::load(tx, permit.endpoint()).await)
        .await
}

pub async fn list(node: Node, operator: OwnerPermit, _: Nothing) -> Result<Vec<EndpointRow>> {
    audit::flush(node).await?;
    let list = async move |tx: &Reader| {
        let seen = audit::totals_by_endpoint(tx, operator.owner(), Stat::Seen, Time(0)).await?;
        let seen: HashMap<_, _> = seen
            .into_iter()
            .map(|seen| (seen.subject, seen.last_at))
            .collect();
        let endpoints = Endpoint::all(tx, operator.owner()).await?;
        Ok(endpoints
            .iter()
            .map(|endpoint| EndpointRow::of(endpoint, seen.get(&*endpoint.id).copied()))
            .collect())
    };
    node.db.read(list).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    pub id: AgentId,
    pub name: String,
    /// Its active endpoints, in words.
    pub description: String,
}

pub async fn agents(node: Node, operator: OwnerPermit, _: Nothing) -> Result<Vec<Agent>> {
    let mut endpoints = node
        .db
        .read(async move |tx| Endpoint::all(tx, operator.owner()).await)
        .await?;
    endpoints.sort_by(|a, b| a.agent_name.cmp(&b.agent_name));
    let agent = |own: &[Endpoint]| {
        let active: Vec<_> = own
            .iter()
            .filter(|endpoint| endpoint.is_active())
            .map(|endpoint| &*endpoint.slug)
            .collect();
        let description = if active.is_empty() {
            "no active endpoint".into()
        } else {
            format!("works at {}", active.join(", "))
        };
        Agent {
            id: own[0].agent_id.clone(),
            name: own[0].agent_name.clone(),
            description,
        }
    };
    Ok(endpoints
        .chunk_by(|a, b| a.agent_id == b.agent_id)
        .map(agent)
        .collect())
}
