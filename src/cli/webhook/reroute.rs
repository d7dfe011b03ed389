//! `event reroute`.

use super::{batch::for_each_event, named::Named};
use crate::{
    api::routes,
    base::{EventId, text::count},
    cli::{
        Outcome,
        api::Api,
        out::{Consent, say},
    },
    webhooks::{self, ListEvents, Reroute},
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
            let request = Reroute {
                id,
                dry_run,
                if_version: None,
            };
            api.send(routes::REROUTE_EVENT, &request).await
        };
        let print = |answer: &webhooks::Answer| {
            let outcome = answer.reroute_outcome(dry_run);
            say!("Event {} {outcome}.", answer.event_id);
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
            let events = page.events.iter().filter(|event| event.can_be_rerouted());
            ids.extend(events.map(|event| event.id));
            if page.next_cursor.is_none() {
                break;
            }
            query.cursor = page.next_cursor;
        }
        ids.reverse();
        Ok(ids)
    }
}
