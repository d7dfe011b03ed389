//! Routes a verified delivery, and stores it with its todos in one transaction.
//!
//! Deliveries to one URL that overlap share that transaction, if they need no lock but their
//! endpoints'. A batch hands any other back, and also one that turns out to be a duplicate.

use std::collections::BTreeMap;

use futures_util::future::{join, try_join};

use super::{
    answer::{Answer, Stored},
    cancellation,
    target::{IngestTarget, first_active},
};
use crate::{
    access::Endpoint,
    base::{EndpointId, EventId, Result, Time, TodoId, json},
    db::{Reader, Tx},
    events::{self, Body, Disposition, NewEvent, TrustMode},
    node::{Batchable, Batches, Node, Stat},
    sources::Source,
    todos::{Admission, Duplicates, Todo, admit},
    webhooks::{
        placement::{Occasion, Placed, Placement},
        quarantine,
        retry::Try,
        routing::{
            facts::Facts,
            judge::judge,
            ruling::TracedDecision,
            trace::{Outcome, QuarantineReason, Trace},
        },
    },
};

/// A delivery that has been verified and read.
pub struct Incoming {
    pub facts: Facts,
    pub event: NewEvent,
    pub duplicates: Duplicates,
}

impl Incoming {
    /// The bytes that the sender can make the server store: the body, after gzip, and the headers.
    pub fn stored_size(&self) -> usize {
        let headers = self.event.headers.iter();
        let header_bytes: usize = headers.map(|(name, value)| name.len() + value.len()).sum();
        self.event.body.len() + header_bytes
    }
}

pub async fn route_and_store(
    node: Node,
    target: &IngestTarget,
    mut incoming: Incoming,
) -> Result<Try<Answer>> {
    let webhook = target.webhook();
    incoming.facts.add_link(node, webhook, None).await?;
    let ruling = judge(node, webhook, &incoming.facts, None).await;
    // Polling finds a happening again in its next round.
    if webhook.is_polled() || retries_after_refusal(webhook.source) {
        ruling.require_rules_ran()?;
    }

    // The event is inserted in the same round trip as the targets are read, on the assumption that
    // one of them will take it. It is amended if none does.
    let mut event = incoming.event;
    event.disposition = ruling.expected_disposition();
    event.routing = Some(json::value(&ruling.trace));
    event.subject = ruling.subject.clone();
    let job = StoreDelivery {
        other_endpoints: cancellation::affected_endpoints(node, webhook, &ruling).await?,
        node,
        target: target.clone(),
        event,
        duplicates: incoming.duplicates,
        placement: Placement::new(webhook, incoming.facts, ruling),
    };
    if job.placement.takes_locks() || job.event.body.len() > Body::LARGEST_IN_A_JOB {
        return job.run_alone().await;
    }
    let batches: &Batches<StoreDelivery> = node.cache();
    batches.run(&target.batch_name(), job).await
}

/// Whether the sender is known to send a delivery again after a 503. Any other sender's delivery is
/// quarantined when its rules cannot be run, because a refusal would lose it.
fn retries_after_refusal(source: Source) -> bool {
    matches!(source, Source::Stripe | Source::Standard | Source::Linear)
}

#[derive(Clone)]
struct StoreDelivery {
    node: Node,
    target: IngestTarget,
    /// Endpoints to lock beside the targets.
    other_endpoints: Vec<EndpointId>,
    event: NewEvent,
    duplicates: Duplicates,
    placement: Placement,
}

impl Batchable for StoreDelivery {
    type Output = Try<Answer>;

    async fn run_alone(self) -> Result<Try<Answer>> {
        let node = self.node;
        let target = self.target.clone();
        let expects_todo = self.event.disposition == Disposition::Routed;
        let job = async move |tx: &Tx| self.store(tx).await;

        // A waiting claim that lines up right behind this job shares its commit, and so gets its todo
        // one sync sooner. If no todo comes of the job, the claim finds none and keeps waiting.
        let wake_claims = async {
            if expects_todo && node.db.runs_writes_in_order() {
                for endpoint_id in target.target_ids() {
                    node.waiters.wake_claims_before_commit(endpoint_id);
                }
            }
        };
        let (answer, ()) = join(node.db.write_without_authority(job), wake_claims).await;
        answer
    }

    async fn run_together(batch: Vec<Self>) -> Result<Vec<Option<Try<Answer>>>> {
        let node = batch[0].node;
        let job = async move |tx: &Tx| store_all(tx, &batch).await;
        node.db.write_without_authority(job).await
    }
}

async fn store_all(tx: &Tx, batch: &[StoreDelivery]) -> Result<Vec<Option<Try<Answer>>>> {
    let Some(targets) = batch[0].target.lock_and_reload(tx, &[]).await? else {
        return Ok(Vec::new());
    };
    let first_active = first_active(&targets)?;

    // Of several deliveries with one key, the first is stored and the rest are handed back.
    let mut by_key = BTreeMap::new();
    let mut keys = Vec::new();
    for delivery in batch {
        let mut stored_key = None;
        if let Some(key) = delivery.duplicates.key()
            && !by_key.contains_key(key)
            && !delivery.takes_locks_on(&targets)
        {
            by_key.insert(key, &delivery.event);
            stored_key = Some(key);
        }
        keys.push(stored_key);
    }
    let event_ids = NewEvent::insert_all(tx, &by_key).await?;

    let mut answers = Vec::new();
    for (delivery, key) in batch.iter().zip(keys) {
        let Some(&event_id) = key.and_then(|key| event_ids.get(key)) else {
            answers.push(None);
            continue;
        };
        let admission = Admission::New(event_id);
        let answer = delivery
            .answer(tx, admission, &targets, first_active)
            .await?;
        answers.push(Some(Try::Done(answer)));
    }
    Ok(answers)
}

impl StoreDelivery {
    async fn store(&self, tx: &Tx) -> Result<Try<Answer>> {
        let (targets, admission) = try_join(
            self.target.lock_and_reload(tx, &self.other_endpoints),
            admit(tx, &self.event, &self.duplicates),
        )
        .await?;
        let Some(targets) = targets else {
            tx.roll_back_at_end();
            return Ok(Try::WebhookChanged);
        };
        let first_active = first_active(&targets)?;
        let answer = self.answer(tx, admission, &targets, first_active).await?;
        Ok(Try::Done(answer))
    }

    /// Whether these targets make the delivery lock its subject, or its webhook's quarantine.
    fn takes_locks_on(&self, targets: &[Endpoint]) -> bool {
        let ruling = &self.placement.ruling;
        let keeps_lines = targets.iter().any(|target| target.terms.one_per_subject);
        let is_quarantined = ruling.decide(targets).decision.quarantine_reason.is_some();
        is_quarantined || (keeps_lines && ruling.subject.is_some())
    }

    /// Routes the event if it is new, and says what has become of it.
    async fn answer(
        &self,
        tx: &Tx,
        admission: Admission,
        targets: &[Endpoint],
        first_active: &Endpoint,
    ) -> Result<Answer> {
        let now = first_active.now;
        let stored = match admission {
            Admission::New(event_id) => {
                let stored = self.route(tx, event_id, targets, first_active).await?;
                self.mark_labels_echoed(tx, event_id).await?;
                self.count_outcome(tx, &stored, now);
                stored
            }
            Admission::Duplicate(event_id) => {
                self.count(tx, Stat::Delivered, "duplicate".to_owned(), now);
                // Polling reads each happening more than once, which is not the sender's doing.
                if self.event.trust_mode != TrustMode::Polled {
                    events::store::duplicates::count_one(tx, event_id).await?;
                }
                earlier_delivery(tx, event_id).await?
            }
        };
        Ok(Answer::new(stored, self.event.trust_mode))
    }

    /// Does what the ruling says with a new event. If that is to quarantine it, the hooks of
    /// `first_active` are told.
    async fn route(
        &self,
        tx: &Tx,
        event_id: EventId,
        targets: &[Endpoint],
        first_active: &Endpoint,
    ) -> Result<Stored> {
        let TracedDecision {
            mut decision,
            mut trace,
        } = self.placement.ruling.decide(targets);
        if decision.disposition == Disposition::Routed && self.placement.continues_loop(tx).await? {
            decision.disposition = Disposition::Quarantined;
            decision.quarantine_reason = Some(QuarantineReason::Loop);
            trace.outcome = Some(Outcome::Loop);
        }
        let mut stored = Stored {
            event_id,
            disposition: decision.disposition,
            trace,
            todos: Vec::new(),
        };
        if let Some(reason) = decision.quarantine_reason {
            quarantine::add(tx, self.target.webhook(), event_id, reason, first_active).await?;
        } else if decision.cancel {
            stored.trace.canceled = Some(self.cancel(tx).await?);
        } else if decision.disposition == Disposition::Routed {
            let placement = &self.placement;
            let occasion = Occasion::arrival(event_id, first_active.now);
            let recipients = placement.recipients(targets);
            stored.todos = placement
                .make_todos(self.node, tx, occasion, &recipients)
                .await?;
            if stored.todos.is_empty() {
                stored.disposition = Disposition::Dropped;
                stored.trace.outcome = Some(Outcome::Repeat);
            }
        }
        if stored.disposition != self.event.disposition || decision.cancel {
            events::store::routing::amend(tx, event_id, stored.disposition, &stored.trace).await?;
        }
        Ok(stored)
    }

    async fn mark_labels_echoed(&self, tx: &Tx, event_id: EventId) -> Result<()> {
        let Some(echo) = self.placement.echo() else {
            return Ok(());
        };
        for change in &echo.label_changes {
            change
                .mark_echoed(tx, &self.target.webhook().id, event_id)
                .await?;
        }
        Ok(())
    }

    /// A delivery with no subject cancels nothing.
    async fn cancel(&self, tx: &Tx) -> Result<Vec<TodoId>> {
        let ruling = &self.placement.ruling;
        let Some(subject) = ruling.subject_to_cancel() else {
            return Ok(Vec::new());
        };
        let queues = ruling.trace.action.queues.as_deref();
        cancellation::cancel(self.node, tx, self.target.webhook(), subject, queues).await
    }

    fn count_outcome(&self, tx: &Tx, stored: &Stored, now: Time) {
        let outcome = if stored.is_repeat() {
            "repeat".to_owned()
        } else {
            stored.disposition.to_string()
        };
        self.count(tx, Stat::Delivered, outcome, now);

        if let Some(fault) = stored.trace.faults.first() {
            self.count(tx, Stat::Faulted, fault.cause.to_string(), now);
        } else if let Some(rule_id) = &stored.trace.rule_id {
            self.count(tx, Stat::Matched, rule_id.clone(), now);
        }
    }

    fn count(&self, tx: &Tx, stat: Stat, name: String, now: Time) {
        let node = self.node;
        let webhook_id = self.target.webhook_id().clone();
        tx.after_commit(move || node.counters.add(stat, &webhook_id, &name, now));
    }
}

/// What became of the event that a duplicate repeats.
async fn earlier_delivery(reader: &Reader, event_id: EventId) -> Result<Stored> {
    let (disposition, mut trace) =
        events::store::routing::outcome::<Trace>(reader, event_id).await?;
    // The duplicate itself has canceled nothing.
    trace.canceled = None;
    let todos = Todo::of_event(reader, event_id).await?;
    Ok(Stored {
        event_id,
        disposition,
        trace,
        todos: todos.into_iter().map(Placed::existing).collect(),
    })
}
