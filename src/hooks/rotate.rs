//! Giving a notify hook a new signing secret, which also enables it again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{record::HookRef, signing::ROTATION_GRACE, store};
use crate::{
    access::{Authority, Mutation, Permit, Verb},
    audit::Entry,
    base::{HookId, Result, Secret, Time},
    db::{Lock, Tx},
    encryption,
    node::Node,
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RotatedHook {
    pub hook_id: HookId,
    pub signing_secret: Secret,
    pub previous_secret_valid_until: Time,
    pub enabled: bool,
}

pub async fn rotate_notify_hook(node: Node, permit: Permit, args: HookRef) -> Result<RotatedHook> {
    let rotation = HookRotation {
        hook_id: args.hook_id,
        signing_secret: Secret::mint_signing(),
    };
    permit.run(node, rotation).await
}

struct HookRotation {
    hook_id: HookId,
    signing_secret: Secret,
}

impl Mutation for HookRotation {
    type Output = RotatedHook;

    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<RotatedHook> {
        let endpoint = authority.endpoint();
        let hook = store::find(tx, &endpoint.id, &self.hook_id).await?;
        let sealed_secret = encryption::seal(&node.vault, tx, &self.signing_secret).await?;
        store::rotate(tx, &hook.id, sealed_secret, endpoint.now).await?;

        let before = json!({
            "hook_id": hook.id,
            "origin": hook.origin,
            "enabled": hook.is_enabled(),
            "rotated_at": hook.rotated_at,
        });
        let after = json!({
            "hook_id": hook.id,
            "origin": hook.origin,
            "enabled": true,
            "rotated_at": endpoint.now,
        });
        Entry::new(authority, Verb::RotateNotifyHook.name())
            .before(&before)
            .after(&after)
            .record(tx)
            .await?;
        Ok(RotatedHook {
            hook_id: hook.id,
            signing_secret: self.signing_secret,
            previous_secret_valid_until: endpoint.now + ROTATION_GRACE,
            enabled: true,
        })
    }
}
