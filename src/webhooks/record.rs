//! A webhook's record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Secret, WebhookId, random_hex},
    db::{Tx, record, word_columns},
    events::TrustMode,
    node::Node,
    sources::Source,
};

word_columns!(Source);

record! {
    #[derive(Debug, Clone)]
    pub struct Webhook in "webhooks" {
        pub id: WebhookId,
        pub endpoint_id: EndpointId,
        pub source: Source,
        pub target_queue: String,
    }
}

/// The webhook that comes with a vended endpoint.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Minted {
    pub webhook_id: WebhookId,
    pub ingest_url: Secret,
    pub trust_mode: TrustMode,
}

pub async fn mint_generic(node: Node, tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<Minted> {
    let (id, token) = (WebhookId::mint(), Secret::from(random_hex::<16>()));
    tx.execute(
        "INSERT INTO webhooks (id, endpoint_id, source, target_queue, token_hash, sealed_token, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, now_ms())",
        &[&id, &endpoint.id, &Source::Generic, &queue, &token.hash(), &node.vault.seal(&token)],
    )
    .await?;
    Ok(Minted { webhook_id: id, ingest_url: node.ingest_url(&token), trust_mode: TrustMode::Token })
}

/// The queues of this endpoint that a webhook can put a todo on, each with such a webhook.
pub async fn fed_queues(tx: &Tx, endpoint: &Endpoint) -> Result<Vec<(String, WebhookId)>> {
    tx.all("SELECT target_queue, id FROM webhooks WHERE endpoint_id = $1", &[&endpoint.id]).await
}
