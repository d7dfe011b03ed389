//! The board, which says whether anything is stuck, and the buttons that it shares with an
//! endpoint's page.

use askama::Template;
use serde_json::json;

use super::{
    chart::Chart,
    done::Done,
    endpoint,
    findings::Findings,
    format,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{Result, text},
    server::arguments,
    todos::queues::{ListQueues, Pause, QueueRow, ReadActivity},
};

#[derive(Template)]
#[template(path = "board.html")]
struct Board<'a> {
    visit: &'a Visit,
    findings: Findings<'a>,
    totals: Totals,
    chart: Chart,
    queues: Vec<QueueRow>,
    next_cursor: Option<String>,
}

impl Board<'_> {
    /// The headline, unless all is well. A disk that refuses deliveries is worse than a stall.
    fn trouble(&self) -> Option<String> {
        if let Some(finding) = self.findings.about_disk() {
            return Some(finding.kind.label().into());
        }
        match self.totals.stuck {
            0 => None,
            1 => Some("1 queue is stuck".into()),
            stuck => Some(format!("{stuck} queues are stuck")),
        }
    }
}

/// Sums over every queue, and not only over those that the page lists.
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
        let mut totals = Self::default();
        for queue in queues {
            totals.queues += 1;
            if queue.stall.is_some() {
                totals.stuck += 1;
            }
            totals.pending += queue.pending;
            totals.claimed += queue.claimed;
            totals.retrying += queue.retrying;
            totals.dead += queue.dead;
        }
        totals
    }
}

pub async fn show(visit: Visit) -> Page {
    let findings = Findings::load(&visit, None).await?;
    let listed = visit
        .call(routes::LIST_QUEUES, ListQueues::default())
        .await?;
    let activity = visit
        .call(routes::GET_ACTIVITY, ReadActivity::default())
        .await?;

    let mut queues = listed.queues;
    let totals = Totals::of(&queues);
    queues.retain(|row| visit.matches_search(&[&row.queue, &row.endpoint]));
    // Stalled queues come first, and then paused ones. The rest are not sorted by status, which
    // changes so often that rows would move under the pointer.
    queues.sort_by_key(|row| row.endpoint.clone());
    queues.sort_by_key(|row| (row.stall.is_none(), !row.paused));
    let next_cursor = visit.keep_one_page(&mut queues);
    visit.render(&Board {
        visit: &visit,
        findings,
        totals,
        chart: Chart::of(activity.hours),
        queues,
        next_cursor,
    })
}

pub async fn pause(visit: Visit) -> Page {
    visit.require(routes::PAUSE_QUEUE)?;
    let outcome = visit.call(routes::PAUSE_QUEUE, named_queue(&visit)).await;
    let queue = describe_queue(&visit);
    let done = Done::new(format!(
        "Paused {queue}. Deliveries still arrive, and wait."
    ));
    return_home(visit, outcome.map(|_| done)).await
}

pub async fn resume(visit: Visit) -> Page {
    visit.require(routes::RESUME_QUEUE)?;
    let outcome = visit.call(routes::RESUME_QUEUE, named_queue(&visit)).await;
    let done = Done::new(format!("Resumed {}.", describe_queue(&visit)));
    return_home(visit, outcome.map(|_| done)).await
}

pub async fn dismiss(visit: Visit) -> Page {
    visit.require(routes::DISMISS_FINDING)?;
    let dismissal = arguments::decode(json!({
        "kind": visit.fields.one("kind"),
        "topic": visit.field("topic"),
        "as_of": visit.field("as_of"),
    }))?;
    let outcome = visit.call(routes::DISMISS_FINDING, dismissal).await;
    let done = Done::new("Dismissed. It returns if its cause does.");
    return_home(visit, outcome.map(|_| done)).await
}

fn named_queue(visit: &Visit) -> Pause {
    Pause {
        queue: visit.fields.one("queue").into(),
        endpoint: Some(visit.path_parameter.clone()),
        reason: None,
        if_reason: visit.fields.all("if_reason").pop(),
    }
}

fn describe_queue(visit: &Visit) -> String {
    format!("{} on {}", visit.fields.one("queue"), visit.path_parameter)
}

/// Leads back to the page that had the button.
async fn return_home(visit: Visit, outcome: Result<Done>) -> Page {
    if visit.home.path == "/" {
        visit.conclude(outcome, "/", show).await
    } else {
        endpoint::conclude(visit, outcome).await
    }
}
