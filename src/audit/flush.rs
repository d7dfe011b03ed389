//! Storing the node's counters, exactly once.
//!
//! A commit that reports failure may have landed. So the counts are stored in numbered batches, a
//! batch that failed is sent again unchanged, and the database skips a number that it has seen.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use tokio::sync::Mutex;

use super::{entry::Entry, store::counters};
use crate::{
    base::{Error, Result, random_hex},
    db::Tx,
    node::{Node, Unflushed},
};

/// Work that belongs in the transaction of each batch, and that a module above this one does.
pub type OnFlush = for<'a> fn(&'a Tx, &'a Unflushed) -> BoxFuture<'a, Result<()>>;

/// Has `callback` run first in every flush of this node.
pub fn on_flush(node: Node, callback: OnFlush) {
    node.cache::<OnceLock<OnFlush>>().get_or_init(|| callback);
}

/// The node's progress. Its lock is held through a flush, so that a report which flushes first sees
/// everything that was counted before it.
#[derive(Default)]
struct Progress(Mutex<Batches>);

struct Batches {
    /// Tells this process's batches from those of other nodes, and from its own before a restart.
    node_id: String,
    last_number: i64,
    /// The batch whose commit has not been confirmed.
    unconfirmed: Option<Arc<Batch>>,
}

impl Default for Batches {
    fn default() -> Self {
        Self {
            node_id: random_hex::<8>(),
            last_number: 0,
            unconfirmed: None,
        }
    }
}

struct Batch {
    node_id: String,
    number: i64,
    counted: Unflushed,
}

/// Stores all that has been counted so far. A duty calls this every second.
pub async fn flush(node: Node) -> Result<()> {
    // In a task of its own, so that a caller who hangs up does not cut it short.
    let flushing = tokio::spawn(async move {
        let mut batches = node.cache::<Progress>().0.lock().await;
        batches.send_unconfirmed(node).await?;
        batches.start_next(node.counters.take());
        batches.send_unconfirmed(node).await
    });
    flushing.await.map_err(Error::internal)?
}

/// Flushes if it can. A report must answer even when nothing can be written, as on a full disk.
pub async fn flush_for_report(node: Node) {
    let _ = flush(node).await;
}

impl Batches {
    fn start_next(&mut self, counted: Unflushed) {
        if counted.counts.is_empty() && counted.refusals.is_empty() {
            return;
        }
        self.last_number += 1;
        self.unconfirmed = Some(Arc::new(Batch {
            node_id: self.node_id.clone(),
            number: self.last_number,
            counted,
        }));
    }

    async fn send_unconfirmed(&mut self, node: Node) -> Result<()> {
        if let Some(batch) = self.unconfirmed.clone() {
            let store = async move |tx: &Tx| batch.store(node, tx).await;
            node.db.write_without_authority(store).await?;
            self.unconfirmed = None;
        }
        Ok(())
    }
}

impl Batch {
    async fn store(&self, node: Node, tx: &Tx) -> Result<()> {
        if !counters::begin_batch(tx, &self.node_id, self.number).await? {
            return Ok(());
        }
        // The callback comes first, since it may lock endpoints, and those come before rows.
        if let Some(callback) = node.cache::<OnceLock<OnFlush>>().get() {
            callback(tx, &self.counted).await?;
        }
        let Unflushed { counts, refusals } = &self.counted;
        for (key, &(count, last_at)) in counts {
            counters::add(tx, key, count, last_at).await?;
        }
        for (refusal, &(count, last_at)) in refusals {
            Entry::refusals(refusal, count, last_at).record(tx).await?;
        }
        Ok(())
    }
}
