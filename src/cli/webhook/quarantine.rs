//! `quarantine …`.

use super::{batch::for_each_event, named::Named};
use crate::{
    api::routes,
    base::{EventId, text::count},
    cli::{
        Outcome,
        api::Api,
        out::{self, Consent, or_blank, say},
    },
    webhooks::{
        DiscardDelivery, Discarded, ListQuarantined, QuarantinePage, QuarantineReason,
        QuarantinedDelivery, ReleaseDelivery, Released, TrustDelivery,
    },
};

const LARGEST_PAGE: i64 = 200;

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
        selection: Selection,
        /// Send them to this queue, in place of running the rules
        #[arg(short, long)]
        queue: Option<String>,
    },
    /// Drop held deliveries; their events stay
    Discard(Selection),
}

#[derive(clap::Args)]
pub struct Filter {
    /// Those of this webhook
    #[arg(long, value_name = "ID")]
    webhook: Option<String>,
    /// Only those held as untrusted_actor, rule_fault, rule_action, unroutable or loop
    #[arg(long, value_parser = parse_reason)]
    reason: Option<QuarantineReason>,
}

fn parse_reason(text: &str) -> Result<QuarantineReason, &'static str> {
    let word = text.trim().to_ascii_lowercase().replace('-', "_");
    word.parse()
        .map_err(|_| "write untrusted_actor, rule_fault, rule_action, unroutable or loop")
}

impl Filter {
    async fn query(&self, api: &Api) -> Outcome<ListQuarantined> {
        Ok(ListQuarantined {
            webhook_id: Named::id_if_any(self.webhook.clone(), api).await?,
            reason: self.reason,
            ..ListQuarantined::default()
        })
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").args(["events", "webhook"]).required(true))]
pub struct Selection {
    /// The events' numbers
    #[arg(value_name = "N", value_delimiter = ',', conflicts_with = "reason")]
    events: Vec<EventId>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    consent: Consent,
}

impl Selection {
    fn is_by_number(&self) -> bool {
        !self.events.is_empty()
    }

    /// Those that a filter picks come oldest first, so that todos are made in the order of arrival.
    async fn event_ids(&self, api: &Api) -> Outcome<Vec<EventId>> {
        if self.is_by_number() {
            return Ok(self.events.clone());
        }
        let mut query = self.filter.query(api).await?;
        query.limit = Some(LARGEST_PAGE);
        let mut ids = Vec::new();
        loop {
            let page = api.send(routes::LIST_QUARANTINE, &query).await?.value;
            ids.extend(page.items.iter().map(|item| item.event_id));
            if page.next_cursor.is_none() {
                break;
            }
            query.cursor = page.next_cursor;
        }
        if ids.is_empty() && !api.global.json {
            say!("Nothing like that is held.");
        }
        ids.reverse();
        Ok(ids)
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::List {
                filter,
                limit,
                cursor,
            } => {
                let mut query = filter.query(api).await?;
                query.limit = limit;
                query.cursor = cursor;
                let answer = api.send(routes::LIST_QUARANTINE, &query).await?;
                answer.show(print_page)
            }
            Self::Trust { event } => {
                let request = TrustDelivery {
                    event_id: event,
                    dry_run: false,
                    only: None,
                };
                let answer = api.send(routes::TRUST_QUARANTINED, &request).await?;
                answer.show(print_released)
            }
            Self::Release { selection, queue } => release(api, &selection, queue).await,
            Self::Discard(selection) => discard(api, &selection).await,
        }
    }
}

async fn release(api: &Api, selection: &Selection, queue: Option<String>) -> Outcome {
    let ids = selection.event_ids(api).await?;
    if !selection.is_by_number() && !ids.is_empty() {
        let events = count(ids.len(), "held event");
        let question = format!("Release {events} to your agents?");
        selection.consent.ask(&question)?;
    }
    let send = async |event_id| {
        let queue = queue.clone();
        let request = ReleaseDelivery { event_id, queue };
        api.send(routes::RELEASE_QUARANTINED, &request).await
    };
    if let [only] = selection.events[..] {
        return send(only).await?.show(print_released);
    }
    for_each_event(api, &ids, send, print_released).await
}

async fn discard(api: &Api, selection: &Selection) -> Outcome {
    let ids = selection.event_ids(api).await?;
    if !ids.is_empty() {
        let events = count(ids.len(), "held event");
        let question = format!("Discard {events}? This cannot be undone.");
        selection.consent.ask(&question)?;
    }
    let send = async |event_id| {
        let request = DiscardDelivery {
            event_id,
            reason: None,
        };
        api.send(routes::DISCARD_QUARANTINED, &request).await
    };
    if let [only] = selection.events[..] {
        return send(only).await?.show(print_discarded);
    }
    for_each_event(api, &ids, send, print_discarded).await
}

fn print_page(page: &QuarantinePage) {
    out::table(
        [
            "EVENT", "RECEIVED", "WEBHOOK", "REASON", "SENDER", "TITLE", "WHY",
        ],
        page.items.iter().map(table_row),
        "Nothing is held.",
    );
    if let Some(cursor) = &page.next_cursor {
        say!("\nThere are more: add --cursor {cursor}");
    }
}

fn table_row(item: &QuarantinedDelivery) -> [String; 7] {
    let sender = item.actor.as_ref().and_then(|actor| actor.sender.as_ref());
    [
        item.event_id.to_string(),
        out::when(item.received_at),
        item.webhook_id.to_string(),
        item.reason.to_string(),
        or_blank(sender),
        item.title.clone(),
        out::line(&item.why),
    ]
}

fn print_released(released: &Released) {
    if !released.trusted.is_empty() {
        let names = out::line(&released.trusted.join(" and "));
        say!("Now trusting {names}.");
    }
    let todos: Vec<String> = released
        .todos
        .iter()
        .map(|todo| format!("{} on {}", todo.id, todo.queue))
        .collect();
    say!("Released {} as {}.", released.event_id, todos.join(", "));
}

fn print_discarded(discarded: &Discarded) {
    say!("Discarded {}.", discarded.event_id);
}
