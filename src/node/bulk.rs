//! The cap on large bodies in memory. Small ones pass it by, so a heartbeat never waits behind an upload.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::base::{Error, Result};

const CAPACITY: usize = 64 << 20;

pub struct Bulk(Arc<Semaphore>);

/// Space for one body, until the last clone is dropped.
#[derive(Debug, Clone, Default)]
pub struct Room {
    _permit: Option<Arc<OwnedSemaphorePermit>>,
}

impl Default for Bulk {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(CAPACITY)))
    }
}

impl Bulk {
    pub const SMALL: usize = 256 << 10;

    /// Waits for space. Never ask while holding a room: two who did could wait for each other.
    pub async fn room(&self, bytes: usize) -> Room {
        if bytes <= Self::SMALL {
            return Room::default();
        }
        let permit = self.0.clone().acquire_many_owned(bytes.min(CAPACITY) as u32).await;
        Room { _permit: permit.ok().map(Arc::new) }
    }

    /// Does `work` on a body of this size: a large one off the threads that serve requests.
    pub async fn work<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        if bytes <= Self::SMALL {
            return Ok(work());
        }
        tokio::task::spawn_blocking(work).await.map_err(Error::internal)
    }
}
