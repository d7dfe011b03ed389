//! Instants and lengths of time, as they are stored and as people write them.

use std::{borrow::Cow, fmt, ops, str::FromStr, time::Duration};

use jiff::{SpanRelativeTo, fmt::friendly::SpanParser};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Error, text::quoted};

const MILLISECONDS_IN_AN_HOUR: i64 = 3_600_000;

/// Milliseconds since 1970, by the database's clock. RFC 3339 in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "jiff::Timestamp", into = "String")]
pub struct Time(pub i64);

impl From<jiff::Timestamp> for Time {
    fn from(at: jiff::Timestamp) -> Self {
        Self(at.as_millisecond())
    }
}

impl From<Time> for String {
    fn from(at: Time) -> Self {
        at.to_string()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = jiff::Timestamp::from_millisecond(self.0).unwrap_or(jiff::Timestamp::MAX);
        write!(f, "{at:.3}")
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

impl ops::Add<Span> for Time {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0 + span.0 * 1000)
    }
}

impl ops::Sub<Span> for Time {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self(self.0 - span.0 * 1000)
    }
}

impl Time {
    /// The number of whole hours since 1970.
    pub fn hour_number(self) -> i64 {
        self.0 / MILLISECONDS_IN_AN_HOUR
    }

    pub fn start_of_hour(self) -> Self {
        Self(self.hour_number() * MILLISECONDS_IN_AN_HOUR)
    }

    /// Midnight in UTC.
    pub fn start_of_day(self) -> Self {
        Self(self.0 - self.0.rem_euclid(24 * MILLISECONDS_IN_AN_HOUR))
    }

    /// Whole seconds from `earlier` to this time; zero if it is not earlier.
    pub fn since(self, earlier: Self) -> Span {
        Span((self.0 - earlier.0).max(0) / 1000)
    }

    /// How long it is from this time to `later`; zero if it is not later.
    pub fn until(self, later: Self) -> Duration {
        Duration::from_millis((later.0 - self.0).try_into().unwrap_or(0))
    }
}

/// Whole seconds, written `90s`, `15m`, `1h30m`, `7d`, `4w`, `1y` or as a bare number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Span(pub i64);

impl Span {
    const YEAR: Self = Self::days(365);
    const MAX: Self = Self::days(36_500);

    pub const fn minutes(n: i64) -> Self {
        Self(n * 60)
    }

    pub const fn hours(n: i64) -> Self {
        Self(n * 3600)
    }

    pub const fn days(n: i64) -> Self {
        Self(n * 86_400)
    }

    pub fn duration(self) -> Duration {
        Duration::from_secs(self.0.try_into().unwrap_or(0))
    }

    /// Refuses a number that has no unit. Flags and the API read one as seconds, which is seldom what
    /// a person means by `7`.
    pub fn require_unit(written: &str) -> Result<(), Error> {
        match written.trim().parse::<u64>() {
            Ok(number) if number > 0 => Err(Error::invalid(format!(
                "{number} has no unit; write {number}d for days, {number}h for hours, {number}m \
                 for minutes or {number}s for seconds"
            ))),
            _ => Ok(()),
        }
    }

    /// Rounds down to whole days, hours or minutes, whichever is the largest that fits, for "4m ago".
    pub fn rounded(self) -> Self {
        let unit = [86_400, 3600, 60]
            .into_iter()
            .find(|unit| self.0 >= *unit)
            .unwrap_or(1);
        Self(self.0 - self.0 % unit)
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self, Error> {
        if has_capital_m_unit(written) {
            return Err(Error::invalid(format!(
                "{} is ambiguous, since M could be minutes or months; write m for minutes, or \
                 count in days, such as 90d",
                quoted(written)
            )));
        }
        match parse_seconds(&written.trim().to_ascii_lowercase()) {
            Some(seconds) if (0..=Self::MAX.0).contains(&seconds) => Ok(Self(seconds)),
            _ => {
                let written = quoted(written);
                let error = Error::invalid(format!(
                    "{written} is not a duration; write it as 90s, 15m, 1h30m, 7d, 4w, 1y or whole \
                     seconds, up to 100 years"
                ));
                // A form refuses a number without a unit.
                Err(error.on_page(format!(
                    "{written} is not a duration; write it as 90s, 15m, 1h30m, 7d, 4w or 1y, up to \
                     100 years"
                )))
            }
        }
    }
}

/// Whether a unit is `M` alone, with nothing to show that it means minutes. In `1H30M` the hours
/// before it show that.
fn has_capital_m_unit(written: &str) -> bool {
    let units = written.split(|c: char| !c.is_ascii_alphabetic());
    for unit in units {
        if unit == "M" {
            return true;
        }
        if unit.starts_with(['h', 'H']) {
            return false;
        }
    }
    false
}

/// A day is 24 hours and a year is 365 days. Months and parts of a second are not understood.
fn parse_seconds(text: &str) -> Option<i64> {
    if let Ok(seconds) = text.parse() {
        return Some(seconds);
    }
    let span = SpanParser::new().parse_span(text).ok()?;
    let years = Span::YEAR.0 * i64::from(span.get_years());
    let rest = span
        .years(0)
        .to_duration(SpanRelativeTo::days_are_24_hours())
        .ok()?;
    if rest.subsec_nanos() != 0 {
        return None;
    }
    Some(years + rest.as_secs())
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|e: Error| e.message())
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 <= 0 {
            return f.write_str("0s");
        }
        let mut rest = self.0;
        for (size, unit) in [(86_400, 'd'), (3600, 'h'), (60, 'm'), (1, 's')] {
            if rest >= size {
                write!(f, "{}{unit}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "examples": ["7d"]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_write_them() {
        for (text, seconds) in [
            ("90s", 90),
            ("15m", 900),
            ("15 MIN", 900),
            ("1H30M", 5400),
            ("1y", 31_536_000),
            ("2 years 1d", 63_158_400),
            (" 1h30m ", 5400),
            ("1h 30m", 5400),
            ("1.5h", 5400),
            ("7d", 604_800),
            ("2 days", 172_800),
            ("4w", 2_419_200),
            ("300", 300),
        ] {
            assert_eq!(text.parse(), Ok(Span(seconds)), "{text}");
            assert_eq!(Span(seconds).to_string().parse(), Ok(Span(seconds)));
        }
        for text in [
            "",
            "soon",
            "-5",
            "5m ago",
            "1mo",
            "3M",
            "1y 6M",
            "101y",
            "1y ago",
            "500ms",
            "99999999999999999999",
            "9999w",
        ] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn any_text_is_refused_or_is_a_duration_that_reads_back() {
        crate::base::for_all(
            "([-+ .,:]?[0-9]{0,20} ?(s|m|h|d|w|mo|y|ms|H|ago|é)?){0,4}",
            |text| {
                if let Ok(span) = text.parse::<Span>() {
                    assert!((Span(0)..=Span::MAX).contains(&span));
                    assert_eq!(span.to_string().parse(), Ok(span));
                }
            },
        );
    }
}
