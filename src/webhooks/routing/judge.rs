//! Runs a webhook's rules on a delivery.

use super::{
    facts::{Facts, Release},
    ruling::Ruling,
    webhook::Webhook,
};
use crate::{base::json, node::Node, rules::Verdict};

/// Puts a delivery through the trust gate and the rules. A `release` passes the gate, though the
/// rules still see who is trusted.
pub async fn judge(
    node: Node,
    webhook: &Webhook,
    facts: &Facts,
    release: Option<&Release>,
) -> Ruling {
    if facts.is_ping {
        return Ruling::for_ping();
    }
    let verdict = first_match(node, webhook, facts, release).await;
    match release {
        Some(_) => Ruling::on_release(webhook, facts, verdict),
        None => Ruling::on_arrival(webhook, facts, verdict),
    }
}

async fn first_match(
    node: Node,
    webhook: &Webhook,
    facts: &Facts,
    release: Option<&Release>,
) -> Verdict {
    if webhook.rules.rules.is_empty() {
        return Verdict::NoMatch;
    }
    let input = json::text(&facts.envelope(webhook, release));
    // Workers are shared out by endpoint, so one endpoint's slow rules delay only its own webhooks.
    node.rules
        .for_endpoint(&webhook.owner_id, &webhook.endpoint_id)
        .first_match(&webhook.rules.program(), input.as_bytes())
        .await
}
