//! Sharing the rule workers fairly.
//!
//! A job waits in three queues, each in order of arrival: its endpoint's, its owner's, and the
//! pool's. Each lets one more job run than the one before. So an endpoint whose rules are slow
//! leaves a worker for its owner's other endpoints, and an owner leaves one for other owners.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Turns {
    endpoints: Queues,
    owners: Queues,
    all: Arc<Semaphore>,
}

impl Turns {
    pub fn new(per_endpoint: usize) -> Self {
        Self {
            endpoints: Queues::new(per_endpoint),
            owners: Queues::new(per_endpoint + 1),
            all: Arc::new(Semaphore::new(per_endpoint + 2)),
        }
    }

    /// Waits for the right to use a worker, which lasts until the result is dropped.
    pub async fn wait(&self, owner: &str, endpoint: &str) -> Vec<OwnedSemaphorePermit> {
        let queues = [
            self.endpoints.of(endpoint),
            self.owners.of(owner),
            self.all.clone(),
        ];
        let mut turn = Vec::new();
        for queue in queues {
            turn.push(
                queue
                    .acquire_owned()
                    .await
                    .expect("no queue is ever closed"),
            );
        }
        turn
    }
}

/// A queue for each id that has a job running or waiting.
struct Queues {
    by_id: Mutex<HashMap<String, Weak<Semaphore>>>,
    max_running: usize,
}

impl Queues {
    fn new(max_running: usize) -> Self {
        Self {
            by_id: Mutex::default(),
            max_running,
        }
    }

    fn of(&self, id: &str) -> Arc<Semaphore> {
        let mut by_id = self.by_id.lock().unwrap();
        if let Some(queue) = by_id.get(id).and_then(Weak::upgrade) {
            return queue;
        }
        by_id.retain(|_, queue| queue.strong_count() > 0);
        let queue = Arc::new(Semaphore::new(self.max_running));
        by_id.insert(id.into(), Arc::downgrade(&queue));
        queue
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_busy_endpoint_leaves_a_worker_for_its_owner_and_a_busy_owner_one_for_others() {
        let turns = Turns::new(1);
        let running = turns.wait("ada", "slow").now_or_never().unwrap();
        let mut waiting = Box::pin(turns.wait("ada", "slow"));
        assert!(waiting.as_mut().now_or_never().is_none());

        let _sibling = turns.wait("ada", "quick").now_or_never().unwrap();
        assert!(turns.wait("ada", "third").now_or_never().is_none());
        let _stranger = turns.wait("bob", "other").now_or_never().unwrap();

        drop(running);
        assert!(waiting.now_or_never().is_some());
    }
}
