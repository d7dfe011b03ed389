//! Running stored deliveries through today's trust gate and rules.
//!
//! The page is a dry run of each delivery. Its form names those that the person ticked, and the
//! version of the webhook that judged them, so a reroute goes by the rules that were previewed.

use askama::Template;

use super::{
    done::Done,
    form, trace,
    visit::{Page, Visit},
    webhook_forms,
};
use crate::{
    api::routes,
    base::{Code, Error, EventId, Result, Surface, Version, text::count},
    events::Disposition,
    webhooks::{Answer, EventPage, EventRow, GetEvent, ListEvents, Reroute, WebhookRow},
};

const EVENTS_AT_ONCE: i64 = 200;
const DEFAULT_SINCE: &str = "1d";

#[derive(Template)]
#[template(path = "reroute.html")]
struct Preview<'a> {
    visit: &'a Visit,
    webhook: WebhookRow,
    since: String,
    /// The deliveries that a reroute would do something with, or would refuse.
    changing: Vec<Trial>,
    unchanged: Vec<Trial>,
    next_cursor: Option<String>,
}

struct Trial {
    event: EventRow,
    /// The rest of a sentence about the event.
    outcome: String,
    can_be_ticked: bool,
}

impl Preview<'_> {
    fn has_choices(&self) -> bool {
        self.changing.iter().any(|trial| trial.can_be_ticked)
    }

    /// A routed delivery has been worked already, so more todos from it are the person's own choice.
    fn is_ticked(&self, trial: &Trial) -> bool {
        if self.visit.is_form {
            let ticked = self.visit.fields.all("ticked");
            return ticked.contains(&trial.event.id.to_string());
        }
        trial.event.disposition == Disposition::Dropped
    }
}

pub async fn show(visit: Visit) -> Page {
    visit.require(routes::REROUTE_EVENT)?;
    let webhook = webhook_forms::load(&visit).await?;
    let since = visit.field("since").unwrap_or_else(|| DEFAULT_SINCE.into());
    let mut page = candidates(&visit, &webhook, &since).await?;
    if visit.is_live_update {
        // Only the top bar is live here, and each dry run takes a turn at the database's writer.
        page.events.clear();
    }

    let mut changing = Vec::new();
    let mut unchanged = Vec::new();
    for event in page.events {
        let dry_run = Reroute {
            id: event.id,
            dry_run: true,
            if_version: Some(webhook.version),
        };
        match visit.call(routes::REROUTE_EVENT, dry_run).await {
            Ok(answer) => {
                let trial = Trial {
                    event,
                    outcome: answer.reroute_outcome(true),
                    can_be_ticked: has_effect(&answer),
                };
                if trial.can_be_ticked {
                    changing.push(trial);
                } else {
                    unchanged.push(trial);
                }
            }
            Err(error) if error.code == Code::Internal => return Err(error.into()),
            Err(error) => changing.push(Trial {
                event,
                outcome: format!("cannot be rerouted: {}", error.wording(Surface::Page)),
                can_be_ticked: false,
            }),
        }
    }
    visit.render(&Preview {
        visit: &visit,
        webhook,
        since,
        changing,
        unchanged,
        next_cursor: page.next_cursor,
    })
}

/// The one event that the query names, or else a page of the webhook's.
async fn candidates(visit: &Visit, webhook: &WebhookRow, since: &str) -> Result<EventPage> {
    if let Some(id) = form::number("event", visit.fields.one("event"))? {
        let event = visit.call(routes::GET_EVENT, GetEvent { id }).await?.event;
        if event.webhook_id.as_ref() != Some(&webhook.webhook_id) {
            return Err(Error::not_found(format!("this webhook has no event {id}")));
        }
        return Ok(EventPage {
            events: vec![event],
            next_cursor: None,
        });
    }
    let filter = ListEvents {
        webhook_id: Some(webhook.webhook_id.to_string()),
        since: Some(since.into()),
        limit: Some(EVENTS_AT_ONCE),
        cursor: visit.field("cursor"),
        ..ListEvents::default()
    };
    let mut page = visit.call(routes::LIST_EVENTS, filter).await?;
    page.events.retain(EventRow::can_be_rerouted);
    Ok(page)
}

fn has_effect(answer: &Answer) -> bool {
    answer.created > 0 || answer.quarantined
}

pub async fn run(visit: Visit) -> Page {
    visit.require(routes::REROUTE_EVENT)?;
    let webhook = webhook_forms::load(&visit).await?;
    let outcome = reroute_ticked(&visit).await;
    let path = format!("/webhooks/{}/reroute", webhook.webhook_id);
    visit.conclude(outcome, &path, show).await
}

async fn reroute_ticked(visit: &Visit) -> Result<Done> {
    let seen = visit.version_seen()?;
    let mut answers = Vec::new();
    for id in ticked_events(visit)? {
        match reroute(visit, id, seen).await {
            Ok(answer) => answers.push(answer),
            Err(error) if answers.is_empty() => return Err(error),
            Err(error) => {
                let so_far = summarize(&answers);
                return Ok(Done::warning(format!(
                    "{so_far} It stopped at event {id}: {}",
                    error.wording(Surface::Page)
                )));
            }
        }
    }
    if answers.iter().any(has_effect) {
        Ok(Done::new(summarize(&answers)))
    } else {
        Ok(Done::warning(summarize(&answers)))
    }
}

async fn reroute(visit: &Visit, id: EventId, seen: Option<Version>) -> Result<Answer> {
    let request = Reroute {
        id,
        dry_run: false,
        if_version: seen,
    };
    visit.call(routes::REROUTE_EVENT, request).await
}

/// Oldest first, so that todos are made in the order of arrival.
fn ticked_events(visit: &Visit) -> Result<Vec<EventId>> {
    let mut ids = Vec::new();
    for text in visit.fields.all("ticked") {
        ids.extend(form::number("An event", &text)?);
    }
    if ids.is_empty() {
        return Err(Error::invalid("tick at least one delivery"));
    }
    ids.sort_unstable();
    Ok(ids)
}

fn summarize(answers: &[Answer]) -> String {
    let events = count(answers.len(), "event");
    let made: usize = answers.iter().map(|answer| answer.created).sum();
    let mut summary = format!("Rerouted {events}, which made {}.", count(made, "todo"));
    let quarantined = answers.iter().filter(|answer| answer.quarantined).count();
    if quarantined > 0 {
        summary += &format!(" The quarantine now holds {quarantined} of them.");
    }
    summary
}
