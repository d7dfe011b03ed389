//! Putting a todo on an endpoint by hand.

use askama::Template;

use super::{
    choices,
    done::Done,
    form,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::Result,
    endpoints::EndpointRow,
    todos::{Push, Pushed},
};

#[derive(Template)]
#[template(path = "todo_new.html")]
struct NewTodo<'a> {
    visit: &'a Visit,
    endpoints: Vec<EndpointRow>,
}

pub async fn show(visit: Visit) -> Page {
    visit.require(routes::PUSH_TODO)?;
    let endpoints = choices::active_endpoints(&visit).await?;
    visit.render(&NewTodo {
        visit: &visit,
        endpoints,
    })
}

pub async fn push(visit: Visit) -> Page {
    visit.require(routes::PUSH_TODO)?;
    match push_as_typed(&visit).await {
        Ok(pushed) => {
            let done = Done::new(format!("Pushed to {} on {}.", pushed.queue, pushed.slug));
            visit.redirect(done, &format!("/todos/{}", pushed.id))
        }
        Err(error) => show(visit.with_error(error)).await,
    }
}

async fn push_as_typed(visit: &Visit) -> Result<Pushed> {
    let endpoint = choices::chosen_endpoint(visit)?;
    let request = Push {
        title: visit.fields.one("title").into(),
        queue: visit.field("queue"),
        kind: None,
        payload: form::json("Payload", visit.fields.one("payload"))?,
        key: None,
        subject: visit.field("subject"),
        priority: visit.word("priority")?,
        delay_seconds: form::seconds("Delay", visit.fields.one("delay").trim())?,
        origin: visit.field("origin").map(|text| text.parse()).transpose()?,
    };
    visit.call_on(routes::PUSH_TODO, &endpoint, request).await
}
