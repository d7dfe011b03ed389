//! What a node does unasked. Every node does all of it, so each duty is safe to do twice.

use std::time::Duration;

use tokio::time::timeout;

use crate::{
    actions, audit, base::Result, encryption, hooks, indexing, node::Node, polling, retention,
    schedules, todos,
};

pub fn start(node: Node) {
    audit::on_flush(node, |tx, counted| {
        let refusals = counted.refusals.keys().collect();
        let counts = counted.counts.keys().collect();
        Box::pin(hooks::alert_refusals(tx, refusals, counts))
    });
    every(node, Duration::from_millis(500), todos::sweep);
    every(node, Duration::from_millis(500), schedules::tick_due);
    every(node, Duration::from_secs(2), todos::nudge);
    every(node, Duration::from_secs(1), audit::flush);
    every(node, Duration::from_secs(60), forget_idle_rates);
    tokio::spawn(hooks::send_notices(node));
    tokio::spawn(actions::send_actions(node));
    tokio::spawn(todos::queues::watch(node));
    tokio::spawn(retention::run(node));
    tokio::spawn(indexing::run(node));
    tokio::spawn(polling::run_polls(node));
    tokio::spawn(polling::keep_catching_up(node));
    tokio::spawn(encryption::stop_when_key_changes(node));
}

/// Runs `duty` after each `pause`, until the node stops.
fn every<F>(node: Node, pause: Duration, duty: fn(Node) -> F)
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    tokio::spawn(async move {
        while timeout(pause, node.stopping()).await.is_err() {
            // A duty that fails has logged why, and the next round tries again.
            let _ = duty(node).await;
        }
    });
}

async fn forget_idle_rates(node: Node) -> Result<()> {
    node.rates.forget_idle();
    Ok(())
}
