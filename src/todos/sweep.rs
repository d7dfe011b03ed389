//! The duties that keep stored todos in step with the clock, and waiters in step with the todos.

use std::collections::BTreeSet;

use super::{
    change, line,
    store::{claimable, rows::Locked},
};
use crate::{
    access::Endpoint,
    base::{EndpointId, Result},
    db::{Lock, Reader, Signal, Tx},
    node::Node,
};

const TODOS_PER_JOB: i64 = 200;

/// Settles every todo that is due. Any number of nodes may do so at once.
pub async fn sweep(node: Node) -> Result<()> {
    for endpoint_id in node.db.read(claimable::endpoints_with_due).await? {
        settle_all(node, &endpoint_id).await?;
    }
    Ok(())
}

/// Sweeps one endpoint. It writes nothing unless a todo is due.
pub(super) async fn settle_all(node: Node, endpoint_id: &EndpointId) -> Result<()> {
    while has_due(node, endpoint_id).await? {
        settle_in_new_job(node, endpoint_id.clone()).await?;
    }
    Ok(())
}

/// Like [`settle_all`], but it stops after the todos that have been due longest.
pub(super) async fn settle_one_batch(node: Node, endpoint_id: &EndpointId) -> Result<()> {
    if has_due(node, endpoint_id).await? {
        settle_in_new_job(node, endpoint_id.clone()).await?;
    }
    Ok(())
}

async fn has_due(node: Node, endpoint_id: &EndpointId) -> Result<bool> {
    let has_due = async |reader: &Reader| claimable::has_due(reader, endpoint_id).await;
    node.db.read_by_key(has_due).await
}

/// This needs no authority whoever prompts it, as it only writes down what has happened already.
async fn settle_in_new_job(node: Node, endpoint_id: EndpointId) -> Result<()> {
    let settle = async move |tx: &Tx| {
        let endpoint = Endpoint::lock_and_load(tx, &endpoint_id, Lock::Shared).await?;
        settle_due(node, tx, &endpoint).await
    };
    node.db.write_without_authority(settle).await
}

/// Settles one batch of the due todos of an endpoint that is locked.
pub(super) async fn settle_due(node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<()> {
    let due = claimable::due(tx, &endpoint.id, TODOS_PER_JOB).await?;
    // Subjects are locked before their todos, and both in one order, so that jobs cannot deadlock.
    let subjects: BTreeSet<_> = due
        .iter()
        .filter_map(|due| due.subject.as_deref())
        .collect();
    for subject in subjects {
        line::lock_subject(tx, &endpoint.owner_id, subject);
    }
    let ids: BTreeSet<_> = due.iter().map(|due| &due.id).collect();
    for id in ids {
        if let Some(Locked { mut todo, .. }) = change::lock_if_present(tx, endpoint, id).await? {
            change::save(node, tx, endpoint, &mut todo).await?;
        }
    }
    Ok(())
}

/// Wakes this node's waiters wherever a todo is pending. This makes up for a lost signal, and lets
/// the doorbell send its reminders.
pub async fn nudge(node: Node) -> Result<()> {
    if node.waiters.is_empty() {
        return Ok(());
    }
    for endpoint_id in node.db.read(claimable::endpoints_with_pending).await? {
        node.waiters.signal(&Signal::Ready(endpoint_id));
    }
    Ok(())
}
