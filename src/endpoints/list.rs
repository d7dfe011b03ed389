//! Endpoints and agents as the operator sees them: never with a credential or an ingest URL.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, EndpointState, OwnerPermit, Permit, Terms},
    audit,
    base::{AgentId, EndpointId, Result, Time, Version, json::Nothing},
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
    /// Grows with each change to the endpoint. An edit can demand it with `if_version`.
    pub version: Version,
}

impl EndpointRow {
    pub fn of(endpoint: &Endpoint, last_seen_at: Option<Time>) -> Self {
        Self {
            id: endpoint.id.clone(),
            slug: endpoint.slug.clone(),
            agent_name: endpoint.agent_name.clone(),
            state: endpoint.state(),
            terms: endpoint.terms.clone(),
            effective_lease_ttl_seconds: endpoint.terms.lease().0,
            created_at: endpoint.created_at,
            last_seen_at,
            version: endpoint.version,
        }
    }

    pub(super) async fn load(reader: &Reader, endpoint: &Endpoint) -> Result<Self> {
        let seen = audit::totals(reader, &endpoint.id, Stat::Seen, Time(0)).await?;
        let last_seen_at = seen.first().map(|total| total.last_at);
        Ok(Self::of(endpoint, last_seen_at))
    }
}

pub async fn get(node: Node, permit: Permit, _: Nothing) -> Result<EndpointRow> {
    audit::flush_for_report(node).await;
    let load = async move |reader: &Reader| EndpointRow::load(reader, permit.endpoint()).await;
    node.db.read(load).await
}

pub async fn list(node: Node, operator: OwnerPermit, _: Nothing) -> Result<Vec<EndpointRow>> {
    audit::flush_for_report(node).await;
    let list = async move |reader: &Reader| {
        let owner = operator.owner();
        let mut last_seen = HashMap::new();
        for total in audit::totals_by_endpoint(reader, owner, Stat::Seen, Time(0)).await? {
            last_seen.insert(total.subject, total.last_at);
        }
        let mut rows = Vec::new();
        for endpoint in Endpoint::all(reader, owner).await? {
            let last_seen_at = last_seen.get(&*endpoint.id).copied();
            rows.push(EndpointRow::of(&endpoint, last_seen_at));
        }
        Ok(rows)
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

impl Agent {
    /// Describes the agent that these endpoints belong to. There is at least one.
    fn of(endpoints: &[Endpoint]) -> Self {
        let active: Vec<&str> = endpoints
            .iter()
            .filter(|endpoint| endpoint.is_active())
            .map(|endpoint| endpoint.slug.as_str())
            .collect();
        let description = if active.is_empty() {
            "no active endpoint".into()
        } else {
            format!("works at {}", active.join(", "))
        };
        Self {
            id: endpoints[0].agent_id.clone(),
            name: endpoints[0].agent_name.clone(),
            description,
        }
    }
}

pub async fn agents(node: Node, operator: OwnerPermit, _: Nothing) -> Result<Vec<Agent>> {
    let load = async move |reader: &Reader| Endpoint::all(reader, operator.owner()).await;
    let mut endpoints = node.db.read(load).await?;
    endpoints.sort_by(|left, right| left.agent_name.cmp(&right.agent_name));
    let by_agent = endpoints.chunk_by(|left, right| left.agent_id == right.agent_id);
    Ok(by_agent.map(Agent::of).collect())
}
