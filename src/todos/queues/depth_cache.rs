//! Deciding when to count the queues.
//!
//! No running count is kept, since it would be a row that every claim has to write. A small
//! installation is counted on demand, and a large one in the background every few seconds.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::time::MissedTickBehavior;

use super::depth::{self, Depth};
use crate::{base::Result, db::Reader, node::Node, todos::store::counts};

/// Up to this many unfinished todos, every request gets a fresh count.
const LARGEST_COUNTED_ON_DEMAND: i64 = 10_000;
const OLDEST_SERVED: Duration = Duration::from_secs(10);
const RECOUNT_INTERVAL: Duration = Duration::from_secs(7);

/// The latest count, if the installation is large.
#[derive(Default)]
struct LatestCount(Mutex<Option<Count>>);

#[derive(Clone)]
struct Count {
    began: Instant,
    depths: Arc<Vec<Depth>>,
}

/// Every owner's queues that hold anything, sorted by endpoint and name.
pub(super) async fn depths(node: Node) -> Result<Arc<Vec<Depth>>> {
    let latest = node.cache::<LatestCount>().0.lock().unwrap().clone();
    match latest {
        Some(count) if count.began.elapsed() <= OLDEST_SERVED => Ok(count.depths),
        _ => recount(node).await,
    }
}

/// Counts a large installation often enough that no request has to.
pub(super) async fn keep_fresh(node: Node) {
    let mut rounds = tokio::time::interval(RECOUNT_INTERVAL);
    rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        rounds.tick().await;
        // A failure has been logged, and the next round tries again.
        let _ = recount_if_large(node).await;
    }
}

async fn recount_if_large(node: Node) -> Result<()> {
    let is_large = async |reader: &Reader| {
        counts::has_more_unfinished_than(reader, LARGEST_COUNTED_ON_DEMAND).await
    };
    if node.db.read(is_large).await? {
        recount(node).await?;
    }
    Ok(())
}

async fn recount(node: Node) -> Result<Arc<Vec<Depth>>> {
    let began = Instant::now();
    let depths = Arc::new(node.db.read(depth::count_all).await?);
    let unfinished: i64 = depths.iter().map(|depth| depth.live() + depth.dead).sum();

    let mut latest = node.cache::<LatestCount>().0.lock().unwrap();
    *latest = None;
    if unfinished > LARGEST_COUNTED_ON_DEMAND {
        let depths = depths.clone();
        *latest = Some(Count { began, depths });
    }
    Ok(depths)
}
