//! A todo's record: how it is loaded and saved.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    life::{Life, Outcome, State},
    notices,
};
use crate::{
    access::{Endpoint, Permit},
    base::{EndpointId, Error, EventId, Result, Time, TodoId, text::quoted},
    db::{Cells, Decode, Signal, Tx, json_columns, record, sql},
    node::{Node, Stat},
};

/// What is known of a todo from the start, and never changes.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct About {
    pub source: String,
    pub kind: String,
    pub event_kind: Option<String>,
    pub payload_size: i64,
    /// The only paths of the payload that this todo shows, when a rule says so.
    pub payload_fields: Option<Vec<String>>,
    pub work_order: Option<Value>,
    pub parent_id: Option<TodoId>,
    /// How many hand-offs led here.
    pub hops: Option<i64>,
}

json_columns!(About);

record! {
    #[derive(Debug, Clone)]
    pub struct Head in "todos" {
        pub id: TodoId,
        pub endpoint_id: EndpointId,
        pub queue: String,
        pub event_id: EventId,
        pub about: About,
        pub title: String,
        pub created_at: Time,
    }
}

/// Where a life stood when it was loaded, so that saving can tell what has happened.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Mark(State, Option<Time>, i64);

impl Mark {
    fn of(life: &Life) -> Self {
        Self(life.state, life.ready_at, life.attempts_total)
    }
}

#[derive(Debug, Clone)]
pub struct Todo {
    pub head: Head,
    pub life: Life,
    stored: Mark,
}

impl Decode for Todo {
    fn decode(cells: &mut Cells) -> Result<Self> {
        <(Head, Life)>::decode(cells).map(|(head, life)| Self::new(head, life))
    }
}

impl Todo {
    pub(super) fn new(head: Head, life: Life) -> Self {
        Self {
            stored: Mark::of(&life),
            head,
            life,
        }
    }

    pub fn columns() -> String {
        format!("{}, {}", Head::COLUMNS, Life::COLUMNS)
    }

    /// SQL for the todos that `condition` picks, locked, each with the time read after its lock.
    pub fn locking(condition: &str) -> String {
        format!(
            "SELECT *, now_ms() FROM (SELECT {} FROM todos WHERE {condition}) AS locked",
            Self::columns()
        )
    }

    pub fn missing(id: &TodoId) -> Error {
        Error::not_found(format!("no todo {}", quoted(id)))
    }

    pub(super) fn within_reach(node: Node, permit: &Permit, id: &TodoId) -> Result<()> {
        if permit.allows_todo(node, id) {
            Ok(())
        } else {
            Err(Self::missing(id))
        }
    }

    /// One of the permit's todos, locked and settled, with the time. The endpoint's lock comes first.
    pub async fn lock(node: Node, tx: &Tx, permit: &Permit, id: &TodoId) -> Result<(Self, Time)> {
        Self::within_reach(node, permit, id)?;
        let endpoint = permit.endpoint();
        let found = tx
            .optional::<(Self, Time)>(
                sql!(
                    "{}",
                    Todo::locking("id = $1 AND endpoint_id || '' = $2 FOR UPDATE")
                ),
                &[id, &endpoint.id],
            )
            .await?;
        let (mut todo, now) = found.ok_or_else(|| Self::missing(id))?;
        todo.life.settle(now, endpoint.terms.attempts_allowed());
        Ok((todo, now))
    }

    /// Stores its life, and a `result` if one is given. Every change passes here, and so this is
    /// where the counts, wake-ups and notices that follow from one are made.
    pub async fn save(
        &mut self,
        node: Node,
        tx: &Tx,
        endpoint: &Endpoint,
        result: Option<&Value>,
    ) -> Result<()> {
        let (Head { id, queue, .. }, life) = (&self.head, &self.life);
        tx.defer(
            "UPDATE todos SET state = $2, ready_at = $3, ended_at = $4, attempt = $5, attempts_total = $6, attempts = $7,
                result = COALESCE($8, result) WHERE id = $1",
            &[id, &life.state, &life.ready_at, &life.ended_at, &life.attempt, &life.attempts_total, &life.attempts, &result],
        )
        .await?;

        let mark = Mark::of(life);
        let before @ Mark(was, _, seq) = std::mem::replace(&mut self.stored, mark);
        let ended_as = |outcome| {
            life.attempts.iter().any(|a| {
                a.seq == seq
                    && a.end
                        .as_ref()
                        .is_some_and(|end| end.outcome == outcome && !end.overtaken)
            })
        };
        for (stat, happened) in [
            (
                Stat::Lapsed,
                was == State::Claimed && ended_as(Outcome::LeaseExpired),
            ),
            (Stat::Claimed, life.attempts_total > seq),
            (
                Stat::Completed,
                was != State::Done && life.state == State::Done && ended_as(Outcome::Completed),
            ),
        ] {
            if happened {
                count(node, tx, stat, endpoint, queue);
            }
        }
        let frees_slot = was == State::Claimed
            && life.state != State::Claimed
            && endpoint.terms.max_in_flight.is_some();
        if frees_slot || life.state == State::Pending {
            tx.wake(Signal::Ready(endpoint.id.clone()));
        }
        match life.state {
            State::Pending if mark != before => notices::requeued(tx, endpoint, self).await,
            State::Dead if mark != before => notices::dead_lettered(tx, endpoint, self).await,
            _ => Ok(()),
        }
    }
}

/// Counts a step of a todo in this queue, once it has committed.
pub(super) fn count(node: Node, tx: &Tx, stat: Stat, endpoint: &Endpoint, queue: &str) {
    let (id, queue, now) = (endpoint.id.clone(), queue.to_owned(), endpoint.now);
    tx.after_commit(move || node.counters.add(stat, &id, &queue, now));
}

/// Ends every open attempt on an endpoint whose exclusive lock is held, and says how many there were.
pub async fn end_leases(node: Node, tx: &Tx, endpoint: &Endpoint, outcome: Outcome) -> Result<i64> {
    let claimed = sql!(
        "{}",
        Todo::locking("endpoint_id = $1 AND state = 'claimed' ORDER BY id FOR UPDATE")
    );
    let mut ended = 0;
    for (mut todo, now) in tx.all::<(Todo, Time)>(claimed, &[&endpoint.id]).await? {
        todo.life.settle(now, endpoint.terms.attempts_allowed());
        ended += i64::from(todo.life.interrupt(now, outcome).is_ok());
        todo.save(node, tx, endpoint, None).await?;
    }
    Ok(ended)
}
