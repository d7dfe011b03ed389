//! Making a schedule.

use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::{
    schedule::{Schedule, ScheduleRow, subject_for},
    store,
    timing::Timing,
};
use crate::{
    access::{Authority, Endpoint, Mutation, Permit},
    audit::Entry,
    base::{Code, Error, Fix, Result, ScheduleId, Time, json, text},
    connections::ChosenOrigin,
    db::{Lock, Tx},
    node::Node,
    todos::{LONGEST_TITLE, check_subject, compact_payload, short_line},
};

const MOST_SCHEDULES: usize = 100;
const TICKS_SHOWN: usize = 3;

// `Timing` is not flattened into this, because serde cannot keep a raw payload beside a flattened field.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateSchedule {
    /// One that no other schedule of this endpoint has. Its todos' subject is schedule:NAME
    pub name: String,
    /// Minute, hour, day, month and weekday, such as 0 9 * * 1-5
    pub cron: Option<String>,
    /// In place of cron: the time between ticks, from 1 second to 366 days
    pub every_seconds: Option<i64>,
    /// The zone that cron is read in, such as Europe/Paris; default UTC
    pub timezone: Option<String>,
    /// The title of each todo, in up to 200 characters
    pub title: String,
    /// Default: the endpoint's first
    pub queue: Option<String>,
    /// The payload of each todo
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub payload: Option<Box<RawValue>>,
    /// Where on a forge the verbs of each todo act
    pub origin: Option<ChosenOrigin>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreatedSchedule {
    #[serde(flatten)]
    pub schedule: ScheduleRow,
    /// Its first three ticks.
    pub next_times: Vec<Time>,
}

pub async fn create(node: Node, permit: Permit, args: CreateSchedule) -> Result<CreatedSchedule> {
    let mut schedule = NewSchedule::prepare(args)?;
    if let Some(chosen) = &schedule.origin {
        let origin = chosen.looked_up(node, &permit.endpoint().owner_id).await?;
        schedule.is_pull_request = origin.is_pull_request;
    }
    permit.run(node, schedule).await
}

pub struct NewSchedule {
    pub name: String,
    pub timing: Timing,
    pub title: String,
    queue: Option<String>,
    pub payload: Bytes,
    origin: Option<ChosenOrigin>,
    /// What the forge said of the origin's number, if it was asked.
    is_pull_request: Option<bool>,
}

impl NewSchedule {
    pub fn prepare(args: CreateSchedule) -> Result<Self> {
        let name = text::name(&args.name)?;
        check_subject(&subject_for(&name)).map_err(|error| error.in_field("name"))?;
        let timing = Timing {
            cron: args.cron,
            every_seconds: args.every_seconds,
            timezone: args.timezone,
        };
        let payload = match &args.payload {
            Some(payload) => compact_payload(payload)?.into(),
            None => Bytes::new(),
        };
        Ok(Self {
            name,
            timing: timing.checked()?,
            title: short_line("title", &args.title, LONGEST_TITLE)?,
            queue: args.queue,
            payload,
            origin: args.origin,
            is_pull_request: None,
        })
    }

    fn require_room(&self, endpoint: &Endpoint, existing: &[Schedule]) -> Result<()> {
        if let Some(namesake) = existing.iter().find(|schedule| schedule.name == self.name) {
            let cause = format!(
                "{} has a schedule named {} already",
                endpoint.slug,
                text::quoted(&self.name)
            );
            let fix = Fix::new("choose another name, or delete that one")
                .command(format!("schedule delete {}", namesake.id))
                .page(format!("/schedules/{}", namesake.id));
            return Err(Error::conflict(cause).with_fix(fix));
        }
        if existing.len() >= MOST_SCHEDULES {
            return Err(Code::CeilingExceeded.because(format!(
                "{} has {MOST_SCHEDULES} schedules, which is the most; delete one",
                endpoint.slug
            )));
        }
        Ok(())
    }

    fn first_ticks(&self, now: Time) -> Result<Vec<Time>> {
        let mut ticks = Vec::new();
        let mut last = now;
        for _ in 0..TICKS_SHOWN {
            last = self.timing.next_tick(last, last)?;
            ticks.push(last);
        }
        Ok(ticks)
    }
}

impl Mutation for NewSchedule {
    type Output = CreatedSchedule;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<CreatedSchedule> {
        let endpoint = authority.endpoint();
        endpoint.require_active()?;
        let queue = endpoint.queue(self.queue.as_deref())?;
        let existing = store::of_endpoint(tx, &endpoint.id).await?;
        self.require_room(endpoint, &existing)?;

        let mut origin = None;
        if let Some(chosen) = &self.origin {
            let mut checked = chosen.checked(tx, &endpoint.owner_id).await?;
            checked.is_pull_request = checked.is_pull_request.or(self.is_pull_request);
            origin = Some(checked);
        }

        let next_times = self.first_ticks(endpoint.now)?;
        let schedule = Schedule {
            id: ScheduleId::mint(),
            endpoint_id: endpoint.id.clone(),
            endpoint_revoked_at: None,
            endpoint_slug: endpoint.slug.clone(),
            name: self.name,
            timing: self.timing,
            title: self.title,
            queue,
            origin,
            created_at: endpoint.now,
            next_at: next_times[0],
            last_at: None,
            skipped: 0,
        };
        store::insert(tx, &schedule, &self.payload).await?;

        let schedule = ScheduleRow::from(schedule);
        Entry::new(authority, "create_schedule")
            .after(&schedule)
            .record(tx)
            .await?;
        Ok(CreatedSchedule {
            schedule,
            next_times,
        })
    }
}
