//! Moving an endpoint's unfinished todos to another, one batch to a job.
//!
//! A move goes through the ids once, oldest first, and stops at the newest that there was when it
//! began. So it ends even if todos keep arriving, or another move keeps bringing them back.

use std::collections::BTreeSet;

use super::{
    lease,
    life::{Outcome, State},
    line, queues, saving,
    store::{
        ranges::{self, IdRange, Selection},
        rows::{self, Locked},
    },
};
use crate::{
    access::{Authority, Endpoint},
    base::{EndpointId, Result},
    db::{Reader, Tx},
    node::Node,
};

const TODOS_PER_JOB: i64 = 500;

/// The ids that a move has yet to go through.
#[derive(Debug, Clone)]
pub struct MoveCursor(IdRange);

impl MoveCursor {
    /// Returns `None` if the endpoint has nothing to move.
    pub async fn start(reader: &Reader, from: &EndpointId) -> Result<Option<Self>> {
        let Some(last) = ranges::newest_id(reader, from, &State::UNFINISHED).await? else {
            return Ok(None);
        };
        let after = String::new();
        Ok(Some(Self(IdRange { after, last })))
    }
}

#[derive(Debug, Default)]
pub struct MovedBatch {
    /// Dead letters included.
    pub todos: i64,
    pub dead_letters: i64,
    pub leases_released: i64,
    /// The queues that the todos are in.
    pub queues: BTreeSet<String>,
    /// Where to go on, unless this batch was the last.
    pub next: Option<MoveCursor>,
}

/// Moves the next batch from the authority's endpoint to `to`. Both must be locked exclusively.
/// The caller must fail the job unless `to` is active and has the batch's queues.
pub async fn move_batch(
    node: Node,
    tx: &Tx,
    authority: &Authority,
    to: &Endpoint,
    cursor: MoveCursor,
) -> Result<MovedBatch> {
    let from = authority.endpoint();
    let remaining = Selection {
        endpoint_id: from.id.clone(),
        states: State::UNFINISHED.to_vec(),
        ids: cursor.0,
        queue: None,
        done_since: None,
    };
    let ids = remaining.oldest_ids(tx, TODOS_PER_JOB).await?;
    let mut moved = MovedBatch::default();
    let Some(last_of_batch) = ids.last() else {
        return Ok(moved);
    };
    let batch = IdRange {
        after: remaining.ids.after,
        last: last_of_batch.clone(),
    };
    if batch.last < remaining.ids.last {
        moved.next = Some(MoveCursor(IdRange {
            after: batch.last.to_string(),
            last: remaining.ids.last,
        }));
    }

    let claimed = ranges::lock(tx, &from.id, State::Claimed, &batch).await?;
    moved.leases_released =
        lease::interrupt_all(node, tx, from, claimed, Outcome::Released).await?;

    let mut in_lines = Vec::new();
    for state in State::UNFINISHED {
        for mut locked in ranges::lock(tx, &from.id, state, &batch).await? {
            let todo = &mut locked.todo;
            // The worker whose lease lapsed must not complete the todo on its new endpoint.
            let last_outcome = todo.life.last_ending().map(|ending| ending.outcome);
            if last_outcome == Some(Outcome::LeaseExpired) {
                todo.life.overtake();
                saving::store(node, tx, from, todo).await?;
            }
            moved.queues.insert(todo.head.queue.clone());
            let line = line::subject_of(from, todo).or(line::subject_of(to, todo));
            if line.is_some() && todo.life.is_live() {
                in_lines.push(locked);
            }
        }
    }
    moved.todos = in_lines.len() as i64;
    let subjects = move_between_lines(node, tx, to, in_lines).await?;

    for state in State::UNFINISHED {
        let count = ranges::reassign(tx, &from.id, &to.id, state, &batch).await? as i64;
        moved.todos += count;
        if state == State::Dead {
            moved.dead_letters = count;
        }
    }
    for subject in &subjects {
        line::advance(node, tx, from, subject).await?;
    }
    for queue in &moved.queues {
        queues::reopen(tx, to, queue).await?;
    }
    Ok(moved)
}

/// Puts todos at the back of their lines on `to`, in the order that they had. Returns their subjects.
async fn move_between_lines(
    node: Node,
    tx: &Tx,
    to: &Endpoint,
    mut todos: Vec<Locked>,
) -> Result<BTreeSet<String>> {
    todos.sort_by_key(|Locked { todo, .. }| (todo.life.place_in_line, todo.head.id.clone()));
    let mut subjects = BTreeSet::new();
    for Locked { mut todo, now } in todos {
        line::join(tx, to, &mut todo, now).await?;
        rows::reassign(tx, &todo.head.id, &to.id).await?;
        saving::store(node, tx, to, &mut todo).await?;
        subjects.extend(todo.head.subject);
    }
    Ok(subjects)
}
