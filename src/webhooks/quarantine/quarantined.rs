//! A quarantined delivery with all that acting on it needs: the steps that release, trust and
//! discard share.

use serde_json::json;

use super::alerts;
use crate::{
    access::{Authority, Endpoint, OwnerPermit, Permit},
    audit::Entry,
    base::{EndpointId, Error, EventId, Fix, Result},
    db::{Reader, Tx},
    events::Event,
    node::Node,
    webhooks::{
        routing::{
            facts::{Facts, Release},
            judge::judge,
            ruling::Ruling,
            trace::QuarantineReason,
            webhook::Webhook,
        },
        store::{self, quarantine::QuarantineRow},
    },
};

pub struct Quarantined {
    pub event: Event,
    pub reason: QuarantineReason,
    /// If the webhook has been deleted, a stand-in with its endpoint and queue, and no rules.
    pub webhook: Webhook,
    /// The endpoints to lock.
    pub target_ids: Vec<EndpointId>,
    /// For the webhook's own endpoint.
    pub permit: Permit,
}

fn not_quarantined(id: EventId) -> Error {
    let fix = Fix::new("see where it went")
        .command(format!("event show {id}"))
        .page(format!("/events/{id}"));
    Error::conflict(format!("event {id} is not in quarantine")).with_fix(fix)
}

impl Quarantined {
    pub async fn find(node: Node, operator: &OwnerPermit, id: EventId) -> Result<Self> {
        let operator = operator.clone();
        let load = async move |reader: &Reader| Self::load(reader, &operator, id).await;
        node.db.read(load).await
    }

    async fn load(reader: &Reader, operator: &OwnerPermit, id: EventId) -> Result<Self> {
        let event = Event::find(reader, operator.owner(), id).await?;
        let Some(webhook_id) = &event.webhook_id else {
            return Err(not_quarantined(id));
        };
        // The webhook is read first. If it is gone by then, the row already has its destination.
        let live = store::webhooks::find_with_targets(reader, webhook_id).await?;
        let row = store::quarantine::find(reader, id).await?;
        let row = row.ok_or_else(|| not_quarantined(id))?;
        let reason = row.reason;

        let (webhook, target_ids) = match live {
            Some(live) => (live.webhook, live.target_ids),
            None => {
                let webhook = stand_in(&event, row)?;
                let target_ids = vec![webhook.endpoint_id.clone()];
                (webhook, target_ids)
            }
        };
        let endpoint = Endpoint::load(reader, &webhook.endpoint_id).await?;
        let permit = operator.permit(endpoint);
        Ok(Self {
            permit: permit.ok_or_else(|| not_quarantined(id))?,
            event,
            reason,
            webhook,
            target_ids,
        })
    }

    pub async fn facts(&self, node: Node) -> Result<Facts> {
        Facts::of_event(node, &self.webhook, &self.event).await
    }

    /// What the rules say of the delivery now, past the gate.
    pub async fn judge(&self, node: Node, facts: &Facts) -> Result<Ruling> {
        let release = Release {
            by: self.permit.actor(),
            at: self.permit.endpoint().now,
        };
        let ruling = judge(node, &self.webhook, facts, Some(&release)).await;
        ruling.require_rules_ran()?;
        Ok(ruling)
    }

    /// The delivery's targets as they are now. Returns `None` if the webhook has moved or has gained
    /// a target since it was read: to lock another endpoint now would be to lock out of order.
    pub async fn locked_targets(&self, reader: &Reader) -> Result<Option<Vec<Endpoint>>> {
        let mut targets = store::routes::targets(reader, &self.webhook.id).await?;
        if targets.is_empty() {
            let row = store::quarantine::find(reader, self.event.id).await?;
            let endpoint_id = row.and_then(|row| row.endpoint_id);
            let endpoint_id = endpoint_id.ok_or_else(|| not_quarantined(self.event.id))?;
            targets.push(Endpoint::load(reader, &endpoint_id).await?);
        }
        let has_moved = targets[0].id != self.webhook.endpoint_id;
        let is_locked = |target: &Endpoint| self.target_ids.contains(&target.id);
        if has_moved || !targets.iter().all(is_locked) {
            return Ok(None);
        }
        Ok(Some(targets))
    }

    /// Takes the delivery out of quarantine. Of two jobs that try at once, one is refused here.
    pub async fn take_out(&self, tx: &Tx, targets: &[Endpoint]) -> Result<()> {
        if !store::quarantine::delete(tx, self.event.id).await? {
            return Err(not_quarantined(self.event.id));
        }
        let webhook = &self.webhook.id;
        if let Some(told) = targets.iter().find(|target| target.is_active())
            && !store::quarantine::has_any(tx, webhook, self.reason).await?
        {
            alerts::end(tx, told, webhook, self.reason).await?;
        }
        Ok(())
    }

    /// Starts the entry of history for `action` on this delivery.
    pub fn entry(&self, authority: &Authority, action: &str) -> Entry {
        let before = json!({
            "event_id": self.event.id,
            "webhook_id": self.webhook.id,
            "reason": self.reason,
        });
        Entry::new(authority, action).before(&before)
    }
}

fn stand_in(event: &Event, row: QuarantineRow) -> Result<Webhook> {
    let (Some(endpoint_id), Some(queue)) = (row.endpoint_id, row.queue) else {
        return Err(Error::internal("a quarantined delivery has no destination"));
    };
    Ok(Webhook::new(
        row.webhook_id,
        event.owner_id.clone(),
        endpoint_id,
        event.source.parse()?,
        queue,
    ))
}
