//! Held deliveries, and the three things to do with one.

use askama::Template;

use super::{
    confirm::Question,
    events, format,
    trace::Trace,
    visit::{Done, Page, Visit},
};
use crate::{
    base::Result,
    webhooks::{
        HoldReason,
        quarantine::{self, DiscardHeld, HeldPage, ListHeld, ReleaseHeld, TrustHeld},
    },
};

#[derive(Template)]
#[template(path = "quarantine.html")]
struct List<'a> {
    v: &'a Visit,
    held: HeldPage,
}

pub async fn list(v: Visit) -> Page {
    let filter = ListHeld {
        webhook_id: v.given("webhook").map(Into::into),
        cursor: v.given("cursor"),
        ..ListHeld::default()
    };
    v.show(&List {
        v: &v,
        held: quarantine::list(v.node, v.operator(), filter).await?,
    })
}

pub async fn release(v: Visit) -> Page {
    let release = ReleaseHeld {
        event_id: events::id(&v)?,
        queue: v.given("queue"),
    };
    let outcome = quarantine::release(v.node, v.operator(), release).await;
    conclude(v, outcome, Done::Released).await
}

pub async fn trust(v: Visit) -> Page {
    if !v.confirmed().await? {
        let lead =
            "Later deliveries from them to this webhook will reach agents without your review.";
        return ask(&v, "Trust who sent this?", lead, "Trust and release", false).await;
    }
    let outcome = quarantine::trust(
        v.node,
        v.operator(),
        TrustHeld {
            event_id: events::id(&v)?,
        },
    )
    .await;
    conclude(v, outcome, Done::Trusted).await
}

pub async fn discard(v: Visit) -> Page {
    if !v.confirmed().await? {
        let lead = "It stays among the events, and can never become a todo.";
        return ask(&v, "Discard this delivery?", lead, "Discard", true).await;
    }
    let discard = DiscardHeld {
        event_id: events::id(&v)?,
        reason: None,
    };
    let outcome = quarantine::discard(v.node, v.operator(), discard).await;
    conclude(v, outcome, Done::Discarded).await
}

async fn ask(
    v: &Visit,
    heading: &str,
    lead: &'static str,
    button: &'static str,
    destructive: bool,
) -> Page {
    let event = events::load(v).await?.event;
    let mut facts = vec![("Delivery".into(), event.title)];
    if let Some(trace) = Trace::of(&event.routing) {
        facts.extend(
            trace
                .actors()
                .into_iter()
                .map(|(role, name, _)| (role.into(), name.clone())),
        );
    }
    let (heading, cancel) = (heading.into(), Some("/quarantine".into()));
    v.ask(Question {
        heading,
        lead,
        facts,
        button,
        destructive,
        cancel,
        ..Question::default()
    })
}

/// A refusal is shown on the event's page, which has the reasons, and a field for naming a queue.
async fn conclude<T>(v: Visit, outcome: Result<T>, done: Done) -> Page {
    v.conclude(outcome, ("/quarantine", done), events::show)
        .await
}
