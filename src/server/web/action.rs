//! One action: what it sends, and the decision about it.

use askama::Template;

use super::{
    action_preview::Preview,
    action_words,
    done::Done,
    visit::{Page, Visit},
};
use crate::{
    actions::{ActionRef, DecideAction, ListActions, ListedAction},
    api::{Action, Route, routes},
    base::{Error, Result, text},
    todos::actions::{ActionState, Decision},
};

#[derive(Template)]
#[template(path = "action.html")]
struct OneAction<'a> {
    visit: &'a Visit,
    action: ListedAction,
    todo_title: String,
    /// Left out of a live update, since it never changes and a diff takes calls to the forge.
    preview: Option<Preview>,
    /// Another action that awaits approval.
    next: Option<ListedAction>,
}

impl OneAction<'_> {
    /// The page for one of a proposal's files offers nothing, since a decision is about them all.
    fn offers(&self, decision: Decision) -> bool {
        let shows_all = self.visit.fields.given("file").is_none();
        shows_all && self.visit.can.decide_actions && self.action.row.state.after(decision).is_ok()
    }
}

pub async fn show(visit: Visit) -> Page {
    let which = ActionRef {
        id: visit.path_parameter.clone().into(),
    };
    let detail = visit.call(routes::GET_ACTION, which).await?;
    let mut preview = None;
    if !visit.is_live_update {
        preview = Some(Preview::load(&visit, detail.content).await?);
    }
    let next = next_awaiting(&visit, &detail.action).await?;
    visit.render(&OneAction {
        visit: &visit,
        action: detail.action,
        todo_title: detail.todo_title,
        preview,
        next,
    })
}

async fn next_awaiting(visit: &Visit, shown: &ListedAction) -> Result<Option<ListedAction>> {
    let newest = ListActions {
        state: Some(ActionState::AwaitingApproval),
        limit: Some(2),
        ..ListActions::default()
    };
    let awaiting = visit.call(routes::LIST_ACTIONS, newest).await?.actions;
    Ok(awaiting
        .into_iter()
        .find(|other| other.row.id != shown.row.id))
}

pub async fn approve(visit: Visit) -> Page {
    decide(visit, routes::APPROVE_ACTION, "Approved").await
}

pub async fn reject(visit: Visit) -> Page {
    decide(visit, routes::REJECT_ACTION, "Rejected").await
}

pub async fn retry(visit: Visit) -> Page {
    decide(visit, routes::RETRY_ACTION, "Queued again").await
}

type DecisionRoute = Route<Action, DecideAction, ListedAction>;

/// Leads back to the same action, so that a second click cannot land on one that is unread.
async fn decide(visit: Visit, route: DecisionRoute, done: &'static str) -> Page {
    let operation = route.operation;
    let permit = visit.permit(route).await?;
    let outcome = match decision_of(&visit) {
        Ok(decision) => operation(visit.node, permit, decision).await,
        Err(error) => Err(error),
    };
    let describe = |action| Done::new(format!("{done}: {}.", action_words::title(&action)));
    let path = format!("/actions/{}", visit.path_parameter);
    visit.conclude(outcome.map(describe), &path, show).await
}

fn decision_of(visit: &Visit) -> Result<DecideAction> {
    let Some(changed_at) = visit.word("changed_at")? else {
        return Err(Error::invalid(
            "the form does not say which state of the action was shown; read it here and decide again",
        ));
    };
    Ok(DecideAction {
        id: visit.path_parameter.clone().into(),
        changed_at: Some(changed_at),
    })
}
