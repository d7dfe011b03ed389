//! Quarantined deliveries, which the pages call held, and the three things to do with one.

use askama::Template;

use super::{
    confirm::Question,
    done::Done,
    events,
    excerpt::{self, Excerpt},
    format, managed,
    trace::Trace,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::Result,
    fleet::Kind,
    webhooks::{
        DiscardDelivery, ListQuarantined, QuarantinePage, QuarantineReason, ReleaseDelivery,
        Released, TrustDelivery,
    },
};

const PATH: &str = "/quarantine";

#[derive(Template)]
#[template(path = "quarantine.html")]
struct QuarantineList<'a> {
    visit: &'a Visit,
    page: QuarantinePage,
    /// One for each of the page's items.
    excerpts: Vec<Excerpt>,
}

pub async fn list(visit: Visit) -> Page {
    let filter = ListQuarantined {
        webhook_id: visit.field("webhook").map(Into::into),
        cursor: visit.field("cursor"),
        ..ListQuarantined::default()
    };
    let page = visit.call(routes::LIST_QUARANTINE, filter).await?;
    let mut excerpts = Vec::new();
    for item in &page.items {
        excerpts.push(excerpt::preview(&visit, item.event_id).await?);
    }
    visit.render(&QuarantineList {
        visit: &visit,
        page,
        excerpts,
    })
}

pub async fn release(visit: Visit) -> Page {
    visit.require(routes::RELEASE_QUARANTINED)?;
    let release = ReleaseDelivery {
        event_id: events::id_in_path(&visit)?,
        queue: visit.field("queue"),
    };
    let outcome = visit.call(routes::RELEASE_QUARANTINED, release).await;
    let outcome = outcome.map(|released| Done::new(describe_release(&released)));
    conclude(visit, outcome).await
}

pub async fn trust(mut visit: Visit) -> Page {
    visit.require(routes::TRUST_QUARANTINED)?;
    let is_confirmed = visit.is_confirmed();
    let shown = visit.fields.all("trusting");
    let trust = TrustDelivery {
        event_id: events::id_in_path(&visit)?,
        dry_run: !is_confirmed,
        only: if shown.is_empty() { None } else { Some(shown) },
    };
    match visit.call(routes::TRUST_QUARANTINED, trust).await {
        Ok(trial) if !is_confirmed => {
            if let Some(id) = events::load(&visit).await?.event.webhook_id {
                visit.managed =
                    managed::find(visit.node, &visit.session, Kind::Webhook, &id).await?;
            }
            let question = trust_question(&visit, trial).await?;
            visit.ask(question)
        }
        outcome => {
            let outcome = outcome.map(|released| Done::new(describe_release(&released)));
            conclude(visit, outcome).await
        }
    }
}

/// `trial` is what trusting would do.
async fn trust_question(visit: &Visit, trial: Released) -> Result<Question> {
    let mut question = about_delivery(visit).await?;
    question.facts.push(("Goes to".into(), queues_of(&trial)));
    if trial.trusted.is_empty() {
        question.heading = "Release this delivery?".into();
        question.lead = "Whoever is behind it has been trusted since it arrived.";
        question.button = "Release";
        question.pinned.push(("trusting", String::new()));
        return Ok(question);
    }
    question.heading = format!("Trust {}?", trial.trusted.join(" and "));
    question.lead =
        "Later deliveries from them to this webhook will reach agents without your review.";
    question.button = "Trust and release";
    for name in trial.trusted {
        question.pinned.push(("trusting", name));
    }
    Ok(question)
}

pub async fn discard(visit: Visit) -> Page {
    visit.require(routes::DISCARD_QUARANTINED)?;
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: "Discard this delivery?".into(),
            lead: "It stays among the events, and can never become a todo.",
            button: "Discard",
            destructive: true,
            ..about_delivery(&visit).await?
        });
    }
    let discard = DiscardDelivery {
        event_id: events::id_in_path(&visit)?,
        reason: None,
    };
    let outcome = visit.call(routes::DISCARD_QUARANTINED, discard).await;
    let outcome =
        outcome.map(|discarded| Done::new(format!("Discarded event {}.", discarded.event_id)));
    conclude(visit, outcome).await
}

fn describe_release(released: &Released) -> String {
    let event = released.event_id;
    let release = format!(
        "Released event {event} to the queue {}.",
        queues_of(released)
    );
    if released.trusted.is_empty() {
        return release;
    }
    format!("Trusted {}. {release}", released.trusted.join(" and "))
}

fn queues_of(released: &Released) -> String {
    let mut queues: Vec<&str> = released.todos.iter().map(|todo| &*todo.queue).collect();
    queues.dedup();
    queues.join(", ")
}

/// What the questions about a delivery have in common: its title, and who is behind it.
async fn about_delivery(visit: &Visit) -> Result<Question> {
    let event = events::load(visit).await?.event;
    let mut facts = vec![("Delivery".into(), event.title)];
    if let Some(trace) = Trace::of(&event.routing) {
        for actor in trace.actors() {
            facts.push((actor.role.into(), actor.name.into()));
        }
    }
    Ok(Question {
        facts,
        cancel: Some(visit.home_or(PATH)),
        ..Question::default()
    })
}

/// A refusal is shown on the event's page, which has its trace and a field for naming a queue.
async fn conclude(visit: Visit, outcome: Result<Done>) -> Page {
    let path = visit.home_or(PATH);
    visit.conclude(outcome, &path, events::show).await
}
