//! The growing silence between a hook's alerts about one trouble.

use crate::{
    base::{Span, Time},
    db::record,
};

/// The silence after the first alert, the second and so on. The last one repeats.
const SILENCES: [Span; 4] = [
    Span::minutes(15),
    Span::hours(1),
    Span::hours(4),
    Span::days(1),
];

/// A trouble that stays away for this long after its silence has ended counts as new.
pub(super) const FORGOTTEN_AFTER: Span = Span::days(1);

record! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub(super) struct Backoff in "troubles" {
        pub alerts_sent: i64 = "told",
        pub silent_until: Time = "next_at",
    }
}

impl Backoff {
    /// Returns the back-off that follows an alert sent `now`, or `None` if none may be sent yet.
    pub fn after_alert(previous: Option<Self>, now: Time) -> Option<Self> {
        let alerts_before = match previous {
            Some(previous) if now < previous.silent_until => return None,
            Some(previous) if now < previous.silent_until + FORGOTTEN_AFTER => previous.alerts_sent,
            _ => 0,
        };
        let step = (alerts_before as usize).min(SILENCES.len() - 1);
        Some(Self {
            alerts_sent: alerts_before + 1,
            silent_until: now + SILENCES[step],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_silence_grows_to_a_day_while_the_trouble_goes_on() {
        let mut now = Time(0);
        let mut previous = None;
        for minutes in [15, 60, 240, 1440, 1440] {
            let backoff = Backoff::after_alert(previous, now).unwrap();
            assert_eq!(backoff.silent_until, now + Span::minutes(minutes));
            previous = Some(backoff);
            now = backoff.silent_until;
            assert_eq!(Backoff::after_alert(previous, now - Span(1)), None);
        }
    }

    #[test]
    fn a_trouble_that_stayed_away_for_a_day_is_new() {
        let old = Backoff {
            alerts_sent: 9,
            silent_until: Time(0),
        };
        let now = Time(0) + FORGOTTEN_AFTER;
        assert_eq!(
            Backoff::after_alert(Some(old), now),
            Backoff::after_alert(None, now)
        );
    }
}
