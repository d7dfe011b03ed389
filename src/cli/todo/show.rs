//! Todos, written out for a person.

use crate::{
    cli::out::{self, or_blank, say},
    todos::{AttemptRow, Detail, FullRow, Lease, Row, TodoPage},
};

pub fn state(row: &Row) -> String {
    match (row.lease_expires_at, row.next_retry_at) {
        (Some(end), _) => format!("claimed, lease ends {}", out::when(end)),
        (_, Some(due)) => format!("failed, retry {}", out::when(due)),
        _ if row.dead_letter => "failed, a dead letter".into(),
        _ => row.state.to_string(),
    }
}

pub fn page(page: &TodoPage) {
    let row = |FullRow { row, shown }: &FullRow| {
        let state = if row.dead_letter {
            "dead".into()
        } else {
            row.state.to_string()
        };
        let title = format!(
            "{}  {}",
            row.title,
            or_blank(shown.payload.as_ref().map(|payload| payload.raw().get()))
        );
        [
            row.id.to_string(),
            row.queue.clone(),
            state,
            format!("{}/{}", row.attempt, row.max_attempts),
            out::when(row.created_at),
            title,
        ]
    };
    out::table(
        ["ID", "QUEUE", "STATE", "ATTEMPT", "CREATED", "TITLE"],
        page.todos.iter().map(row),
        "No todos.",
    );
    if let Some(paused) = &page.paused_queues {
        say!("\nPaused: {}", paused.join(", "));
    }
    if let Some(cursor) = &page.next_cursor {
        say!("\nThere are more: add --cursor {cursor}");
    }
}

pub fn claimed(todo: &FullRow, lease: &Lease) {
    let todo_token = or_blank(lease.todo_token.as_ref().map(|token| token.expose()));
    full(
        todo,
        [
            ("Lease token", lease.lease_token.expose().into()),
            ("Todo token", todo_token),
        ],
        &lease.prior_attempts,
    );
}

pub fn detail(detail: &Detail) {
    full(
        &detail.todo,
        [
            ("Event", detail.event_id.to_string()),
            ("Result", or_blank(detail.result.as_ref())),
        ],
        &detail.attempts,
    );
}

fn full(FullRow { row, shown }: &FullRow, more: [(&str, String); 2], attempts: &[AttemptRow]) {
    say!("{}\n", out::line(&row.title));
    let facts = [
        ("Id", row.id.to_string()),
        ("Queue", row.queue.clone()),
        ("State", state(row)),
        (
            "Attempt",
            format!("{} of {}", row.attempt, row.max_attempts),
        ),
        (
            "From",
            format!(
                "{} ({}), {}",
                row.source,
                row.event_kind.as_ref().unwrap_or(&row.kind),
                out::when(row.created_at)
            ),
        ),
        ("Parent", or_blank(row.parent_id.as_ref())),
        ("Work order", or_blank(row.work_order.as_ref())),
        ("Routing", or_blank(shown.routing.as_ref())),
        (
            "Payload keys",
            or_blank(shown.payload_keys.as_ref().map(|keys| keys.join(", "))),
        ),
    ];
    out::facts(facts.into_iter().chain(more));
    if !attempts.is_empty() {
        let row = |attempt: &AttemptRow| {
            let outcome = attempt
                .outcome
                .map_or("open".into(), |outcome| outcome.to_string());
            let (claimant, note) = (or_blank(attempt.claimant.as_ref()), &attempt.note);
            let said = format!(
                "{} {}",
                or_blank(note.summary.as_ref()),
                or_blank(note.artifact.as_ref())
            );
            [
                attempt.seq.to_string(),
                out::when(attempt.claimed_at),
                claimant,
                outcome,
                said.trim().into(),
            ]
        };
        say!("");
        out::table(
            ["SEQ", "CLAIMED", "CLAIMANT", "OUTCOME", "SUMMARY"],
            attempts.iter().map(row),
            "",
        );
    }
    if let Some(payload) = &shown.payload {
        say!(
            "\n{}",
            out::pretty(
                &serde_json::from_str::<serde_json::Value>(payload.raw().get()).unwrap_or_default()
            )
        );
    } else if shown.payload_omitted {
        say!(
            "\nThe payload has {} bytes; ask for it with --fields or --view full.",
            row.payload_size
        );
    }
}
