//! The cap on large bodies in memory. Small ones pass it by, so a heartbeat never waits behind an upload.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::base::{Error, Result};

/// What one webhook or endpoint may hold: the largest body. One that stalls holds up only itself.
const SHARE: usize = 25 << 20;
const CAPACITY: usize = 4 * SHARE;

pub struct BodyBudget {
    all: Arc<Semaphore>,
    shares: Mutex<HashMap<String, Arc<Semaphore>>>,
}

/// Space for one body, until the last clone is dropped.
#[derive(Debug, Clone, Default)]
pub struct Reservation {
    _permits: Option<Arc<[Option<OwnedSemaphorePermit>; 2]>>,
}

impl Default for BodyBudget {
    fn default() -> Self {
        Self {
            all: Arc::new(Semaphore::new(CAPACITY)),
            shares: Mutex::default(),
        }
    }
}

impl BodyBudget {
    pub const SMALL: usize = 256 << 10;

    /// Waits for space in the share of `holder`, an id. Never ask while holding a room: two who did
    /// could wait for each other.
    pub async fn reserve(&self, holder: &str, bytes: usize) -> Reservation {
        if bytes <= Self::SMALL {
            return Reservation::default();
        }
        let share = {
            let mut shares = self.shares.lock().unwrap();
            shares.retain(|_, share| Arc::strong_count(share) > 1);
            shares
                .entry(holder.into())
                .or_insert_with(|| Arc::new(Semaphore::new(SHARE)))
                .clone()
        };
        let bytes = bytes.min(SHARE) as u32;
        let own = share.acquire_many_owned(bytes).await.ok();
        Reservation {
            _permits: Some(Arc::new([
                own,
                self.all.clone().acquire_many_owned(bytes).await.ok(),
            ])),
        }
    }

    /// Does `work` on a body of this size: a large one off the threads that serve requests.
    pub async fn work<T: Send + 'static>(
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        if bytes <= Self::SMALL {
            return Ok(work());
        }
        tokio::task::spawn_blocking(work)
            .await
            .map_err(Error::internal)
    }
}
