//! Events as webhooks use them: how a delivery was routed, and lists of deliveries.
//!
//! A list writes `id + 0`, as the indexes by owner, webhook and subject do. That keeps PostgreSQL from
//! walking back through the primary key, past everyone's events, to find the few that match.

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
#[derive(Clone)]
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

    /// The owner's event with this id.
    pub fn one(owner: OwnerId, id: EventId) -> Self {
        Self {
            after: id.saturating_sub(1),
            before: id.saturating_add(1),
            ..Self::newest(owner, 1)
        }
    }

    /// The parameters that every list of events starts with. `$1` is the statement's `own`, `$2` is
    /// the owner, and `$3` to `$8` are those of [`COMMON_CONDITIONS`].
    fn params<'a>(&'a self, own: &'a dyn Encode) -> Vec<&'a dyn Encode> {
        vec![
            own,
            &self.owner,
            &self.after,
            &self.before,
            &self.received_from,
            &self.source,
            &self.event_type,
            &self.disposition,
        ]
    }
}

/// The conditions that every list of events has.
const COMMON_CONDITIONS: &str = "
    id + 0 > $3 AND id + 0 < $4
    AND received_at >= $5
    AND (CAST($6 AS TEXT) IS NULL OR source = $6)
    AND (CAST($7 AS TEXT) IS NULL OR lower(event_type) = lower($7))
    AND (CAST($8 AS TEXT) IS NULL OR disposition = $8)";

/// Like [`list`], of the events that belong to these endpoints.
///
/// A delivery belongs to the endpoint that has its webhook. An event with no webhook, such as a push
/// or a delivery to a webhook that has been deleted, belongs to the endpoints that have its todos,
/// and is listed only if all of those are given.
pub async fn list_of_endpoints(
    reader: &Reader,
    filter: &Filter,
    endpoint_ids: &Vec<String>,
) -> Result<Vec<Event>> {
    let of_endpoints = sql!(
        "SELECT {} FROM events
         WHERE owner_id = $2 AND {COMMON_CONDITIONS}
            AND (CAST($9 AS TEXT) IS NULL OR subject = $9)
            AND (CAST($10 AS TEXT) IS NULL OR webhook_id = $10)
            AND 1 = COALESCE(
                (SELECT CASE WHEN endpoint_id IN ids($1) THEN 1 ELSE 0 END
                 FROM webhooks WHERE webhooks.id = events.webhook_id),
                (SELECT min(CASE WHEN endpoint_id IN ids($1) THEN 1 ELSE 0 END)
                 FROM todos WHERE todos.event_id = events.id))
         ORDER BY id + 0 DESC LIMIT $11",
        Event::COLUMNS
    );
    let mut params = filter.params(endpoint_ids);
    params.push(&filter.subject);
    params.push(&filter.webhook);
    params.push(&filter.limit);
    reader.all(of_endpoints, &params).await
}

/// Those of these events that pass the filter, newest first. The filter's limit does not apply.
pub async fn list_among(
    reader: &Reader,
    filter: &Filter,
    ids: &Vec<EventId>,
) -> Result<Vec<Event>> {
    // `|| ''` leaves the planner only the primary key.
    let among = sql!(
        "SELECT {} FROM events
         WHERE id IN numbers($1) AND owner_id || '' = $2 AND {COMMON_CONDITIONS}
            AND (CAST($9 AS TEXT) IS NULL OR subject || '' = $9)
            AND (CAST($10 AS TEXT) IS NULL OR webhook_id || '' = $10)
         ORDER BY id + 0 DESC",
        Event::COLUMNS
    );
    let mut params = filter.params(ids);
    params.push(&filter.subject);
    params.push(&filter.webhook);
    reader.all(among, &params).await
}

/// Newest first.
pub async fn list(reader: &Reader, filter: &Filter) -> Result<Vec<Event>> {
    let mut params = filter.params(&filter.limit);
    if let Some(subject) = &filter.subject {
        let of_subject = sql!(
            "SELECT {} FROM events
             WHERE owner_id = $2 AND subject = $9 AND {COMMON_CONDITIONS}
                AND (CAST($10 AS TEXT) IS NULL OR webhook_id = $10)
             ORDER BY id + 0 DESC LIMIT $1",
            Event::COLUMNS
        );
        params.push(subject);
        params.push(&filter.webhook);
        return reader.all(of_subject, &params).await;
    }

    let Some(webhook) = &filter.webhook else {
        let of_owner = sql!(
            "SELECT {} FROM events
             WHERE owner_id = $2 AND {COMMON_CONDITIONS}
             ORDER BY id + 0 DESC LIMIT $1",
            Event::COLUMNS
        );
        return reader.all(of_owner, &params).await;
    };

    // All of a webhook's events have one owner, so only the first is asked for it. A condition on
    // each row would make PostgreSQL expect few, and sort them all.
    let of_webhook = sql!(
        "SELECT {} FROM events
         WHERE webhook_id = $9 AND {COMMON_CONDITIONS}
            AND $2 = (SELECT owner_id FROM events WHERE webhook_id = $9 ORDER BY id + 0 LIMIT 1)
         ORDER BY id + 0 DESC LIMIT $1",
        Event::COLUMNS
    );
    params.push(webhook);
    reader.all(of_webhook, &params).await
}
