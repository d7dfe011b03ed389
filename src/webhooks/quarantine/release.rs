//! Releases a quarantined delivery: makes its todos.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::quarantined::Quarantined;
use crate::{
    access::{Authority, Endpoint, EndpointState, Mutation, OwnerPermit, queue_name},
    base::{EndpointId, Error, EventId, Fix, Result},
    db::{Lock, Tx},
    events::{self, Disposition},
    node::{Node, Stat},
    webhooks::{
        placement::{Occasion, Placed, Placement},
        retry::{MOST_TRIES, Try, too_many_changes},
        routing::{
            action::RuleAction,
            facts::Facts,
            ruling::{Ruling, TracedDecision},
            trace::{Outcome, Stage, Trace},
        },
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReleaseHeld")]
pub struct ReleaseDelivery {
    pub event_id: EventId,
    /// Send it here, in place of running the rules
    pub queue: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Released {
    pub event_id: EventId,
    pub released: bool,
    pub todos: Vec<Placed>,
    pub routing: Trace,
    /// The actors that were added to the webhook's list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trusted: Vec<String>,
}

pub async fn release_delivery(
    node: Node,
    operator: OwnerPermit,
    args: ReleaseDelivery,
) -> Result<Released> {
    for _ in 0..MOST_TRIES {
        let delivery = Quarantined::find(node, &operator, args.event_id).await?;
        let facts = delivery.facts(node).await?;
        let ruling = match &args.queue {
            Some(queue) => {
                let action = RuleAction::to_queue(&queue_name(queue)?);
                let actor = facts.actor(&delivery.webhook);
                let subject = facts.default_subject().map(str::to_owned);
                Ruling::new(Trace::new(Stage::Release, action, actor), subject)
            }
            None => delivery.judge(node, &facts).await?,
        };
        let permit = delivery.permit.clone();
        let release = DeliveryRelease::new(delivery, facts, ruling);
        if let Try::Done(released) = permit.run(node, release).await? {
            return Ok(released);
        }
    }
    Err(too_many_changes())
}

pub struct DeliveryRelease {
    pub delivery: Quarantined,
    placement: Placement,
}

impl Mutation for DeliveryRelease {
    type Output = Try<Released>;
    const LOCK: Lock = Lock::Shared;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        self.delivery.target_ids.clone()
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Self::Output> {
        let Some(targets) = self.delivery.locked_targets(tx).await? else {
            return Ok(Try::WebhookChanged);
        };
        let released = self.release_to(node, tx, authority, &targets).await?;
        Ok(Try::Done(released))
    }
}

impl DeliveryRelease {
    pub fn new(delivery: Quarantined, facts: Facts, ruling: Ruling) -> Self {
        let placement = Placement::new(&delivery.webhook, facts, ruling);
        Self {
            delivery,
            placement,
        }
    }

    /// Makes the todos on `targets`, which are locked, or fails if there would be none.
    pub async fn release_to(
        &self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        targets: &[Endpoint],
    ) -> Result<Released> {
        let event_id = self.delivery.event.id;
        self.delivery.take_out(tx, targets).await?;

        let TracedDecision {
            decision,
            mut trace,
        } = self.placement.ruling.decide(targets);
        if decision.disposition != Disposition::Routed {
            return Err(makes_no_todo(event_id, &trace, targets));
        }
        let placement = &self.placement;
        let occasion = Occasion::release(&self.delivery.event);
        let recipients = placement.recipients(targets);
        let todos = placement
            .make_todos(node, tx, occasion, &recipients)
            .await?;
        if todos.is_empty() {
            trace.outcome = Some(Outcome::Repeat);
            return Err(makes_no_todo(event_id, &trace, targets));
        }

        events::store::routing::amend(tx, event_id, Disposition::Routed, &trace).await?;
        events::store::routing::set_subject(tx, event_id, &placement.ruling.subject).await?;
        let entry = self.delivery.entry(authority, "release_delivery");
        entry.after(&json!({"todos": todos})).record(tx).await?;
        if let Some(rule_id) = trace.rule_id.clone() {
            let webhook_id = self.delivery.webhook.id.clone();
            let now = authority.endpoint().now;
            tx.after_commit(move || node.counters.add(Stat::Matched, &webhook_id, &rule_id, now));
        }
        Ok(Released {
            event_id,
            released: true,
            todos,
            routing: trace,
            trusted: Vec::new(),
        })
    }
}

fn makes_no_todo(event_id: EventId, trace: &Trace, targets: &[Endpoint]) -> Error {
    let fix = if targets.iter().any(Endpoint::is_active) {
        Fix::new("change the rules or routes, discard it, or release it to a queue")
            .command(format!("quarantine release {event_id} --queue QUEUE"))
    } else if targets[0].state() == EndpointState::Expired {
        targets[0].renewal()
    } else {
        Fix::new("first move the webhook to an active endpoint")
            .command(format!("endpoint move {} --to REF", targets[0].slug))
    };
    let cause = format!("event {event_id} stays held, as it would make no todo ({trace})");
    Error::conflict(cause).with_fix(fix)
}
