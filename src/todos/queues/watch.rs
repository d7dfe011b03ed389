//! Telling notify hooks of a stall. Every node watches; the outbox sees to it that one of them is heard.

use std::{collections::HashMap, time::Duration};

use super::{QueueRow, Stall, Status, Survey, depth, pause::front};
use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Span, Time, text::count},
    db::{Lock, Tx, sql},
    node::Node,
    outbound::{self, Notice, Topic},
    todos::notices,
};

const ROUND: Duration = Duration::from_secs(1);
/// How often the outbox is asked whether a stall is due another notice.
const ASK_AGAIN: Span = Span(60);
const QUEUES_PER_JOB: usize = 50;

/// What this node last told the outbox of each queue: when it was stalled, or that it was not.
type Told = HashMap<(EndpointId, String), Option<Time>>;

/// Keeps depths fresh and tells hooks of stalled queues, until the server stops.
pub async fn watch(node: Node) {
    let rounds = async {
        let mut told = Told::new();
        loop {
            tokio::time::sleep(ROUND).await;
            // A failure has been logged, and the next round tries again.
            let _ = look(node, &mut told).await;
        }
    };
    tokio::select! {
        () = node.stopping() => {}
        () = depth::keep_counted(node) => {}
        () = rounds => {}
    }
}

async fn look(node: Node, told: &mut Told) -> Result<()> {
    let hooked = sql!(
        "SELECT {} FROM endpoints WHERE id IN (SELECT endpoint_id FROM hooks) AND revoked_at IS NULL ORDER BY id",
        Endpoint::COLUMNS
    );
    let endpoints: Vec<Endpoint> = node.db.read(async |tx| tx.all(hooked, &[]).await).await?;
    if endpoints.is_empty() {
        return Ok(());
    }
    let (endpoints, survey) = Survey::of(node, endpoints, None).await?;
    let mut news = Vec::new();
    for endpoint in &endpoints {
        for row in survey.queues(endpoint) {
            let known = match told.get(&(endpoint.id.clone(), row.queue.clone())) {
                Some(Some(at)) if row.stall.is_some() => endpoint.now < *at + ASK_AGAIN,
                // A claim ends a stall for a moment, but only progress ends the trouble and its back-off.
                Some(Some(at)) => {
                    !row.paused && row.unfinished() > 0 && row.last_completion_at < Some(*at)
                }
                Some(None) => row.stall.is_none(),
                None => false,
            };
            news.extend((!known).then(|| (endpoint.clone(), row)));
        }
    }
    for batch in news.chunks(QUEUES_PER_JOB) {
        let owned = batch.to_vec();
        let job = async move |tx: &Tx| {
            for (endpoint, row) in &owned {
                tell(tx, endpoint, row).await?;
            }
            Ok(())
        };
        node.db.legacy_write(job).await?;
        for (endpoint, row) in batch {
            told.insert(
                (endpoint.id.clone(), row.queue.clone()),
                row.stall.map(|_| endpoint.now),
            );
        }
    }
    Ok(())
}

async fn tell(tx: &Tx, endpoint: &Endpoint, row: &QueueRow) -> Result<()> {
    let (slug, queue) = (&endpoint.slug, &row.queue);
    tx.lock(&endpoint.id, Lock::Shared);
    let Some(stall) = row.stall else {
        outbound::trouble_over(tx, endpoint, Topic::QueueStalled, queue).await?;
        return outbound::trouble_over(tx, endpoint, Topic::TodoReady, queue).await;
    };
    let reason = match stall {
        Stall::Unclaimed(_) => "unclaimed",
        Stall::Uncompleted(_) => "uncompleted",
        Stall::Hung(_) => "hung",
    };
    let live = count(row.unfinished(), "unfinished todo");
    let text = format!(
        "Queue {queue} on {slug} is stalled: {live}, and {stall}. Run: switchboard doctor {slug}"
    );
    outbound::notify_trouble(
        tx,
        endpoint,
        queue,
        Notice::new(Topic::QueueStalled, reason, text).queue(queue),
    )
    .await?;
    // A worker that hooks wake may have missed its call.
    if row.status == Status::Stalled
        && let Some(todo) = front(tx, endpoint, queue).await?
    {
        let notice = notices::about(
            endpoint,
            &todo,
            Topic::TodoReady,
            "stalled",
            "is ready (stalled)",
        );
        outbound::notify_trouble(tx, endpoint, queue, notice).await?;
    }
    Ok(())
}
