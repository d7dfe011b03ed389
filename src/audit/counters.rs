//! Stores the node's tally, and reads the counts of all nodes back.

use super::{history, troubles::tell_hooks};
use crate::{
    base::{OwnerId, Result, Time},
    db::{Reader, Tx, record, sql, word_columns},
    node::{Node, Stat},
};

word_columns!(Stat);

/// Runs every second, and before a report, so that a report includes this node's latest.
pub async fn flush(node: Node) -> Result<()> {
    // In a task of its own: a caller that hangs up must not take the counts with it.
    let flush = tokio::spawn(async move {
        let _alone = node.counters.flushing.lock().await;
        let taken = node.counters.take();
        if taken.counts.is_empty() && taken.refusals.is_empty() {
            return Ok(());
        }
        let batch = taken.clone();
        let stored = node.db.legacy_write(async move |tx| {
            // First, since it takes endpoints' locks, which come before rows.
            tell_hooks(tx, batch.refusals.keys().collect(), batch.counts.keys().collect()).await?;
            for (key, (count, at)) in &batch.counts {
                tx.defer(
                    "INSERT INTO counters (subject, stat, name, period, count, last_at) VALUES ($1, $2, $3, $4, $5, $6)
                     ON CONFLICT (subject, stat, name, period) DO UPDATE SET count = counters.count + $5,
                        last_at = CASE WHEN counters.last_at > $6 THEN counters.last_at ELSE $6 END",
                    &[&key.subject, &key.stat, &key.name, &key.period, count, at],
                )
                .await?;
            }
            for (refusal, (count, at)) in &batch.refusals {
                history::record_refusal(tx, refusal, *count, *at).await?;
            }
            Ok(())
        });
        stored.await.inspect_err(|_| node.counters.put_back(taken))
    });
    flush.await.map_err(crate::base::Error::internal)?
}

/// Flushes if it can. A report must answer even when nothing can be written, as on a full disk.
pub async fn flush_for_report(node: Node) {
    let _ = flush(node).await;
}

record! {
    #[derive(Debug, Clone)]
    pub struct Total in "counters" {
        pub subject: String,
        pub name: String,
        pub count: i64 = "CAST(sum(count) AS BIGINT)",
        pub last_at: Time = "max(last_at)",
    }
}

/// One subject's counts by name, over the periods in which anything happened after `since`.
pub async fn totals(reader: &Reader, subject: &str, stat: Stat, since: Time) -> Result<Vec<Total>> {
    let totals = sql!(
        "SELECT {} FROM counters WHERE subject = $1 AND stat = $2 AND last_at >= $3 GROUP BY subject, name",
        Total::COLUMNS
    );
    reader.all(totals, &[&subject, &stat, &since]).await
}

/// The same for all of an owner's endpoints at once.
pub async fn totals_by_endpoint(
    reader: &Reader,
    owner: &OwnerId,
    stat: Stat,
    since: Time,
) -> Result<Vec<Total>> {
    let totals = sql!(
        "SELECT {} FROM counters WHERE subject IN (SELECT id FROM endpoints WHERE owner_id = $1)
         AND stat = $2 AND last_at >= $3 GROUP BY subject, name",
        Total::COLUMNS
    );
    reader.all(totals, &[owner, &stat, &since]).await
}

/// Deletes the counts of something that is gone.
pub async fn forget(tx: &Tx, subject: &str) -> Result<()> {
    // Waiting for a row that another node is flushing could deadlock, and a stray count harms nothing.
    let forget = "DELETE FROM counters WHERE subject = $1 AND (stat, name, period) IN
        (SELECT stat, name, period FROM counters WHERE subject = $1 FOR UPDATE SKIP LOCKED)";
    tx.execute(forget, &[&subject]).await.map(drop)
}
