//! Taking a delivery in. It is answered only once its event and todos are on disk.

use std::{net::IpAddr, sync::Arc};

use axum::http::HeaderMap;
use bytes::Bytes;
use futures_util::future::try_join;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{
    decide::{Decided, Outcome, Trace, judge},
    door::Door,
    facts::Facts,
    headers,
    place::{Placed, Work, amend},
    quarantine,
};
use crate::{
    base::{
        Code, Error, EventId, Result, TodoId,
        json::{self, is_false},
        sha256,
    },
    db::Tx,
    events::{Disposition, NewEvent, Payload, TrustMode},
    node::{BodyBudget, Node, Stat},
    sources::{Delivery, Handshake},
    todos::{Admission, Duplicates, Todo, admit},
};

/// A delivery starts again when its webhook changes under it.
const MOST_PASSES: usize = 20;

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
        let (id, queue) = todos
            .first()
            .map(|first| (first.id.clone(), first.queue.clone()))
            .unzip();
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

pub async fn receive(node: Node, door: &mut Door, arrival: Arrival) -> Result<Receipt> {
    let arrival = Arc::new(arrival);
    if door.is_guess {
        // Only storing puts a guess to the test, so no other outcome stands.
        match attempt(node, door, &arrival, false).await {
            Ok(taken @ Receipt::Taken(_)) => return Ok(taken),
            Err(e) if e.code == Code::Unavailable => return Err(e),
            _ => door.reopen(node).await?,
        }
    }
    for pass in 0..MOST_PASSES {
        match attempt(node, door, &arrival, pass == 0).await {
            Err(changed) if changed.code == Code::Conflict => door.reopen(node).await?,
            Ok(taken @ Receipt::Taken(_)) => {
                door.remember();
                return Ok(taken);
            }
            other => return other,
        }
    }
    Err(Code::Unavailable
        .because("this webhook is being changed without pause; send the delivery again shortly"))
}

/// With `charge`, the delivery counts against the rate limit once it is verified. A conflict means that the door is no
/// longer as it was read.
async fn attempt(node: Node, door: &Door, arrival: &Arc<Arrival>, charge: bool) -> Result<Receipt> {
    let (reading, storing, arrival) = (door.clone(), door.clone(), arrival.clone());
    let (facts, event, duplicates) = match BodyBudget::work(arrival.body.len(), move || {
        read(node, &reading, &arrival, charge)
    })
    .await??
    {
        Receipt::Taken(read) => read,
        Receipt::Handshake(echo) => return Ok(Receipt::Handshake(echo)),
    };
    let work = Work::new(
        door.source(),
        &facts,
        judge(node, door.webhook(), &facts, None).await,
    );
    drop(facts);
    let job = async move |tx: &Tx| store(node, tx, &storing, event, &duplicates, &work).await;
    node.db.legacy_write(job).await.map(Receipt::Taken)
}

fn read(
    node: Node,
    door: &Door,
    arrival: &Arrival,
    charge: bool,
) -> Result<Receipt<(Facts, NewEvent, Duplicates)>> {
    let (webhook, headers) = (
        door.webhook(),
        headers::redact(&arrival.headers, Some(&door.token)),
    );
    let content_type = headers.get("content-type").cloned();
    let payload = Payload::read(&arrival.body, content_type.as_deref());
    let delivery = Delivery {
        headers: &arrival.headers,
        raw: &arrival.raw,
        payload: &payload.outline(),
    };
    let handshake = webhook.source.handshake(&delivery);
    if handshake == Some(Handshake::Empty) {
        return Ok(Receipt::Handshake(None));
    }
    let verify_detail = door.verify(node, &delivery)?.map(String::from);
    if charge {
        node.rates.deliveries.check(&webhook.id)?;
    }
    if let Some(Handshake::Challenge(words)) = handshake {
        return Ok(Receipt::Handshake(Some(words)));
    }
    let facts = Facts::new(
        webhook.source,
        &delivery,
        headers.clone(),
        payload,
        arrival.body.len(),
    );
    let identity = facts.identity.clone();
    let duplicates = match &identity.delivery_id {
        Some(id) => Duplicates::Ever(sha256(format!("{} id {id}", webhook.id))),
        None => Duplicates::WhileLive(sha256(format!(
            "{} body {}",
            webhook.id,
            hex::encode(sha256(&arrival.body))
        ))),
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
        body: arrival.body.clone(),
        disposition: Disposition::Routed,
        routing: None,
    };
    Ok(Receipt::Taken((facts, event, duplicates)))
}

async fn store(
    node: Node,
    tx: &Tx,
    door: &Door,
    mut event: NewEvent,
    duplicates: &Duplicates,
    work: &Work,
) -> Result<Answer> {
    // The event goes in with the lookups, on the assumption that a target will take it. It is amended if none does.
    let (webhook, assumed) = (door.id(), work.ruling.disposition(true).0);
    (event.disposition, event.routing) = (assumed, Some(json::value(&work.ruling.trace)));
    let (targets, admission) = try_join(door.hold(tx), admit(tx, &event, duplicates)).await?;
    let targets = targets.ok_or_else(|| Error::conflict("the webhook has changed"))?;
    let gone =
        || Code::Gone.because("no live endpoint is left to take this delivery; tell the operator");
    let first = targets
        .iter()
        .find(|target| target.is_active())
        .ok_or_else(gone)?;
    // A guess is charged only now, or an old URL could spend the allowance of the new one.
    if door.is_guess {
        node.rates.deliveries.check(webhook)?;
    }
    let Decided {
        decision,
        mut trace,
    } = work.ruling.decide(&targets);
    let count = |stat, name: String| {
        let (webhook, now) = (webhook.clone(), first.now);
        tx.after_commit(move || node.counters.add(stat, &webhook, &name, now));
    };

    let id = match admission {
        Admission::New(id) => id,
        Admission::Duplicate(id) => {
            count(Stat::Delivered, "duplicate".into());
            let (disposition, trace) = tx
                .one(
                    "SELECT disposition, routing FROM events WHERE id = $1",
                    &[&id],
                )
                .await?;
            let todos = Todo::of_event(tx, id)
                .await?
                .into_iter()
                .map(|todo| Placed::of(todo, false))
                .collect();
            return Ok(Answer::new(
                id,
                event.trust_mode,
                disposition,
                &trace,
                todos,
            ));
        }
    };
    let (mut todos, mut disposition) = (Vec::new(), decision.disposition);
    if let Some(reason) = decision.quarantine_reason {
        quarantine::hold(tx, first, webhook, id, reason).await?;
    } else if !decision.drop {
        todos = work.place(node, tx, id, &targets).await?;
        if todos.is_empty() {
            (disposition, trace.outcome) = (Disposition::Dropped, Some(Outcome::Repeat));
        }
    }
    if disposition != assumed {
        amend(tx, id, disposition, &trace).await?;
    }
    let answer = Answer::new(id, event.trust_mode, disposition, &trace, todos);
    count(
        Stat::Delivered,
        if answer.repeat {
            "repeat".into()
        } else {
            disposition.to_string()
        },
    );
    match (decision.fault, trace.rule_id) {
        (Some(fault), _) => count(Stat::Faulted, fault.cause.to_string()),
        (None, Some(rule)) => count(Stat::Matched, rule),
        (None, None) => {}
    }
    Ok(answer)
}
