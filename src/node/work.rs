//! Work on a body that takes enough processor time to delay other requests.
//!
//! Such work runs on threads of its own. A *share*, which is an endpoint or an owner, has at most
//! one job running or waiting for a thread, so the shares take turns however much each asks for.
//! Small and large jobs wait for different threads, so a small job never waits behind another
//! share's large one.

use std::{
    sync::Arc,
    thread::available_parallelism,
    time::{Duration, Instant},
};

use tokio::{
    sync::{Mutex, Semaphore},
    task::{spawn_blocking, yield_now},
};

use super::shares::Shares;
use crate::base::{Error, Result};

/// A job up to this size runs at once, since handing it to a thread would cost about as much.
const LARGEST_INLINE: usize = 32 << 10;
/// After an inline job this long, the task yields, because its caller may have many more jobs.
const YIELD_AFTER: Duration = Duration::from_micros(100);
const LARGEST_SMALL: usize = 1 << 20;

pub struct Work {
    turns: Shares<Mutex<()>>,
    small_jobs: Arc<Semaphore>,
    large_jobs: Arc<Semaphore>,
}

impl Default for Work {
    fn default() -> Self {
        let cores = available_parallelism().map_or(2, usize::from);
        Self {
            turns: Shares::default(),
            small_jobs: Arc::new(Semaphore::new(cores.max(2))),
            large_jobs: Arc::new(Semaphore::new(cores.div_ceil(2))),
        }
    }
}

impl Work {
    /// Runs `job`, which reads about `bytes`, in the turn of `share`: an endpoint's or owner's id.
    pub async fn run<T: Send + 'static>(
        &self,
        share: &str,
        bytes: usize,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        if bytes <= LARGEST_INLINE {
            return Ok(run_inline(job).await);
        }
        let threads = if bytes <= LARGEST_SMALL {
            &self.small_jobs
        } else {
            &self.large_jobs
        };
        let turns = self.turns.get_or_create(share, Mutex::default);
        let turn = turns.lock_owned().await;
        let thread = threads.clone().acquire_owned().await;
        let span = tracing::Span::current();
        // The job keeps its turn and its thread, because it runs on if its caller hangs up.
        let running = spawn_blocking(move || {
            let _turn = turn;
            let _thread = thread;
            span.in_scope(job)
        });
        running.await.map_err(Error::internal)
    }
}

async fn run_inline<T>(job: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let output = job();
    if began.elapsed() > YIELD_AFTER {
        yield_now().await;
    }
    output
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_share_keeps_its_turn_until_its_job_ends_and_holds_up_no_small_job_of_another() {
        let work = Work::default();
        let (finish, finished) = mpsc::channel::<()>();
        let abandoned = work.run("loud", LARGEST_SMALL + 1, move || finished.recv());
        assert!(abandoned.now_or_never().is_none());

        assert_eq!(work.run("quiet", LARGEST_SMALL, || 1).await, Ok(1));
        assert!(work.turns.get("loud").unwrap().try_lock().is_err());

        drop(finish);
        assert_eq!(work.run("loud", LARGEST_SMALL, || 2).await, Ok(2));
    }
}
