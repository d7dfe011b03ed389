//! Storing an event's body, and reading it back within the body budget.

use bytes::Bytes;
use serde_json::Value;

use crate::{
    base::{Error, EventId, Result},
    db::{Cells, Decode, Reader, Tx},
    events::{
        event::{Headers, NewEvent},
        payload::Payload,
    },
    node::{BodyBudget, Node, Reservation},
};

/// A stored body, with what is needed to show it.
#[derive(Debug, Clone)]
pub struct Body {
    pub headers: Headers,
    pub bytes: Bytes,
    pub content_type: Option<String>,
    pub routing: Option<Value>,
    /// The body's part of the body budget. Keep it for as long as the bytes are in memory.
    pub reservation: Reservation,
    is_payload: bool,
}

/// The columns `headers, bytes, is_payload, content_type, routing` of an outer join with `bodies`
/// and `events`, which may have found no body.
#[derive(Debug, Clone, Default)]
pub struct MaybeBody(pub Option<Body>);

impl Decode for MaybeBody {
    fn decode(cells: &mut Cells) -> Result<Self> {
        let headers: Option<Headers> = Decode::decode(cells)?;
        let bytes: Option<Bytes> = Decode::decode(cells)?;
        let is_payload: Option<bool> = Decode::decode(cells)?;
        let content_type = Decode::decode(cells)?;
        let routing = Decode::decode(cells)?;
        let (Some(headers), Some(bytes)) = (headers, bytes) else {
            return Ok(Self(None));
        };
        Ok(Self(Some(Body {
            headers,
            bytes,
            content_type,
            routing,
            reservation: Reservation::default(),
            is_payload: is_payload == Some(true),
        })))
    }
}

impl Body {
    /// A write job may read a body of up to this many bytes without holding up other jobs.
    pub const LARGEST_IN_A_JOB: usize = 64 << 10;

    /// Reads the body of an event to which the caller has already shown a right. `size` is the
    /// event's `payload_size`, and is reserved from `share`, an endpoint's or an owner's id.
    pub async fn read(node: Node, share: &str, id: EventId, size: i64) -> Result<Self> {
        let size = size as usize;
        let reservation = node.body_budget.reserve(share, size).await;
        let job = async move |reader: &Reader| select(reader, id).await;
        let found = if size <= BodyBudget::SMALL {
            node.db.read_by_key(job).await?
        } else {
            node.db.read(job).await?
        };
        let body = found.ok_or_else(|| Error::not_found(format!("no event {id}")))?;
        Ok(Self {
            reservation,
            ..body
        })
    }

    /// Parses the whole body, so call it inside `node.work.run`.
    pub fn payload(&self) -> Payload {
        if self.is_payload
            && let Some(payload) = Payload::from_checked(&self.bytes)
        {
            return payload;
        }
        Payload::read(&self.bytes, self.content_type.as_deref())
    }
}

async fn select(reader: &Reader, id: EventId) -> Result<Option<Body>> {
    let select = "
        SELECT headers, bytes, is_payload, content_type, routing
        FROM bodies
        JOIN events ON events.id = bodies.event_id
        WHERE events.id = $1";
    let row: Option<MaybeBody> = reader.optional(select, &[&id]).await?;
    Ok(row.and_then(|MaybeBody(body)| body))
}

pub(super) async fn insert(tx: &Tx, id: EventId, event: &NewEvent) -> Result<()> {
    let insert = "
        INSERT INTO bodies (event_id, headers, bytes, is_payload)
        VALUES ($1, $2, $3, $4)";
    tx.defer_row(
        insert,
        &[&id, &event.headers, &event.body, &event.is_payload],
    )
    .await
}
