//! The table `holds`, which has a row for each quarantined delivery.

use crate::{
    base::{EndpointId, EventId, OwnerId, Result, Time, WebhookId},
    db::{Lock, Reader, Tx, record, sql},
    webhooks::routing::{
        trace::{QuarantineReason, Trace},
        webhook::Webhook,
    },
};

record! {
    #[derive(Debug, Clone)]
    pub struct QuarantineRow in "holds" {
        pub webhook_id: WebhookId,
        pub reason: QuarantineReason,
        /// With `queue`, where a release goes once the webhook has been deleted. `None` until then.
        pub endpoint_id: Option<EndpointId>,
        pub queue: Option<String>,
    }
}

pub async fn find(reader: &Reader, event: EventId) -> Result<Option<QuarantineRow>> {
    let statement = sql!(
        "SELECT {} FROM holds WHERE event_id = $1",
        QuarantineRow::COLUMNS
    );
    reader.optional(statement, &[&event]).await
}

/// For any reason but a stranger's, which takes [`insert_from_stranger`].
pub async fn insert(
    tx: &Tx,
    webhook: &Webhook,
    event: EventId,
    reason: QuarantineReason,
) -> Result<()> {
    tx.defer(
        "INSERT INTO holds (event_id, owner_id, webhook_id, reason) VALUES ($1, $2, $3, $4)",
        &[&event, &webhook.owner_id, &webhook.id, &reason],
    )
    .await
}

/// Gives a stranger's delivery the number after the webhook's newest, and returns that number.
pub async fn insert_from_stranger(tx: &Tx, webhook: &Webhook, event: EventId) -> Result<i64> {
    // Without the lock, deliveries that arrive together would share a number.
    tx.lock(&format!("strangers of {}", webhook.id), Lock::Exclusive);
    tx.one(
        "INSERT INTO holds (event_id, owner_id, webhook_id, reason, stranger_number)
         VALUES ($1, $2, $3, 'untrusted_actor', (
            SELECT COALESCE(max(stranger_number), 0) + 1 FROM holds
            WHERE webhook_id = $3 AND stranger_number IS NOT NULL
         ))
         RETURNING stranger_number",
        &[&event, &webhook.owner_id, &webhook.id],
    )
    .await
}

/// Removes the oldest stranger's delivery if its number is at most `number`, and returns its event.
/// A row that is locked is being released, and is left alone.
pub async fn delete_oldest_stranger(
    tx: &Tx,
    webhook: &WebhookId,
    number: i64,
) -> Result<Option<EventId>> {
    tx.optional(
        "DELETE FROM holds
         WHERE event_id = (
            SELECT event_id FROM holds
            WHERE webhook_id = $1 AND stranger_number <= $2
            ORDER BY stranger_number LIMIT 1
            FOR UPDATE SKIP LOCKED
         )
         RETURNING event_id",
        &[webhook, &number],
    )
    .await
}

/// Returns false if the event was not quarantined.
pub async fn delete(tx: &Tx, event: EventId) -> Result<bool> {
    let statement = "DELETE FROM holds WHERE event_id = $1";
    let deleted = tx.execute(statement, &[&event]).await?;
    Ok(deleted > 0)
}

pub async fn has_any(
    reader: &Reader,
    webhook: &WebhookId,
    reason: QuarantineReason,
) -> Result<bool> {
    let statement = "SELECT EXISTS (SELECT 1 FROM holds WHERE webhook_id = $1 AND reason = $2)";
    reader.one(statement, &[webhook, &reason]).await
}

/// Records where a webhook's quarantined deliveries go, before the webhook is deleted.
pub async fn keep_destination(tx: &Tx, webhook: &Webhook) -> Result<()> {
    tx.execute(
        "UPDATE holds SET endpoint_id = $2, queue = $3 WHERE webhook_id = $1",
        &[&webhook.id, &webhook.endpoint_id, &webhook.target_queue],
    )
    .await?;
    Ok(())
}

/// Gives `to` the quarantined deliveries of the deleted webhooks of `from`.
pub async fn hand_over(tx: &Tx, from: &EndpointId, to: &EndpointId) -> Result<()> {
    let statement = "UPDATE holds SET endpoint_id = $2 WHERE endpoint_id = $1";
    tx.execute(statement, &[from, to]).await?;
    Ok(())
}

record! {
    pub struct Listed in "holds" {
        pub event_id: EventId,
        pub webhook_id: WebhookId,
        pub reason: QuarantineReason,
        pub title: String = "events.title",
        pub received_at: Time = "events.received_at",
        pub trace: Trace = "events.routing",
    }
}

pub struct Filter {
    pub owner: OwnerId,
    pub webhook: Option<WebhookId>,
    pub reason: Option<QuarantineReason>,
    pub before: EventId,
    pub limit: i64,
}

/// Newest first. Each combination of filters has its own statement and index, so that a page reads
/// only the rows that it shows.
///
/// `|| ''` keeps the planner off the owner's index where the webhook's is wanted. `event_id + 0` is
/// how those indexes spell it, which keeps the planner off the primary keys.
pub async fn list(reader: &Reader, filter: &Filter) -> Result<Vec<Listed>> {
    let Filter {
        owner,
        before,
        limit,
        ..
    } = filter;
    match (&filter.webhook, &filter.reason) {
        (None, None) => {
            let statement = sql!(
                "SELECT {} FROM holds JOIN events ON events.id = event_id
                 WHERE holds.owner_id = $1 AND event_id + 0 < $2
                 ORDER BY event_id + 0 DESC LIMIT $3",
                Listed::COLUMNS
            );
            reader.all(statement, &[owner, before, limit]).await
        }
        (None, Some(reason)) => {
            let statement = sql!(
                "SELECT {} FROM holds JOIN events ON events.id = event_id
                 WHERE holds.owner_id = $1 AND reason = $4 AND event_id + 0 < $2
                 ORDER BY event_id + 0 DESC LIMIT $3",
                Listed::COLUMNS
            );
            reader.all(statement, &[owner, before, limit, reason]).await
        }
        (Some(webhook), None) => {
            let statement = sql!(
                "SELECT {} FROM holds JOIN events ON events.id = event_id
                 WHERE holds.owner_id || '' = $1 AND holds.webhook_id = $4 AND event_id + 0 < $2
                 ORDER BY event_id + 0 DESC LIMIT $3",
                Listed::COLUMNS
            );
            reader
                .all(statement, &[owner, before, limit, webhook])
                .await
        }
        (Some(webhook), Some(reason)) => {
            let statement = sql!(
                "SELECT {} FROM holds JOIN events ON events.id = event_id
                 WHERE holds.owner_id || '' = $1 AND holds.webhook_id = $4 AND reason = $5
                    AND event_id + 0 < $2
                 ORDER BY event_id + 0 DESC LIMIT $3",
                Listed::COLUMNS
            );
            reader
                .all(statement, &[owner, before, limit, webhook, reason])
                .await
        }
    }
}
