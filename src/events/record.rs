//! An event's record. Its bytes are stored once, exactly, however many todos point at them.

use std::collections::BTreeMap;

use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Payload;
use crate::{
    base::{Error, EventId, OwnerId, Result, Time, WebhookId},
    db::{Cells, Decode, Reader, Tx, json_columns, record, sql, word_columns},
    node::{BodyBudget, Node, Reservation},
};

/// Lower-case names, with secrets already redacted.
pub type Headers = BTreeMap<String, String>;

json_columns!(Headers);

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
pub enum Disposition {
    Routed,
    Dropped,
    Faulted,
    Quarantined,
}

/// What proved the sender: the secret URL, a signature, or one of our own credentials.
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
pub enum TrustMode {
    Token,
    Signed,
    Internal,
}

word_columns!(Disposition, TrustMode);

#[derive(Debug, Clone)]
pub struct NewEvent {
    pub owner_id: OwnerId,
    pub webhook_id: Option<WebhookId>,
    pub source: String,
    pub event_type: Option<String>,
    pub title: String,
    pub trust_mode: TrustMode,
    pub verify_detail: Option<String>,
    pub external_id: Option<String>,
    pub content_type: Option<String>,
    pub source_ip: Option<String>,
    pub headers: Headers,
    pub body: Bytes,
    /// The body is its own payload, which spares each reader checking and compacting it.
    pub is_payload: bool,
    pub disposition: Disposition,
    pub routing: Option<Value>,
}

impl NewEvent {
    /// An event that no webhook brought: a push or a hand-off.
    pub fn internal(owner: &OwnerId, source: &str, title: String, payload: Option<&Value>) -> Self {
        Self {
            owner_id: owner.clone(),
            webhook_id: None,
            source: source.into(),
            event_type: None,
            title,
            trust_mode: TrustMode::Internal,
            verify_detail: None,
            external_id: None,
            content_type: Some("application/json".into()),
            source_ip: None,
            headers: Headers::from([("content-type".into(), "application/json".into())]),
            body: payload.map_or("{}".into(), Value::to_string).into(),
            is_payload: false,
            disposition: Disposition::Routed,
            routing: None,
        }
    }

    /// Stores it, unless another event has this duplicate key.
    pub async fn insert(
        &self,
        tx: &Tx,
        duplicate_key: Option<&Vec<u8>>,
    ) -> Result<Option<EventId>> {
        let id: Option<EventId> = tx
            .optional(
                "INSERT INTO events (owner_id, webhook_id, duplicate_key, source, event_type, title, trust_mode, verify_detail,
                    external_id, content_type, source_ip, payload_size, received_at, disposition, routing)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, now_ms(), $13, $14)
                 ON CONFLICT (duplicate_key) WHERE duplicate_key IS NOT NULL DO NOTHING RETURNING id",
                &[
                    &self.owner_id, &self.webhook_id, &duplicate_key, &self.source, &self.event_type, &self.title,
                    &self.trust_mode, &self.verify_detail, &self.external_id, &self.content_type, &self.source_ip,
                    &(self.body.len() as i64), &self.disposition, &self.routing,
                ],
            )
            .await?;
        if let Some(id) = id {
            tx.defer(
                "INSERT INTO bodies (event_id, headers, bytes, is_payload) VALUES ($1, $2, $3, $4)",
                &[&id, &self.headers, &self.body, &self.is_payload],
            )
            .await?;
        }
        Ok(id)
    }
}

record! {
    #[derive(Debug, Clone)]
    pub struct Event in "events" {
        pub id: EventId,
        pub owner_id: OwnerId,
        pub webhook_id: Option<WebhookId>,
        pub source: String,
        pub event_type: Option<String>,
        pub title: String,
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
    pub async fn find(reader: &Reader, owner: &OwnerId, id: EventId) -> Result<Self> {
        let by_id = sql!(
            "SELECT {} FROM events WHERE id = $1 AND owner_id = $2",
            Event::COLUMNS
        );
        reader
            .optional(by_id, &[&id, owner])
            .await?
            .ok_or_else(|| Error::not_found(format!("no event {id}")))
    }
}

/// A stored body, read back under the cap on bytes in flight.
#[derive(Debug, Clone)]
pub struct Body {
    pub headers: Headers,
    pub bytes: Bytes,
    pub content_type: Option<String>,
    pub routing: Option<Value>,
    pub room: Reservation,
    is_payload: bool,
}

/// A body that may have been left out of its row.
#[derive(Debug, Clone, Default)]
pub struct MaybeBody(pub Option<Body>);

impl Decode for MaybeBody {
    fn decode(cells: &mut Cells) -> Result<Self> {
        let (headers, bytes, is_payload, content_type, routing): (
            Option<_>,
            Option<_>,
            Option<_>,
            _,
            _,
        ) = Decode::decode(cells)?;
        let room = Reservation::default();
        let body = |(headers, bytes)| Body {
            headers,
            bytes,
            is_payload: is_payload == Some(true),
            content_type,
            routing,
            room,
        };
        Ok(Self(headers.zip(bytes).map(body)))
    }
}

const BODY: &str = "headers, bytes, is_payload, content_type, routing";
/// A job may read a body up to this size without holding up others.
const LARGEST_IN_A_JOB: usize = 64 << 10;

impl Body {
    /// SQL that adds a [`MaybeBody`] to each row of `rows`: that of its `event_id`, if it is small.
    /// `+ 0` hides the statistics on which PostgreSQL would choose to walk all events in order.
    pub fn beside(rows: &str) -> String {
        format!(
            "SELECT found.*, {BODY} FROM ({rows}) AS found LEFT JOIN events ON events.id = found.event_id + 0
             LEFT JOIN bodies ON bodies.event_id = found.event_id + 0 AND payload_size <= {LARGEST_IN_A_JOB}"
        )
    }

    /// `size` is the event's `payload_size`, and counts against the share of `holder`.
    /// The caller has already shown a right to the event.
    pub async fn read(node: Node, holder: &str, id: EventId, size: i64) -> Result<Self> {
        let read = sql!("SELECT {BODY} FROM bodies JOIN events ON id = event_id WHERE id = $1");
        let room = node.body_budget.reserve(holder, size as usize).await;
        let found: Option<MaybeBody> = match size as usize <= BodyBudget::SMALL {
            true => node.db.lookup(read, &[&id]).await?,
            false => {
                node.db
                    .read(async move |tx| tx.optional(read, &[&id]).await)
                    .await?
            }
        };
        let body = found
            .unwrap_or_default()
            .0
            .ok_or_else(|| Error::not_found(format!("no event {id}")))?;
        Ok(Self { room, ..body })
    }

    /// Parses the whole body, so call it inside [`BodyBudget::work`].
    pub fn payload(&self) -> Payload {
        let as_stored = self
            .is_payload
            .then(|| Payload::checked_before(&self.bytes))
            .flatten();
        as_stored.unwrap_or_else(|| Payload::read(&self.bytes, self.content_type.as_deref()))
    }
}
