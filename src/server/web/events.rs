//! What arrived, where it went and why.

use askama::Template;

use super::{
    format,
    trace::{self, Trace},
    visit::{Page, Visit},
};
use crate::{
    base::{Error, EventId, Result, text::quoted},
    webhooks::{
        history::{self, EventDetail, EventPage, GetEvent, ListEvents},
        replay::{self, Replay, Replayed},
    },
};

#[derive(Template)]
#[template(path = "events.html")]
struct List<'a> {
    v: &'a Visit,
    page: EventPage,
}

pub async fn list(v: Visit) -> Page {
    let filter = ListEvents {
        provider: v.given("source"),
        event_type: v.given("kind"),
        disposition: v.word("disposition")?,
        webhook_id: v.given("webhook"),
        cursor: v.given("cursor"),
        ..ListEvents::default()
    };
    v.show(&List {
        v: &v,
        page: history::list_webhook_events(v.node, v.operator(), filter).await?,
    })
}

#[derive(Template)]
#[template(path = "event.html")]
struct Shown<'a> {
    v: &'a Visit,
    detail: EventDetail,
    trace: Option<Trace>,
    replayed: Option<Replayed>,
}

pub fn id(v: &Visit) -> Result<EventId> {
    v.subject
        .parse()
        .map_err(|_| Error::not_found(format!("no event {}", quoted(&v.subject))))
}

pub async fn load(v: &Visit) -> Result<EventDetail> {
    history::get_webhook_event(v.node, v.operator(), GetEvent { id: id(v)? }).await
}

pub async fn show(v: Visit) -> Page {
    page(v, None).await
}

pub async fn replay(v: Visit) -> Page {
    let replay = Replay {
        id: id(&v)?,
        target_url: v.given("target_url"),
    };
    match replay::replay_as_operator(v.node, v.operator(), replay).await {
        Ok(replayed) => page(v, Some(replayed)).await,
        Err(error) => page(v.refused(error), None).await,
    }
}

async fn page(v: Visit, replayed: Option<Replayed>) -> Page {
    let detail = load(&v).await?;
    v.show(&Shown {
        v: &v,
        trace: Trace::of(&detail.event.routing),
        detail,
        replayed,
    })
}
