//! A webhook's targets: its own endpoint, then those that it has a route to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::record::{Webhook, WebhookRef};
use crate::{
    access::{Endpoint, Permit, Verb},
    audit::Entry,
    base::{Code, EndpointId, Error, Result, Time, WebhookId, text::quoted},
    db::{Lock, Reader, Tx, record, sql},
    node::Node,
};

record! {
    #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
    pub struct Route in "routes" {
        pub target_endpoint_id: EndpointId = "routes.endpoint_id",
        pub target_slug: String = "(SELECT slug FROM endpoints WHERE endpoints.id = routes.endpoint_id)",
        pub granted_at: Time,
        /// The actor, as history names it.
        pub made_by: String,
    }
}

/// Oldest first.
pub(super) async fn of(reader: &Reader, webhook: &WebhookId) -> Result<Vec<Route>> {
    reader
        .all(
            sql!(
                "SELECT {} FROM routes WHERE webhook_id = $1 ORDER BY id",
                Route::COLUMNS
            ),
            &[webhook],
        )
        .await
}

/// In order, active or not. None at all means that the webhook is gone.
pub(super) async fn targets(reader: &Reader, webhook: &WebhookId) -> Result<Vec<Endpoint>> {
    let targets = sql!(
        "SELECT {} FROM (SELECT endpoint_id, 0 AS place FROM webhooks WHERE id = $1
            UNION ALL SELECT endpoint_id, id FROM routes WHERE webhook_id = $1) AS targets
         JOIN endpoints ON endpoints.id = targets.endpoint_id ORDER BY place",
        Endpoint::COLUMNS
    );
    reader.all(targets, &[webhook]).await
}

/// One of the owner's endpoints. An endpoint learns nothing from why there is none.
pub(super) async fn find_endpoint(
    reader: &Reader,
    permit: &Permit,
    reference: &str,
) -> Result<Option<Endpoint>> {
    match Endpoint::find(reader, &permit.endpoint().owner_id, reference).await {
        Err(e)
            if e.code == Code::NotFound
                || e.code == Code::Conflict && permit.caller().is_some() =>
        {
            Ok(None)
        }
        found => found.map(Some),
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RouteRef {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The id, slug or name of another of the owner's endpoints
    pub target_endpoint_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Routed {
    pub webhook_id: WebhookId,
    pub target_endpoint_id: EndpointId,
    pub routed: bool,
    pub warning: Option<String>,
}

pub async fn add_webhook_route(node: Node, permit: Permit, args: RouteRef) -> Result<Routed> {
    let add = async move |tx: &Tx| {
        let named = find_endpoint(tx, &permit, &args.target_endpoint_id)
            .await?
            .map(|target| target.id);
        Endpoint::lock_all(
            tx,
            [
                &permit.endpoint().id,
                named.as_ref().unwrap_or(&permit.endpoint().id),
            ],
            Lock::Shared,
        );
        let webhook = Webhook::hold(tx, &permit, &args.webhook_id, Lock::Shared).await?;
        let refusal = || {
            Error::forbidden(format!(
                "{} is not an active endpoint of this owner",
                quoted(&args.target_endpoint_id)
            ))
        };
        let target = Endpoint::load(tx, &named.ok_or_else(refusal)?).await?;
        if !target.is_active() {
            return Err(refusal());
        }
        let add = "INSERT INTO routes (webhook_id, endpoint_id, made_by, granted_at) VALUES ($1, $2, $3, now_ms())
            ON CONFLICT DO NOTHING";
        if target.id != webhook.endpoint_id
            && tx
                .execute(add, &[&webhook.id, &target.id, &permit.actor()])
                .await?
                > 0
        {
            let after = json!({"webhook_id": webhook.id, "target_endpoint_id": target.id, "target_slug": target.slug});
            Entry::new(&permit, Verb::AddWebhookRoute)
                .after(&after)
                .record(tx)
                .await?;
        }
        let warning = (!webhook
            .queues_for(&target.id)
            .iter()
            .any(|queue| target.terms.has_queue(queue)))
        .then(|| {
            format!(
                "{} gets nothing until a rule names one of its queues: {}.",
                target.slug,
                target.terms.queues.join(", ")
            )
        });
        Ok(Routed {
            webhook_id: webhook.id,
            target_endpoint_id: target.id,
            routed: true,
            warning,
        })
    };
    node.db.legacy_write(add).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Unrouted {
    pub webhook_id: WebhookId,
    pub target_endpoint_id: String,
    pub removed: bool,
}

pub async fn remove_webhook_route(node: Node, permit: Permit, args: RouteRef) -> Result<Unrouted> {
    let remove = async move |tx: &Tx| {
        let webhook = Webhook::hold(tx, &permit, &args.webhook_id, Lock::Shared).await?;
        let target = find_endpoint(tx, &permit, &args.target_endpoint_id).await?;
        if let Some(Endpoint { id, slug, .. }) = &target {
            if *id == webhook.endpoint_id {
                return Err(Error::invalid(format!(
                    "{slug} is the webhook's own endpoint, not a route; to pass it by, name other queues in the rules"
                )));
            }
            if tx
                .execute(
                    "DELETE FROM routes WHERE webhook_id = $1 AND endpoint_id = $2",
                    &[&webhook.id, id],
                )
                .await?
                > 0
            {
                let before = json!({"webhook_id": webhook.id, "target_endpoint_id": id, "target_slug": slug});
                Entry::new(&permit, Verb::RemoveWebhookRoute)
                    .before(&before)
                    .record(tx)
                    .await?;
            }
        }
        let target_endpoint_id =
            target.map_or(args.target_endpoint_id, |target| target.id.to_string());
        Ok(Unrouted {
            webhook_id: webhook.id,
            target_endpoint_id,
            removed: true,
        })
    };
    node.db.legacy_write(remove).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Routes {
    pub webhook_id: WebhookId,
    pub owner_endpoint_id: EndpointId,
    pub routes: Vec<Route>,
}

pub async fn list_webhook_routes(node: Node, permit: Permit, args: WebhookRef) -> Result<Routes> {
    let Webhook {
        id, endpoint_id, ..
    } = Webhook::read(node, &permit, &args.webhook_id).await?;
    let list = async move |tx: &Reader| {
        Ok(Routes {
            routes: of(tx, &id).await?,
            webhook_id: id,
            owner_endpoint_id: endpoint_id,
        })
    };
    node.db.read(list).await
}
