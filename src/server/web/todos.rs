//! Finding todos, and looking into one.

use askama::Template;

use super::{
    excerpt::{self, Excerpt},
    format,
    trace::Trace,
    visit::{Page, Visit},
};
use crate::{
    access::{Endpoint, View},
    api::routes,
    base::{EventId, Result},
    todos::{
        Detail, GetTodo, ListTodos, PayloadOptions, Row, Search, ShownState, WaitingFor,
        manage::{FoundPage, SearchAll},
    },
};

const ATTEMPTS_SHOWN: i64 = 50;

#[derive(Template)]
#[template(path = "todos.html")]
struct TodoList<'a> {
    visit: &'a Visit,
    found: FoundPage,
}

pub async fn list(mut visit: Visit) -> Page {
    let search = search_of(&visit)?;
    let found = match visit.call(routes::LIST_TODOS, search).await {
        Ok(found) => found,
        Err(error) => {
            // The filters stay on the page, so that a mistyped one can be mended.
            visit = visit.with_error(error);
            FoundPage {
                todos: Vec::new(),
                next_cursor: None,
            }
        }
    };
    visit.render(&TodoList {
        visit: &visit,
        found,
    })
}

fn search_of(visit: &Visit) -> Result<SearchAll> {
    // The form tells a retry from a dead letter, and the API calls both failed.
    let (state, dead) = match visit.fields.one("state") {
        "retrying" => (Some(ShownState::Failed), Some(false)),
        "dead" => (Some(ShownState::Failed), Some(true)),
        _ => (visit.word("state")?, None),
    };
    let list = ListTodos {
        queue: visit.field("queue"),
        subject: visit.field("subject"),
        state,
        cursor: visit.field("cursor"),
        ..ListTodos::default()
    };
    Ok(SearchAll {
        endpoint: visit.field("endpoint"),
        search: Search {
            list,
            dead,
            q: visit.field("q"),
        },
    })
}

#[derive(Template)]
#[template(path = "todo.html")]
struct OneTodo<'a> {
    visit: &'a Visit,
    endpoint: &'a Endpoint,
    detail: &'a Detail,
    todo: &'a Row,
    excerpt: Excerpt,
    trace: Option<Trace>,
}

impl OneTodo<'_> {
    /// Only a canceled todo's result is the server's own. Any other is a worker's word.
    fn superseded_by(&self) -> Option<&str> {
        if !self.todo.canceled {
            return None;
        }
        self.detail.result.as_ref()?["superseded_by"].as_str()
    }

    fn waits_for(&self) -> Option<&'static str> {
        match self.todo.waiting_for? {
            WaitingFor::Subject => Some("Earlier todos of its subject"),
            WaitingFor::Actions => Some("An earlier todo's actions on the forge"),
            WaitingFor::Time => None,
        }
    }
}

pub async fn show(visit: Visit) -> Page {
    let permit = visit.permit(routes::GET_TODO).await?;
    let excerpt = excerpt::whole(&visit, event_of(&visit).await?).await?;
    let request = GetTodo {
        id: visit.path_parameter.clone().into(),
        attempts_limit: Some(ATTEMPTS_SHOWN),
        // With no view named, the endpoint's own applies, and a very large payload is left out.
        payload: PayloadOptions::default(),
    };
    let detail = visit.call(routes::GET_TODO, request).await?;
    visit.render(&OneTodo {
        visit: &visit,
        endpoint: permit.endpoint(),
        detail: &detail,
        todo: &detail.todo.row,
        excerpt,
        trace: Trace::of(&detail.todo.shown.routing),
    })
}

async fn event_of(visit: &Visit) -> Result<EventId> {
    let request = GetTodo {
        id: visit.path_parameter.clone().into(),
        attempts_limit: Some(1),
        payload: PayloadOptions {
            payload_view: Some(View::None),
            ..PayloadOptions::default()
        },
    };
    Ok(visit.call(routes::GET_TODO, request).await?.event_id)
}
