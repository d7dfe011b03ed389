//! Finding todos, and looking into one.

use askama::Template;

use super::{
    confirm::Question,
    format,
    trace::Trace,
    visit::{Done, Page, Visit},
};
use crate::{
    access::{Endpoint, Permit},
    base::Result,
    todos::{
        self, AttemptRow, Detail, GetTodo, ListTodos, Outcome, PayloadOptions, Row, Search,
        ShownState,
        manage::{self, FoundPage, One, SearchAll},
    },
};

#[derive(Template)]
#[template(path = "todos.html")]
struct List<'a> {
    v: &'a Visit,
    found: FoundPage,
}

pub async fn list(v: Visit) -> Page {
    let (state, dead) = match v.fields.one("state") {
        "retrying" => (Some(ShownState::Failed), Some(false)),
        "dead" => (Some(ShownState::Failed), Some(true)),
        _ => (v.word("state")?, None),
    };
    let list = ListTodos {
        queue: v.given("queue"),
        state,
        cursor: v.given("cursor"),
        ..ListTodos::default()
    };
    let search = SearchAll {
        endpoint: v.given("endpoint"),
        search: Search {
            list,
            dead,
            q: v.given("q"),
        },
    };
    match manage::search_all(v.node, v.operator(), search).await {
        Ok(found) => v.show(&List { v: &v, found }),
        Err(error) => {
            let v = v.refused(error);
            v.show(&List {
                v: &v,
                found: FoundPage {
                    todos: Vec::new(),
                    next_cursor: None,
                },
            })
        }
    }
}

#[derive(Template)]
#[template(path = "todo.html")]
struct Shown<'a> {
    v: &'a Visit,
    endpoint: &'a Endpoint,
    detail: &'a Detail,
    todo: &'a Row,
    trace: Option<Trace>,
}

impl Shown<'_> {
    fn ending(&self, attempt: &AttemptRow) -> (&'static str, &'static str) {
        match attempt.outcome {
            None => ("Working", "busy"),
            Some(Outcome::Completed) => ("Completed", "ok"),
            Some(Outcome::Failed) => ("Failed", "bad"),
            Some(Outcome::LeaseExpired) => ("The lease lapsed", "bad"),
            Some(Outcome::Released) => ("Released", "calm"),
            Some(Outcome::Canceled) => ("Canceled", "calm"),
            Some(Outcome::Revoked) => ("The endpoint was revoked", "calm"),
        }
    }
}

async fn permit(v: &Visit) -> Result<(Permit, One)> {
    Ok((
        v.session.operator.for_todo(v.node, &v.subject).await?,
        One {
            id: v.subject.trim().to_owned().into(),
        },
    ))
}

pub async fn show(v: Visit) -> Page {
    let (permit, One { id }) = permit(&v).await?;
    // With no view named, a payload too large for a page is left out, and the endpoint's own view applies.
    let payload = PayloadOptions::default();
    let detail = todos::get_todo(
        v.node,
        permit.clone(),
        GetTodo {
            id,
            attempts_limit: Some(50),
            payload,
        },
    )
    .await?;
    let trace = Trace::of(&detail.todo.shown.routing);
    v.show(&Shown {
        v: &v,
        endpoint: permit.endpoint(),
        detail: &detail,
        todo: &detail.todo.row,
        trace,
    })
}

pub async fn retry(v: Visit) -> Page {
    let (permit, one) = permit(&v).await?;
    let outcome = manage::retry(v.node, permit, one).await;
    conclude(v, outcome, Done::Retried).await
}

pub async fn release(v: Visit) -> Page {
    let (permit, one) = permit(&v).await?;
    if !v.confirmed().await? {
        let lead = "Its worker loses the lease and can no longer complete it. It goes to the back of its queue.";
        return ask(
            &v,
            "Take this todo from its worker?",
            lead,
            "Release the todo",
        );
    }
    let outcome = manage::release(v.node, permit, one).await;
    conclude(v, outcome, Done::Released).await
}

pub async fn cancel(v: Visit) -> Page {
    let (permit, one) = permit(&v).await?;
    if !v.confirmed().await? {
        let lead =
            "It becomes done without being worked, and a worker that holds it loses the lease.";
        return ask(&v, "Cancel this todo?", lead, "Cancel the todo");
    }
    let outcome = manage::cancel(v.node, permit, one).await;
    conclude(v, outcome, Done::Canceled).await
}

fn ask(v: &Visit, heading: &str, lead: &'static str, button: &'static str) -> Page {
    let (heading, cancel) = (heading.into(), Some(path(v)));
    v.ask(Question {
        heading,
        lead,
        button,
        destructive: true,
        cancel,
        ..Question::default()
    })
}

fn path(v: &Visit) -> String {
    format!("/todos/{}", v.subject.trim())
}

async fn conclude(v: Visit, outcome: Result<Row>, done: Done) -> Page {
    let path = path(&v);
    v.conclude(outcome, (&path, done), show).await
}
