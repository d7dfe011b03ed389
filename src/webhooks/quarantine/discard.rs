//! Discards a quarantined delivery. Its event stays, as a dropped one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::quarantined::Quarantined;
use crate::{
    access::{Authority, Mutation, OwnerPermit},
    base::{EndpointId, EventId, Result, text::one_line},
    db::{Lock, Tx},
    events::{self, Disposition},
    node::Node,
    webhooks::{
        retry::{MOST_TRIES, Try, too_many_changes},
        routing::trace::{Outcome, Trace},
    },
};

const LONGEST_NOTE: usize = 400;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DiscardHeld")]
pub struct DiscardDelivery {
    pub event_id: EventId,
    /// A note for history
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Discarded {
    pub event_id: EventId,
    pub discarded: bool,
}

pub async fn discard_delivery(
    node: Node,
    operator: OwnerPermit,
    args: DiscardDelivery,
) -> Result<Discarded> {
    let note = args.reason.map(|note| one_line(&note, LONGEST_NOTE));
    for _ in 0..MOST_TRIES {
        let delivery = Quarantined::find(node, &operator, args.event_id).await?;
        let permit = delivery.permit.clone();
        let discard = Discard {
            delivery,
            note: note.clone(),
        };
        if let Try::Done(discarded) = permit.run(node, discard).await? {
            return Ok(discarded);
        }
    }
    Err(too_many_changes())
}

struct Discard {
    delivery: Quarantined,
    note: Option<String>,
}

impl Mutation for Discard {
    type Output = Try<Discarded>;
    const LOCK: Lock = Lock::Shared;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        self.delivery.target_ids.clone()
    }

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<Self::Output> {
        let Some(targets) = self.delivery.locked_targets(tx).await? else {
            return Ok(Try::WebhookChanged);
        };
        self.delivery.take_out(tx, &targets).await?;

        let event_id = self.delivery.event.id;
        let (_, mut trace) = events::store::routing::outcome::<Trace>(tx, event_id).await?;
        trace.outcome = Some(Outcome::Discarded);
        events::store::routing::amend(tx, event_id, Disposition::Dropped, &trace).await?;

        let entry = self.delivery.entry(authority, "discard_delivery");
        entry.after(&json!({"note": self.note})).record(tx).await?;
        Ok(Try::Done(Discarded {
            event_id,
            discarded: true,
        }))
    }
}
