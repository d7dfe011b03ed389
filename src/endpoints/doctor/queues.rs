//! Work that is not getting done on an active endpoint.

use super::{
    finding::{Finding, Kind},
    fleet::{Fleet, WEEK},
};
use crate::{
    access::Endpoint,
    base::{Span, text::count},
    todos::queues::{Depth, QueueRow, Stall},
};

pub(super) fn examine(fleet: &Fleet) -> Vec<Finding> {
    let mut findings = Vec::new();
    for endpoint in fleet.examined_and_active() {
        for row in fleet.survey.queues(endpoint) {
            findings.extend(stalled(endpoint, &row));
            findings.extend(paused_backlog(fleet, endpoint, &row));
        }
        for depth in fleet.survey.depths(&endpoint.id) {
            if depth.dead > 0 {
                findings.push(dead_letters(endpoint, depth));
            }
        }
    }
    findings
}

/// Only a hung worker's leases can be mended from here. The other causes lie on the worker's
/// machine, so their fix is a pause, which `paused_backlog` keeps from being forgotten.
fn stalled(endpoint: &Endpoint, row: &QueueRow) -> Option<Finding> {
    let stall = row.stall?;
    let slug = &endpoint.slug;
    let queue = &row.queue;
    let summary = format!(
        "Queue {queue} is stalled: {}{}, and {stall}",
        count(row.unfinished(), "unfinished todo"),
        not_ready(row)
    );
    let pause = |reason: &str| {
        let queue = positional(queue);
        format!("queue pause --endpoint {slug} --reason '{reason}' {queue}")
    };

    let finding = match stall {
        Stall::Unclaimed(_) if !row.listening => {
            Finding::on(endpoint, Kind::NobodyListening, summary)
                .in_queue(queue, "pending")
                .advise("Nobody is listening")
                .advise("Start the endpoint's worker; or, if the queue is meant to wait, pause it")
                .fixed_by(&pause("no worker"))
        }
        Stall::Unclaimed(_) => Finding::on(endpoint, Kind::Stalled, summary)
            .in_queue(queue, "")
            .advise("A client is connected but takes nothing, so it may not act on the doorbell")
            .advise("Have it call claim_next; or, if the queue is meant to wait, pause it")
            .fixed_by(&pause("worker takes nothing")),
        Stall::Uncompleted(_) => Finding::on(endpoint, Kind::Stalled, summary)
            .in_queue(queue, "")
            .advise(
                "Its worker only fails, releases or drops them, as one does whose quota is spent",
            )
            .advise_command(
                "Read what it said",
                &format!("todo get ID --endpoint {slug}"),
            )
            .advise("Pause the queue until that is mended, so that todos keep their attempts")
            .fixed_by(&pause("worker completes nothing")),
        Stall::Hung(_) => Finding::on(endpoint, Kind::Stalled, summary)
            .in_queue(queue, "")
            .advise(&format!(
                "A worker holds {} and seems to hang",
                count(row.claimed, "todo")
            ))
            .advise("Restart it, and take its leases back")
            .fixed_by(&format!(
                "todo release --endpoint {slug} --queue={queue} --claimed -y"
            )),
    };
    Some(finding)
}

/// Says how many of a queue's unfinished todos no worker could take yet, if there are any.
fn not_ready(row: &QueueRow) -> String {
    let mut parts = Vec::new();
    if row.waiting > 0 {
        parts.push(format!("{} behind others of the same subject", row.waiting));
    }
    if row.delayed > 0 {
        parts.push(format!("{} delayed", row.delayed));
    }
    if parts.is_empty() {
        return String::new();
    }
    format!(" ({})", parts.join(", "))
}

/// A pause is meant to be short. It is reported once its backlog has waited as long as would make
/// any other queue stalled. A dismissal lasts a week.
fn paused_backlog(fleet: &Fleet, endpoint: &Endpoint, row: &QueueRow) -> Option<Finding> {
    let waited: Span = row.paused_backlog?;
    if waited < endpoint.terms.stall_after()
        || fleet.is_topic_dismissed_since(
            endpoint,
            Kind::PausedBacklog,
            &row.queue,
            fleet.now - WEEK,
        )
    {
        return None;
    }
    let slug = &endpoint.slug;
    let queue = &row.queue;
    let summary = format!(
        "Queue {queue} is paused, and has kept {} waiting for up to {}",
        // The pause does not keep a delayed todo waiting.
        count(row.pending - row.delayed, "todo"),
        waited.rounded()
    );
    let finding = Finding::on(endpoint, Kind::PausedBacklog, summary)
        .about(queue)
        .in_queue(queue, "pending")
        .advise("Resume it once its worker is ready")
        .advise_command(
            "If it is meant to wait, dismiss this for a week",
            &format!(
                "doctor {slug} --dismiss {} --topic={queue}",
                Kind::PausedBacklog
            ),
        )
        .fixed_by(&format!(
            "queue resume --endpoint {slug} {}",
            positional(queue)
        ));
    Some(finding)
}

fn dead_letters(endpoint: &Endpoint, depth: &Depth) -> Finding {
    let slug = &endpoint.slug;
    let queue = &depth.queue;
    let letters = count(depth.dead, "dead letter");
    let finding = if endpoint.terms.has_queue(queue) {
        Finding::on(
            endpoint,
            Kind::DeadLetters,
            format!("Queue {queue} has {letters}"),
        )
    } else {
        let summary = format!("Queue {queue}, which the endpoint has dropped, has {letters}");
        Finding::on(endpoint, Kind::DeadLetters, summary)
            .fixed_by(&format!("endpoint edit {slug} --add-queue={queue}"))
    };
    finding
        .in_queue(queue, "dead")
        .advise_command(
            "Look at them",
            &format!("todo list --endpoint {slug} --dead"),
        )
        .advise_command(
            "Retry them once the cause is mended, or give them up",
            &format!("todo cancel --endpoint {slug} --dead"),
        )
        .fixed_by(&format!(
            "todo retry --endpoint {slug} --queue={queue} --dead -y"
        ))
}

/// Writes a queue's name as a command's last argument, so that it is not taken for a flag.
fn positional(queue: &str) -> String {
    if queue.starts_with('-') {
        format!("-- {queue}")
    } else {
        queue.into()
    }
}
