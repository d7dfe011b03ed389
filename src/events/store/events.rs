//! Storing and finding one event.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::bodies;
use crate::{
    base::{Error, EventId, OwnerId, Result, Time, WebhookId},
    db::{Encode, Reader, Tx, record, sql},
    events::event::{Disposition, NewEvent, TrustMode},
};

record! {
    #[derive(Debug, Clone)]
    pub struct Event in "events" {
        pub id: EventId,
        pub owner_id: OwnerId,
        pub webhook_id: Option<WebhookId>,
        pub source: String,
        pub event_type: Option<String>,
        pub title: String,
        pub subject: Option<String>,
        pub trust_mode: TrustMode,
        /// How the signature was checked; `None` if there was none.
        pub verify_detail: Option<String>,
        pub external_id: Option<String>,
        pub content_type: Option<String>,
        pub source_ip: Option<String>,
        pub payload_size: i64,
        pub received_at: Time,
        pub disposition: Disposition,
        pub routing: Option<Value>,
    }
}

impl Event {
    /// Returns `NotFound` for another owner's event, so that ids cannot be probed.
    pub async fn find(reader: &Reader, owner: &OwnerId, id: EventId) -> Result<Self> {
        let select = sql!(
            "SELECT {}
             FROM events
             WHERE id = $1 AND owner_id = $2",
            Event::COLUMNS
        );
        let event = reader.optional(select, &[&id, owner]).await?;
        event.ok_or_else(|| Self::not_found(id))
    }

    pub fn not_found(id: EventId) -> Error {
        Error::not_found(format!("no event {id}"))
    }
}

const INSERT: &str = "
    INSERT INTO events (
        owner_id, webhook_id, duplicate_key, source, event_type, title, trust_mode,
        verify_detail, external_id, content_type, source_ip, payload_size, disposition,
        routing, subject, received_at
    )
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, now_ms())
    ON CONFLICT (duplicate_key) WHERE duplicate_key IS NOT NULL DO NOTHING
    RETURNING id, duplicate_key";

/// The parameters of [`INSERT`].
struct Row<'a> {
    event: &'a NewEvent,
    duplicate_key: Option<&'a Vec<u8>>,
    payload_size: i64,
}

impl<'a> Row<'a> {
    fn new(event: &'a NewEvent, duplicate_key: Option<&'a Vec<u8>>) -> Self {
        Self {
            event,
            duplicate_key,
            payload_size: event.body.len() as i64,
        }
    }

    fn params(&self) -> [&dyn Encode; 15] {
        let event = self.event;
        [
            &event.owner_id,
            &event.webhook_id,
            &self.duplicate_key,
            &event.source,
            &event.event_type,
            &event.title,
            &event.trust_mode,
            &event.verify_detail,
            &event.external_id,
            &event.content_type,
            &event.source_ip,
            &self.payload_size,
            &event.disposition,
            &event.routing,
            &event.subject,
        ]
    }
}

impl NewEvent {
    /// Stores the event with its body. Returns `None`, and stores nothing, if another event has
    /// this duplicate key.
    pub async fn insert(
        &self,
        tx: &Tx,
        duplicate_key: Option<&Vec<u8>>,
    ) -> Result<Option<EventId>> {
        let row = Row::new(self, duplicate_key);
        let id = tx.optional(INSERT, &row.params()).await?;
        if let Some(id) = id {
            bodies::insert(tx, id, self).await?;
        }
        Ok(id)
    }

    /// Like [`Self::insert`], for several events by their duplicate keys. Returns the id of each
    /// that was stored.
    ///
    /// An insert waits for another job's insert of the same key. The keys are in order, so two jobs
    /// cannot wait for each other.
    pub async fn insert_all(
        tx: &Tx,
        by_key: &BTreeMap<&Vec<u8>, &Self>,
    ) -> Result<HashMap<Vec<u8>, EventId>> {
        let mut rows = Vec::new();
        for (key, event) in by_key {
            rows.push(Row::new(event, Some(key)));
        }
        let params: Vec<_> = rows.iter().map(Row::params).collect();
        let inserted: Vec<(EventId, Vec<u8>)> = tx.insert_all(INSERT, &params).await?;

        let mut ids = HashMap::new();
        for (id, key) in inserted {
            bodies::insert(tx, id, by_key[&key]).await?;
            ids.insert(key, id);
        }
        Ok(ids)
    }
}

/// Returns the trace of an event, if it has one.
pub(in crate::events) async fn trace_of(reader: &Reader, id: EventId) -> Result<Option<Value>> {
    let select = "SELECT routing FROM events WHERE id = $1";
    let row: Option<Option<Value>> = reader.optional(select, &[&id]).await?;
    Ok(row.flatten())
}
