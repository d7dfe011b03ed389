//! A clock that runs on while the machine sleeps, as a lease does.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// `Instant` will not do, because it stands still during a suspension.
#[cfg(target_os = "linux")]
const CLOCK: ClockId = ClockId::Boottime;
#[cfg(not(target_os = "linux"))]
const CLOCK: ClockId = ClockId::Monotonic;

#[derive(Debug, Clone, Copy)]
pub struct Moment(Duration);

impl Moment {
    pub fn now() -> Self {
        Self(Duration::try_from(clock_gettime(CLOCK)).unwrap_or_default())
    }

    pub fn elapsed(self) -> Duration {
        Self::now().0.saturating_sub(self.0)
    }
}
