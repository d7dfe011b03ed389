//! The table `webhooks`.

use crate::{
    base::{EndpointId, OwnerId, Result, Time, Version, WebhookId},
    db::{Reader, Tx, record, sql},
    sources::Source,
    webhooks::routing::{trusted_actors::TrustedActors, webhook::Webhook},
};

/// Who makes a webhook.
#[derive(Debug, Clone)]
pub struct Maker {
    /// As history names it.
    pub actor: String,
    /// Only a webhook that an endpoint makes for itself counts towards its ceiling.
    pub is_endpoint: bool,
}

pub async fn insert(tx: &Tx, webhook: &Webhook, maker: &Maker) -> Result<()> {
    tx.execute(
        "INSERT INTO webhooks (
            id, owner_id, endpoint_id, source, target_queue, secret_origin, hmac, trust, rules,
            version, made_by, in_ceiling, created_at
         )
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, now_ms())",
        &[
            &webhook.id,
            &webhook.owner_id,
            &webhook.endpoint_id,
            &webhook.source,
            &webhook.target_queue,
            &webhook.secret_origin,
            &webhook.hmac,
            &webhook.trust,
            &webhook.rules,
            &webhook.version,
            &maker.actor,
            &maker.is_endpoint,
        ],
    )
    .await?;
    Ok(())
}

pub async fn find(reader: &Reader, id: &str) -> Result<Option<Webhook>> {
    let statement = sql!("SELECT {} FROM webhooks WHERE id = $1", Webhook::COLUMNS);
    reader.optional(statement, &[&id]).await
}

/// Locks the row of one of this endpoint's webhooks, for a change.
pub async fn lock(tx: &Tx, id: &str, endpoint: &EndpointId) -> Result<Option<Webhook>> {
    let statement = sql!(
        "SELECT {} FROM webhooks WHERE id = $1 AND endpoint_id = $2 FOR UPDATE",
        Webhook::COLUMNS
    );
    tx.optional(statement, &[&id, endpoint]).await
}

/// A webhook and its targets, as one statement saw them.
#[derive(Debug)]
pub struct WebhookWithTargets {
    pub webhook: Webhook,
    /// The webhook's own endpoint, then those that it has a route to, oldest route first.
    pub target_ids: Vec<EndpointId>,
}

pub async fn find_with_targets(
    reader: &Reader,
    id: &WebhookId,
) -> Result<Option<WebhookWithTargets>> {
    let statement = sql!(
        "SELECT {}, (
            SELECT string_agg(routes.endpoint_id, ' ' ORDER BY routes.id)
            FROM routes
            WHERE routes.webhook_id = webhooks.id
         )
         FROM webhooks
         WHERE id = $1",
        Webhook::COLUMNS
    );
    let row: Option<(Webhook, Option<String>)> = reader.optional(statement, &[id]).await?;
    let Some((webhook, routed_ids)) = row else {
        return Ok(None);
    };
    let mut target_ids = vec![webhook.endpoint_id.clone()];
    for id in routed_ids.unwrap_or_default().split_whitespace() {
        target_ids.push(id.to_owned().into());
    }
    Ok(Some(WebhookWithTargets {
        webhook,
        target_ids,
    }))
}

/// The oldest of an endpoint's webhooks that has this source and queue.
pub async fn find_alike(
    reader: &Reader,
    endpoint: &EndpointId,
    source: Source,
    queue: &str,
) -> Result<Option<Webhook>> {
    let statement = sql!(
        "SELECT {} FROM webhooks
         WHERE endpoint_id = $1 AND source = $2 AND target_queue = $3
         ORDER BY id LIMIT 1",
        Webhook::COLUMNS
    );
    reader
        .optional(statement, &[endpoint, &source, &queue])
        .await
}

/// The webhooks that have this endpoint as a target, oldest first.
pub async fn feeding(reader: &Reader, endpoint: &EndpointId) -> Result<Vec<Webhook>> {
    let statement = sql!(
        "SELECT {} FROM webhooks
         WHERE id IN (
            SELECT id FROM webhooks WHERE endpoint_id = $1
            UNION SELECT webhook_id FROM routes WHERE endpoint_id = $1
         )
         ORDER BY id",
        Webhook::COLUMNS
    );
    reader.all(statement, &[endpoint]).await
}

/// Like [`feeding`], and locks their rows.
pub async fn lock_feeding(tx: &Tx, endpoint: &EndpointId) -> Result<Vec<Webhook>> {
    let statement = sql!(
        "SELECT {} FROM webhooks
         WHERE id IN (
            SELECT id FROM webhooks WHERE endpoint_id = $1
            UNION SELECT webhook_id FROM routes WHERE endpoint_id = $1
         )
         ORDER BY id
         FOR UPDATE",
        Webhook::COLUMNS
    );
    tx.all(statement, &[endpoint]).await
}

record! {
    pub struct Provenance in "webhooks" {
        pub id: WebhookId,
        pub endpoint_id: EndpointId,
        pub source: Source,
        pub made_by: String,
        pub created_at: Time,
        pub rotated_at: Option<Time>,
    }
}

/// Who made each of an owner's webhooks and when, oldest first.
pub async fn provenances(reader: &Reader, owner: &OwnerId) -> Result<Vec<Provenance>> {
    let statement = sql!(
        "SELECT {} FROM webhooks WHERE owner_id = $1 ORDER BY id",
        Provenance::COLUMNS
    );
    reader.all(statement, &[owner]).await
}

pub async fn count_in_ceiling(reader: &Reader, endpoint: &EndpointId) -> Result<i64> {
    let statement = "SELECT count(*) FROM webhooks WHERE endpoint_id = $1 AND in_ceiling = 1";
    reader.one(statement, &[endpoint]).await
}

/// Stores a change to a webhook whose row is locked, and raises its version.
pub async fn save(tx: &Tx, webhook: &mut Webhook) -> Result<()> {
    webhook.version = tx
        .one(
            "UPDATE webhooks
             SET secret_origin = $2, trust = $3, rules = $4, version = version + 1
             WHERE id = $1
             RETURNING version",
            &[
                &webhook.id,
                &webhook.secret_origin,
                &webhook.trust,
                &webhook.rules,
            ],
        )
        .await?;
    Ok(())
}

/// Stores a new endpoint, queue and HMAC settings, and raises the version. A webhook that goes to
/// another endpoint is outside that endpoint's ceiling.
pub async fn save_place(tx: &Tx, webhook: &Webhook) -> Result<()> {
    tx.execute(
        "UPDATE webhooks
         SET in_ceiling = CASE WHEN endpoint_id = $2 THEN in_ceiling ELSE 0 END,
             endpoint_id = $2, target_queue = $3, hmac = $4, version = version + 1
         WHERE id = $1",
        &[
            &webhook.id,
            &webhook.endpoint_id,
            &webhook.target_queue,
            &webhook.hmac,
        ],
    )
    .await?;
    Ok(())
}

/// All of an owner's webhooks, each with its name, oldest first.
pub async fn with_names(
    reader: &Reader,
    owner: &OwnerId,
) -> Result<Vec<(Webhook, Option<String>)>> {
    let statement = sql!(
        "SELECT {}, name FROM webhooks WHERE owner_id = $1 ORDER BY id",
        Webhook::COLUMNS
    );
    reader.all(statement, &[owner]).await
}

pub async fn id_by_name(reader: &Reader, owner: &OwnerId, name: &str) -> Result<Option<WebhookId>> {
    let statement = "SELECT id FROM webhooks WHERE owner_id = $1 AND name = $2";
    reader.optional(statement, &[owner, &name]).await
}

/// A name has no bearing on deliveries, so the version stays.
pub async fn set_name(tx: &Tx, id: &WebhookId, name: &str) -> Result<()> {
    let statement = "UPDATE webhooks SET name = $2 WHERE id = $1";
    tx.execute(statement, &[id, &name]).await?;
    Ok(())
}

/// For a change to a webhook's routes, which are not in its row.
pub async fn raise_version(tx: &Tx, id: &WebhookId) -> Result<Version> {
    let statement = "UPDATE webhooks SET version = version + 1 WHERE id = $1 RETURNING version";
    tx.one(statement, &[id]).await
}

/// Records a rotation, and raises the version.
pub async fn mark_rotated(tx: &Tx, id: &WebhookId, at: Time) -> Result<()> {
    let statement = "UPDATE webhooks SET rotated_at = $2, version = version + 1 WHERE id = $1";
    tx.execute(statement, &[id, &at]).await?;
    Ok(())
}

/// From this moment on, `doctor` judges whether the rules ever match.
pub async fn mark_rules_saved(tx: &Tx, id: &WebhookId, at: Time) -> Result<()> {
    let statement = "UPDATE webhooks SET rules_saved_at = $2 WHERE id = $1";
    tx.execute(statement, &[id, &at]).await?;
    Ok(())
}

pub async fn set_earlier_trust(
    tx: &Tx,
    id: &WebhookId,
    list: &Option<TrustedActors>,
) -> Result<()> {
    let statement = "UPDATE webhooks SET earlier_trust = $2 WHERE id = $1";
    tx.defer(statement, &[id, list]).await
}

/// Gives one endpoint's webhooks to another, outside its ceiling. Returns how many there were.
pub async fn hand_over(tx: &Tx, from: &EndpointId, to: &EndpointId) -> Result<u64> {
    tx.execute(
        "UPDATE webhooks
         SET endpoint_id = $2, in_ceiling = 0, version = version + 1
         WHERE endpoint_id = $1",
        &[from, to],
    )
    .await
}

/// Its keys and routes go with it.
pub async fn delete(tx: &Tx, id: &WebhookId) -> Result<()> {
    tx.execute("DELETE FROM webhooks WHERE id = $1", &[id])
        .await?;
    Ok(())
}
