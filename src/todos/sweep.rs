//! Writing down what time has done. A claim never waits for this; lists, rings and notices do.

use super::Todo;
use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Time},
    db::{Lock, Signal, Tx, sql},
    node::Node,
};

const BATCH: usize = 200;
const DUE: &str = "state IN ('claimed', 'retrying') AND ready_at <= now_ms()";

/// Settles every lapsed lease and due retry. Any number of nodes may do so at once.
pub async fn sweep(node: Node) -> Result<()> {
    let due = sql!("SELECT DISTINCT endpoint_id || '' FROM todos WHERE {DUE}");
    for id in node
        .db
        .read(async |tx| tx.all::<EndpointId>(due, &[]).await)
        .await?
    {
        settle(node, &id).await?;
    }
    Ok(())
}

/// The same for one endpoint.
pub async fn settle(node: Node, id: &EndpointId) -> Result<()> {
    let any_due = sql!("SELECT 1 FROM todos WHERE {DUE} AND endpoint_id || '' = $1 LIMIT 1");
    while node.db.lookup::<i64>(any_due, &[id]).await?.is_some() {
        let id = id.clone();
        node.db
            .legacy_write(async move |tx| {
                settle_in(
                    node,
                    tx,
                    &Endpoint::lock_and_load(tx, &id, Lock::Shared).await?,
                )
                .await
            })
            .await?;
    }
    Ok(())
}

/// One batch of it, on an endpoint that is held.
pub(super) async fn settle_in(node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<()> {
    let due = sql!(
        "{}",
        Todo::locking(&format!(
            "{DUE} AND endpoint_id || '' = $1 ORDER BY ready_at, id LIMIT {BATCH} FOR UPDATE"
        ))
    );
    for (mut todo, now) in tx.all::<(Todo, Time)>(due, &[&endpoint.id]).await? {
        todo.life.settle(now, endpoint.terms.attempts_allowed());
        todo.save(node, tx, endpoint, None).await?;
    }
    Ok(())
}

/// Wakes this node's waiters wherever work is pending. It stands in for a lost signal, and brings
/// the doorbell's reminders round.
pub async fn nudge(node: Node) -> Result<()> {
    if node.waiters.is_empty() {
        return Ok(());
    }
    // One probe for each endpoint, however long its backlog.
    let busy = "SELECT id FROM endpoints WHERE revoked_at IS NULL
        AND (SELECT id FROM todos WHERE endpoint_id = endpoints.id AND state = 'pending' ORDER BY id LIMIT 1) IS NOT NULL";
    for id in node.db.read(async |tx| tx.all(busy, &[]).await).await? {
        node.waiters.signal(&Signal::Ready(id));
    }
    Ok(())
}
