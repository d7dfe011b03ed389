//! A webhook's record.
//!
//! A job that changes one locks its endpoint and then its row. Handing a webhook to another endpoint
//! and deleting one take the endpoint's lock exclusively, so the shared lock is all that intake needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{rule_set::RuleSet, trust::TrustedActors};
use crate::{
    access::Permit,
    base::{EndpointId, Error, OwnerId, Result, WebhookId, text::quoted},
    db::{Lock, Reader, Tx, record, sql, word_columns},
    events::TrustMode,
    node::Node,
    sources::{SecretOrigin, Source},
};

/// Who made the signing secret that a webhook has, or waits for.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Minted,
    Provider,
    None,
}

word_columns!(Source, Origin);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WebhookRef {
    /// The webhook's id
    pub webhook_id: WebhookId,
}

record! {
    #[derive(Debug, Clone)]
    pub struct Webhook in "webhooks" {
        pub id: WebhookId,
        pub owner_id: OwnerId,
        pub endpoint_id: EndpointId,
        pub source: Source,
        pub target_queue: String,
        pub secret_origin: Origin,
        /// `None` on a source that has no trust gate.
        pub trust: Option<TrustedActors>,
        pub rules: RuleSet,
    }
}

impl Webhook {
    /// One that trusts nobody and has no rules.
    pub fn new(
        id: WebhookId,
        owner_id: OwnerId,
        endpoint_id: EndpointId,
        source: Source,
        target_queue: String,
    ) -> Self {
        let secret_origin = match source.secret_origin() {
            SecretOrigin::None => Origin::None,
            SecretOrigin::Ours | SecretOrigin::Either => Origin::Minted,
            SecretOrigin::Theirs => Origin::Provider,
        };
        let trust = source.has_gate().then(|| TrustedActors::nobody(source));
        Self {
            id,
            owner_id,
            endpoint_id,
            source,
            target_queue,
            secret_origin,
            trust,
            rules: RuleSet::default(),
        }
    }

    pub fn is_signed(&self) -> bool {
        self.secret_origin != Origin::None
    }

    pub fn trust_mode(&self) -> TrustMode {
        if self.is_signed() {
            TrustMode::Signed
        } else {
            TrustMode::Token
        }
    }

    pub fn missing(id: &WebhookId) -> Error {
        Error::not_found(format!("no webhook {}", quoted(id)))
    }

    pub async fn load(reader: &Reader, id: &WebhookId) -> Result<Option<Self>> {
        reader
            .optional(
                sql!("SELECT {} FROM webhooks WHERE id = $1", Webhook::COLUMNS),
                &[id],
            )
            .await
    }

    /// One of the permit's webhooks.
    pub async fn read(node: Node, permit: &Permit, id: &WebhookId) -> Result<Self> {
        let own = sql!(
            "SELECT {} FROM webhooks WHERE id = $1 AND endpoint_id = $2",
            Webhook::COLUMNS
        );
        node.db
            .lookup(own, &[&id.trim(), &permit.endpoint().id])
            .await?
            .ok_or_else(|| Self::missing(id))
    }

    /// Holds the permit, and locks one of its webhooks for a change.
    pub async fn hold(
        tx: &Tx,
        permit: &Permit,
        id: &WebhookId,
        endpoint_lock: Lock,
    ) -> Result<Self> {
        permit.hold(tx, endpoint_lock).await?;
        let own = sql!(
            "SELECT {} FROM webhooks WHERE id = $1 AND endpoint_id = $2 FOR UPDATE",
            Webhook::COLUMNS
        );
        tx.optional(own, &[&id.trim(), &permit.endpoint().id])
            .await?
            .ok_or_else(|| Self::missing(id))
    }

    /// Stores a change to a locked row.
    pub async fn save(&self, tx: &Tx) -> Result<()> {
        let save = "UPDATE webhooks SET secret_origin = $2, trust = $3, rules = $4 WHERE id = $1";
        tx.execute(
            save,
            &[&self.id, &self.secret_origin, &self.trust, &self.rules],
        )
        .await
        .map(drop)
    }
}
