//! How long `work` holds off after bad endings, so that a spent model quota does not burn through the backlog.

use tokio::time::Instant;

use crate::{base::Span, todos::Outcome};

const FIRST_WAIT: Span = Span(5);
const LONGEST_WAIT: Span = Span::minutes(15);
const FAILURES_IN_A_ROW: u32 = 3;

#[derive(Default)]
pub struct Pace {
    failures: u32,
    last_wait: Option<Span>,
    until: Option<Instant>,
}

impl Pace {
    /// Takes note of how a child ended its attempt, and gives the wait that this starts.
    pub fn record(&mut self, outcome: Outcome, now: Instant) -> Option<Span> {
        match outcome {
            Outcome::Completed => (self.failures, self.last_wait) = (0, None),
            Outcome::Failed => self.failures += 1,
            _ => {}
        }
        let is_bad = outcome == Outcome::Released
            || (outcome == Outcome::Failed && self.failures >= FAILURES_IN_A_ROW);
        // Children that run side by side hit the same trouble, which counts once.
        if !is_bad || self.resumes_at(now).is_some() {
            return None;
        }
        let wait = self
            .last_wait
            .map_or(FIRST_WAIT, |last| Span(last.0 * 2).min(LONGEST_WAIT));
        (self.last_wait, self.until) = (Some(wait), Some(now + wait.duration()));
        Some(wait)
    }

    pub fn resumes_at(&self, now: Instant) -> Option<Instant> {
        self.until.filter(|until| *until > now)
    }
}

#[cfg(test)]
mod tests {
    use super::{Outcome::*, *};

    fn waits(outcomes: &[Outcome]) -> Vec<i64> {
        let (mut pace, mut now) = (Pace::default(), Instant::now());
        let wait = |outcome: &Outcome| {
            now = pace.resumes_at(now).unwrap_or(now);
            pace.record(*outcome, now).map_or(0, |wait| wait.0)
        };
        outcomes.iter().map(wait).collect()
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
        let (mut pace, now) = (Pace::default(), Instant::now());
        assert_eq!(
            [(); 3].map(|()| pace.record(Released, now)),
            [Some(FIRST_WAIT), None, None]
        );
    }
}
