//! Tells an endpoint's notify hooks about its webhook's quarantine.

use crate::{
    access::Endpoint,
    base::{EventId, Result, WebhookId},
    db::Tx,
    hooks::{self, Notice, Topic},
    webhooks::routing::trace::QuarantineReason,
};

/// Each reason backs off by itself, or a stream of strangers would silence a broken rule.
fn subject(webhook: &WebhookId, reason: QuarantineReason) -> String {
    format!("{webhook} {reason}")
}

pub async fn raise(
    tx: &Tx,
    endpoint: &Endpoint,
    webhook: &WebhookId,
    event: EventId,
    reason: QuarantineReason,
) -> Result<()> {
    let text = format!(
        "Delivery {event} to {webhook} is held ({reason}); see `switchboard quarantine list`"
    );
    let notice = Notice::new(Topic::DeliveryHeld, &reason.to_string(), text);
    hooks::alert(tx, endpoint, &subject(webhook, reason), notice).await
}

/// Ends the back-off, so that the next delivery quarantined for this reason is told at once.
pub async fn end(
    tx: &Tx,
    endpoint: &Endpoint,
    webhook: &WebhookId,
    reason: QuarantineReason,
) -> Result<()> {
    hooks::end_alert(tx, endpoint, Topic::DeliveryHeld, &subject(webhook, reason)).await
}
