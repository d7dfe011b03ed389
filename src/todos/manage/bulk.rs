//! One action on many todos, in jobs small enough that claims and deliveries pass between them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::Action;
use crate::{
    access::{Endpoint, Permit},
    audit::Entry,
    base::{Code, Error, Result, Span, Time, TodoId, json::is_false, page},
    db::{Lock, Reader, Tx, sql},
    node::Node,
    todos::{State, Todo, notices, queues::restart_clock, settle},
};

const TODOS_PER_JOB: usize = 100;
/// Keeps a request well inside any proxy's patience.
const TODOS_PER_REQUEST: i64 = 5000;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Bulk {
    pub action: Action,
    /// Only this queue
    pub queue: Option<String>,
    /// Dead letters; to retry or cancel
    #[serde(default, skip_serializing_if = "is_false")]
    pub dead: bool,
    /// Todos that wait: to cancel all of them, or to retry now those that wait for a retry
    #[serde(default, skip_serializing_if = "is_false")]
    pub pending: bool,
    /// Todos under a lease; to release or cancel
    #[serde(default, skip_serializing_if = "is_false")]
    pub claimed: bool,
    /// Todos that were completed or canceled within this time; to retry
    pub done_since: Option<Span>,
    /// Count them all, but change nothing
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
    /// next_cursor of the request before
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Bulked {
    pub action: Action,
    pub count: i64,
    /// A request takes up to 5,000. To go on, send it again with this as `cursor`.
    pub next_cursor: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
}

impl Bulk {
    pub fn states(&self) -> Result<Vec<State>> {
        use State::{Claimed, Dead, Done, Pending, Retrying};
        let (open_to, choices): (&[State], _) = match self.action {
            Action::Retry => (&[Dead, Retrying, Done], "dead, pending or done_since"),
            Action::Release => (&[Claimed], "claimed"),
            Action::Cancel => (
                &[Dead, Pending, Retrying, Claimed],
                "dead, pending or claimed",
            ),
        };
        let asked = [
            (self.dead, Dead),
            (self.pending, Retrying),
            (self.claimed, Claimed),
            (self.done_since.is_some(), Done),
        ];
        let mut states: Vec<_> = asked
            .into_iter()
            .filter_map(|(asked, state)| asked.then_some(state))
            .collect();
        if states.is_empty() || !states.iter().all(|state| open_to.contains(state)) {
            return Err(Error::invalid(format!(
                "say which todos to {}: {choices}",
                self.action
            )));
        }
        states.extend((self.pending && open_to.contains(&Pending)).then_some(Pending));
        Ok(states)
    }
}

/// A walk through an endpoint's todos, oldest first. It meets each once and none that came after it
/// began, so it ends even while workers fail what it retries.
#[derive(Clone)]
struct Walk {
    action: Action,
    states: Vec<State>,
    queue: Option<String>,
    done_after: Time,
    after: String,
    end: String,
}

const ON_THE_WALK: &str = "endpoint_id = $1 AND state = $2 AND id > $3 AND id < $4
    AND (CAST($5 AS TEXT) IS NULL OR queue = $5) AND ($2 <> 'done' OR ended_at >= $6)";

pub async fn bulk(node: Node, permit: Permit, args: Bulk) -> Result<Bulked> {
    let (endpoint, action) = (permit.endpoint(), args.action);
    let mut walk = Walk::new(&args, endpoint)?;
    settle(node, &endpoint.id).await?;
    if args.dry_run {
        let count = node
            .db
            .read(async move |tx| walk.count(tx, permit.endpoint()).await)
            .await?;
        return Ok(Bulked {
            action,
            count,
            next_cursor: None,
            dry_run: true,
        });
    }
    let (reading, endpoint) = (walk.clone(), endpoint.clone());
    let mut ids = node
        .db
        .read(async move |tx| reading.ahead(tx, &endpoint).await)
        .await?;
    let next_cursor = page::cut(&mut ids, TODOS_PER_REQUEST, |last| {
        format!("{last}.{}", walk.end)
    });

    let (mut count, mut announced) = (0, BTreeSet::new());
    for ids in ids.chunks(TODOS_PER_JOB) {
        let (permit, ids) = (permit.clone(), ids.to_vec());
        let job = async move |tx: &Tx| {
            let changed = walk.take(node, tx, &permit, &ids, &mut announced).await?;
            Ok((count + changed, walk, announced))
        };
        (count, walk, announced) = node.db.legacy_write(job).await?;
    }
    Ok(Bulked {
        action,
        count,
        next_cursor,
        dry_run: false,
    })
}

impl Walk {
    fn new(args: &Bulk, endpoint: &Endpoint) -> Result<Self> {
        args.action.check(endpoint, None)?;
        let (after, end) = match args.cursor.as_deref().map(|cursor| cursor.split_once('.')) {
            None => (String::new(), TodoId::mint().to_string()),
            Some(Some((after, end))) if after.starts_with("td_") && end.starts_with("td_") => {
                (after.into(), end.into())
            }
            Some(_) => return Err(page::bad_cursor()),
        };
        Ok(Self {
            action: args.action,
            states: args.states()?,
            queue: args
                .queue
                .as_deref()
                .map(|name| endpoint.queue(Some(name)))
                .transpose()?,
            done_after: endpoint.now - args.done_since.unwrap_or(Span(0)),
            after,
            end,
        })
    }

    async fn count(&self, reader: &Reader, endpoint: &Endpoint) -> Result<i64> {
        let (by_queue, mut total) = (
            sql!("SELECT queue, count(*) FROM todos WHERE {ON_THE_WALK} GROUP BY queue"),
            0,
        );
        for state in &self.states {
            let counts: Vec<(String, i64)> = reader
                .all(
                    by_queue,
                    &[
                        &endpoint.id,
                        state,
                        &self.after,
                        &self.end,
                        &self.queue,
                        &self.done_after,
                    ],
                )
                .await?;
            let open = counts
                .into_iter()
                .filter(|(queue, _)| self.action.check(endpoint, Some(queue)).is_ok());
            total += open.map(|(_, count)| count).sum::<i64>();
        }
        Ok(total)
    }

    async fn ahead(&self, reader: &Reader, endpoint: &Endpoint) -> Result<Vec<TodoId>> {
        let next = sql!(
            "SELECT id FROM todos WHERE {ON_THE_WALK} ORDER BY id LIMIT {}",
            TODOS_PER_REQUEST + 1
        );
        let mut ids = BTreeSet::<TodoId>::new();
        for state in &self.states {
            let found: Vec<TodoId> = reader
                .all(
                    next,
                    &[
                        &endpoint.id,
                        state,
                        &self.after,
                        &self.end,
                        &self.queue,
                        &self.done_after,
                    ],
                )
                .await?;
            ids.extend(found);
        }
        Ok(ids.into_iter().collect())
    }

    /// Acts on those of `ids` that are still as they were found. Hooks hear of one todo for each
    /// queue, which then joins `announced`.
    async fn take(
        &self,
        node: Node,
        tx: &Tx,
        permit: &Permit,
        ids: &[TodoId],
        announced: &mut BTreeSet<String>,
    ) -> Result<i64> {
        // Exclusive, because this locks many rows, and in another order than a sweep does.
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let (endpoint, mut changed) = (permit.endpoint(), 0);
        let unheard = Endpoint {
            has_hooks: false,
            ..endpoint.clone()
        };
        for id in ids {
            let (mut todo, now) = match Todo::lock(node, tx, &permit, id).await {
                Err(e) if e.code == Code::NotFound => continue,
                locked => locked?,
            };
            if !self.states.contains(&todo.life.state)
                || self.action.check(endpoint, Some(&todo.head.queue)).is_err()
            {
                continue;
            }
            let result = self.action.apply(&mut todo.life, now)?;
            todo.life.overtake();
            todo.save(node, tx, &unheard, result.as_ref()).await?;
            changed += 1;
            if todo.life.is_live() && announced.insert(todo.head.queue.clone()) {
                restart_clock(tx, &endpoint.id, Some(&todo.head.queue), now).await?;
                notices::requeued(tx, endpoint, &todo).await?;
            }
        }
        if changed > 0 {
            let states: Vec<_> = self.states.iter().map(State::to_string).collect();
            let entry = Entry::new(&permit, self.action)
                .after(&json!({"queue": self.queue, "from": states}));
            entry
                .count(changed)
                .fold(&format!("{} {} {}", endpoint.id, self.action, self.end))
                .record(tx)
                .await?;
        }
        Ok(changed)
    }
}
