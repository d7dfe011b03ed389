//! Webhooks as they are listed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    record::{Origin, Webhook, WebhookRef},
    trust::TrustedActors,
};
use crate::{
    access::{Endpoint, OwnerPermit, Permit},
    audit,
    base::{EndpointId, Result, Secret, Time, WebhookId, json::Nothing},
    db::{Reader, record, sql},
    events::TrustMode,
    node::{Node, Stat},
    sources::Source,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WebhookRow {
    pub webhook_id: WebhookId,
    /// Left out of the list of all an owner's webhooks.
    pub ingest_url: Option<Secret>,
    pub endpoint_id: EndpointId,
    pub endpoint_slug: String,
    pub source_type: Source,
    pub target_queue: String,
    pub trust_mode: TrustMode,
    pub secret_origin: Origin,
    pub secret_set: bool,
    pub trusted_actors: Option<TrustedActors>,
    pub allow_all: bool,
    pub rule_count: usize,
    /// How many of its deliveries are held.
    pub quarantined: i64,
    pub created_at: Time,
    pub rotated_at: Option<Time>,
    pub last_delivery_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusals>,
    pub warning: Option<String>,
}

/// The deliveries that were refused with one error code.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Refusals {
    pub reason: String,
    pub count: i64,
    pub last_at: Time,
}

record! {
    struct Details in "webhooks" {
        slug: String = "endpoints.slug",
        sealed_token: Vec<u8> = "sealed_token",
        secret_set: bool = "sealed_secret IS NOT NULL",
        created_at: Time,
        rotated_at: Option<Time>,
        quarantined: i64 = "(SELECT count(*) FROM holds WHERE holds.webhook_id = webhooks.id)",
        last_delivery_at: Option<Time> =
            "(SELECT received_at FROM events WHERE events.webhook_id = webhooks.id ORDER BY events.id DESC LIMIT 1)",
    }
}

fn newest_by(column: &str) -> String {
    format!(
        "SELECT {}, {} FROM webhooks JOIN endpoints ON endpoints.id = webhooks.endpoint_id
         JOIN ingest_keys ON ingest_keys.webhook_id = webhooks.id AND ingest_keys.expires_at IS NULL
         WHERE webhooks.{column} = $1 ORDER BY webhooks.id DESC",
        Webhook::COLUMNS,
        Details::COLUMNS
    )
}

async fn rows(
    node: Node,
    reader: &Reader,
    query: &'static str,
    key: &str,
) -> Result<Vec<WebhookRow>> {
    let mut rows = Vec::new();
    for (webhook, details) in reader.all::<(Webhook, Details)>(query, &[&key]).await? {
        let refused = audit::totals(reader, &webhook.id, Stat::Rejected, Time(0)).await?;
        let no_secret = (webhook.is_signed() && !details.secret_set).then(|| {
            format!(
                "Deliveries are refused until the sender's signing secret is set: `switchboard webhook secret {} --secret-file FILE`.",
                webhook.id
            )
        });
        rows.push(WebhookRow {
            ingest_url: Some(node.ingest_url(&node.vault.open(&details.sealed_token)?)),
            endpoint_slug: details.slug,
            source_type: webhook.source,
            trust_mode: webhook.trust_mode(),
            secret_origin: webhook.secret_origin,
            secret_set: details.secret_set,
            allow_all: webhook.trust.as_ref().is_some_and(|trust| trust.allow_all),
            rule_count: webhook.rules.rules.len(),
            quarantined: details.quarantined,
            created_at: details.created_at,
            rotated_at: details.rotated_at,
            last_delivery_at: details.last_delivery_at,
            refusals: refused
                .into_iter()
                .map(|t| Refusals {
                    reason: t.name,
                    count: t.count,
                    last_at: t.last_at,
                })
                .collect(),
            warning: no_secret.or_else(|| webhook.trust.as_ref()?.warning(&webhook.id)),
            webhook_id: webhook.id,
            endpoint_id: webhook.endpoint_id,
            target_queue: webhook.target_queue,
            trusted_actors: webhook.trust,
        });
    }
    Ok(rows)
}

impl WebhookRow {
    pub(super) async fn load(node: Node, reader: &Reader, id: &WebhookId) -> Result<Self> {
        rows(node, reader, sql!("{}", newest_by("id")), id)
            .await?
            .pop()
            .ok_or_else(|| Webhook::missing(id))
    }
}

pub async fn get_webhook(node: Node, permit: Permit, args: WebhookRef) -> Result<WebhookRow> {
    let webhook = Webhook::read(node, &permit, &args.webhook_id).await?;
    audit::flush(node).await?;
    node.db
        .read(async move |tx| WebhookRow::load(node, tx, &webhook.id).await)
        .await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct OwnWebhooks {
    pub webhooks: Vec<WebhookRow>,
    pub ceiling: Ceiling,
}

/// What an endpoint may create for itself.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Ceiling {
    pub max: i64,
    pub used: i64,
    pub allowed_source_types: Vec<Source>,
    pub allowed_queues: Vec<String>,
}

impl Ceiling {
    pub(super) async fn of(reader: &Reader, endpoint: &Endpoint) -> Result<Self> {
        let used = "SELECT count(*) FROM webhooks WHERE endpoint_id = $1 AND in_ceiling = 1";
        Ok(Self {
            max: endpoint.terms.webhook_max,
            used: reader.one(used, &[&endpoint.id]).await?,
            allowed_source_types: endpoint.terms.source_types.clone(),
            allowed_queues: endpoint.terms.queues.clone(),
        })
    }
}

pub async fn list_webhooks(node: Node, permit: Permit, _: Nothing) -> Result<OwnWebhooks> {
    audit::flush(node).await?;
    let list = async move |tx: &Reader| {
        let webhooks = rows(
            node,
            tx,
            sql!("{}", newest_by("endpoint_id")),
            &permit.endpoint().id,
        )
        .await?;
        Ok(OwnWebhooks {
            webhooks,
            ceiling: Ceiling::of(tx, permit.endpoint()).await?,
        })
    };
    node.db.read(list).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AllWebhooks {
    pub webhooks: Vec<WebhookRow>,
}

pub async fn all_webhooks(node: Node, operator: OwnerPermit, _: Nothing) -> Result<AllWebhooks> {
    audit::flush(node).await?;
    let all = async move |tx: &Reader| {
        rows(
            node,
            tx,
            sql!("{}", newest_by("owner_id")),
            operator.owner(),
        )
        .await
    };
    let webhooks = node
        .db
        .read(all)
        .await?
        .into_iter()
        .map(|row| WebhookRow {
            ingest_url: None,
            ..row
        })
        .collect();
    Ok(AllWebhooks { webhooks })
}
