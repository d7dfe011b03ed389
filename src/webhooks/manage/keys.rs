//! Gives a webhook its ingest URL and signing secret, and replaces them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{
    change::{WebhookChange, run_change},
    list::WebhookRow,
    summary::summary,
};
use crate::{
    access::{Authority, Permit, Verb},
    audit::Entry,
    base::{Error, Result, Secret, Span, WebhookId, json::is_false, random_hex},
    db::Tx,
    node::Node,
    sources::Source,
    webhooks::{
        routing::webhook::{SecretMaker, Webhook},
        store,
    },
};

const LONGEST_GRACE: Span = Span::days(7);

/// A webhook, with the secret that was just minted for it.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Revealed {
    #[serde(flatten)]
    pub webhook: WebhookRow,
    pub signing_secret: Option<Secret>,
    /// `if_absent` found it, and nothing was made.
    #[serde(default, skip_serializing_if = "is_false")]
    pub existed: bool,
    /// How the webhook that existed differs from the one that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<String>,
}

pub fn mint_token() -> Secret {
    Secret::from(random_hex::<16>())
}

/// Gives the webhook a new URL. Its secret is a new one if the webhook's secrets are minted here,
/// and otherwise `senders_secret`.
pub async fn add_key(
    node: Node,
    tx: &Tx,
    webhook: &Webhook,
    senders_secret: Option<Secret>,
) -> Result<Revealed> {
    let minted = match webhook.secret_origin {
        SecretMaker::Minted => Some(Secret::mint_signing()),
        SecretMaker::Provider | SecretMaker::None => None,
    };
    let secret = minted.as_ref().or(senders_secret.as_ref());
    store::ingest_keys::insert(tx, &node.vault, &webhook.id, &mint_token(), secret).await?;
    Ok(Revealed {
        webhook: WebhookRow::load(node, tx, &webhook.id).await?,
        signing_secret: minted,
        existed: false,
        differences: Vec::new(),
    })
}

/// Trims a secret, since a pasted one brings spaces and line ends with it, and checks it.
pub fn checked_secret(source: Source, secret: &Secret) -> Result<Secret> {
    let trimmed = Secret::from(secret.expose().trim().to_owned());
    source.check_secret(&trimmed)?;
    Ok(trimmed)
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RotateWebhook {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// How long earlier URLs and their secrets still work; default 0, at most 604800
    pub grace_seconds: Option<i64>,
}

pub async fn rotate_webhook(node: Node, permit: Permit, args: RotateWebhook) -> Result<Revealed> {
    let rotation = Rotation::prepare(args)?;
    run_change(node, permit, rotation).await
}

#[derive(Clone)]
struct Rotation {
    webhook_id: WebhookId,
    grace: Span,
}

impl Rotation {
    fn prepare(args: RotateWebhook) -> Result<Self> {
        let grace = Span(args.grace_seconds.unwrap_or(0));
        if !(Span(0)..=LONGEST_GRACE).contains(&grace) {
            let cause = format!("must be from 0 to {} ({LONGEST_GRACE})", LONGEST_GRACE.0);
            let on_page = format!("must be at most {LONGEST_GRACE}");
            return Err(Error::invalid(cause)
                .on_page(on_page)
                .in_field("grace_seconds"));
        }
        Ok(Self {
            webhook_id: args.webhook_id,
            grace,
        })
    }
}

impl WebhookChange for Rotation {
    type Output = Revealed;

    fn webhook_id(&self) -> &WebhookId {
        &self.webhook_id
    }

    async fn apply(
        self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        webhook: Webhook,
    ) -> Result<Revealed> {
        let id = &webhook.id;
        let now = tx.now().await?;
        let secret = store::ingest_keys::current_secret(tx, &node.vault, id).await?;
        // A sender's secret outlasts the rotation, and so does an agent's knowledge of it.
        let keeps_agents_secret = webhook.secret_origin == SecretMaker::Provider
            && store::links::has_key_by_agent(tx, id).await?;
        store::ingest_keys::expire_by(tx, id, now + self.grace).await?;
        store::ingest_keys::delete_expired(tx, id, now).await?;
        store::webhooks::mark_rotated(tx, id, now).await?;
        Entry::new(authority, Verb::RotateWebhook)
            .after(&json!({"webhook_id": id, "grace_seconds": self.grace.0}))
            .record(tx)
            .await?;
        let revealed = add_key(node, tx, &webhook, secret).await?;
        if keeps_agents_secret || authority.caller().is_some() {
            store::ingest_keys::mark_made_by_agent(tx, id).await?;
        }
        Ok(revealed)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetSecret {
    pub webhook_id: WebhookId,
    /// The secret that the sender signs with
    pub signing_secret: Secret,
}

pub async fn set_secret(node: Node, permit: Permit, args: SetSecret) -> Result<WebhookRow> {
    run_change(node, permit, args).await
}

impl WebhookChange for SetSecret {
    type Output = WebhookRow;

    fn webhook_id(&self) -> &WebhookId {
        &self.webhook_id
    }

    async fn apply(
        self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        mut webhook: Webhook,
    ) -> Result<WebhookRow> {
        let secret = checked_secret(webhook.source, &self.signing_secret)?;
        store::ingest_keys::set_secret(tx, &node.vault, &webhook.id, &secret).await?;

        let before = summary(&webhook);
        webhook.secret_origin = SecretMaker::Provider;
        store::webhooks::save(tx, &mut webhook).await?;
        Entry::new(authority, "set_webhook_secret")
            .before(&before)
            .after(&summary(&webhook))
            .record(tx)
            .await?;
        WebhookRow::load(node, tx, &webhook.id).await
    }
}
