//! Quarantined deliveries, which the pages call held, and the three things to do with one.

use askama::Template;
use serde_json::json;

use super::{
    confirm::Question,
    done::Done,
    events, format, managed,
    trace::Trace,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::Result,
    server::arguments,
    webhooks::{
        DiscardDelivery, ListQuarantined, QuarantinePage, QuarantineReason, ReleaseDelivery,
        Released,
    },
};

const PATH: &str = "/quarantine";

#[derive(Template)]
#[template(path = "quarantine.html")]
struct QuarantineList<'a> {
    visit: &'a Visit,
    page: QuarantinePage,
}

pub async fn list(visit: Visit) -> Page {
    let filter = ListQuarantined {
        webhook_id: visit.field("webhook").map(Into::into),
        cursor: visit.field("cursor"),
        ..ListQuarantined::default()
    };
    let page = visit.call(routes::LIST_QUARANTINE, filter).await?;
    visit.render(&QuarantineList {
        visit: &visit,
        page,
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
    if !visit.is_confirmed().await? {
        if let Some(id) = events::load(&visit).await?.event.webhook_id {
            visit.managed = managed::find(&visit, crate::fleet::Kind::Webhook, &id).await?;
        }
        return visit.ask(Question {
            heading: "Trust who sent this?".into(),
            lead: "Later deliveries from them to this webhook will reach agents without your \
                   review.",
            button: "Trust and release",
            ..about_delivery(&visit).await?
        });
    }
    let trust = arguments::decode(json!({"event_id": events::id_in_path(&visit)?}))?;
    let outcome = visit.call(routes::TRUST_QUARANTINED, trust).await;
    conclude(
        visit,
        outcome.map(|released| Done::new(describe_release(&released))),
    )
    .await
}

pub async fn discard(visit: Visit) -> Page {
    visit.require(routes::DISCARD_QUARANTINED)?;
    if !visit.is_confirmed().await? {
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
    let mut queues: Vec<&str> = released.todos.iter().map(|todo| &*todo.queue).collect();
    queues.dedup();
    format!(
        "Released event {} to the queue {}.",
        released.event_id,
        queues.join(", ")
    )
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
