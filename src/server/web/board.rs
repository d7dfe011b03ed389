//! The board: is anything stuck?

use askama::Template;

use super::{
    chart::Chart,
    endpoint,
    findings::Findings,
    format,
    visit::{Done, Page, Visit},
};
use crate::{
    base::{Result, text},
    endpoints::doctor::{self, Dismiss},
    server::arguments,
    todos::queues::{self, ListQueues, Pause, QueueRow, Queues, ReadActivity},
};

#[derive(Template)]
#[template(path = "board.html")]
struct Board<'a> {
    v: &'a Visit,
    findings: Findings<'a>,
    totals: Totals,
    chart: Chart,
    queues: Vec<QueueRow>,
    next: Option<String>,
}

/// Over every queue, whichever of them the page lists.
#[derive(Default)]
struct Totals {
    queues: usize,
    stuck: usize,
    pending: i64,
    claimed: i64,
    retrying: i64,
    dead: i64,
}

impl Totals {
    fn of(queues: &[QueueRow]) -> Self {
        let sum = |part: fn(&QueueRow) -> i64| queues.iter().map(part).sum();
        Self {
            queues: queues.len(),
            stuck: queues.iter().filter(|row| row.stall.is_some()).count(),
            pending: sum(|row| row.pending),
            claimed: sum(|row| row.claimed),
            retrying: sum(|row| row.retrying),
            dead: sum(|row| row.dead),
        }
    }

    fn verdict(&self) -> String {
        match self.stuck {
            0 => "Nothing is stuck".into(),
            1 => "1 queue is stuck".into(),
            stuck => format!("{stuck} queues are stuck"),
        }
    }
}

pub async fn show(v: Visit) -> Page {
    let (findings, Queues { mut queues }, activity) = tokio::try_join!(
        Findings::load(&v, None),
        queues::list(v.node, v.operator(), ListQueues::default()),
        queues::activity(v.node, v.operator(), ReadActivity::default()),
    )?;
    let totals = Totals::of(&queues);
    queues.retain(|row| v.finds(&[&row.queue, &row.endpoint]));
    // Healthy queues change status all the time, and would not keep still under the pointer.
    queues.sort_by_key(|row| (row.stall.is_none(), !row.paused, row.endpoint.clone()));
    let next = v.cut(&mut queues);
    v.show(&Board {
        v: &v,
        findings,
        totals,
        chart: Chart::of(activity.hours),
        queues,
        next,
    })
}

pub async fn pause(v: Visit) -> Page {
    let outcome = queues::pause(v.node, v.operator(), named(&v)).await;
    go_home(v, outcome, Done::Paused).await
}

pub async fn resume(v: Visit) -> Page {
    let outcome = queues::resume(v.node, v.operator(), named(&v)).await;
    go_home(v, outcome, Done::Resumed).await
}

pub async fn dismiss(v: Visit) -> Page {
    let (permit, kind) = (
        v.endpoint().await?,
        arguments::decode(v.fields.one("kind").into())?,
    );
    let outcome = doctor::dismiss(v.node, permit, Dismiss { kind }).await;
    go_home(v, outcome, Done::Dismissed).await
}

fn named(v: &Visit) -> Pause {
    Pause {
        queue: v.fields.one("queue").into(),
        endpoint: Some(v.subject.clone()),
        reason: None,
    }
}

async fn go_home<T>(v: Visit, outcome: Result<T>, done: Done) -> Page {
    match v.fields.one("home") {
        "board" => v.conclude(outcome, ("/", done), show).await,
        _ => endpoint::conclude(v, outcome, done).await,
    }
}
