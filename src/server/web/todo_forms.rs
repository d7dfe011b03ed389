//! Retrying, releasing and canceling a todo.

use super::{
    confirm::Question,
    done::Done,
    form, todos,
    visit::{Page, Visit},
};
use crate::{
    access::{Endpoint, EndpointState},
    api::routes,
    base::Result,
    todos::{Detail, GetTodo, PayloadOptions, Row, WaitingFor, manage::One},
};

pub async fn retry(visit: Visit) -> Page {
    let permit = visit.permit(routes::RETRY_TODO).await?;
    let outcome = visit.call(routes::RETRY_TODO, todo_seen(&visit)?).await;
    let outcome =
        outcome.map(|todo| requeued("Retried, with fresh attempts.", &todo, permit.endpoint()));
    conclude(visit, outcome).await
}

pub async fn release(visit: Visit) -> Page {
    let permit = visit.permit(routes::RELEASE_TODO).await?;
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: "Take this todo from its worker?".into(),
            lead: "Its worker loses the lease and can no longer complete it. It goes to the back \
                   of its queue.",
            button: "Release the todo",
            ..about_todo(&visit, permit.endpoint()).await?
        });
    }
    let outcome = visit.call(routes::RELEASE_TODO, todo_seen(&visit)?).await;
    let outcome = outcome.map(|todo| requeued("Released.", &todo, permit.endpoint()));
    conclude(visit, outcome).await
}

pub async fn cancel(visit: Visit) -> Page {
    let permit = visit.permit(routes::CANCEL_TODO).await?;
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: "Cancel this todo?".into(),
            lead: "It ends without being worked, and a worker that holds it loses the lease.",
            button: "Cancel the todo",
            ..about_todo(&visit, permit.endpoint()).await?
        });
    }
    let outcome = visit.call(routes::CANCEL_TODO, todo_seen(&visit)?).await;
    conclude(visit, outcome.map(|_| Done::new("Canceled."))).await
}

/// Names the todo in the path, as it was when the person looked at it. A todo's version is the
/// number of attempts that it has had.
fn todo_seen(visit: &Visit) -> Result<One> {
    Ok(One {
        id: visit.path_parameter.clone().into(),
        if_attempts_total: form::number("version", visit.fields.one("version"))?,
    })
}

/// Adds to `deed` whether a worker can now claim the todo.
fn requeued(deed: &str, todo: &Row, endpoint: &Endpoint) -> Done {
    let queue = &todo.queue;
    let slug = &endpoint.slug;
    match endpoint.state() {
        EndpointState::Active => {}
        EndpointState::Expired => {
            return Done::warning(format!(
                "{deed} But {slug} is expired, so nobody can claim this todo until the endpoint is \
                 given a new lifetime."
            ));
        }
        EndpointState::Revoked => {
            return Done::warning(format!(
                "{deed} But {slug} is revoked, so nobody can claim this todo until it is moved to \
                 an active endpoint."
            ));
        }
    }
    if endpoint.pauses.contains_key(queue) {
        return Done::warning(format!(
            "{deed} But {queue} is paused, so nobody can claim this todo until it is resumed."
        ));
    }
    Done::new(match todo.waiting_for {
        None => format!("{deed} Back in the queue {queue}."),
        Some(WaitingFor::Time) => format!("{deed} It waits for its delay to end."),
        Some(WaitingFor::Subject | WaitingFor::Actions) => {
            format!("{deed} It waits behind an earlier todo of its subject.")
        }
    })
}

/// What the questions about a todo have in common: which it is, and who is working on it.
async fn about_todo(visit: &Visit, endpoint: &Endpoint) -> Result<Question> {
    let detail = load(visit).await?;
    let todo = &detail.todo.row;
    let mut facts = vec![
        ("Todo".into(), todo.title.clone()),
        (
            "Queue".into(),
            format!("{} on {}", todo.queue, endpoint.slug),
        ),
    ];
    let running = detail
        .attempts
        .iter()
        .find(|attempt| attempt.ended_at.is_none());
    if let Some(attempt) = running {
        let worker = attempt.claimant.as_deref().unwrap_or("an unnamed worker");
        facts.push((
            "Held by".into(),
            format!("{worker}, in attempt {}", attempt.attempt),
        ));
    }
    Ok(Question {
        facts,
        pinned: vec![("version", detail.attempts_total.to_string())],
        destructive: true,
        cancel: Some(path_of_todo(visit)),
        ..Question::default()
    })
}

async fn load(visit: &Visit) -> Result<Detail> {
    let request = GetTodo {
        id: visit.path_parameter.clone().into(),
        attempts_limit: Some(1),
        payload: PayloadOptions::default(),
    };
    visit.call(routes::GET_TODO, request).await
}

fn path_of_todo(visit: &Visit) -> String {
    visit.home_or(&format!("/todos/{}", visit.path_parameter))
}

async fn conclude(visit: Visit, outcome: Result<Done>) -> Page {
    let path = path_of_todo(&visit);
    visit.conclude(outcome, &path, todos::show).await
}
