//! `event reroute`.

use serde::Deserialize;

use super::{batch::for_each_event, named::Named};
use crate::{
    api::routes,
    base::{EventId, text::count},
    cli::{
        Outcome,
        api::Api,
        out::{Consent, say},
    },
    events::Disposition,
    webhooks::{self, EventRow, ListEvents, Reroute, Trace},
};

const LARGEST_PAGE: i64 = 200;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").args(["events", "webhook"]).required(true))]
pub struct RerouteFlags {
    /// The events' numbers
    #[arg(value_name = "N", value_delimiter = ',', conflicts_with = "since")]
    events: Vec<EventId>,
    /// This webhook's deliveries, but for those that are held or were discarded
    #[arg(long, value_name = "ID", requires = "since")]
    webhook: Option<String>,
    /// With --webhook: a duration such as 2h, a date or an RFC 3339 time
    #[arg(long)]
    since: Option<String>,
    /// Say what would be made, and make nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    consent: Consent,
}

impl RerouteFlags {
    pub async fn run(self, api: &Api) -> Outcome {
        let dry_run = self.dry_run;
        let send = async |id| {
            api.send(routes::REROUTE_EVENT, &Reroute { id, dry_run })
                .await
        };
        let print = |answer: &webhooks::Answer| {
            say!("Event {} {}.", answer.event_id, self.outcome(answer));
        };
        if let [only] = self.events[..] {
            return send(only).await?.show(print);
        }
        if !self.events.is_empty() {
            return for_each_event(api, &self.events, send, print).await;
        }

        let ids = self.events_of_webhook(api).await?;
        if ids.is_empty() && !api.global.json {
            say!("There is no delivery to reroute.");
        }
        if !ids.is_empty() && !dry_run {
            let events = count(ids.len(), "event");
            let question = format!("Run {events} through today's rules?");
            self.consent.ask(&question)?;
        }
        for_each_event(api, &ids, send, print).await
    }

    /// Oldest first, so that todos are made in the order of arrival.
    async fn events_of_webhook(&self, api: &Api) -> Outcome<Vec<EventId>> {
        let webhook_id = Named::id_if_any(self.webhook.clone(), api).await?;
        let mut query = ListEvents {
            webhook_id: webhook_id.map(|id| id.to_string()),
            since: self.since.clone(),
            limit: Some(LARGEST_PAGE),
            ..ListEvents::default()
        };
        let mut ids = Vec::new();
        loop {
            let page = api.send(routes::LIST_EVENTS, &query).await?.value;
            let events = page.events.iter().filter(|event| can_be_rerouted(event));
            ids.extend(events.map(|event| event.id));
            if page.next_cursor.is_none() {
                break;
            }
            query.cursor = page.next_cursor;
        }
        ids.reverse();
        Ok(ids)
    }

    fn outcome(&self, answer: &webhooks::Answer) -> String {
        let mut made = Vec::new();
        for todo in answer.todos.iter().filter(|todo| todo.created) {
            if self.dry_run {
                made.push(format!("a todo on {}", todo.queue));
            } else {
                made.push(format!("{} on {}", todo.id, todo.queue));
            }
        }
        if !made.is_empty() {
            let verb = if self.dry_run { "would make" } else { "made" };
            return format!("{verb} {}", made.join(", "));
        }
        let outcome = if answer.quarantined && self.dry_run {
            "would be held in quarantine"
        } else if answer.quarantined {
            "is now held in quarantine"
        } else if answer.repeat {
            "makes nothing: another delivery already made the todo"
        } else if answer.dropped {
            "makes nothing: the rules give it no queue"
        } else {
            "makes nothing new"
        };
        outcome.to_owned()
    }
}

fn can_be_rerouted(event: &EventRow) -> bool {
    if matches!(
        event.disposition,
        Disposition::Quarantined | Disposition::Faulted
    ) {
        return false;
    }
    let routing = event.routing.as_ref();
    let trace = routing.and_then(|routing| Trace::deserialize(routing).ok());
    trace.is_some_and(|trace| trace.outcome != Some(webhooks::Outcome::Discarded))
}
