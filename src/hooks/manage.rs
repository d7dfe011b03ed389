//! Rotating and deleting a notify hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::described;
use crate::{
    access::{Permit, Verb},
    audit::{self, Entry},
    base::{Error, HookId, Result, Secret, Time, text::quoted},
    db::{Lock, Tx},
    node::Node,
    outbound::Hook,
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HookRef {
    /// The hook's id
    pub hook_id: HookId,
}

impl HookRef {
    async fn hold(&self, tx: &Tx, permit: &Permit) -> Result<(crate::access::Authority, Hook)> {
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let hook = Hook::all(tx, &permit.endpoint().id)
            .await?
            .into_iter()
            .find(|hook| *hook.id == *self.hook_id.trim());
        Ok((
            permit,
            hook.ok_or_else(|| Error::not_found(format!("no hook {}", quoted(&self.hook_id))))?,
        ))
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RotatedHook {
    pub hook_id: HookId,
    pub signing_secret: Secret,
    pub previous_secret_valid_until: Time,
    pub enabled: bool,
}

pub async fn rotate_notify_hook(node: Node, permit: Permit, args: HookRef) -> Result<RotatedHook> {
    let rotate = async move |tx: &Tx| {
        let (permit, hook) = args.hold(tx, &permit).await?;
        let (signing_secret, now) = (Secret::mint_signing(), permit.endpoint().now);
        tx.execute(
            "UPDATE hooks SET sealed_previous = sealed_secret, sealed_secret = $2, rotated_at = $3,
                disabled_reason = NULL, consecutive_failures = 0 WHERE id = $1",
            &[&hook.id, &node.vault.seal(&signing_secret), &now],
        )
        .await?;
        let state = |enabled, at| json!({"hook_id": hook.id, "origin": hook.origin, "enabled": enabled, "rotated_at": at});
        let (before, after) = (
            state(hook.disabled_reason.is_none(), hook.rotated_at),
            state(true, Some(now)),
        );
        Entry::new(&permit, Verb::RotateNotifyHook.name())
            .before(&before)
            .after(&after)
            .record(tx)
            .await?;
        Ok(RotatedHook {
            hook_id: hook.id,
            signing_secret,
            previous_secret_valid_until: now + Hook::GRACE,
            enabled: true,
        })
    };
    node.db.legacy_write(rotate).await
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DeletedHook {
    pub hook_id: HookId,
    pub deleted: bool,
}

/// Its waiting notices go with it.
pub async fn delete_notify_hook(node: Node, permit: Permit, args: HookRef) -> Result<DeletedHook> {
    let delete = async move |tx: &Tx| {
        let (permit, hook) = args.hold(tx, &permit).await?;
        tx.execute("DELETE FROM hooks WHERE id = $1", &[&hook.id])
            .await?;
        audit::forget(tx, &hook.id).await?;
        let before = described(&hook.id, &hook.origin, &hook.queues, &hook.topics);
        Entry::new(&permit, Verb::DeleteNotifyHook.name())
            .before(&before)
            .record(tx)
            .await?;
        Ok(DeletedHook {
            hook_id: hook.id,
            deleted: true,
        })
    };
    node.db.legacy_write(delete).await
}
