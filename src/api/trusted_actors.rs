//! The one route whose arguments differ in shape from those of its verb.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::Permit,
    base::{Result, WebhookId},
    node::Node,
    webhooks::trust::{self, SetTrustedActors, Trust, TrustedActors},
};

/// The arguments of `set_trusted_actors`, with the list as the whole body.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PutTrustedActors {
    pub webhook_id: WebhookId,
    #[serde(flatten)]
    pub trusted_actors: TrustedActors,
}

pub async fn put_trusted_actors(
    node: Node,
    permit: Permit,
    args: PutTrustedActors,
) -> Result<Trust> {
    let args = SetTrustedActors {
        webhook_id: args.webhook_id,
        trusted_actors: args.trusted_actors,
    };
    trust::set_trusted_actors(node, permit, args).await
}
