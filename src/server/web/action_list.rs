//! The inbox of actions that await approval, and the lists of the other actions.
//!
//! A row has no buttons: a person decides on the action's own page, which shows all that it sends.

use askama::Template;

use super::{
    action_words, format,
    visit::{Page, Visit},
};
use crate::{
    actions::{ActionPage, ListActions},
    api::routes,
    base::text,
    todos::actions::ActionState,
};

#[derive(Template)]
#[template(path = "approvals.html")]
struct ActionList<'a> {
    visit: &'a Visit,
    /// The value of `show` in the query.
    tab: &'a str,
    page: ActionPage,
}

pub async fn show(visit: Visit) -> Page {
    let (tab, state) = match visit.fields.one("show") {
        "failed" => ("failed", Some(ActionState::Failed)),
        "all" => ("all", None),
        _ => ("", Some(ActionState::AwaitingApproval)),
    };
    let filter = ListActions {
        state,
        cursor: visit.field("cursor"),
        ..ListActions::default()
    };
    let page = visit.call(routes::LIST_ACTIONS, filter).await?;
    visit.render(&ActionList {
        visit: &visit,
        tab,
        page,
    })
}
