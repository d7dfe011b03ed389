//! Schedules: when each ticks, and making, running and deleting them.

use askama::Template;

use super::{
    choices,
    confirm::Question,
    done::Done,
    form, format,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{Error, Result, text::quoted},
    endpoints::EndpointRow,
    schedules::{
        CreateSchedule, CreatedSchedule, ListSchedules, ScheduleRef, ScheduleRow, subject_for,
    },
    todos::Pushed,
};

const PATH: &str = "/schedules";

#[derive(Template)]
#[template(path = "schedules.html")]
struct ScheduleList<'a> {
    visit: &'a Visit,
    schedules: Vec<ScheduleRow>,
    next_cursor: Option<String>,
}

pub async fn list(visit: Visit) -> Page {
    let mut schedules = all(&visit).await?;
    schedules.retain(|row| visit.matches_search(&[&row.name, &row.title, &row.endpoint]));
    let next_cursor = visit.keep_one_page(&mut schedules);
    visit.render(&ScheduleList {
        visit: &visit,
        schedules,
        next_cursor,
    })
}

#[derive(Template)]
#[template(path = "schedule.html")]
struct OneSchedule<'a> {
    visit: &'a Visit,
    schedule: ScheduleRow,
    /// The subject of its todos.
    subject: String,
    /// Its next tick, by the clocks of its zone.
    next_tick: Option<String>,
}

pub async fn show(visit: Visit) -> Page {
    let schedule = load(&visit).await?;
    visit.render(&OneSchedule {
        visit: &visit,
        subject: subject_for(&schedule.name),
        next_tick: schedule.next_at.map(|at| schedule.timing.local_time(at)),
        schedule,
    })
}

#[derive(Template)]
#[template(path = "schedule_new.html")]
struct NewSchedule<'a> {
    visit: &'a Visit,
    endpoints: Vec<EndpointRow>,
}

pub async fn show_form(visit: Visit) -> Page {
    visit.require(routes::CREATE_SCHEDULE)?;
    let endpoints = choices::active_endpoints(&visit).await?;
    visit.render(&NewSchedule {
        visit: &visit,
        endpoints,
    })
}

pub async fn create(visit: Visit) -> Page {
    visit.require(routes::CREATE_SCHEDULE)?;
    match create_as_typed(&visit).await {
        Ok(made) => visit.redirect(describe_creation(&made), &path_of(&made.schedule)),
        Err(error) => show_form(visit.with_error(error)).await,
    }
}

async fn create_as_typed(visit: &Visit) -> Result<CreatedSchedule> {
    let endpoint = choices::chosen_endpoint(visit)?;
    let cron = visit.field("cron");
    let every_seconds = form::seconds("Interval", visit.fields.one("interval").trim())?;
    if cron.is_some() == every_seconds.is_some() {
        return Err(Error::invalid("fill in either a cron line or an interval"));
    }
    let request = CreateSchedule {
        name: visit.fields.one("name").into(),
        cron,
        every_seconds,
        timezone: visit.field("timezone"),
        title: visit.fields.one("title").into(),
        queue: visit.field("queue"),
        payload: form::json("Payload", visit.fields.one("payload"))?,
        origin: visit.field("origin").map(|text| text.parse()).transpose()?,
    };
    visit
        .call_on(routes::CREATE_SCHEDULE, &endpoint, request)
        .await
}

/// The first ticks show whether a cron line means what the person thought.
fn describe_creation(made: &CreatedSchedule) -> Done {
    let timing = &made.schedule.timing;
    let ticks: Vec<String> = made
        .next_times
        .iter()
        .map(|at| timing.local_time(*at))
        .collect();
    Done::new(format!(
        "Made the schedule. Its first ticks: {}.",
        ticks.join("; ")
    ))
}

pub async fn run(visit: Visit) -> Page {
    visit.require(routes::RUN_SCHEDULE)?;
    let id = schedule_in_path(&visit);
    match visit.call(routes::RUN_SCHEDULE, id).await {
        Ok(pushed) => visit.redirect(describe_run(&pushed), &format!("/todos/{}", pushed.id)),
        Err(error) => show(visit.with_error(error)).await,
    }
}

fn describe_run(pushed: &Pushed) -> Done {
    if pushed.created {
        Done::new("The schedule made this todo. Its next tick stays where it was.")
    } else {
        Done::warning("No todo was made, because the schedule’s last one, below, is unfinished.")
    }
}

pub async fn delete(visit: Visit) -> Page {
    visit.require(routes::DELETE_SCHEDULE)?;
    let schedule = load(&visit).await?;
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Delete the schedule {}?", schedule.name),
            lead: "It makes no more todos. Those that it has made stay.",
            facts: vec![
                ("Endpoint".into(), schedule.endpoint.clone()),
                ("Ticks".into(), schedule.timing.to_string()),
            ],
            button: "Delete the schedule",
            destructive: true,
            cancel: Some(path_of(&schedule)),
            ..Question::default()
        });
    }
    let id = schedule_in_path(&visit);
    let outcome = visit.call(routes::DELETE_SCHEDULE, id).await;
    let outcome = outcome.map(|_| Done::new(format!("Deleted the schedule {}.", schedule.name)));
    visit.conclude(outcome, PATH, show).await
}

async fn all(visit: &Visit) -> Result<Vec<ScheduleRow>> {
    let listed = visit
        .call(routes::LIST_SCHEDULES, ListSchedules::default())
        .await?;
    Ok(listed.schedules)
}

async fn load(visit: &Visit) -> Result<ScheduleRow> {
    let id = schedule_in_path(visit).id;
    let found = all(visit).await?.into_iter().find(|row| row.id == id);
    found.ok_or_else(|| Error::not_found(format!("no schedule {}", quoted(&id))))
}

fn schedule_in_path(visit: &Visit) -> ScheduleRef {
    ScheduleRef {
        id: visit.path_parameter.clone().into(),
    }
}

fn path_of(schedule: &ScheduleRow) -> String {
    format!("{PATH}/{}", schedule.id)
}
