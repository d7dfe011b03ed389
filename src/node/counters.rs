//! Statistics, gathered in memory so that the main path writes no shared row. `audit::flush` stores them.

use std::{collections::BTreeMap, sync::Mutex};

use crate::base::{EndpointId, OwnerId, Span, Time, TodoId};

/// What is counted. Each count belongs to a subject (an id) and has a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Stat {
    /// Requests to an endpoint; unnamed.
    Seen,
    /// Signs of a stream or a waiting claim on an endpoint, by queue; unnamed for all its queues.
    Listening,
    /// An endpoint's calls, by verb.
    Called,
    Refused,
    /// An endpoint's todos, by queue.
    Created,
    Claimed,
    Completed,
    Lapsed,
    /// A webhook's stored deliveries, by verdict.
    Delivered,
    /// A webhook's refused deliveries, by reason.
    Rejected,
    /// A webhook's matches, by rule id.
    Matched,
    /// A webhook's rule faults, by cause.
    Faulted,
    /// A notify hook's attempts, by outcome.
    Notified,
}

impl Stat {
    /// The start of the stretch of time whose row counts what happened `at`.
    fn period(self, at: Time) -> Time {
        let Span(length) = match self {
            Self::Created | Self::Claimed | Self::Completed | Self::Lapsed => Span::hours(1),
            Self::Called | Self::Refused | Self::Rejected => Span::days(1),
            Self::Seen
            | Self::Listening
            | Self::Delivered
            | Self::Matched
            | Self::Faulted
            | Self::Notified => {
                return Time(0);
            }
        };
        Time(at.0 - at.0 % (length * 1000))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counted {
    pub subject: String,
    pub stat: Stat,
    pub name: String,
    pub period: Time,
}

/// A call that a credential had no right to make.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub owner_id: OwnerId,
    pub endpoint_id: EndpointId,
    pub actor: String,
    pub verb: &'static str,
    pub todo_id: Option<TodoId>,
}

/// How often each thing happened, and when last. Sorted, so that nodes lock rows in one order.
pub type Counts<K> = BTreeMap<K, (i64, Time)>;

#[derive(Default, Clone)]
pub struct Unflushed {
    pub counts: Counts<Counted>,
    pub refusals: Counts<Refusal>,
}

#[derive(Default)]
pub struct Counters {
    unflushed: Mutex<Unflushed>,
    /// Held through a flush, so that a reader who flushes first sees everything counted before.
    pub flushing: tokio::sync::Mutex<()>,
    totals: Mutex<BTreeMap<(Stat, String), i64>>,
}

fn bump<K: Ord>(counts: &mut Counts<K>, key: K, (count, at): (i64, Time)) {
    let entry = counts.entry(key).or_insert((0, at));
    *entry = (entry.0 + count, entry.1.max(at));
}

impl Counters {
    pub fn add(&self, stat: Stat, subject: &str, name: &str, at: Time) {
        let key = Counted {
            subject: subject.into(),
            stat,
            name: name.into(),
            period: stat.period(at),
        };
        bump(&mut self.unflushed.lock().unwrap().counts, key, (1, at));
        *self
            .totals
            .lock()
            .unwrap()
            .entry((stat, name.into()))
            .or_default() += 1;
    }

    pub fn refuse(&self, refusal: Refusal, at: Time) {
        bump(
            &mut self.unflushed.lock().unwrap().refusals,
            refusal,
            (1, at),
        );
    }

    pub fn take(&self) -> Unflushed {
        std::mem::take(&mut self.unflushed.lock().unwrap())
    }

    /// Keeps what could not be stored for the next flush.
    pub fn put_back(&self, taken: Unflushed) {
        let mut unflushed = self.unflushed.lock().unwrap();
        taken
            .counts
            .into_iter()
            .for_each(|(key, count)| bump(&mut unflushed.counts, key, count));
        taken
            .refusals
            .into_iter()
            .for_each(|(key, count)| bump(&mut unflushed.refusals, key, count));
    }

    /// Counts by name over all subjects, since this process started.
    pub fn totals(&self) -> BTreeMap<(Stat, String), i64> {
        self.totals.lock().unwrap().clone()
    }
}
