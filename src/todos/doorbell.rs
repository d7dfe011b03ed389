//! The doorbell: a hint, to one listener, that a todo is ready.
//!
//! A listener is one more waiter on its endpoint. When it is woken, it looks for a todo that is owed
//! a ring, and races the listeners of other nodes to record that ring in the database. So a ring is
//! counted only when somebody is there to hear it.
//!
//! A listener looks only at the oldest few todos, and at the newest that came while it listened.
//! So a backlog of any size rings a few at a time as it drains.

use strum::VariantArray;

use super::{
    handling::Priority,
    limits,
    store::{
        claimable::Place,
        rings::{self, Rung},
    },
    todo::Todo,
};
use crate::{
    access::{Caller, Endpoint, Verb},
    base::{Result, Span, Time, TodoId},
    db::{Reader, Tx},
    node::Node,
};

const OLDEST_CONSIDERED: i64 = 3;
const NEWEST_CONSIDERED: i64 = 32;
/// The pause after each ring of a todo that stays unclaimed. The last one repeats.
const REMINDERS: [Span; 4] = [
    Span::minutes(5),
    Span::minutes(20),
    Span::hours(1),
    Span::hours(6),
];

#[derive(Debug, Clone)]
pub struct Ring {
    pub todo_id: TodoId,
    pub queue: String,
    pub kind: String,
    pub source: String,
    pub title: String,
}

impl Ring {
    fn of(todo: Todo) -> Self {
        let head = todo.head;
        Self {
            todo_id: head.id,
            queue: head.queue,
            kind: head.about.kind,
            source: head.about.source,
            title: head.title,
        }
    }
}

/// The state of one listener.
pub struct Doorbell {
    listening_since: Time,
    has_greeted: bool,
}

impl Doorbell {
    pub fn new(caller: &Caller) -> Self {
        Self {
            listening_since: caller.endpoint().now,
            has_greeted: false,
        }
    }

    /// Only a caller that may claim is told of todos.
    pub fn is_for(caller: &Caller) -> bool {
        caller.verbs().has(Verb::Claim) || caller.verbs().has(Verb::ClaimNext)
    }

    /// Returns the rings to send now, and whether other listeners may be owed more.
    pub async fn rings(&mut self, node: Node, caller: &Caller) -> Result<(Vec<Ring>, bool)> {
        let endpoint = caller.endpoint();
        if self.has_greeted {
            return ring_once(node, endpoint, self.listening_since).await;
        }
        let greeting = greet(node, endpoint).await?;
        self.has_greeted = true;
        Ok((greeting, false))
    }
}

/// Rings for the oldest todos, whether or not they have rung before.
async fn greet(node: Node, endpoint: &Endpoint) -> Result<Vec<Ring>> {
    let find = async |reader: &Reader| find_candidates(reader, endpoint, None).await;
    let candidates = node.db.read_by_key(find).await?;
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let now = endpoint.now;
    let record = async move |tx: &Tx| {
        let mut rings = Vec::new();
        for candidate in candidates {
            candidate.try_ring(tx, now).await?;
            rings.push(Ring::of(candidate.todo));
        }
        Ok(rings)
    };
    node.db.write_without_authority(record).await
}

/// Rings for one todo at most, so that listeners take turns.
async fn ring_once(node: Node, endpoint: &Endpoint, since: Time) -> Result<(Vec<Ring>, bool)> {
    let now = endpoint.now;
    let find = async |reader: &Reader| find_candidates(reader, endpoint, Some(since)).await;
    let mut owed = node.db.read_by_key(find).await?;
    owed.retain(|candidate| candidate.rung.next_at.is_none_or(|next_at| next_at <= now));
    if owed.is_empty() {
        return Ok((Vec::new(), false));
    }
    let more_are_owed = owed.len() > 1;
    let race = async move |tx: &Tx| {
        for candidate in owed {
            if candidate.try_ring(tx, now).await? {
                return Ok(vec![Ring::of(candidate.todo)]);
            }
        }
        Ok(Vec::new())
    };
    let rings = node.db.write_without_authority(race).await?;
    Ok((rings, more_are_owed))
}

/// A pending todo that may be owed a ring.
struct Candidate {
    todo: Todo,
    rung: Rung,
}

impl Candidate {
    /// Returns true for the one listener, on any node, that gets to make this ring.
    async fn try_ring(&self, tx: &Tx, now: Time) -> Result<bool> {
        let reminder = (self.rung.count as usize).min(REMINDERS.len() - 1);
        let rung = Rung {
            count: self.rung.count + 1,
            next_at: Some(now + REMINDERS[reminder]),
        };
        rings::try_record(tx, &self.todo, rung, now).await
    }

    fn place(&self) -> Place {
        let Todo { head, life, .. } = &self.todo;
        Place {
            priority: head.priority,
            ready_at: life.ready_at.unwrap_or(head.created_at),
            id: head.id.clone(),
            queue: head.queue.clone(),
        }
    }
}

/// Finds the oldest pending todos, and the newest since `arrivals_since`, in claim order. There
/// are none while the endpoint is at a limit, and none from a paused queue.
async fn find_candidates(
    reader: &Reader,
    endpoint: &Endpoint,
    arrivals_since: Option<Time>,
) -> Result<Vec<Candidate>> {
    if limits::check(reader, endpoint).await?.is_some() {
        return Ok(Vec::new());
    }
    let id = &endpoint.id;
    let mut oldest = Vec::new();
    let mut newest = Vec::new();
    for queue in &endpoint.terms.queues {
        if endpoint.pauses.contains_key(queue) {
            continue;
        }
        for (todo, rung) in rings::oldest_pending(reader, id, queue, OLDEST_CONSIDERED).await? {
            oldest.push(Candidate { todo, rung });
        }
        let Some(since) = arrivals_since else {
            continue;
        };
        let mut arrivals = Vec::new();
        for &priority in Priority::VARIANTS {
            let limit = NEWEST_CONSIDERED;
            arrivals
                .extend(rings::newest_pending(reader, id, queue, priority, since, limit).await?);
        }
        for (todo, rung) in arrivals {
            // The operator may put back any number, so those ring only on reaching the front.
            if !was_put_back_by_operator(&todo) {
                newest.push(Candidate { todo, rung });
            }
        }
    }
    oldest.sort_by_key(Candidate::place);
    oldest.truncate(OLDEST_CONSIDERED as usize);

    let mut candidates = oldest;
    candidates.extend(newest);
    candidates.sort_by_key(Candidate::place);
    candidates.dedup_by_key(|candidate| candidate.place());
    Ok(candidates)
}

fn was_put_back_by_operator(todo: &Todo) -> bool {
    match todo.life.last_ending() {
        Some(ending) => ending.is_overtaken,
        // Without an attempt, a delay or a wait in line, only a retry changes when it was ready.
        None => todo.life.not_before.is_none() && todo.life.ready_at != Some(todo.head.created_at),
    }
}

/// Lets the front of a queue ring again at once, as when the queue is resumed.
pub(super) async fn rearm(tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<()> {
    rings::forget_oldest(tx, &endpoint.id, queue, OLDEST_CONSIDERED).await
}
