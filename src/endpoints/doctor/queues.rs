//! Work that is not getting done.

use super::{Finding, Fleet, Kind};
use crate::{
    access::{Endpoint, Grant},
    base::{Result, Span, text::count},
    db::Reader,
    todos::queues::{Depth, QueueRow, Stall},
};

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let (mut findings, mut ended) = (Vec::new(), Vec::new());
    for endpoint in fleet.endpoints.values() {
        let depths = fleet.survey.depths(&endpoint.id);
        if endpoint.is_active() {
            findings.extend(
                fleet
                    .survey
                    .queues(endpoint)
                    .iter()
                    .filter_map(|row| stalled(endpoint, row)),
            );
            findings.extend(
                depths
                    .iter()
                    .filter(|depth| depth.dead > 0)
                    .map(|depth| dead_letters(endpoint, depth)),
            );
        } else if let live @ 1.. = depths
            .iter()
            .map(|depth| depth.live() + depth.dead)
            .sum::<i64>()
        {
            ended.push((endpoint, live));
        }
    }
    if !ended.is_empty() {
        // A successor need not be under examination.
        let all = Endpoint::all(reader, &fleet.owner).await?;
        findings.extend(
            ended
                .into_iter()
                .map(|(endpoint, live)| stranded(endpoint, live, &all)),
        );
    }
    Ok(findings)
}

fn stalled(endpoint: &Endpoint, row: &QueueRow) -> Option<Finding> {
    let (slug, queue, stall) = (&endpoint.slug, &row.queue, row.stall?);
    let pause = |reason: &str| match queue.starts_with('-') {
        true => format!("switchboard queue pause --endpoint {slug} --reason '{reason}' -- {queue}"),
        false => format!("switchboard queue pause {queue} --endpoint {slug} --reason '{reason}'"),
    };
    let (kind, advice, fix) = match stall {
        Stall::Unclaimed(_) if !row.listening => (
            Kind::NobodyListening,
            "Nobody is listening. Start the endpoint's worker; or, if the queue is meant to wait, pause it.".into(),
            pause("no worker"),
        ),
        Stall::Unclaimed(_) => (
            Kind::Stalled,
            "A client is connected but takes nothing, so it may not act on the doorbell. Have it call claim_next; or, if the queue is meant to wait, pause it.".into(),
            pause("worker takes nothing"),
        ),
        Stall::Hung(_) => (
            Kind::Stalled,
            format!("A worker holds {} and seems to hang. Restart it, and take its leases back.", count(row.claimed, "todo")),
            format!("switchboard todo release --endpoint {slug} --queue={queue} --claimed -y"),
        ),
        Stall::Uncompleted(_) => (
            Kind::Stalled,
            format!(
                "Its worker only fails, releases or drops them, as one does whose quota is spent; `switchboard todo get ID --endpoint {slug}` shows what it said. Pause the queue until that is mended, so that todos keep their attempts."
            ),
            pause("worker completes nothing"),
        ),
    };
    let live = count(row.unfinished(), "unfinished todo");
    let undo = if matches!(stall, Stall::Hung(_)) {
        ""
    } else {
        " A pause lasts until `switchboard queue resume`."
    };
    let message = format!("Queue {queue} is stalled: {live}, and {stall}. {advice}{undo}");
    Some(Finding {
        queue: Some(queue.clone()),
        ..Finding::new(endpoint, kind, message, fix)
    })
}

fn dead_letters(endpoint: &Endpoint, Depth { queue, dead, .. }: &Depth) -> Finding {
    let (slug, letters) = (&endpoint.slug, count(dead, "dead letter"));
    let retry = format!("switchboard todo retry --endpoint {slug} --queue={queue} --dead -y");
    let (place, fix) = match endpoint.terms.has_queue(queue) {
        true => ("", retry),
        false => (
            ", which the endpoint has dropped,",
            format!("switchboard endpoint edit {slug} --add-queue={queue} && {retry}"),
        ),
    };
    let message = format!(
        "Queue {queue}{place} has {letters}; `switchboard todo list --endpoint {slug} --dead` lists them. Retry them once the cause is mended, or give them up with `switchboard todo cancel --endpoint {slug} --dead`."
    );
    Finding {
        queue: Some(queue.clone()),
        ..Finding::new(endpoint, Kind::DeadLetters, message, fix)
    }
}

fn stranded(ended: &Endpoint, live: i64, all: &[Endpoint]) -> Finding {
    let (slug, queues) = (&ended.slug, &ended.terms.queues);
    let successor = all.iter().rfind(|other| {
        other.is_active()
            && other.agent_id == ended.agent_id
            && queues.iter().all(|queue| other.terms.has_queue(queue))
    });
    let fix = match successor {
        Some(successor) => format!("switchboard endpoint move {slug} --to {}", successor.slug),
        None => {
            let flags = flags_of_heir(ended, all);
            format!(
                "switchboard endpoint vend {slug}-2{flags} --no-webhook --if-absent && switchboard endpoint move {slug} --to {slug}-2"
            )
        }
    };
    let message = format!(
        "The endpoint is {} and still has {}, which nobody can claim. Move them to an endpoint that works, or give them up with `switchboard todo cancel --endpoint {slug} --pending --claimed --dead`.",
        ended.state(),
        count(live, "unfinished todo")
    );
    Finding::new(ended, Kind::StrandedTodos, message, fix)
}

/// The flags that vend an endpoint with the limits of `ended`, and without its admin verbs.
fn flags_of_heir(ended: &Endpoint, all: &[Endpoint]) -> String {
    let terms = &ended.terms;
    let verbs = Some(terms.verbs & Grant::standard())
        .filter(|verbs| !verbs.is_empty())
        .unwrap_or(terms.verbs);
    let span = |seconds| Span(seconds).to_string();
    let limits = [
        (
            "verbs",
            (verbs != Grant::standard()).then(|| verbs.names().join(",")),
        ),
        (
            "ttl",
            terms
                .expires_at
                .map(|end| span(end.since(ended.created_at).0.max(Span::hours(1).0))),
        ),
        ("lease-ttl", terms.default_lease_ttl_seconds.map(span)),
        (
            "max-in-flight",
            terms.max_in_flight.map(|max| max.to_string()),
        ),
        (
            "budget",
            terms
                .claim_budget
                .map(|budget| format!("{}/{}", budget.claims, span(budget.window_seconds))),
        ),
        (
            "payload-view",
            terms.payload_view.map(|view| view.to_string()),
        ),
        (
            "max-attempts",
            terms.max_attempts.map(|max| max.to_string()),
        ),
        ("stall-after", terms.stall_after_seconds.map(span)),
    ];
    let next_stages = all
        .iter()
        .filter(|other| other.is_active() && terms.handoff_to.contains(&other.slug));
    (terms.queues.iter().map(|queue| ("queue", queue.clone())))
        .chain(
            limits
                .into_iter()
                .filter_map(|(flag, value)| Some((flag, value?))),
        )
        .chain(next_stages.map(|other| ("handoff-to", other.slug.clone())))
        .map(|(flag, value)| format!(" --{flag}={value}"))
        .collect()
}
