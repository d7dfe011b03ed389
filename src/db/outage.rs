//! Database trouble that passes, which a caller should retry.

use std::{
    fmt,
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::base::{Code, Error, Outage, Result};

/// Every request meets an outage, so the log is warned of it no more often than this.
const WARNING_INTERVAL: Duration = Duration::from_secs(1);
/// A full disk counts as full for this long after a write last failed. Counts are flushed every
/// second, so a disk that stays full keeps failing.
const DISK_FULL_MEMORY: Duration = Duration::from_secs(5);

pub fn unavailable(cause: impl fmt::Display) -> Error {
    let mut error = Code::Unavailable.because("the database is unavailable; try again shortly");
    error.outage = Some(Box::new(Outage {
        cause: cause.to_string(),
        is_disk_full: false,
    }));
    error
}

pub fn disk_full(cause: impl fmt::Display) -> Error {
    let mut error =
        Code::Unavailable.because("the database's disk is full; try again once space is freed");
    error.outage = Some(Box::new(Outage {
        cause: cause.to_string(),
        is_disk_full: true,
    }));
    error
}

/// The outages that a database's jobs have met lately.
#[derive(Default)]
pub struct Outages {
    warned_at: Mutex<Option<Instant>>,
    disk_full_at: Mutex<Option<Instant>>,
}

impl Outages {
    /// Takes note of `result` if it is an outage, and passes it on.
    pub fn watch<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(error) = &result
            && let Some(outage) = &error.outage
        {
            self.note(outage);
        }
        result
    }

    fn note(&self, outage: &Outage) {
        let now = Instant::now();
        if outage.is_disk_full {
            *self.disk_full_at.lock().unwrap() = Some(now);
        }
        let mut warned_at = self.warned_at.lock().unwrap();
        if warned_at.is_some_and(|at| now - at < WARNING_INTERVAL) {
            tracing::debug!("database unavailable: {}", outage.cause);
        } else {
            tracing::warn!("database unavailable: {}", outage.cause);
            *warned_at = Some(now);
        }
    }

    pub fn is_disk_full(&self) -> bool {
        let disk_full_at = self.disk_full_at.lock().unwrap();
        disk_full_at.is_some_and(|at| at.elapsed() < DISK_FULL_MEMORY)
    }
}
