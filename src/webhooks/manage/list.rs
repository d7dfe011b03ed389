//! Shows and lists webhooks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    lookup::{WebhookRef, find_webhook, no_such_webhook},
    scope::feeds_outside_scope,
    warning::Warning,
};
use crate::{
    access::{Endpoint, OwnerPermit, Permit},
    audit,
    base::{EndpointId, Result, Secret, Time, Version, WebhookId, json::Nothing},
    connections::{
        Link,
        store::polls::{self, PollStatus},
    },
    db::Reader,
    events::TrustMode,
    node::{Node, Stat},
    sources::{HmacSettings, Source},
    webhooks::{
        routing::{
            trusted_actors::TrustedActors,
            webhook::{SecretMaker, Webhook},
        },
        store::{self, listing::Details},
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WebhookRow {
    pub webhook_id: WebhookId,
    /// Only the operator sets one.
    pub name: Option<String>,
    /// Left out of the list of all an owner's webhooks, and for those who may not post to it.
    pub ingest_url: Option<Secret>,
    pub endpoint_id: EndpointId,
    pub endpoint_slug: String,
    pub source_type: Source,
    /// How the sender of an hmac webhook signs.
    pub hmac: Option<HmacSettings>,
    pub target_queue: String,
    pub trust_mode: TrustMode,
    pub secret_origin: SecretMaker,
    pub secret_set: bool,
    pub trusted_actors: Option<TrustedActors>,
    pub allow_all: bool,
    /// While it trusts everyone, the list that it had before.
    pub earlier_trusted_actors: Option<TrustedActors>,
    pub link: Option<Link>,
    /// One for each repository that its link polls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub polling: Vec<PollStatus>,
    pub rule_count: usize,
    /// How many of its deliveries are held.
    pub quarantined: i64,
    pub created_at: Time,
    pub rotated_at: Option<Time>,
    /// While an earlier ingest URL is in its grace, the time at which the last one stops working.
    pub grace_ends_at: Option<Time>,
    pub last_delivery_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusals>,
    pub warning: Option<String>,
    /// The same warning, without a command.
    #[serde(skip)]
    pub page_warning: Option<String>,
    /// Grows with each change to the webhook.
    #[serde(default)]
    pub version: Version,
}

/// The deliveries that were refused with one error code.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Refusals {
    pub reason: String,
    pub count: i64,
    pub last_at: Time,
}

impl WebhookRow {
    pub(super) async fn load(node: Node, reader: &Reader, id: &WebhookId) -> Result<Self> {
        let found = store::listing::by_id(reader, id).await?;
        let (webhook, details) = found.ok_or_else(|| no_such_webhook(id))?;
        Self::with_url(node, reader, webhook, details).await
    }

    /// Takes the ingest URL out, unless the permit's holder may post to it.
    pub(super) async fn shown_to(mut self, reader: &Reader, permit: &Permit) -> Result<Self> {
        if !permit.may_read_secrets()
            || feeds_outside_scope(reader, permit, &self.webhook_id).await?
        {
            self.ingest_url = None;
        }
        Ok(self)
    }

    async fn with_url(
        node: Node,
        reader: &Reader,
        webhook: Webhook,
        details: Details,
    ) -> Result<Self> {
        let token = node.vault.open(&details.sealed_token)?;
        let mut row = Self::without_url(reader, webhook, details).await?;
        row.ingest_url = Some(node.ingest_url(&token));
        Ok(row)
    }

    async fn without_url(reader: &Reader, webhook: Webhook, details: Details) -> Result<Self> {
        let warning = warning(&webhook, &details);
        Ok(Self {
            ingest_url: None,
            trust_mode: webhook.trust_mode(),
            allow_all: webhook.trust.as_ref().is_some_and(|list| list.allow_all),
            rule_count: webhook.rules.rules.len(),
            polling: polls::of_webhook(reader, &webhook.id).await?,
            refusals: refusals(reader, &webhook.id).await?,
            warning: warning.as_ref().map(Warning::for_api),
            page_warning: warning.as_ref().map(Warning::for_page),
            webhook_id: webhook.id,
            endpoint_id: webhook.endpoint_id,
            source_type: webhook.source,
            hmac: webhook.hmac,
            target_queue: webhook.target_queue,
            secret_origin: webhook.secret_origin,
            trusted_actors: webhook.trust,
            link: webhook.link,
            version: webhook.version,
            endpoint_slug: details.endpoint_slug,
            name: details.name,
            secret_set: details.has_secret,
            quarantined: details.quarantined,
            created_at: details.created_at,
            rotated_at: details.rotated_at,
            grace_ends_at: details.grace_ends_at,
            earlier_trusted_actors: details.earlier_trust,
            last_delivery_at: details.last_delivery_at,
        })
    }
}

async fn refusals(reader: &Reader, id: &WebhookId) -> Result<Vec<Refusals>> {
    let mut refusals = Vec::new();
    for total in audit::totals(reader, id, Stat::Rejected, Time(0)).await? {
        refusals.push(Refusals {
            reason: total.name,
            count: total.count,
            last_at: total.last_at,
        });
    }
    Ok(refusals)
}

fn warning(webhook: &Webhook, details: &Details) -> Option<Warning> {
    if webhook.is_signed() && !details.has_secret {
        let problem = "Deliveries are refused until the sender's signing secret is set";
        let command = format!("webhook secret {} --secret-file FILE", webhook.id);
        return Some(Warning::new(problem, command));
    }
    Warning::about_trust(webhook)
}

pub async fn get_webhook(node: Node, permit: Permit, args: WebhookRef) -> Result<WebhookRow> {
    let webhook = find_webhook(node, &permit, &args.webhook_id).await?;
    audit::flush_for_report(node).await;
    let reading = permit.clone();
    let load = async move |reader: &Reader| {
        let row = WebhookRow::load(node, reader, &webhook.id).await?;
        row.shown_to(reader, &reading).await
    };
    let row = node.db.read(load).await?;
    permit.require_still_valid(node).await?;
    Ok(row)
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
        Ok(Self {
            max: endpoint.terms.webhook_max,
            used: store::webhooks::count_in_ceiling(reader, &endpoint.id).await?,
            allowed_source_types: endpoint.terms.source_types.clone(),
            allowed_queues: endpoint.terms.queues.clone(),
        })
    }
}

/// One endpoint's webhooks, newest first.
pub async fn list_webhooks(node: Node, permit: Permit, _: Nothing) -> Result<OwnWebhooks> {
    audit::flush_for_report(node).await;
    let reading = permit.clone();
    let list = async move |reader: &Reader| {
        let endpoint = reading.endpoint();
        let mut webhooks = Vec::new();
        for (webhook, details) in store::listing::of_endpoint(reader, &endpoint.id).await? {
            let row = WebhookRow::with_url(node, reader, webhook, details).await?;
            webhooks.push(row.shown_to(reader, &reading).await?);
        }
        let ceiling = Ceiling::of(reader, endpoint).await?;
        Ok(OwnWebhooks { webhooks, ceiling })
    };
    let own = node.db.read(list).await?;
    permit.require_still_valid(node).await?;
    Ok(own)
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AllWebhooks {
    pub webhooks: Vec<WebhookRow>,
}

/// All of an owner's webhooks, newest first, without their URLs.
pub async fn all_webhooks(node: Node, operator: OwnerPermit, _: Nothing) -> Result<AllWebhooks> {
    audit::flush_for_report(node).await;
    let owner = operator.owner().clone();
    let list = async move |reader: &Reader| {
        let mut webhooks = Vec::new();
        for (webhook, details) in store::listing::of_owner(reader, &owner).await? {
            webhooks.push(WebhookRow::without_url(reader, webhook, details).await?);
        }
        Ok(AllWebhooks { webhooks })
    };
    let all = node.db.read(list).await?;
    operator.require_still_valid(node).await?;
    Ok(all)
}
