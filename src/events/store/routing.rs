//! Events as webhooks use them: how a delivery was routed, and lists of deliveries.
//!
//! A list bounds its rows with pairs such as `(webhook_id, id) < ($1, $2)`, and orders them by the
//! same pair, so that only that pair's index gives the order. With `webhook_id = $1`, PostgreSQL
//! may walk back through everyone's events to find the few of a quiet webhook.

use crate::{
    base::{EventId, OwnerId, Result, Time, WebhookId},
    db::{Decode, Encode, Reader, Tx, sql},
    events::{Disposition, Event},
};

/// A delivery's disposition, and its trace.
pub async fn outcome<Trace: Decode>(reader: &Reader, id: EventId) -> Result<(Disposition, Trace)> {
    let statement = "SELECT disposition, routing FROM events WHERE id = $1";
    reader.one(statement, &[&id]).await
}

/// Like [`outcome`], and locks the event. Returns `None` if it has been forgotten.
pub async fn lock_outcome<Trace: Decode>(
    tx: &Tx,
    id: EventId,
) -> Result<Option<(Disposition, Trace)>> {
    let statement = "SELECT disposition, routing FROM events WHERE id = $1 FOR UPDATE";
    tx.optional(statement, &[&id]).await
}

pub async fn set_subject(tx: &Tx, id: EventId, subject: &Option<String>) -> Result<()> {
    let statement = "UPDATE events SET subject = $2 WHERE id = $1";
    tx.defer(statement, &[&id, subject]).await
}

/// Records that a delivery has ended otherwise than it was stored.
pub async fn amend(
    tx: &Tx,
    id: EventId,
    disposition: Disposition,
    trace: &dyn Encode,
) -> Result<()> {
    let statement = "UPDATE events SET disposition = $2, routing = $3 WHERE id = $1";
    tx.defer(statement, &[&id, &disposition, trace]).await
}

/// Deletes an event that has no todo, with its body.
pub async fn delete(tx: &Tx, id: EventId) -> Result<()> {
    tx.defer("DELETE FROM events WHERE id = $1", &[&id]).await
}

pub async fn find_of_webhook(
    reader: &Reader,
    webhook: &WebhookId,
    id: EventId,
) -> Result<Option<Event>> {
    let statement = sql!(
        "SELECT {} FROM events WHERE id = $1 AND webhook_id = $2",
        Event::COLUMNS
    );
    reader.optional(statement, &[&id, webhook]).await
}

/// Which of an owner's events to list.
pub struct Filter {
    pub owner: OwnerId,
    pub webhook: Option<String>,
    pub subject: Option<String>,
    /// Only ids above this one.
    pub after: EventId,
    /// Only ids below this one.
    pub before: EventId,
    pub received_from: Time,
    pub source: Option<String>,
    pub event_type: Option<String>,
    pub disposition: Option<Disposition>,
    pub limit: i64,
}

impl Filter {
    /// The newest `limit` of all the owner's events.
    pub fn newest(owner: OwnerId, limit: i64) -> Self {
        Self {
            owner,
            webhook: None,
            subject: None,
            after: 0,
            before: EventId::MAX,
            received_from: Time(0),
            source: None,
            event_type: None,
            disposition: None,
            limit,
        }
    }
}

/// Newest first.
pub async fn list(reader: &Reader, filter: &Filter) -> Result<Vec<Event>> {
    let mut params: Vec<&dyn Encode> = vec![
        &filter.owner,
        &filter.after,
        &filter.before,
        &filter.received_from,
        &filter.source,
        &filter.event_type,
        &filter.disposition,
        &filter.limit,
    ];
    if let Some(subject) = &filter.subject {
        let of_subject = sql!(
            "SELECT {} FROM events
             WHERE owner_id = $1 AND subject IS NOT NULL
                AND (subject, id) > ($9, $2) AND (subject, id) < ($9, $3)
                AND received_at >= $4
                AND (CAST($5 AS TEXT) IS NULL OR source = $5)
                AND (CAST($6 AS TEXT) IS NULL OR lower(event_type) = lower($6))
                AND (CAST($7 AS TEXT) IS NULL OR disposition = $7)
                AND (CAST($10 AS TEXT) IS NULL OR webhook_id = $10)
             ORDER BY subject DESC, id DESC LIMIT $8",
            Event::COLUMNS
        );
        params.push(subject);
        params.push(&filter.webhook);
        return reader.all(of_subject, &params).await;
    }

    let Some(webhook) = &filter.webhook else {
        let of_owner = sql!(
            "SELECT {} FROM events
             WHERE (owner_id, id) > ($1, $2) AND (owner_id, id) < ($1, $3)
                AND received_at >= $4
                AND (CAST($5 AS TEXT) IS NULL OR source = $5)
                AND (CAST($6 AS TEXT) IS NULL OR lower(event_type) = lower($6))
                AND (CAST($7 AS TEXT) IS NULL OR disposition = $7)
             ORDER BY owner_id DESC, id DESC LIMIT $8",
            Event::COLUMNS
        );
        return reader.all(of_owner, &params).await;
    };

    // `|| ''` keeps the planner off the owner's index, since the webhook's is wanted.
    let of_webhook = sql!(
        "SELECT {} FROM events
         WHERE owner_id || '' = $1
            AND (webhook_id, id) > ($9, $2) AND (webhook_id, id) < ($9, $3)
            AND received_at >= $4
            AND (CAST($5 AS TEXT) IS NULL OR source = $5)
            AND (CAST($6 AS TEXT) IS NULL OR lower(event_type) = lower($6))
            AND (CAST($7 AS TEXT) IS NULL OR disposition = $7)
         ORDER BY webhook_id DESC, id DESC LIMIT $8",
        Event::COLUMNS
    );
    params.push(webhook);
    reader.all(of_webhook, &params).await
}
