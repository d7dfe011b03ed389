//! Listing notify hooks, with how each is faring.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MOST_HOOKS;
use crate::{
    access::{Endpoint, OwnerPermit, Permit},
    base::{HookId, Result, Secret, Time, json::Nothing},
    db::Reader,
    node::Node,
    outbound::{Hook, Topic},
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HookRow {
    pub hook_id: HookId,
    pub endpoint: String,
    pub url: Secret,
    /// The part of the URL that is safe to show.
    pub origin: String,
    pub queues: Vec<String>,
    pub types: Vec<Topic>,
    pub enabled: bool,
    pub consecutive_failures: i64,
    /// Notices not yet delivered.
    pub waiting: i64,
    pub created_by: String,
    pub created_at: Time,
    pub disabled_reason: Option<String>,
    pub last_status: Option<i64>,
    pub last_error: Option<String>,
    pub last_attempt_at: Option<Time>,
    pub rotated_at: Option<Time>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HookCeiling {
    pub max: usize,
    pub used: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hooks {
    pub hooks: Vec<HookRow>,
    pub ceiling: HookCeiling,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AllHooks {
    pub hooks: Vec<HookRow>,
}

pub async fn list_notify_hooks(node: Node, permit: Permit, _: Nothing) -> Result<Hooks> {
    let hooks = node
        .db
        .read(async move |tx| rows(node, tx, permit.endpoint()).await)
        .await?;
    Ok(Hooks {
        ceiling: HookCeiling {
            max: MOST_HOOKS,
            used: hooks.len(),
        },
        hooks,
    })
}

/// Those of all the owner's endpoints.
pub async fn list_all(node: Node, operator: OwnerPermit, _: Nothing) -> Result<AllHooks> {
    let list = async move |tx: &Reader| {
        let mut hooks = Vec::new();
        for endpoint in Endpoint::all(tx, operator.owner()).await? {
            if endpoint.has_hooks {
                hooks.extend(rows(node, tx, &endpoint).await?);
            }
        }
        Ok(AllHooks { hooks })
    };
    node.db.read(list).await
}

async fn rows(node: Node, reader: &Reader, endpoint: &Endpoint) -> Result<Vec<HookRow>> {
    let mut rows = Vec::new();
    for hook in Hook::all(reader, &endpoint.id).await? {
        rows.push(HookRow {
            waiting: reader
                .one(
                    "SELECT count(*) FROM notices WHERE hook_id = $1",
                    &[&hook.id],
                )
                .await?,
            hook_id: hook.id,
            endpoint: endpoint.slug.clone(),
            url: node.vault.open(&hook.sealed_url)?,
            origin: hook.origin,
            queues: hook.queues,
            types: hook.topics,
            enabled: hook.disabled_reason.is_none(),
            consecutive_failures: hook.consecutive_failures,
            created_by: hook.created_by,
            created_at: hook.created_at,
            disabled_reason: hook.disabled_reason,
            last_status: hook.last_status,
            last_error: hook.last_error,
            last_attempt_at: hook.last_attempt_at,
            rotated_at: hook.rotated_at,
        });
    }
    Ok(rows)
}
