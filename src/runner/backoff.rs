//! The pause between tries to reach the server.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(1600);

pub struct Backoff {
    next_pause: Duration,
}

impl Backoff {
    pub fn new() -> Self {
        Self {
            next_pause: FIRST_PAUSE,
        }
    }

    /// Sleeps, for twice as long as the last time.
    pub async fn pause(&mut self) {
        tokio::time::sleep(self.next_pause).await;
        self.next_pause = LONGEST_PAUSE.min(self.next_pause * 2);
    }
}
