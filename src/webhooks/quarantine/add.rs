//! Puts a delivery in quarantine.

use super::alerts;
use crate::{
    access::Endpoint,
    base::{EventId, Result},
    db::Tx,
    events,
    webhooks::{
        routing::{trace::QuarantineReason, webhook::Webhook},
        store,
    },
};

/// A stranger's delivery is deleted once this many later ones have been quarantined on its webhook.
const MOST_FROM_STRANGERS: i64 = 10_000;

/// Quarantines an event that has just been stored, and tells the hooks of `endpoint_to_tell`.
pub async fn add(
    tx: &Tx,
    webhook: &Webhook,
    event: EventId,
    reason: QuarantineReason,
    endpoint_to_tell: &Endpoint,
) -> Result<()> {
    if reason == QuarantineReason::UntrustedActor {
        add_from_stranger(tx, webhook, event).await?;
    } else {
        store::quarantine::insert(tx, webhook, event, reason).await?;
    }
    alerts::raise(tx, endpoint_to_tell, &webhook.id, event, reason).await
}

async fn add_from_stranger(tx: &Tx, webhook: &Webhook, event: EventId) -> Result<()> {
    let number = store::quarantine::insert_from_stranger(tx, webhook, event).await?;
    if number <= MOST_FROM_STRANGERS {
        return Ok(());
    }
    let last_to_go = number - MOST_FROM_STRANGERS;
    while let Some(event) =
        store::quarantine::delete_oldest_stranger(tx, &webhook.id, last_to_go).await?
    {
        events::store::routing::delete(tx, event).await?;
    }
    Ok(())
}
