//! The duty that tells notify hooks of a stall.
//!
//! Every node watches, and the alert back-off in the database lets only one of them be heard. A node
//! remembers what it last reported of each queue, so that a round in which nothing has changed
//! writes nothing.

use std::{collections::HashMap, time::Duration};

use super::{
    depth_cache,
    status::{Stall, Status},
    survey::{QueueRow, Survey},
};
use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Span, Time, text::count},
    db::{Lock, Tx},
    hooks::{self, Notice, Topic},
    node::Node,
    todos::{
        notices::{self, Cause},
        store::claimable,
    },
};

const ROUND_INTERVAL: Duration = Duration::from_secs(1);
/// How often a lasting stall is reported again. The back-off decides whether a hook hears of it.
const REPORT_INTERVAL: Span = Span(60);
const QUEUES_PER_JOB: usize = 50;

/// What this node last reported of a queue.
#[derive(Debug, Clone, Copy)]
enum Report {
    Stalled { at: Time },
    Healthy,
}

impl Report {
    fn of(row: &QueueRow, now: Time) -> Self {
        match row.stall {
            Some(_) => Self::Stalled { at: now },
            None => Self::Healthy,
        }
    }

    fn is_outdated(self, row: &QueueRow, now: Time) -> bool {
        match self {
            Self::Healthy => row.stall.is_some(),
            Self::Stalled { at } if row.stall.is_some() => now >= at + REPORT_INTERVAL,
            // A claim ends a stall for a moment. Only progress ends the alert and its back-off.
            Self::Stalled { at } => {
                row.paused || row.unfinished() == 0 || row.last_completion_at >= Some(at)
            }
        }
    }
}

type Reports = HashMap<(EndpointId, String), Report>;

/// Keeps depths fresh and tells hooks of stalled queues, until the server stops.
pub async fn watch(node: Node) {
    tokio::select! {
        () = node.stopping() => {}
        () = depth_cache::keep_fresh(node) => {}
        () = report_in_rounds(node) => {}
    }
}

async fn report_in_rounds(node: Node) {
    let mut reports = Reports::new();
    loop {
        tokio::time::sleep(ROUND_INTERVAL).await;
        // A failure has been logged, and the next round tries again.
        let _ = round(node, &mut reports).await;
    }
}

async fn round(node: Node, reports: &mut Reports) -> Result<()> {
    let endpoints = node.db.read(Endpoint::with_hooks).await?;
    if endpoints.is_empty() {
        return Ok(());
    }
    let (endpoints, survey) = Survey::of(node, endpoints, None).await?;
    let mut outdated = Vec::new();
    for endpoint in &endpoints {
        for row in survey.queues(endpoint) {
            let last = reports.get(&(endpoint.id.clone(), row.queue.clone()));
            if last.is_none_or(|last| last.is_outdated(&row, endpoint.now)) {
                outdated.push((endpoint.clone(), row));
            }
        }
    }
    for batch in outdated.chunks(QUEUES_PER_JOB) {
        report_batch(node, batch.to_vec()).await?;
        for (endpoint, row) in batch {
            let key = (endpoint.id.clone(), row.queue.clone());
            reports.insert(key, Report::of(row, endpoint.now));
        }
    }
    Ok(())
}

async fn report_batch(node: Node, batch: Vec<(Endpoint, QueueRow)>) -> Result<()> {
    let report = async move |tx: &Tx| {
        for (endpoint, row) in &batch {
            tx.lock(&endpoint.id, Lock::Shared);
            match row.stall {
                Some(stall) => alert(tx, endpoint, row, stall).await?,
                None => end_alerts(tx, endpoint, &row.queue).await?,
            }
        }
        Ok(())
    };
    node.db.write_without_authority(report).await
}

async fn alert(tx: &Tx, endpoint: &Endpoint, row: &QueueRow, stall: Stall) -> Result<()> {
    let slug = &endpoint.slug;
    let queue = &row.queue;
    let reason = match stall {
        Stall::Unclaimed(_) => "unclaimed",
        Stall::Uncompleted(_) => "uncompleted",
        Stall::Hung(_) => "hung",
    };
    let todos = count(row.unfinished(), "unfinished todo");
    let text = format!(
        "Queue {queue} on {slug} is stalled: {todos}, and {stall}. Run: switchboard doctor {slug}"
    );
    let notice = Notice::new(Topic::QueueStalled, reason, text).queue(queue);
    hooks::alert(tx, endpoint, queue, notice).await?;

    // A worker that is woken by a hook may have missed its notice.
    if row.status == Status::Stalled
        && let Some(front) = claimable::front(tx, &endpoint.id, queue).await?
    {
        let notice = notices::ready_notice(endpoint, &front, Cause::Stalled);
        hooks::alert(tx, endpoint, queue, notice).await?;
    }
    Ok(())
}

async fn end_alerts(tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<()> {
    hooks::end_alert(tx, endpoint, Topic::QueueStalled, queue).await?;
    hooks::end_alert(tx, endpoint, Topic::TodoReady, queue).await
}
