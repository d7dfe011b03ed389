//! How long `work` holds off after bad endings, so that a spent model quota does not use up the
//! attempts of the whole backlog.

use tokio::time::Instant;

use crate::{base::Span, todos::Outcome};

const FIRST_WAIT: Span = Span(5);
const LONGEST_WAIT: Span = Span::minutes(15);
/// One or two failures may be the fault of their todos.
const FAILURES_BEFORE_WAITING: u32 = 3;

#[derive(Default)]
pub struct Pace {
    failures_in_a_row: u32,
    last_wait: Option<Span>,
    waits_until: Option<Instant>,
}

impl Pace {
    /// Takes note of how an attempt ended, and returns the wait that this starts.
    pub fn record(&mut self, outcome: Outcome, now: Instant) -> Option<Span> {
        match outcome {
            Outcome::Completed => {
                self.failures_in_a_row = 0;
                self.last_wait = None;
                None
            }
            Outcome::Failed => {
                self.failures_in_a_row += 1;
                if self.failures_in_a_row < FAILURES_BEFORE_WAITING {
                    return None;
                }
                self.start_wait(now)
            }
            Outcome::Released => self.start_wait(now),
            _ => None,
        }
    }

    fn start_wait(&mut self, now: Instant) -> Option<Span> {
        // Commands that run side by side meet the same trouble, which counts once.
        if self.resumes_at(now).is_some() {
            return None;
        }
        let wait = match self.last_wait {
            Some(last) => Span(last.0 * 2).min(LONGEST_WAIT),
            None => FIRST_WAIT,
        };
        self.last_wait = Some(wait);
        self.waits_until = Some(now + wait.duration());
        Some(wait)
    }

    /// The end of the present wait, if there is one.
    pub fn resumes_at(&self, now: Instant) -> Option<Instant> {
        self.waits_until.filter(|until| *until > now)
    }
}

#[cfg(test)]
mod tests {
    use super::{Outcome::*, *};

    /// The seconds of waiting after each outcome, when each wait is sat out.
    fn waits(outcomes: &[Outcome]) -> Vec<i64> {
        let mut pace = Pace::default();
        let mut now = Instant::now();
        let mut waits = Vec::new();
        for outcome in outcomes {
            now = pace.resumes_at(now).unwrap_or(now);
            waits.push(pace.record(*outcome, now).map_or(0, |wait| wait.0));
        }
        waits
    }

    #[test]
    fn each_release_doubles_the_wait_up_to_a_quarter_of_an_hour() {
        assert_eq!(
            waits(&[Released; 10]),
            [5, 10, 20, 40, 80, 160, 320, 640, 900, 900]
        );
    }

    #[test]
    fn failures_count_from_the_third_in_a_row_and_a_completion_starts_afresh() {
        let outcomes = [
            Failed,
            Failed,
            Failed,
            Failed,
            Completed,
            Failed,
            Failed,
            LeaseExpired,
            Released,
        ];
        assert_eq!(waits(&outcomes), [0, 0, 5, 10, 0, 0, 0, 0, 5]);
    }

    #[test]
    fn endings_during_a_wait_do_not_lengthen_it() {
        let mut pace = Pace::default();
        let now = Instant::now();
        assert_eq!(pace.record(Released, now), Some(FIRST_WAIT));
        assert_eq!(pace.record(Released, now), None);
        assert_eq!(pace.resumes_at(now), Some(now + FIRST_WAIT.duration()));
    }
}
