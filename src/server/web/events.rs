//! Events: what arrived, where it went and why.

use askama::Template;

use super::{
    done::Done,
    excerpt::{self, Excerpt},
    format, names,
    trace::{self, Trace},
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{Error, EventId, Result, text::quoted},
    webhooks::{EventDetail, EventPage, GetEvent, ListEvents, Replay, Replayed},
};

#[derive(Template)]
#[template(path = "events.html")]
struct EventList<'a> {
    visit: &'a Visit,
    page: EventPage,
    /// The name of the webhook that the list is narrowed to.
    webhook: Option<String>,
}

pub async fn list(visit: Visit) -> Page {
    let filter = ListEvents {
        provider: visit.field("source"),
        event_type: visit.field("kind"),
        disposition: visit.word("disposition")?,
        webhook_id: visit.field("webhook"),
        subject: visit.field("subject"),
        q: visit.field("q"),
        cursor: visit.field("cursor"),
        ..ListEvents::default()
    };
    let page = visit.call(routes::LIST_EVENTS, filter).await?;
    let webhook = names::of_webhook(
        visit.node,
        &visit.session,
        visit.fields.one("webhook").trim(),
    )
    .await?;
    visit.render(&EventList {
        visit: &visit,
        page,
        webhook,
    })
}

#[derive(Template)]
#[template(path = "event.html")]
struct OneEvent<'a> {
    visit: &'a Visit,
    detail: EventDetail,
    excerpt: Excerpt,
    /// The name of its webhook, unless it has none or that has been deleted.
    webhook: Option<String>,
    trace: Option<Trace>,
}

pub async fn show(visit: Visit) -> Page {
    let excerpt = excerpt::whole(&visit, id_in_path(&visit)?).await?;
    let detail = load(&visit).await?;
    let webhook = match &detail.event.webhook_id {
        Some(id) => names::of_webhook(visit.node, &visit.session, id).await?,
        None => None,
    };
    visit.render(&OneEvent {
        visit: &visit,
        excerpt,
        webhook,
        trace: Trace::of(&detail.event.routing),
        detail,
    })
}

pub async fn replay(visit: Visit) -> Page {
    visit.require(routes::REPLAY_EVENT)?;
    let id = id_in_path(&visit)?;
    let replay = Replay {
        id,
        target_url: visit.field("target_url"),
    };
    let outcome = visit.call(routes::REPLAY_EVENT, replay).await;
    let outcome = outcome.map(|replayed| describe_replay(&replayed));
    visit
        .conclude(outcome, &format!("/events/{id}"), show)
        .await
}

/// The sentence travels in a URL, so it leaves out the target's, which may hold a secret.
fn describe_replay(replayed: &Replayed) -> Done {
    let sentence = format!(
        "Replayed. The target answered {} in {} ms.",
        replayed.response_status, replayed.response_ms
    );
    if replayed.response_status < 300 {
        Done::new(sentence)
    } else {
        Done::warning(sentence)
    }
}

pub fn id_in_path(visit: &Visit) -> Result<EventId> {
    let id = &visit.path_parameter;
    id.parse()
        .map_err(|_| Error::not_found(format!("no event {}", quoted(id))))
}

pub async fn load(visit: &Visit) -> Result<EventDetail> {
    let id = id_in_path(visit)?;
    visit.call(routes::GET_EVENT, GetEvent { id }).await
}
