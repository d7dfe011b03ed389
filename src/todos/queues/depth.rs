//! Counting every queue at once.
//!
//! No running count is kept, since it would be a row that every claim has to write. A small
//! installation is counted on demand; a large one in the background, every few seconds.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::{
    base::{EndpointId, Result, Span, Time},
    db::{Reader, record, sql},
    node::Node,
};

/// Up to this many unfinished todos and dead letters, counts are exact.
const SMALL: i64 = 10_000;
const OLDEST_SERVED: Duration = Duration::from_secs(10);
const RECOUNT: Duration = Duration::from_secs(7);

/// The latest count of a large installation, and when it began.
static LATEST: Mutex<Option<(Instant, Arc<Vec<Depth>>)>> = Mutex::new(None);

/// A queue that has live todos or dead letters. A lapsed lease or a due retry counts as pending.
#[derive(Debug, Clone)]
pub struct Depth {
    pub endpoint_id: EndpointId,
    pub queue: String,
    pub pending: i64,
    pub claimed: i64,
    pub retrying: i64,
    pub dead: i64,
    /// Since when the todo at the front has been ready.
    pub oldest_ready_at: Option<Time>,
    pub counted_at: Time,
    /// Since when it has had live todos without a break, leaving aside those that were completed.
    pub(super) live_since: Option<Time>,
    pub(super) last_claim_at: Option<Time>,
    pub(super) last_completion_at: Option<Time>,
}

impl Depth {
    pub(super) fn empty(endpoint_id: EndpointId, queue: String, counted_at: Time) -> Self {
        Self {
            endpoint_id,
            queue,
            pending: 0,
            claimed: 0,
            retrying: 0,
            dead: 0,
            oldest_ready_at: None,
            counted_at,
            live_since: None,
            last_claim_at: None,
            last_completion_at: None,
        }
    }

    pub fn live(&self) -> i64 {
        self.pending + self.claimed + self.retrying
    }

    /// How long a todo has been ready with no sign of a worker, counted from `since` at the earliest.
    pub(super) fn unclaimed_for(&self, since: Option<Time>) -> Option<Span> {
        self.lasted(self.oldest_ready_at?, self.last_claim_at.max(since))
    }

    pub(super) fn uncompleted_for(&self, since: Option<Time>) -> Option<Span> {
        self.lasted(self.live_since?, since)
    }

    fn lasted(&self, start: Time, restart: Option<Time>) -> Option<Span> {
        Some(start)
            .max(restart)
            .max(self.last_completion_at)
            .map(|start| self.counted_at.since(start))
    }

    pub(super) fn last_claim_was_fruitless(&self) -> bool {
        self.last_claim_at > self.last_completion_at
    }
}

/// Every owner's queues, sorted by endpoint and name.
pub async fn depths(node: Node) -> Result<Arc<Vec<Depth>>> {
    let latest = LATEST.lock().unwrap().clone();
    match latest {
        Some((began, depths)) if began.elapsed() <= OLDEST_SERVED => Ok(depths),
        _ => count(node).await,
    }
}

/// Counts a large installation often enough that no request has to.
pub(super) async fn keep_counted(node: Node) {
    let size = sql!(
        "SELECT (SELECT count(*) FROM (SELECT 1 FROM todos WHERE ready_at IS NOT NULL LIMIT {0}) AS live)
              + (SELECT count(*) FROM (SELECT 1 FROM todos WHERE state = 'dead' LIMIT {0}) AS dead)",
        SMALL + 1
    );
    let mut rounds = tokio::time::interval(RECOUNT);
    rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        rounds.tick().await;
        // A failure has been logged, and the next round tries again.
        if node
            .db
            .read(async |tx| tx.one::<i64>(size, &[]).await)
            .await
            .is_ok_and(|size| size > SMALL)
        {
            let _ = count(node).await;
        }
    }
}

async fn count(node: Node) -> Result<Arc<Vec<Depth>>> {
    let began = Instant::now();
    let depths = Arc::new(node.db.read(census).await?);
    let large = depths
        .iter()
        .map(|depth| depth.live() + depth.dead)
        .sum::<i64>()
        > SMALL;
    *LATEST.lock().unwrap() = large.then(|| (began, depths.clone()));
    Ok(depths)
}

record! {
    struct Live in "live" {
        endpoint_id: EndpointId,
        queue: String,
        total: i64,
        first_ready_at: Time,
        claimed: i64 = "COALESCE(held.claimed, 0)",
        retrying: i64 = "COALESCE(held.retrying, 0)",
        first_created_at: Time = "(SELECT created_at FROM todos WHERE id = live.first_id)",
        last_claim_at: Option<Time> = "(SELECT last_at FROM counters
            WHERE subject = live.endpoint_id AND stat = 'claimed' AND name = live.queue ORDER BY period DESC LIMIT 1)",
        last_completion_at: Option<Time> = "(SELECT last_at FROM counters
            WHERE subject = live.endpoint_id AND stat = 'completed' AND name = live.queue ORDER BY period DESC LIMIT 1)",
    }
}

/// The backlog is read from its index alone.
const LIVE: &str = "(SELECT endpoint_id, queue, count(*) AS total, min(ready_at) AS first_ready_at, min(id) AS first_id
        FROM todos WHERE ready_at IS NOT NULL GROUP BY endpoint_id, queue) AS live
    LEFT JOIN (SELECT endpoint_id || '' AS endpoint_id, queue,
            count(*) FILTER (WHERE state = 'claimed') AS claimed, count(*) FILTER (WHERE state = 'retrying') AS retrying
        FROM todos WHERE state IN ('claimed', 'retrying') AND ready_at > $1 GROUP BY 1, 2) AS held
    ON held.endpoint_id = live.endpoint_id AND held.queue = live.queue";

/// Dead letters by queue, with the start and end of the last run of them whose lives overlapped.
/// Under a worker that only fails no todo grows old, and yet the queue is never empty.
const DEAD: &str = "SELECT endpoint_id, queue, count(*),
        max(CASE WHEN earlier_end >= created_at THEN NULL ELSE created_at END), max(ended_at)
    FROM (SELECT endpoint_id, queue, created_at, ended_at,
            max(ended_at) OVER (PARTITION BY endpoint_id, queue ORDER BY created_at
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier_end
        FROM todos WHERE state = 'dead') AS dead
    GROUP BY endpoint_id, queue";

async fn census(reader: &Reader) -> Result<Vec<Depth>> {
    let (now, mut depths) = (reader.now().await?, BTreeMap::new());
    for live in reader
        .all::<Live>(sql!("SELECT {} FROM {LIVE}", Live::COLUMNS), &[&now])
        .await?
    {
        let pending = live.total - live.claimed - live.retrying;
        let depth = Depth {
            pending,
            claimed: live.claimed,
            retrying: live.retrying,
            oldest_ready_at: (pending > 0).then_some(live.first_ready_at),
            live_since: Some(live.first_created_at),
            last_claim_at: live.last_claim_at,
            last_completion_at: live.last_completion_at,
            ..Depth::empty(live.endpoint_id.clone(), live.queue.clone(), now)
        };
        depths.insert((live.endpoint_id, live.queue), depth);
    }
    for (id, queue, dead, start, end) in reader
        .all::<(EndpointId, String, i64, Time, Time)>(DEAD, &[])
        .await?
    {
        let depth = depths
            .entry((id.clone(), queue.clone()))
            .or_insert_with(|| Depth::empty(id, queue, now));
        depth.dead = dead;
        depth.live_since = depth.live_since.map(|since| {
            if end >= since {
                since.min(start)
            } else {
                since
            }
        });
    }
    Ok(depths.into_values().collect())
}
