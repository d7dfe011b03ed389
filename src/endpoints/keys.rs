//! Giving an endpoint a key, replacing it, and taking it away.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::list::EndpointRow;
use crate::{
    access::{
        Authority, EndpointState, Mutation, Permit,
        credential::{self, Kind},
        store::credentials,
    },
    audit::Entry,
    base::{EndpointId, Error, Result, Secret, Span, json::Nothing},
    db::{Lock, Tx},
    node::Node,
    todos::{Outcome, actions::ApprovalReason, end_leases, hold_actions},
};

const LONGEST_GRACE: Span = Span::days(7);

/// A key, the one time that it is shown.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reveal {
    pub token: Secret,
    /// Ready to save as `.mcp.json`.
    pub mcp_json: serde_json::Value,
}

/// Shows no field, since `mcp_json` holds the key as plain text.
impl fmt::Debug for Reveal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reveal").finish_non_exhaustive()
    }
}

impl Reveal {
    pub fn of(mcp_url: &str, token: Secret) -> Self {
        let server = json!({
            "type": "http",
            "url": mcp_url,
            "headers": {"Authorization": format!("Bearer {}", token.expose())},
        });
        Self {
            token,
            mcp_json: json!({"mcpServers": {"switchboard": server}}),
        }
    }
}

pub(super) async fn mint_key(node: Node, tx: &Tx, authority: &Authority) -> Result<Reveal> {
    let endpoint = authority.endpoint();
    let mut key = credential::New::of(Kind::Key, &endpoint.owner_id, Some(&endpoint.id));
    if let Some(operator) = authority.operator() {
        operator.mark_as_maker(&mut key);
    }
    let (_, token) = key.mint(tx).await?;
    Ok(Reveal::of(&node.mcp_url(&endpoint.slug), token))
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
    let rotation = KeyRotation::prepare(args)?;
    permit.run(node, rotation).await
}

struct KeyRotation {
    grace: Span,
}

impl KeyRotation {
    fn prepare(args: Rotate) -> Result<Self> {
        let grace = Span(args.grace_seconds.unwrap_or(0));
        if !(Span(0)..=LONGEST_GRACE).contains(&grace) {
            let cause = format!("must be from 0 to {} ({LONGEST_GRACE})", LONGEST_GRACE.0);
            let on_page = format!("must be at most {LONGEST_GRACE}");
            return Err(Error::invalid(cause)
                .on_page(on_page)
                .in_field("grace_seconds"));
        }
        Ok(Self { grace })
    }
}

impl Mutation for KeyRotation {
    type Output = Rotated;

    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Rotated> {
        let endpoint = authority.endpoint();
        endpoint.require_active()?;
        credentials::end_all(tx, &endpoint.id, endpoint.now + self.grace).await?;
        // During a grace period, the holders of the old key can still finish their todos.
        let leases_released = if self.grace == Span(0) {
            hold_actions(node, tx, endpoint, ApprovalReason::KeyRotated).await?;
            end_leases(node, tx, endpoint, Outcome::Released).await?
        } else {
            0
        };
        let reveal = mint_key(node, tx, authority).await?;

        let summary = json!({"grace_seconds": self.grace.0, "leases_released": leases_released});
        let entry = Entry::new(authority, "rotate").after(&summary);
        entry.record(tx).await?;
        Ok(Rotated {
            endpoint: EndpointRow::load(tx, endpoint).await?,
            mcp_url: node.mcp_url(&endpoint.slug),
            reveal,
            leases_released,
        })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Revoked {
    pub id: EndpointId,
    pub slug: String,
    pub agent_name: String,
    pub state: EndpointState,
}

pub async fn revoke(node: Node, permit: Permit, _: Nothing) -> Result<Revoked> {
    permit.run(node, Revocation).await
}

pub struct Revocation;

impl Mutation for Revocation {
    type Output = Revoked;

    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Revoked> {
        let mut endpoint = authority.endpoint().clone();
        if endpoint.revoked_at.is_some() {
            let slug = &endpoint.slug;
            return Err(Error::conflict(format!("{slug} is already revoked")));
        }
        endpoint.revoked_at = Some(endpoint.now);
        endpoint.save(tx).await?;
        credentials::end_all(tx, &endpoint.id, endpoint.now).await?;
        end_leases(node, tx, &endpoint, Outcome::Revoked).await?;
        hold_actions(node, tx, &endpoint, ApprovalReason::Revoked).await?;
        Entry::new(authority, "revoke").record(tx).await?;
        Ok(Revoked {
            state: endpoint.state(),
            id: endpoint.id,
            slug: endpoint.slug,
            agent_name: endpoint.agent_name,
        })
    }
}
