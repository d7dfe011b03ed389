//! Taking a delivery in. It is answered only once its event and todos are on disk.

use std::net::IpAddr;

use axum::http::HeaderMap;
use bytes::Bytes;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{headers, record::Webhook};
use crate::{
    access::Endpoint,
    base::{Code, EndpointId, Error, EventId, OwnerId, Result, Secret, Time, TodoId, sha256},
    db::{Lock, Tx, sql},
    events::{Disposition, NewEvent, Payload, TrustMode},
    node::{Bulk, Node, Stat},
    sources::Delivery,
    todos::{About, Admission, Duplicates, NewTodo, Todo, admit},
};

/// The webhook that an ingest token opens.
#[derive(Debug, Clone)]
pub struct Door {
    webhook: Webhook,
    owner_id: OwnerId,
    token: Secret,
    now: Time,
}

impl Door {
    pub async fn open(node: Node, token: Secret) -> Result<Self> {
        let by_token = sql!(
            "SELECT {}, owner_id, now_ms() FROM webhooks JOIN endpoints ON endpoints.id = endpoint_id WHERE token_hash = $1",
            Webhook::COLUMNS
        );
        let found = node.db.lookup(by_token, &[&token.hash()]).await?;
        let (webhook, owner_id, now) =
            found.ok_or_else(|| Error::not_found("no webhook has this URL; check it with the operator"))?;
        Ok(Self { webhook, owner_id, token, now })
    }

    /// Counts a refusal for the operator to see.
    pub fn note_refusal(&self, node: Node, error: &Error) {
        node.tally.add(Stat::Rejected, &self.webhook.id, &error.code.to_string(), self.now);
    }
}

pub struct Arrival {
    pub headers: HeaderMap,
    /// As sent, which is what a signature covers.
    pub raw: Bytes,
    /// With gzip undone.
    pub body: Bytes,
    pub from: IpAddr,
}

#[derive(Debug, Serialize)]
pub struct Placed {
    id: TodoId,
    endpoint_id: EndpointId,
    queue: String,
    created: bool,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Answer {
    event_id: EventId,
    verified: bool,
    trust_mode: TrustMode,
    id: Option<TodoId>,
    queue: Option<String>,
    created: usize,
    todos: Vec<Placed>,
}

pub async fn receive(node: Node, door: &Door, arrival: Arrival) -> Result<Answer> {
    node.rates.deliveries.check(&door.webhook.id)?;
    let reading = door.clone();
    let (event, duplicates) = Bulk::work(arrival.body.len(), move || read(&reading, arrival)).await?;
    let webhook = door.webhook.clone();
    let store = async move |tx: &Tx| {
        let endpoint = Endpoint::hold(tx, &webhook.endpoint_id, Lock::Shared).await?;
        if !endpoint.is_active() {
            return Err(Code::Gone.because("no live endpoint is left to take this delivery; tell the operator"));
        }
        let (event_id, todos, created) = match admit(tx, &event, &duplicates, endpoint.now).await? {
            Admission::Duplicate(id) => (id, Todo::of_event(tx, id).await?, false),
            Admission::New(event_id) => {
                let (source, event_kind, payload_size) = (event.source, event.event_type, event.body.len() as i64);
                let about = About { source, kind: "webhook".into(), event_kind, payload_size, ..About::default() };
                let todo = NewTodo { queue: webhook.target_queue, event_id, title: event.title, about };
                (event_id, vec![todo.insert(node, tx, &endpoint).await?], true)
            }
        };
        let place =
            |Todo { head, .. }| Placed { id: head.id, endpoint_id: head.endpoint_id, queue: head.queue, created };
        let todos: Vec<_> = todos.into_iter().map(place).collect();
        let (id, queue) = todos.first().map(|first| (first.id.clone(), first.queue.clone())).unzip();
        let created = if created { todos.len() } else { 0 };
        Ok(Answer { event_id, verified: false, trust_mode: event.trust_mode, id, queue, created, todos })
    };
    let answer = node.db.write(store).await?;
    node.tally.add(
        Stat::Delivered,
        &door.webhook.id,
        if answer.created > 0 { "routed" } else { "duplicate" },
        door.now,
    );
    Ok(answer)
}

fn read(door: &Door, arrival: Arrival) -> (NewEvent, Duplicates) {
    let (webhook, stored_headers) = (&door.webhook, headers::redact(&arrival.headers, &door.token));
    let content_type = stored_headers.get("content-type").cloned();
    let payload = Payload::read(&arrival.body, content_type.as_deref()).outline();
    let identity =
        webhook.source.identify(&Delivery { headers: &arrival.headers, raw: &arrival.raw, payload: &payload });
    let duplicates = match &identity.delivery_id {
        Some(id) => Duplicates::Ever(sha256(format!("{} id {id}", webhook.id))),
        None => Duplicates::WhileLive(sha256(format!("{} body {}", webhook.id, hex::encode(sha256(&arrival.body))))),
    };
    let event = NewEvent {
        owner_id: door.owner_id.clone(),
        webhook_id: Some(webhook.id.clone()),
        source: webhook.source.to_string(),
        event_type: identity.kind,
        title: identity.title,
        trust_mode: TrustMode::Token,
        verify_detail: None,
        external_id: identity.delivery_id,
        content_type,
        source_ip: Some(arrival.from.to_string()),
        headers: stored_headers,
        body: arrival.body,
        disposition: Disposition::Routed,
        routing: None,
    };
    (event, duplicates)
}
