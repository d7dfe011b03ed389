//! Giving an endpoint a key, replacing it, and taking it away.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::EndpointRow;
use crate::{
    access::{
        Endpoint, EndpointState, Permit,
        credential::{self, Kind},
    },
    audit::Entry,
    base::{EndpointId, Error, Result, Secret, Span, json::Nothing},
    db::{Lock, Tx},
    node::Node,
    todos::{Outcome, end_leases},
};

const LONGEST_GRACE: Span = Span::days(7);

/// A key, the one time that it is shown.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reveal {
    pub token: Secret,
    /// Ready to save as `.mcp.json`.
    pub mcp_json: serde_json::Value,
}

impl std::fmt::Debug for Reveal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reveal").finish_non_exhaustive()
    }
}

impl Reveal {
    pub(super) async fn mint(node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<Self> {
        let (_, token) = credential::New::of(Kind::Key, &endpoint.owner_id, Some(&endpoint.id))
            .mint(tx)
            .await?;
        Ok(Self::of(&node.mcp_url(&endpoint.slug), token))
    }

    pub fn of(mcp_url: &str, token: Secret) -> Self {
        let server = json!({"type": "http", "url": mcp_url, "headers": {"Authorization": format!("Bearer {}", token.expose())}});
        Self {
            token,
            mcp_json: json!({"mcpServers": {"switchboard": server}}),
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rotate {
    /// How long earlier keys go on working, up to 7 days; default 0
    pub grace_seconds: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rotated {
    #[serde(flatten)]
    pub endpoint: EndpointRow,
    pub mcp_url: String,
    #[serde(flatten)]
    pub reveal: Reveal,
    pub leases_released: i64,
}

pub async fn rotate(node: Node, permit: Permit, args: Rotate) -> Result<Rotated> {
    let grace = Span(args.grace_seconds.unwrap_or(0));
    if !(Span(0)..=LONGEST_GRACE).contains(&grace) {
        return Err(Error::invalid(format!(
            "grace_seconds must be from 0 to {} ({LONGEST_GRACE})",
            LONGEST_GRACE.0
        )));
    }
    let rotate = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let endpoint = permit.endpoint();
        endpoint.require_active()?;
        credential::end_all(tx, &endpoint.id, endpoint.now + grace).await?;
        let leases_released = if grace.0 == 0 {
            end_leases(node, tx, endpoint, Outcome::Released).await?
        } else {
            0
        };
        let reveal = Reveal::mint(node, tx, endpoint).await?;
        Entry::new(&permit, "rotate")
            .after(&json!({"grace_seconds": grace.0, "leases_released": leases_released}))
            .record(tx)
            .await?;
        Ok(Rotated {
            endpoint: EndpointRow::load(tx, endpoint).await?,
            mcp_url: node.mcp_url(&endpoint.slug),
            reveal,
            leases_released,
        })
    };
    node.db.legacy_write(rotate).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Revoked {
    pub id: EndpointId,
    pub slug: String,
    pub agent_name: String,
    pub state: EndpointState,
}

pub async fn revoke(node: Node, permit: Permit, _: Nothing) -> Result<Revoked> {
    let revoke = async move |tx: &Tx| {
        let mut endpoint = permit.hold(tx, Lock::Exclusive).await?.endpoint().clone();
        if endpoint.revoked_at.replace(endpoint.now).is_some() {
            return Err(Error::conflict(format!(
                "{} is already revoked",
                endpoint.slug
            )));
        }
        endpoint.save(tx).await?;
        credential::end_all(tx, &endpoint.id, endpoint.now).await?;
        end_leases(node, tx, &endpoint, Outcome::Revoked).await?;
        Entry::new(&permit, "revoke").record(tx).await?;
        Ok(Revoked {
            state: endpoint.state(),
            id: endpoint.id,
            slug: endpoint.slug,
            agent_name: endpoint.agent_name,
        })
    };
    node.db.legacy_write(revoke).await
}
