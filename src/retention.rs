//! Forgets what is old and finished, in batches small enough that no request waits long behind one.
//!
//! What to remove is found by reading; each removal checks again under its locks, so any number of
//! nodes may do this at once, beside a retry or a release.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::{
    base::{EventId, Result, Span, Time},
    db::{Lock, Tx, sql},
    node::Node,
};

const PAUSE: Duration = Duration::from_secs(1);
const BATCH: usize = 500;
/// Freeing a body costs in proportion to its size.
const BATCH_BYTES: i64 = 16 << 20;

/// Statistics outlive a short retention: an audit that had lost its counts would suggest too narrow a grant.
const HOURLY_COUNTS: Span = Span::days(35);
const DAILY_COUNTS: Span = Span::days(400);

/// Nothing keeps this event: it has no todo, and it is not held, unless as a stranger's.
const UNNEEDED: &str = "NOT EXISTS (SELECT 1 FROM todos WHERE event_id = events.id)
    AND NOT EXISTS (SELECT 1 FROM holds WHERE event_id = events.id AND reason <> 'untrusted_actor')";

/// Runs until the server stops. A round that fails has logged why, and the next tries again.
pub async fn run(node: Node) {
    let mut sweeper = Sweeper {
        node,
        aged: 0,
        revisited: 0,
        counts_at: Time(0),
    };
    loop {
        let _ = sweeper.round().await;
        if timeout(PAUSE, node.stopping()).await.is_ok() {
            return;
        }
    }
}

struct Sweeper {
    node: Node,
    /// Events up to this one have been looked at since they grew old. Those that were kept are not read each round.
    aged: EventId,
    /// A slow lap over all events, one batch a round. It finds those let go since, such as a discarded hold.
    revisited: EventId,
    counts_at: Time,
}

impl Sweeper {
    async fn round(&mut self) -> Result<()> {
        let node = self.node;
        let (now, retention) = (node.db.now().await?, node.settings.retention);
        let (cutoff, long_expired) = (now - retention, now - retention.min(Span::hours(1)));
        loop {
            let began = Instant::now();
            let todos = forget_todos(node, cutoff).await?;
            let events = self.pass_aged_events(cutoff).await?;
            let credentials = forget_credentials(node, long_expired).await?;
            if todos.max(events).max(credentials) < BATCH {
                break;
            }
            // Catching up leaves the database to others for a part of the time.
            sleep(began.elapsed() / 2).await;
        }
        self.revisit_events(cutoff).await?;
        if now.since(self.counts_at) >= Span::hours(1) {
            forget_counts(
                node,
                now - retention.max(HOURLY_COUNTS),
                now - retention.max(DAILY_COUNTS),
            )
            .await?;
            self.counts_at = now;
        }
        Ok(())
    }

    async fn pass_aged_events(&mut self, cutoff: Time) -> Result<usize> {
        let next = events_after(self.node, self.aged).await?;
        let old: Vec<_> = next
            .iter()
            .take_while(|(_, at)| *at < cutoff)
            .map(|(id, _)| *id)
            .collect();
        forget_events(self.node, old.clone()).await?;
        self.aged = old.last().copied().unwrap_or(self.aged);
        Ok(old.len())
    }

    async fn revisit_events(&mut self, cutoff: Time) -> Result<()> {
        let next = events_after(self.node, self.revisited).await?;
        forget_events(
            self.node,
            next.iter()
                .filter(|(_, at)| *at < cutoff)
                .map(|(id, _)| *id)
                .collect(),
        )
        .await?;
        self.revisited = next.get(BATCH - 1).map_or(0, |(id, _)| *id);
        Ok(())
    }
}

async fn events_after(node: Node, id: EventId) -> Result<Vec<(EventId, Time)>> {
    let next = sql!("SELECT id, received_at FROM events WHERE id > $1 ORDER BY id LIMIT {BATCH}");
    node.db
        .read(async move |tx| tx.all(next, &[&id]).await)
        .await
}

async fn forget_todos(node: Node, cutoff: Time) -> Result<usize> {
    const OLD: &str =
        "SELECT id FROM todos WHERE state = 'done' AND ended_at < $1 ORDER BY ended_at";
    if node
        .db
        .lookup::<String>(sql!("{OLD} LIMIT 1"), &[&cutoff])
        .await?
        .is_none()
    {
        return Ok(0);
    }
    // The row's lock settles a race with a retry: a todo that is being retried is skipped.
    let forget = sql!(
        "DELETE FROM todos WHERE id IN ({OLD} LIMIT {BATCH} FOR UPDATE SKIP LOCKED) RETURNING event_id"
    );
    let events: Vec<EventId> = node
        .db
        .legacy_write(async move |tx| tx.all(forget, &[&cutoff]).await)
        .await?;
    let todos = events.len();
    // An event is older than the end of any of its todos.
    forget_events(node, events).await.map(|()| todos)
}

/// Of these old events, forgets those that nothing keeps, with their bodies and duplicate keys.
async fn forget_events(node: Node, old: Vec<EventId>) -> Result<()> {
    if old.is_empty() {
        return Ok(());
    }
    let unneeded =
        sql!("SELECT id, payload_size FROM events WHERE id IN numbers($1) AND {UNNEEDED}");
    let unneeded: Vec<(EventId, i64)> = node
        .db
        .read(async move |tx| tx.all(unneeded, &[&old]).await)
        .await?;
    let mut rest = unneeded.into_iter().peekable();
    while rest.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some((id, size)) = rest.next_if(|_| bytes < BATCH_BYTES) {
            batch.push(id);
            bytes += size;
        }
        let forget = async move |tx: &Tx| {
            tx.lock("retention", Lock::Exclusive);
            // A release takes the hold's row too. If it got there first, the next statement sees its todos.
            tx.execute(
                "DELETE FROM holds WHERE event_id IN numbers($1) AND reason = 'untrusted_actor'",
                &[&batch],
            )
            .await?;
            tx.execute(
                sql!("DELETE FROM events WHERE id IN numbers($1) AND {UNNEEDED}"),
                &[&batch],
            )
            .await
        };
        let events = node.db.legacy_write(forget).await?;
        tracing::debug!(events, "forgot old events");
    }
    Ok(())
}

async fn forget_credentials(node: Node, cutoff: Time) -> Result<usize> {
    const EXPIRED: &str = "SELECT id FROM credentials WHERE expires_at < $1 ORDER BY expires_at";
    if node
        .db
        .lookup::<String>(sql!("{EXPIRED} LIMIT 1"), &[&cutoff])
        .await?
        .is_none()
    {
        return Ok(0);
    }
    let forget = async move |tx: &Tx| {
        tx.lock("retention", Lock::Exclusive);
        let forget = sql!(
            "DELETE FROM credentials WHERE id IN ({EXPIRED} LIMIT {BATCH} FOR UPDATE SKIP LOCKED)"
        );
        tx.execute(forget, &[&cutoff]).await
    };
    node.db
        .legacy_write(forget)
        .await
        .map(|count| count as usize)
}

/// Counts for all time, which have no period, stay.
async fn forget_counts(node: Node, hourly_cutoff: Time, daily_cutoff: Time) -> Result<()> {
    let forget = sql!(
        "DELETE FROM counters WHERE (subject, stat, name, period) IN (
            SELECT subject, stat, name, period FROM counters WHERE period > 0
            AND (last_at < $2 OR last_at < $1 AND stat IN ('created', 'claimed', 'completed', 'lapsed'))
            LIMIT {BATCH} FOR UPDATE SKIP LOCKED)"
    );
    while node
        .db
        .legacy_write(async move |tx| tx.execute(forget, &[&hourly_cutoff, &daily_cutoff]).await)
        .await?
        > 0
    {}
    Ok(())
}
