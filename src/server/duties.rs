//! What a node does unasked. Every node does all of it: each duty is safe to do twice.

use std::time::Duration;

use crate::{audit, base::Result, node::Node, outbound, todos};

pub fn start(node: Node) {
    audit::on_flush(node, |tx, counted| {
        let refusals = counted.refusals.keys().collect();
        let counts = counted.counts.keys().collect();
        Box::pin(crate::hooks::alert_refusals(tx, refusals, counts))
    });
    every(node, Duration::from_millis(500), todos::sweep);
    every(node, Duration::from_secs(2), todos::nudge);
    every(node, Duration::from_secs(1), audit::flush);
    every(node, Duration::from_secs(60), async |node: Node| {
        node.rates.forget_idle();
        Ok(())
    });
    tokio::spawn(outbound::send_notices(node));
    tokio::spawn(todos::queues::watch(node));
    tokio::spawn(crate::retention::run(node));
}

/// A duty that fails has logged why, and the next round tries again.
fn every<F: Future<Output = Result<()>> + Send>(
    node: Node,
    pause: Duration,
    duty: impl Fn(Node) -> F + Send + 'static,
) {
    tokio::spawn(async move {
        while tokio::time::timeout(pause, node.stopping()).await.is_err() {
            let _ = duty(node).await;
        }
    });
}
