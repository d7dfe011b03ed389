//! `event list`, `show` and `replay`.

use serde::Deserialize;

use crate::{
    base::{EventId, json::Nothing, text::count},
    cli::{
        Failure, Outcome,
        api::{Answer, Api},
        out::{self, or_blank, say},
        webhook::Named,
    },
    events::{Disposition, TrustMode},
    webhooks::{
        Trace,
        history::{EventDetail, EventPage, EventRow, EventTodo, ListEvents},
        replay::{Replay, Replayed},
        trust::Actor,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List events, newest first
    List {
        /// Only this source, such as github
        #[arg(long, visible_alias = "provider")]
        source: Option<String>,
        /// Only this kind of event, such as issues
        #[arg(long = "type", alias = "event-type", value_name = "TYPE")]
        event_type: Option<String>,
        /// routed, dropped, faulted or quarantined
        #[arg(long)]
        disposition: Option<String>,
        /// Only this webhook's: its id, or an endpoint that has just one
        #[arg(long, value_name = "ID")]
        webhook: Option<String>,
        /// A duration such as 2h, a date, an RFC 3339 time, or the last event already seen
        #[arg(long)]
        since: Option<String>,
        /// At most 200 [default: 50]
        #[arg(long, value_name = "N")]
        limit: Option<i64>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Show where an event went and why
    Show {
        /// The event's number
        id: EventId,
        /// Add its headers and body
        #[arg(short, long)]
        verbose: bool,
    },
    /// POST an event's stored body and headers to a URL
    Replay {
        /// The event's number
        id: EventId,
        /// [default: the first replay target of its webhook's endpoint]
        #[arg(long, value_name = "URL")]
        to: Option<String>,
    },
}

impl Command {
    pub async fn run(self, api: Api) -> Outcome {
        match self {
            Self::List {
                source,
                event_type,
                disposition,
                webhook,
                since,
                limit,
                cursor,
            } => {
                let disposition = disposition
                    .map(|word| word.trim().to_ascii_lowercase().parse())
                    .transpose();
                let disposition = disposition.map_err(|_| {
                    Failure::Usage(
                        "--disposition is routed, dropped, faulted or quarantined".into(),
                    )
                })?;
                let webhook = Named::id_if_any(webhook, &api)
                    .await?
                    .map(|id| id.to_string());
                let query = ListEvents {
                    provider: source,
                    event_type,
                    disposition,
                    webhook_id: webhook,
                    since,
                    limit,
                    cursor,
                };
                api.get(&["events"], &query).await?.show(list)
            }
            Self::Show { id, verbose } => api
                .get(&["events", &id.to_string()], &Nothing {})
                .await?
                .show(|detail| show(detail, verbose)),
            Self::Replay { id, to } => {
                let replayed: Answer<Replayed> = api
                    .post(
                        &["events", &id.to_string(), "replay"],
                        &Replay { id, target_url: to },
                    )
                    .await?;
                replayed.show(|Replayed { target_url, response_status, response_ms, .. }| {
                    say!("Sent event {id} to {target_url}, which answered {response_status} in {response_ms} ms.")
                })
            }
        }
    }
}

fn list(page: &EventPage) {
    let row = |event: &EventRow| {
        [
            event.id.to_string(),
            out::when(event.received_at),
            event.provider.clone(),
            or_blank(event.event_type.as_ref()),
            event.disposition.to_string(),
            event.title.clone(),
        ]
    };
    out::table(
        ["ID", "RECEIVED", "SOURCE", "TYPE", "DISPOSITION", "TITLE"],
        page.events.iter().map(row),
        "No events.",
    );
    if let Some(cursor) = &page.next_cursor {
        say!("\nThere are more: add --cursor {cursor}");
    }
}

fn show(detail: &EventDetail, verbose: bool) {
    let EventDetail { event, todos, .. } = detail;
    let trace = event
        .routing
        .as_ref()
        .and_then(|routing| Trace::deserialize(routing).ok());
    let trace = trace.as_ref();
    let proof = match event.trust_mode {
        TrustMode::Internal => "one of this server's credentials".into(),
        _ => detail
            .verify_detail
            .clone()
            .unwrap_or_else(|| "the secret URL alone".into()),
    };
    let from = or_blank(detail.source_ip.as_ref().map(|ip| format!(", from {ip}")));
    say!("{}\n", out::line(&event.title));
    out::facts([
        ("Event", event.id.to_string()),
        (
            "Received",
            format!(
                "{} ({}){from}",
                event.received_at,
                out::when(event.received_at)
            ),
        ),
        ("Source", event.provider.clone()),
        ("Type", or_blank(event.event_type.as_ref())),
        ("Webhook", or_blank(event.webhook_id.as_ref())),
        ("Delivery id", or_blank(detail.external_id.as_ref())),
        ("Proved by", proof),
        (
            "Actor",
            or_blank(trace.and_then(|trace| trace.actor.as_ref()).map(actor)),
        ),
        (
            "Body",
            format!(
                "{} {}",
                count(event.payload_size, "byte"),
                or_blank(detail.content_type.as_ref())
            ),
        ),
        ("Outcome", outcome(detail)),
        ("Why", or_blank(trace)),
        (
            "Rule name",
            or_blank(trace.and_then(|trace| trace.rule_name.as_ref())),
        ),
    ]);
    if !todos.is_empty() {
        let row = |todo: &EventTodo| {
            [
                todo.id.to_string(),
                todo.endpoint.clone(),
                todo.queue.clone(),
                todo.state.to_string(),
            ]
        };
        say!("");
        out::table(
            ["TODO", "ENDPOINT", "QUEUE", "STATE"],
            todos.iter().map(row),
            "",
        );
    }
    if detail.held.is_some() {
        say!(
            "\nTo let it through: switchboard quarantine release {}",
            event.id
        );
    }
    if verbose {
        say!("\nHeaders:");
        out::facts(
            detail
                .headers
                .iter()
                .map(|(name, value)| (name.as_str(), value.clone())),
        );
        say!("\nBody:\n{}", out::block(&detail.payload));
    }
}

fn outcome(detail: &EventDetail) -> String {
    match (&detail.held, detail.event.disposition, detail.todos.len()) {
        (Some(reason), ..) => format!("held in quarantine ({reason})"),
        (_, Disposition::Routed, 0) => "routed; its todos are past retention".into(),
        (_, Disposition::Routed, made) => format!("routed, and made {}", count(made, "todo")),
        (_, other, _) => other.to_string(),
    }
}

fn actor(actor: &Actor) -> String {
    let roles = [
        ("sender", &actor.sender, actor.sender_trusted),
        ("author", &actor.author, actor.author_trusted),
    ];
    let described = roles.into_iter().filter_map(|(role, login, trusted)| {
        let trust = if trusted == Some(true) {
            "trusted"
        } else {
            "not trusted"
        };
        login
            .as_ref()
            .map(|login| format!("{role} {login} ({trust})"))
    });
    described.collect::<Vec<_>>().join(", ")
}
