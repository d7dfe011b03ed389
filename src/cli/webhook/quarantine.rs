//! `quarantine …`.

use serde_json::{Value, json};

use super::Named;
use crate::{
    base::{Code, EventId, json::Nothing, text::count},
    cli::{
        Failure, Outcome,
        api::{Answer, Api},
        out::{self, Consent, or_blank, say},
    },
    webhooks::{
        HoldReason,
        quarantine::{HeldItem, HeldPage, ListHeld, Released},
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List held deliveries, newest first
    List {
        #[command(flatten)]
        filter: Filter,
        /// At most 200 [default: 50]
        #[arg(long, value_name = "N")]
        limit: Option<i64>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Trust a held delivery's actor from now on, and release it
    Trust {
        /// The event's number
        #[arg(value_name = "N")]
        event: EventId,
    },
    /// Run held deliveries through the current rules, past the trust gate
    Release {
        #[command(flatten)]
        chosen: Chosen,
        /// Send them to this queue, in place of running the rules
        #[arg(short, long)]
        queue: Option<String>,
    },
    /// Drop held deliveries; their events stay
    Discard(Chosen),
}

#[derive(clap::Args)]
pub struct Filter {
    /// Those of this webhook
    #[arg(long, value_name = "ID")]
    webhook: Option<String>,
    /// Only those held as untrusted_actor, rule_fault, rule_action or unroutable
    #[arg(long, value_parser = reason)]
    reason: Option<HoldReason>,
}

fn reason(text: &str) -> Result<HoldReason, &'static str> {
    let word = text.trim().to_ascii_lowercase().replace('-', "_");
    word.parse()
        .map_err(|_| "write untrusted_actor, rule_fault, rule_action or unroutable")
}

impl Filter {
    async fn query(self, api: &Api) -> Outcome<ListHeld> {
        let webhook_id = Named::id_if_any(self.webhook, api).await?;
        Ok(ListHeld {
            webhook_id,
            reason: self.reason,
            ..ListHeld::default()
        })
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").args(["events", "webhook"]).required(true))]
pub struct Chosen {
    /// The events' numbers
    #[arg(value_name = "N", value_delimiter = ',', conflicts_with = "reason")]
    events: Vec<EventId>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    consent: Consent,
}

impl Chosen {
    /// Oldest first, so that todos are made in the order of arrival.
    async fn events(self, api: &Api) -> Outcome<Vec<EventId>> {
        if !self.events.is_empty() {
            return Ok(self.events);
        }
        let (mut events, mut query) = (
            Vec::new(),
            ListHeld {
                limit: Some(200),
                ..self.filter.query(api).await?
            },
        );
        loop {
            let page: HeldPage = api.get(&["quarantine"], &query).await?.value;
            events.extend(page.items.iter().map(|item| item.event_id));
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                return Ok(events.into_iter().rev().collect());
            }
        }
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::List {
                filter,
                limit,
                cursor,
            } => api
                .get(
                    &["quarantine"],
                    &ListHeld {
                        limit,
                        cursor,
                        ..filter.query(api).await?
                    },
                )
                .await?
                .show(list),
            Self::Trust { event } => api
                .post(&["quarantine", &event.to_string(), "trust"], &Nothing {})
                .await?
                .show(released),
            Self::Release { chosen, queue } => {
                let (consent, by_number) = (chosen.consent, !chosen.events.is_empty());
                let events = chosen.events(api).await?;
                if !by_number && !events.is_empty() {
                    consent.ask(&format!(
                        "Release {} to your agents?",
                        count(events.len(), "held event")
                    ))?;
                }
                each(
                    api,
                    &events,
                    by_number,
                    "release",
                    json!({"queue": queue}),
                    released,
                )
                .await
            }
            Self::Discard(chosen) => {
                let (consent, by_number) = (chosen.consent, !chosen.events.is_empty());
                let events = chosen.events(api).await?;
                if !events.is_empty() {
                    consent.ask(&format!(
                        "Discard {}? This cannot be undone.",
                        count(events.len(), "held event")
                    ))?;
                }
                each(
                    api,
                    &events,
                    by_number,
                    "discard",
                    json!({}),
                    |done: &Value| say!("Discarded {}.", done["event_id"]),
                )
                .await
            }
        }
    }
}

/// One that is refused does not stop the rest. With `--json`, several answers make a list.
async fn each<T: serde::de::DeserializeOwned>(
    api: &Api,
    events: &[EventId],
    by_number: bool,
    action: &str,
    body: Value,
    for_people: impl Fn(&T),
) -> Outcome {
    let (mut answers, mut refused) = (Vec::new(), false);
    for event in events {
        let answer: Outcome<Answer<T>> = api
            .post(&["quarantine", &event.to_string(), action], &body)
            .await;
        match answer {
            answer if by_number && events.len() == 1 => return answer?.show(for_people),
            Ok(answer) if api.global.json => answers.push(answer.json),
            Ok(answer) => for_people(&answer.value),
            Err(Failure::Refused(error))
                if matches!(error.code, Code::Conflict | Code::NotFound) =>
            {
                out::warn(&format!("error: {}", out::line(&error.message())));
                answers
                    .push(json!({"event_id": event, "code": error.code, "error": error.message()}));
                refused = true;
            }
            Err(failure) => return Err(failure),
        }
    }
    if api.global.json {
        out::json(&answers);
    } else if events.is_empty() {
        say!("Nothing like that is held.");
    }
    if refused { Err(Failure::Found) } else { Ok(()) }
}

fn list(page: &HeldPage) {
    let row = |item: &HeldItem| {
        let sender = or_blank(item.actor.as_ref().and_then(|actor| actor.sender.as_ref()));
        let (event, webhook) = (item.event_id.to_string(), item.webhook_id.to_string());
        [
            event,
            out::when(item.received_at),
            webhook,
            item.reason.to_string(),
            sender,
            item.title.clone(),
        ]
    };
    out::table(
        ["EVENT", "RECEIVED", "WEBHOOK", "REASON", "SENDER", "TITLE"],
        page.items.iter().map(row),
        "Nothing is held.",
    );
    if let Some(cursor) = &page.next_cursor {
        say!("\nThere are more: add --cursor {cursor}");
    }
}

fn released(
    Released {
        event_id,
        todos,
        trusted,
        ..
    }: &Released,
) {
    if !trusted.is_empty() {
        say!("Now trusting {}.", out::line(&trusted.join(" and ")));
    }
    let made: Vec<_> = todos
        .iter()
        .map(|todo| format!("{} on {}", todo.id, todo.queue))
        .collect();
    say!("Released {event_id} as {}.", made.join(", "));
}
