//! The doorbell: a hint, to one listener, that a todo is ready.
//!
//! A listener is one more waiter on its endpoint. When woken it looks for a todo that is owed a ring,
//! and races for it in the database with the listeners of other nodes; so a ring that nobody could
//! hear is never counted. It looks only at the oldest few todos and at the newest that came while it
//! listened, so a backlog of any size rings a few at a time as it drains.

use super::{Blocked, State, Todo};
use crate::{
    access::{Caller, Endpoint, Verb},
    base::{Result, Span, Time, TodoId},
    db::{Reader, Tx, sql},
    node::Node,
};

const OLDEST: usize = 3;
const NEWEST: usize = 32;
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

/// One listener's place at the door.
pub struct Doorbell {
    since: Time,
    greeted: bool,
}

/// A ready todo, with how often it has rung since it became ready and when it may ring again.
type Candidate = (Todo, Option<i64>, Option<Time>);

impl Doorbell {
    pub fn new(caller: &Caller) -> Self {
        Self {
            since: caller.endpoint().now,
            greeted: false,
        }
    }

    pub fn is_for(caller: &Caller) -> bool {
        caller.verbs().has(Verb::Claim) || caller.verbs().has(Verb::ClaimNext)
    }

    /// At first the oldest three todos, rung before or not; after that at most one, so that listeners take turns.
    /// The flag says that more may be owed.
    pub async fn rings(&mut self, node: Node, caller: &Caller) -> Result<(Vec<Ring>, bool)> {
        let (endpoint, since, greeting) = (caller.endpoint().clone(), self.since, !self.greeted);
        let now = endpoint.now;
        let mut owed = node
            .db
            .read_by_key(async move |tx| {
                candidates(tx, &endpoint, (!greeting).then_some(since)).await
            })
            .await?;
        self.greeted = true;
        owed.retain(|(_, _, next_at)| greeting || next_at.is_none_or(|at| at <= now));
        if owed.is_empty() {
            return Ok((Vec::new(), false));
        }
        let more = !greeting && owed.len() > 1;
        let race = async move |tx: &Tx| {
            let mut won = Vec::new();
            for (todo, count, _) in owed {
                if take_ring(tx, &todo, count.unwrap_or(0), now).await? || greeting {
                    won.push(ring(todo));
                    if !greeting {
                        break;
                    }
                }
            }
            Ok((won, more))
        };
        node.db.legacy_write(race).await
    }
}

fn ring(Todo { head, .. }: Todo) -> Ring {
    Ring {
        todo_id: head.id,
        queue: head.queue,
        kind: head.about.kind,
        source: head.about.source,
        title: head.title,
    }
}

/// Oldest first. None while the endpoint is at a limit, and none from a paused queue.
async fn candidates(
    reader: &Reader,
    endpoint: &Endpoint,
    since: Option<Time>,
) -> Result<Vec<Candidate>> {
    fn ready(order: &str, limit: usize) -> String {
        format!(
            "SELECT {}, rings.count, rings.next_at FROM todos
             LEFT JOIN rings ON rings.todo_id = todos.id AND rings.ready_at = todos.ready_at
             WHERE endpoint_id = $1 AND queue = $2 AND todos.ready_at BETWEEN $3 AND now_ms()
             ORDER BY todos.ready_at {order}, id {order} LIMIT {limit}",
            Todo::columns()
        )
    }
    let (mut oldest, mut newest): (Vec<Candidate>, Vec<Candidate>) = Default::default();
    if Blocked::by_limits(reader, endpoint).await?.is_some() {
        return Ok(oldest);
    }
    for queue in &endpoint.terms.queues {
        if endpoint.pauses.contains_key(queue) {
            continue;
        }
        oldest.extend(
            reader
                .all(
                    sql!("{}", ready("ASC", OLDEST)),
                    &[&endpoint.id, queue, &Time(0)],
                )
                .await?,
        );
        if let Some(since) = since {
            newest.extend(
                reader
                    .all(
                        sql!("{}", ready("DESC", NEWEST)),
                        &[&endpoint.id, queue, &since],
                    )
                    .await?,
            );
        }
    }
    let age = |(todo, ..): &Candidate| (todo.life.ready_at, todo.head.id.clone());
    oldest.sort_by_key(age);
    oldest.truncate(OLDEST);
    // What the operator put back may be any number, so it rings only on reaching the front.
    newest.retain(|(Todo { head, life, .. }, ..)| {
        life.last_ending()
            .map_or(life.ready_at == Some(head.created_at), |end| !end.overtaken)
    });
    oldest.extend(newest);
    oldest.sort_by_key(age);
    oldest.dedup_by_key(|candidate| age(candidate));
    // A lapse may yet make a dead letter. The sweep signals again when it has settled one.
    oldest.retain(|(todo, ..)| todo.life.state == State::Pending);
    Ok(oldest)
}

/// True for the one listener, on any node, that gets to make this ring.
async fn take_ring(tx: &Tx, todo: &Todo, rung: i64, now: Time) -> Result<bool> {
    let next_at = now + REMINDERS[(rung as usize).min(REMINDERS.len() - 1)];
    let take = "INSERT INTO rings (todo_id, ready_at, count, next_at)
        SELECT id, ready_at, $3, $4 FROM todos WHERE id = $1 AND ready_at = $2
        ON CONFLICT (todo_id) DO UPDATE SET ready_at = $2, count = $3, next_at = $4
        WHERE rings.ready_at <> $2 OR rings.next_at <= $5";
    Ok(tx
        .execute(
            take,
            &[
                &todo.head.id,
                &todo.life.ready_at,
                &(rung + 1),
                &next_at,
                &now,
            ],
        )
        .await?
        == 1)
}

/// Lets a queue's todos ring again at once, as when it is resumed.
pub(super) async fn forget_rings(tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<()> {
    let forget = "DELETE FROM rings WHERE todo_id IN
        (SELECT id FROM todos WHERE endpoint_id = $1 AND queue = $2 AND ready_at IS NOT NULL ORDER BY ready_at, id LIMIT $3)";
    tx.execute(forget, &[&endpoint.id, &queue, &(OLDEST as i64)])
        .await
        .map(drop)
}
