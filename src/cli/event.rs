//! `event list`, `event show`, `event replay` and `event reroute`.

use serde::Deserialize;

use crate::{
    api::routes,
    base::{EventId, text::count},
    cli::{
        Failure, Outcome,
        api::Api,
        out::{self, or_blank, say},
        webhook::{Named, RerouteFlags},
    },
    events::{Disposition, TrustMode},
    webhooks::{
        Actor, EventDetail, EventPage, EventRow, EventTodo, GetEvent, ListEvents, Replay, Replayed,
        Trace,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List events, newest first
    List(ListFlags),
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
        /// A replay target of its webhook's endpoint, or any URL if that has none [default: the first target]
        #[arg(long, value_name = "URL")]
        to: Option<String>,
    },
    /// Run stored deliveries through today's trust gate and rules, and make the todos they lack
    Reroute(RerouteFlags),
}

#[derive(clap::Args)]
pub struct ListFlags {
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
    /// Only events about this subject, such as acme/app#12
    #[arg(long)]
    subject: Option<String>,
    /// Only titles that hold all these words, in any order and letter case
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// A duration such as 2h, a date, an RFC 3339 time, or the last event already seen
    #[arg(long)]
    since: Option<String>,
    /// At most 200 [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Where the page before ended
    #[arg(long)]
    cursor: Option<String>,
}

impl Command {
    pub async fn run(self, api: Api) -> Outcome {
        match self {
            Self::List(flags) => {
                let query = flags.into_query(&api).await?;
                let answer = api.send(routes::LIST_EVENTS, &query).await?;
                answer.show(print_page)
            }
            Self::Show { id, verbose } => {
                let answer = api.send(routes::GET_EVENT, &GetEvent { id }).await?;
                answer.show(|detail| {
                    print_detail(detail);
                    if verbose {
                        print_request(detail);
                    }
                })
            }
            Self::Reroute(flags) => flags.run(&api).await,
            Self::Replay { id, to } => {
                let request = Replay { id, target_url: to };
                let answer = api.send(routes::REPLAY_EVENT, &request).await?;
                answer.show(print_replayed)
            }
        }
    }
}

impl ListFlags {
    async fn into_query(self, api: &Api) -> Outcome<ListEvents> {
        let disposition = match &self.disposition {
            Some(word) => Some(parse_disposition(word)?),
            None => None,
        };
        let webhook_id = Named::id_if_any(self.webhook, api).await?;
        Ok(ListEvents {
            provider: self.source,
            event_type: self.event_type,
            disposition,
            webhook_id: webhook_id.map(|id| id.to_string()),
            subject: self.subject,
            q: self.search,
            since: self.since,
            limit: self.limit,
            cursor: self.cursor,
        })
    }
}

fn parse_disposition(word: &str) -> Outcome<Disposition> {
    let usage = "--disposition is routed, dropped, faulted or quarantined";
    let word = word.trim().to_ascii_lowercase();
    word.parse().map_err(|_| Failure::Usage(usage.to_owned()))
}

fn print_page(page: &EventPage) {
    out::table(
        ["ID", "RECEIVED", "SOURCE", "TYPE", "DISPOSITION", "TITLE"],
        page.events.iter().map(event_row),
        "No events.",
    );
    if let Some(cursor) = &page.next_cursor {
        say!("\nThere are more: add --cursor {cursor}");
    }
}

fn event_row(event: &EventRow) -> [String; 6] {
    [
        event.id.to_string(),
        out::when(event.received_at),
        event.provider.clone(),
        or_blank(event.event_type.as_ref()),
        event.disposition.to_string(),
        event.title.clone(),
    ]
}

fn print_detail(detail: &EventDetail) {
    let event = &detail.event;
    // A push or a hand-off has no trace.
    let routing = event.routing.as_ref();
    let trace = routing.and_then(|routing| Trace::deserialize(routing).ok());
    let actor = trace.as_ref().and_then(|trace| trace.actor.as_ref());
    let rule_name = trace.as_ref().and_then(|trace| trace.rule_name.as_ref());
    let size = count(event.payload_size, "byte");
    let content_type = or_blank(detail.content_type.as_ref());

    say!("{}\n", out::line(&event.title));
    out::facts([
        ("Event", event.id.to_string()),
        ("Received", received(detail)),
        ("Source", event.provider.clone()),
        ("Type", or_blank(event.event_type.as_ref())),
        ("Subject", or_blank(event.subject.as_ref())),
        ("Webhook", or_blank(event.webhook_id.as_ref())),
        ("Delivery id", or_blank(detail.external_id.as_ref())),
        ("Proved by", proof(detail).to_owned()),
        ("Actor", or_blank(actor.map(people))),
        ("Body", format!("{size} {content_type}")),
        ("Outcome", outcome(detail)),
        ("Why", or_blank(trace.as_ref())),
        ("Rule name", or_blank(rule_name)),
        ("Canceled", or_blank(trace.as_ref().map(canceled))),
    ]);
    if !detail.todos.is_empty() {
        say!("");
        let header = ["TODO", "ENDPOINT", "QUEUE", "STATE"];
        out::table(header, detail.todos.iter().map(todo_row), "");
    }
    if detail.quarantine_reason.is_some() {
        let id = event.id;
        say!("\nTo let it through: switchboard quarantine release {id}");
    }
}

fn print_request(detail: &EventDetail) {
    let headers = detail.headers.iter();
    say!("\nHeaders:");
    out::facts(headers.map(|(name, value)| (name.as_str(), value.clone())));
    say!("\nBody:\n{}", out::block(&detail.payload));
}

fn received(detail: &EventDetail) -> String {
    let at = detail.event.received_at;
    match &detail.source_ip {
        Some(ip) => format!("{at} ({}), from {ip}", out::when(at)),
        None => format!("{at} ({})", out::when(at)),
    }
}

fn proof(detail: &EventDetail) -> &str {
    if detail.event.trust_mode == TrustMode::Internal {
        return "one of this server's credentials";
    }
    let signature = detail.verify_detail.as_deref();
    signature.unwrap_or("the secret URL alone")
}

fn outcome(detail: &EventDetail) -> String {
    if let Some(reason) = &detail.quarantine_reason {
        return format!("held in quarantine ({reason})");
    }
    if detail.event.disposition != Disposition::Routed {
        return detail.event.disposition.to_string();
    }
    match detail.todos.len() {
        0 => "routed; its todos are past retention".to_owned(),
        made => format!("routed, and made {}", count(made, "todo")),
    }
}

fn canceled(trace: &Trace) -> String {
    let ids = trace.canceled.iter().flatten();
    let ids: Vec<String> = ids.map(|id| id.to_string()).collect();
    ids.join(", ")
}

fn people(actor: &Actor) -> String {
    let verdict = |trusted: Option<bool>| match trusted {
        Some(true) => "trusted",
        Some(false) | None => "not trusted",
    };
    let mut people = Vec::new();
    if let Some(sender) = &actor.sender {
        people.push(format!(
            "sender {sender} ({})",
            verdict(actor.sender_trusted)
        ));
    }
    if let Some(author) = &actor.author {
        people.push(format!(
            "author {author} ({})",
            verdict(actor.author_trusted)
        ));
    }
    if actor.own == Some(true) {
        people.push("our own echo".to_owned());
    }
    people.join(", ")
}

fn todo_row(todo: &EventTodo) -> [String; 4] {
    let state = if todo.canceled {
        "canceled".to_owned()
    } else {
        todo.state.to_string()
    };
    [
        todo.id.to_string(),
        todo.endpoint.clone(),
        todo.queue.clone(),
        state,
    ]
}

fn print_replayed(replayed: &Replayed) {
    say!(
        "Sent event {} to {}, which answered {} in {} ms.",
        replayed.id,
        replayed.target_url,
        replayed.response_status,
        replayed.response_ms
    );
}
