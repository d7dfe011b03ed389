//! Taking a delivery in. It is answered only once its event and todos are on disk.

use std::{net::IpAddr, sync::Arc};

use axum::http::HeaderMap;
use bytes::Bytes;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{
    decide::{Decided, Outcome, Trace, judge},
    facts::Facts,
    headers,
    place::{Placed, Work, amend},
    quarantine,
    record::Webhook,
    routes,
};
use crate::{
    access::Endpoint,
    base::{
        Code, EndpointId, Error, EventId, Result, Secret, Time, TodoId, WebhookId,
        json::{self, is_false},
        sha256,
    },
    db::{Tx, sql},
    events::{Disposition, NewEvent, Payload, TrustMode},
    node::{Bulk, Node, Stat},
    sources::{Delivery, Handshake, Source},
    todos::{Admission, Duplicates, Todo, admit},
};

/// The webhook that an ingest token opens.
#[derive(Debug, Clone)]
pub struct Door {
    webhook: Webhook,
    targets: Vec<EndpointId>,
    token: Secret,
    sealed_secret: Option<Vec<u8>>,
    now: Time,
}

fn unknown_url() -> Error {
    Error::not_found("no webhook has this URL; check it with the operator")
}

impl Door {
    pub async fn open(node: Node, token: Secret) -> Result<Self> {
        let by_token = sql!(
            "SELECT {}, (SELECT string_agg(routes.endpoint_id, ' ') FROM routes WHERE routes.webhook_id = webhooks.id),
                sealed_secret, now_ms() FROM ingest_keys JOIN webhooks ON webhooks.id = ingest_keys.webhook_id
             WHERE token_hash = $1 AND (expires_at IS NULL OR expires_at > now_ms())",
            Webhook::COLUMNS
        );
        let (webhook, routes, sealed_secret, now): (Webhook, Option<String>, _, _) =
            node.db.lookup(by_token, &[&token.hash()]).await?.ok_or_else(unknown_url)?;
        let routes = routes.iter().flat_map(|ids| ids.split(' ')).map(|id| id.to_owned().into());
        let targets = routes.chain([webhook.endpoint_id.clone()]).collect();
        Ok(Self { webhook, targets, token, sealed_secret, now })
    }

    pub fn id(&self) -> &WebhookId {
        &self.webhook.id
    }

    pub fn source(&self) -> Source {
        self.webhook.source
    }

    /// Counts a refusal for the operator to see.
    pub fn note_refusal(&self, node: Node, error: &Error) {
        node.tally.add(Stat::Rejected, &self.webhook.id, &error.code.to_string(), self.now);
    }

    /// Says how the signature was checked, if the source has one.
    fn verify(&self, node: Node, delivery: &Delivery) -> Result<Option<&'static str>> {
        match &self.sealed_secret {
            Some(sealed) => self.source().verify(delivery, &node.vault.open(sealed)?, self.now).map(Some),
            None if self.webhook.is_signed() => Err(Code::Unavailable.because(
                "this webhook has no signing secret yet; the operator sets it with `switchboard webhook secret`",
            )),
            None => Ok(None),
        }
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

#[derive(Debug)]
pub enum Receipt<T = Answer> {
    Taken(T),
    /// A test of the connection, with the words to echo if it has any. Nothing is stored.
    Handshake(Option<String>),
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
    #[serde(skip_serializing_if = "is_false")]
    dropped: bool,
    #[serde(skip_serializing_if = "is_false")]
    repeat: bool,
    #[serde(skip_serializing_if = "is_false")]
    quarantined: bool,
}

impl Answer {
    fn new(
        event_id: EventId,
        trust_mode: TrustMode,
        disposition: Disposition,
        trace: &Trace,
        todos: Vec<Placed>,
    ) -> Self {
        let (id, queue) = todos.first().map(|first| (first.id.clone(), first.queue.clone())).unzip();
        let repeat = trace.outcome == Some(Outcome::Repeat);
        Self {
            event_id,
            verified: trust_mode == TrustMode::Signed,
            trust_mode,
            id,
            queue,
            created: todos.iter().filter(|todo| todo.created).count(),
            todos,
            dropped: disposition == Disposition::Dropped && !repeat,
            repeat,
            quarantined: matches!(disposition, Disposition::Quarantined | Disposition::Faulted),
        }
    }
}

pub async fn receive(node: Node, door: &Door, arrival: Arrival) -> Result<Receipt> {
    let reading = door.clone();
    let (facts, event, duplicates) =
        match Bulk::work(arrival.body.len(), move || read(node, &reading, arrival)).await?? {
            Receipt::Taken(read) => read,
            Receipt::Handshake(echo) => return Ok(Receipt::Handshake(echo)),
        };
    let work = Work::new(door.source(), &facts, judge(node, &door.webhook, &facts, None).await);
    drop(facts);
    let (delivery, mut expected) = (Arc::new((door.webhook.id.clone(), duplicates, work)), door.targets.clone());
    loop {
        let (delivery, event) = (delivery.clone(), event.clone());
        let job = async move |tx: &Tx| {
            let (webhook, duplicates, work) = &*delivery;
            match routes::hold_targets(tx, webhook, &expected).await? {
                Ok(targets) => store(node, tx, webhook, &targets, event, duplicates, work).await.map(Ok),
                Err(changed) => Ok(Err(changed)),
            }
        };
        match node.db.write(job).await? {
            Ok(answer) => return Ok(Receipt::Taken(answer)),
            Err(changed) => expected = changed,
        }
    }
}

fn read(node: Node, door: &Door, arrival: Arrival) -> Result<Receipt<(Facts, NewEvent, Duplicates)>> {
    let (webhook, headers) = (&door.webhook, headers::redact(&arrival.headers, Some(&door.token)));
    let content_type = headers.get("content-type").cloned();
    let payload = Payload::read(&arrival.body, content_type.as_deref());
    let delivery = Delivery { headers: &arrival.headers, raw: &arrival.raw, payload: &payload.outline() };
    let handshake = webhook.source.handshake(&delivery);
    if handshake == Some(Handshake::Empty) {
        return Ok(Receipt::Handshake(None));
    }
    let verify_detail = door.verify(node, &delivery)?.map(String::from);
    node.rates.deliveries.check(&webhook.id)?;
    if let Some(Handshake::Challenge(words)) = handshake {
        return Ok(Receipt::Handshake(Some(words)));
    }
    let facts = Facts::new(webhook.source, &delivery, headers.clone(), payload, arrival.body.len());
    let identity = facts.identity.clone();
    let duplicates = match &identity.delivery_id {
        Some(id) => Duplicates::Ever(sha256(format!("{} id {id}", webhook.id))),
        None => Duplicates::WhileLive(sha256(format!("{} body {}", webhook.id, hex::encode(sha256(&arrival.body))))),
    };
    let event = NewEvent {
        owner_id: webhook.owner_id.clone(),
        webhook_id: Some(webhook.id.clone()),
        source: webhook.source.to_string(),
        event_type: identity.kind,
        title: identity.title,
        trust_mode: webhook.trust_mode(),
        verify_detail,
        external_id: identity.delivery_id,
        content_type,
        source_ip: Some(arrival.from.to_string()),
        headers,
        is_payload: facts.payload.raw().get().as_bytes() == arrival.body,
        body: arrival.body,
        disposition: Disposition::Routed,
        routing: None,
    };
    Ok(Receipt::Taken((facts, event, duplicates)))
}

async fn store(
    node: Node,
    tx: &Tx,
    webhook: &WebhookId,
    targets: &[Endpoint],
    mut event: NewEvent,
    duplicates: &Duplicates,
    work: &Work,
) -> Result<Answer> {
    let Some(first) = targets.iter().find(|target| target.is_active()) else {
        let gone = Code::Gone.because("no live endpoint is left to take this delivery; tell the operator");
        return Err(if targets.is_empty() { unknown_url() } else { gone });
    };
    let Decided { decision, mut trace } = work.ruling.decide(targets);
    (event.disposition, event.routing) = (decision.disposition, Some(json::value(&trace)));
    let count = |stat, name: String| {
        let (webhook, now) = (webhook.clone(), first.now);
        tx.after_commit(move || node.tally.add(stat, &webhook, &name, now));
    };

    let id = match admit(tx, &event, duplicates, first.now).await? {
        Admission::New(id) => id,
        Admission::Duplicate(id) => {
            count(Stat::Delivered, "duplicate".into());
            let (disposition, trace) = tx.one("SELECT disposition, routing FROM events WHERE id = $1", &[&id]).await?;
            let todos = Todo::of_event(tx, id).await?.into_iter().map(|todo| Placed::of(todo, false)).collect();
            return Ok(Answer::new(id, event.trust_mode, disposition, &trace, todos));
        }
    };
    let mut todos = Vec::new();
    if let Some(reason) = decision.quarantine_reason {
        quarantine::hold(tx, first, webhook, id, reason).await?;
    } else if !decision.drop {
        todos = work.place(node, tx, id, targets).await?;
        if todos.is_empty() {
            (event.disposition, trace.outcome) = (Disposition::Dropped, Some(Outcome::Repeat));
            amend(tx, id, event.disposition, &trace).await?;
        }
    }
    let answer = Answer::new(id, event.trust_mode, event.disposition, &trace, todos);
    count(Stat::Delivered, if answer.repeat { "repeat".into() } else { event.disposition.to_string() });
    match (decision.fault, trace.rule_id) {
        (Some(fault), _) => count(Stat::Faulted, fault.cause.to_string()),
        (None, Some(rule)) => count(Stat::Matched, rule),
        (None, None) => {}
    }
    Ok(answer)
}
