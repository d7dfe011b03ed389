//! The counts of all nodes. A row counts one thing about one subject in one period.

use crate::{
    base::{EndpointId, OwnerId, Result, Time},
    db::{Reader, Tx, record, sql, word_columns},
    node::{Counted, Stat},
};

word_columns!(Stat);

/// Records that a node is storing its batch with this number. Returns false if it has done so
/// before.
pub(in crate::audit) async fn begin_batch(tx: &Tx, node_id: &str, batch: i64) -> Result<bool> {
    let begin = "
        INSERT INTO counter_flushes (node_id, batch, at) VALUES ($1, $2, now_ms())
        ON CONFLICT (node_id) DO UPDATE SET batch = excluded.batch, at = excluded.at
        WHERE counter_flushes.batch < excluded.batch";
    Ok(tx.execute(begin, &[&node_id, &batch]).await? == 1)
}

pub(in crate::audit) async fn add(tx: &Tx, key: &Counted, count: i64, last_at: Time) -> Result<()> {
    let add = "
        INSERT INTO counters (subject, stat, name, period, count, last_at)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (subject, stat, name, period) DO UPDATE SET
            count = counters.count + $5,
            last_at = CASE WHEN counters.last_at > $6 THEN counters.last_at ELSE $6 END";
    tx.defer(
        add,
        &[
            &key.subject,
            &key.stat,
            &key.name,
            &key.period,
            &count,
            &last_at,
        ],
    )
    .await
}

record! {
    /// A count, summed over periods.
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
        "SELECT {} FROM counters
         WHERE subject = $1 AND stat = $2 AND last_at >= $3
         GROUP BY subject, name",
        Total::COLUMNS
    );
    reader.all(totals, &[&subject, &stat, &since]).await
}

/// Like [`totals`], for all of an owner's endpoints at once.
pub async fn totals_by_endpoint(
    reader: &Reader,
    owner: &OwnerId,
    stat: Stat,
    since: Time,
) -> Result<Vec<Total>> {
    let totals = sql!(
        "SELECT {} FROM counters
         WHERE subject IN (SELECT id FROM endpoints WHERE owner_id = $1)
           AND stat = $2 AND last_at >= $3
         GROUP BY subject, name",
        Total::COLUMNS
    );
    reader.all(totals, &[owner, &stat, &since]).await
}

/// The counts of all of an owner's webhooks, by name and over all time.
pub async fn totals_by_webhook(reader: &Reader, owner: &OwnerId, stat: Stat) -> Result<Vec<Total>> {
    let totals = sql!(
        "SELECT {} FROM counters
         WHERE subject IN (SELECT id FROM webhooks WHERE owner_id = $1) AND stat = $2
         GROUP BY subject, name",
        Total::COLUMNS
    );
    reader.all(totals, &[owner, &stat]).await
}

record! {
    #[derive(Debug, Clone)]
    pub struct HourlyActivity in "counters" {
        pub start: Time = "period",
        pub created: i64 = "CAST(sum(CASE WHEN stat = 'created' THEN count ELSE 0 END) AS BIGINT)",
        pub completed: i64 = "CAST(sum(CASE WHEN stat = 'completed' THEN count ELSE 0 END) AS BIGINT)",
    }
}

/// The todos that were made and completed in each hour from `since` on, on all of an owner's
/// endpoints or on `only`. An hour in which nothing happened is left out.
pub async fn hourly_activity(
    reader: &Reader,
    owner: &OwnerId,
    only: Option<&EndpointId>,
    since: Time,
) -> Result<Vec<HourlyActivity>> {
    // The hint keeps the planner on `counters_by_hour`, which reads only the hours that are asked
    // for. The primary key would read every hour that is kept.
    let hours = sql!(
        "SELECT {} FROM counters
         WHERE stat IN ('created', 'completed') AND period >= $1
           AND subject || '' IN (
               SELECT id FROM endpoints
               WHERE owner_id = $2 AND (CAST($3 AS TEXT) IS NULL OR id = $3))
         GROUP BY period",
        HourlyActivity::COLUMNS
    );
    reader.all(hours, &[&since, owner, &only]).await
}

/// Deletes the counts of a subject that is gone.
pub async fn forget(tx: &Tx, subject: &str) -> Result<()> {
    // Waiting for a row that another node is flushing could deadlock, and a stray count is harmless.
    let delete = "
        DELETE FROM counters WHERE subject = $1 AND (stat, name, period) IN (
            SELECT stat, name, period FROM counters WHERE subject = $1 FOR UPDATE SKIP LOCKED)";
    tx.execute(delete, &[&subject]).await?;
    Ok(())
}

/// Deletes up to `limit` old counts, and returns how many. Counts for all time stay.
pub async fn forget_old_counts(
    tx: &Tx,
    hourly_cutoff: Time,
    daily_cutoff: Time,
    limit: i64,
) -> Result<u64> {
    let delete_stopped_nodes = "
        DELETE FROM counter_flushes WHERE node_id IN (
            SELECT node_id FROM counter_flushes WHERE at < $1 FOR UPDATE SKIP LOCKED)";
    tx.execute(delete_stopped_nodes, &[&hourly_cutoff]).await?;

    let delete_counts = "
        DELETE FROM counters WHERE (subject, stat, name, period) IN (
            SELECT subject, stat, name, period FROM counters
            WHERE period > 0
              AND (last_at < $2
                   OR (last_at < $1
                       AND stat IN ('created', 'claimed', 'completed', 'lapsed', 'canceled')))
            LIMIT $3 FOR UPDATE SKIP LOCKED)";
    tx.execute(delete_counts, &[&hourly_cutoff, &daily_cutoff, &limit])
        .await
}
