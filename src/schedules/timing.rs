//! When a schedule ticks. The only I/O here is reading the system's time zones.

use std::fmt;

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::base::{Error, Result, Span, Time, text::quoted};

const LONGEST_INTERVAL: Span = Span::days(366);
const LONGEST_CRON_LINE: usize = 200;
const CRON_EXAMPLE: &str = "write minute, hour, day, month and weekday, as in \"0 9 * * 1-5\"";

/// Either `cron` or `every_seconds`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    /// Minute, hour, day, month and weekday, such as 0 9 * * 1-5
    pub cron: Option<String>,
    /// In place of cron: the time between ticks, from 1 second to 366 days
    pub every_seconds: Option<i64>,
    /// The zone that cron is read in, such as Europe/Paris; default UTC
    pub timezone: Option<String>,
}

crate::db::json_columns!(Timing);

impl Timing {
    /// Checks what the operator wrote, and returns it as it is stored.
    pub fn checked(self) -> Result<Self> {
        let zone = time_zone(self.timezone.as_deref())?;
        let timezone = zone.iana_name().map(str::to_owned);
        match (self.cron, self.every_seconds) {
            (Some(line), None) => {
                let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
                parse_cron(&line)?;
                Ok(Self {
                    cron: Some(line),
                    every_seconds: None,
                    timezone,
                })
            }
            (None, Some(seconds)) if (1..=LONGEST_INTERVAL.0).contains(&seconds) => Ok(Self {
                cron: None,
                every_seconds: Some(seconds),
                timezone,
            }),
            (None, Some(seconds)) => {
                let cause = format!(
                    "must be from 1 to {} ({LONGEST_INTERVAL}), not {seconds}",
                    LONGEST_INTERVAL.0
                );
                let on_page = format!("must be from 1s to {LONGEST_INTERVAL}");
                Err(Error::invalid(cause)
                    .on_page(on_page)
                    .in_field("every_seconds"))
            }
            _ => Err(Error::invalid("give exactly one of cron and every_seconds")
                .on_page("give either a cron line or an interval")),
        }
    }

    /// The first tick after `now`. An interval counts from `last_due`, so that it does not drift.
    pub fn next_tick(&self, last_due: Time, now: Time) -> Result<Time> {
        match (&self.cron, self.every_seconds) {
            (Some(line), _) => self.next_cron_tick(line, now),
            (None, Some(interval)) => {
                let intervals_passed = now.since(last_due).0 / interval;
                Ok(last_due + Span((intervals_passed + 1) * interval))
            }
            (None, None) => Err(Error::internal("a schedule has no timing")),
        }
    }

    /// Writes a time as the clocks of the schedule's zone show it.
    pub fn local_time(&self, time: Time) -> String {
        let zone = time_zone(self.timezone.as_deref());
        match (Timestamp::from_millisecond(time.0), zone) {
            (Ok(instant), Ok(zone)) => instant
                .to_zoned_datetime(zone)
                .strftime("%a %F %T %Z")
                .to_string(),
            // The CLI's machine may lack a zone that the server has.
            _ => time.to_string(),
        }
    }

    fn next_cron_tick(&self, line: &str, now: Time) -> Result<Time> {
        let zone = time_zone(self.timezone.as_deref())?;
        let now = Timestamp::from_second(now.0 / 1000).map_err(Error::internal)?;
        match parse_cron(line)?.find_next_occurrence(&now.to_zoned_datetime(zone), false) {
            Ok(next) => Ok(next.timestamp().into()),
            Err(_) => {
                let cause = format!(
                    "{} names no time that will come; check its day and month",
                    quoted(line)
                );
                Err(Error::invalid(cause).in_field("cron"))
            }
        }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cron {
            Some(line) => write!(f, "{line} ({})", self.timezone.as_deref().unwrap_or("UTC")),
            None => write!(f, "every {}", Span(self.every_seconds.unwrap_or_default())),
        }
    }
}

fn parse_cron(line: &str) -> Result<Cron> {
    let refusal = |why: &dyn fmt::Display| {
        let cause = format!(
            "{} is not a cron line ({why}); {CRON_EXAMPLE}",
            quoted(line)
        );
        Error::invalid(cause).in_field("cron")
    };
    if line.len() > LONGEST_CRON_LINE {
        return Err(refusal(&format_args!(
            "it is over {LONGEST_CRON_LINE} bytes"
        )));
    }
    // Tools disagree on whether a sixth field is seconds or years, so there is none.
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        // A time that the clocks skip or repeat fires once, whatever the shape of the line.
        .fixed_time_rule(FixedTimeRule::All)
        .build();
    parser.parse(line).map_err(|error| refusal(&error))
}

fn time_zone(name: Option<&str>) -> Result<TimeZone> {
    let name = name.unwrap_or_default().trim();
    if name.is_empty() {
        return Ok(TimeZone::UTC);
    }
    TimeZone::get(name).map_err(|_| {
        let cause = format!(
            "{} is not a time zone that this server knows; write one such as Europe/Paris or UTC",
            quoted(name)
        );
        Error::invalid(cause).in_field("timezone")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Time {
        text.parse::<Timestamp>().unwrap().into()
    }

    fn cron(line: &str, zone: &str) -> Result<Timing> {
        let timing = Timing {
            cron: Some(line.into()),
            every_seconds: None,
            timezone: Some(zone.into()),
        };
        timing.checked()
    }

    fn ticks(timing: &Timing, from: &str, count: usize) -> Vec<Time> {
        let mut ticks = Vec::new();
        let mut last = at(from);
        for _ in 0..count {
            last = timing.next_tick(last, last).unwrap();
            ticks.push(last);
        }
        ticks
    }

    #[test]
    fn a_cron_line_is_read_in_its_zone_however_it_is_typed() {
        let weekdays = cron(" 0  9\t* * mon-FRI ", "europe/paris").unwrap();
        assert_eq!(weekdays.to_string(), "0 9 * * mon-FRI (Europe/Paris)");
        assert_eq!(
            ticks(&weekdays, "2027-01-07T08:00:00.500Z", 2),
            [at("2027-01-08T08:00:00Z"), at("2027-01-11T08:00:00Z")]
        );
    }

    #[test]
    fn a_time_that_the_clocks_skip_fires_once_when_they_have_changed() {
        let expected = [at("2027-03-28T01:00:00Z"), at("2027-03-29T00:15:00Z")];
        for line in ["15 2 * * *", "15,45 2 * * *"] {
            let timing = cron(line, "Europe/Paris").unwrap();
            assert_eq!(
                ticks(&timing, "2027-03-27T12:00:00Z", 2),
                expected,
                "{line}"
            );
        }
    }

    #[test]
    fn a_time_that_the_clocks_repeat_fires_once() {
        let timing = cron("30 2 * * *", "Europe/Paris").unwrap();
        let next_day = at("2027-11-01T01:30:00Z");
        assert_eq!(
            ticks(&timing, "2027-10-30T12:00:00Z", 2),
            [at("2027-10-31T00:30:00Z"), next_day]
        );
        // The same, when the first was served late, during the repeated hour.
        assert_eq!(ticks(&timing, "2027-10-31T01:10:00Z", 1), [next_day]);
    }

    #[test]
    fn an_interval_keeps_its_rhythm_after_an_outage() {
        let hourly = Timing {
            every_seconds: Some(3600),
            ..Timing::default()
        };
        let due = at("2027-01-01T00:20:00Z");
        assert_eq!(hourly.next_tick(due, due), Ok(at("2027-01-01T01:20:00Z")));
        assert_eq!(
            hourly.next_tick(due, at("2027-01-01T05:50:00Z")),
            Ok(at("2027-01-01T06:20:00Z"))
        );
    }

    #[test]
    fn a_bad_line_or_zone_is_refused_with_an_example() {
        for line in ["", "daily", "61 * * * *", "0 0 9 * * *", "* * * *"] {
            let error = cron(line, "UTC").unwrap_err();
            assert_eq!(error.field.as_deref(), Some("cron"), "{line}");
            assert!(error.cause.contains("0 9 * * 1-5"), "{error}");
        }
        let error = cron("0 9 * * *", "Paris").unwrap_err();
        assert!(error.cause.contains("Europe/Paris"), "{error}");

        let never = cron("0 0 30 2 *", "UTC").and_then(|timing| timing.next_tick(Time(0), Time(0)));
        assert_eq!(never.unwrap_err().field.as_deref(), Some("cron"));
    }
}
