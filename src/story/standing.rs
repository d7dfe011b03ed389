//! Where a todo stands and why, in words. There is no I/O here.

use crate::{
    access::Endpoint,
    base::text::count,
    todos::{
        Course, Limit, ShownState, WaitingFor,
        queues::{QueueRow, Status},
    },
};

/// Returns one sentence. `queue` is the todo's own, and is needed only if the todo is ready.
pub fn standing(todo: &Course, endpoint: &Endpoint, queue: Option<&QueueRow>) -> String {
    let row = &todo.row;
    let attempts = count(row.attempt, "attempt");
    match row.state {
        ShownState::Done => match &todo.superseded_by {
            Some(newer) => format!("It was superseded by the newer todo {newer}."),
            None if row.canceled => "It was canceled.".to_owned(),
            None => "It was completed.".to_owned(),
        },
        ShownState::Failed if row.dead_letter => {
            format!("It is a dead letter after {attempts}, and stays so unless it is retried.")
        }
        _ if !endpoint.is_active() => format!(
            "No agent can claim it, because its endpoint is {}.",
            endpoint.state()
        ),
        ShownState::Failed => format!("It has had {attempts}, and will be tried again."),
        ShownState::Claimed => "An agent is working on it.".to_owned(),
        ShownState::Pending => match row.waiting_for {
            Some(WaitingFor::Time) => "It waits for its delay to end.".to_owned(),
            Some(WaitingFor::Subject) => {
                "It waits for an earlier todo of this subject to end.".to_owned()
            }
            Some(WaitingFor::Actions) => {
                "It waits until an earlier todo's actions are sent or rejected.".to_owned()
            }
            None => why_unclaimed(queue),
        },
    }
}

fn why_unclaimed(queue: Option<&QueueRow>) -> String {
    let Some(queue) = queue else {
        return "It is ready, but its endpoint no longer has that queue.".to_owned();
    };
    let obstacle = match (queue.status, queue.limit, &queue.reason) {
        (Status::Paused, _, None) => "its queue is paused".to_owned(),
        (Status::Paused, _, Some(reason)) => format!("its queue is paused: {reason}"),
        (_, Some(Limit::Budget), _) => "its endpoint has spent its budget for now".to_owned(),
        (_, Some(Limit::MaxInFlight), _) => {
            "its endpoint has claimed as many todos as it may at once".to_owned()
        }
        (Status::Stalled, _, Some(reason)) => format!("its queue is stalled: {reason}"),
        (Status::Working, ..) => "its agent is busy with another todo".to_owned(),
        _ if queue.listening => return "It is ready, and an agent is listening.".to_owned(),
        _ => "no agent is listening on its queue".to_owned(),
    };
    format!("It is ready, but {obstacle}.")
}
