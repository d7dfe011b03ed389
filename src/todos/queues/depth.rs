//! How much each queue holds, and since when.

use std::collections::BTreeMap;

use crate::{
    base::{EndpointId, Result, Time},
    db::Reader,
    todos::store::counts::{self, DeadCount, LiveCount},
};

/// The todos of one queue. One that is due counts as ready.
#[derive(Debug, Clone)]
pub struct Depth {
    pub endpoint_id: EndpointId,
    pub queue: String,
    /// Those that are ready, delayed or waiting.
    pub pending: i64,
    pub delayed: i64,
    /// Behind other todos of their subjects.
    pub waiting: i64,
    pub claimed: i64,
    pub retrying: i64,
    pub dead: i64,
    /// Since when the todo at the front has been ready.
    pub oldest_ready_at: Option<Time>,
    pub counted_at: Time,
    /// Since when the queue has had work to do without a break, leaving completed ones aside.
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
            delayed: 0,
            waiting: 0,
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

    fn of_live(live: LiveCount, counted_at: Time) -> Self {
        Self {
            endpoint_id: live.endpoint_id,
            queue: live.queue,
            pending: live.ready + live.delayed + live.waiting,
            delayed: live.delayed,
            waiting: live.waiting,
            claimed: live.claimed,
            retrying: live.retrying,
            dead: 0,
            oldest_ready_at: live.oldest_ready_at,
            counted_at,
            live_since: live.workable_since,
            last_claim_at: live.last_claim_at,
            last_completion_at: live.last_completion_at,
        }
    }

    /// Under a worker that only fails, no todo grows old, and yet the queue is never empty. So dead
    /// letters whose lives reach up to the live todos' count towards `live_since`.
    fn add_dead_letters(&mut self, dead: &DeadCount) {
        self.dead = dead.count;
        if let Some(live_since) = self.live_since
            && dead.run_ended_at >= live_since
        {
            self.live_since = Some(live_since.min(dead.run_began_at));
        }
    }

    pub fn ready(&self) -> i64 {
        self.pending - self.delayed - self.waiting
    }

    pub fn live(&self) -> i64 {
        self.pending + self.claimed + self.retrying
    }
}

/// Counts every owner's queues that have live todos or dead letters, sorted by endpoint and name.
pub(super) async fn count_all(reader: &Reader) -> Result<Vec<Depth>> {
    let now = reader.now().await?;
    let mut depths = BTreeMap::new();
    for live in counts::live_by_queue(reader, now).await? {
        let key = (live.endpoint_id.clone(), live.queue.clone());
        depths.insert(key, Depth::of_live(live, now));
    }
    for dead in counts::dead_by_queue(reader).await? {
        let key = (dead.endpoint_id.clone(), dead.queue.clone());
        let empty = || Depth::empty(dead.endpoint_id.clone(), dead.queue.clone(), now);
        depths
            .entry(key)
            .or_insert_with(empty)
            .add_dead_letters(&dead);
    }
    Ok(depths.into_values().collect())
}
