//! One action on many todos, in jobs small enough that claims and deliveries pass between them.
//!
//! A bulk action goes through an endpoint's todos oldest first. It meets each once, and none that
//! came after it began, so it ends even while workers fail what it retries.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::action::Action;
use crate::{
    access::{Authority, Endpoint, Mutation, Permit},
    audit::Entry,
    base::{Error, Result, Span, TodoId, json::is_false, page},
    db::{Lock, Reader, Tx},
    node::Node,
    todos::{
        change,
        life::State,
        line,
        notices::{self, Cause},
        saving,
        store::{
            clocks,
            ranges::{self, IdRange, Selection},
            rows::Locked,
        },
        sweep,
    },
};

const TODOS_PER_JOB: usize = 100;
/// Keeps a request well inside any proxy's time-out.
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
    /// The states that the request selects. Refuses none, and any that the action cannot take.
    pub fn states(&self) -> Result<Vec<State>> {
        let mut states = Vec::new();
        if self.dead {
            states.push(State::Dead);
        }
        if self.pending {
            states.push(State::Retrying);
        }
        if self.claimed {
            states.push(State::Claimed);
        }
        if self.done_since.is_some() {
            states.push(State::Done);
        }
        if self.pending && self.action == Action::Cancel {
            states.extend([State::Pending, State::Delayed, State::Waiting]);
        }

        let (allowed, choices): (&[State], &str) = match self.action {
            Action::Retry => (
                &[State::Dead, State::Retrying, State::Done],
                "dead, pending or done_since",
            ),
            Action::Release => (&[State::Claimed], "claimed"),
            Action::Cancel => (&State::UNFINISHED, "dead, pending or claimed"),
        };
        if states.is_empty() || !states.iter().all(|state| allowed.contains(state)) {
            let action = self.action;
            return Err(Error::invalid(format!(
                "say which todos to {action}: {choices}"
            )));
        }
        Ok(states)
    }
}

pub async fn bulk(node: Node, permit: Permit, args: Bulk) -> Result<Bulked> {
    let endpoint = permit.endpoint();
    let selection = select(node, endpoint, &args).await?;
    let settled = sweep::settle_all(node, &endpoint.id).await;
    // A dry run is a read, which must answer on a full disk. Applying and rolling back would not.
    if args.dry_run {
        return count(node, endpoint, args.action, selection).await;
    }
    settled?;

    let mut ids = oldest_ids(node, selection.clone()).await?;
    let next_cursor = page::cut(&mut ids, TODOS_PER_REQUEST, |after| {
        format!("{after}.{}", selection.ids.last)
    });
    let mut progress = Progress::default();
    for ids in ids.chunks(TODOS_PER_JOB) {
        let batch = Batch {
            action: args.action,
            selection: selection.clone(),
            ids: ids.to_vec(),
            progress,
        };
        progress = permit.run(node, batch).await?;
    }
    Ok(Bulked {
        action: args.action,
        count: progress.changed,
        next_cursor,
        dry_run: false,
    })
}

async fn select(node: Node, endpoint: &Endpoint, args: &Bulk) -> Result<Selection> {
    let states = args.states()?;
    let queue = match &args.queue {
        Some(name) => Some(endpoint.queue(Some(name))?),
        None => None,
    };
    let ids = match &args.cursor {
        Some(cursor) => parse_cursor(cursor)?,
        None => all_ids_so_far(node, endpoint, &states).await?,
    };
    Ok(Selection {
        endpoint_id: endpoint.id.clone(),
        states,
        ids,
        queue,
        done_since: args.done_since.map(|span| endpoint.now - span),
    })
}

fn parse_cursor(cursor: &str) -> Result<IdRange> {
    match cursor.split_once('.') {
        Some((after, last)) if after.starts_with("td_") && last.starts_with("td_") => Ok(IdRange {
            after: after.to_owned(),
            last: last.to_owned().into(),
        }),
        _ => Err(page::bad_cursor()),
    }
}

/// The range ends at a new id, which also names this action in history. A stored id can be later
/// than a new one, if a clock has stepped back.
async fn all_ids_so_far(node: Node, endpoint: &Endpoint, states: &[State]) -> Result<IdRange> {
    let newest = async |reader: &Reader| ranges::newest_id(reader, &endpoint.id, states).await;
    let mut last = TodoId::mint();
    if let Some(newest) = node.db.read_by_key(newest).await? {
        last = last.max(newest);
    }
    let after = String::new();
    Ok(IdRange { after, last })
}

async fn oldest_ids(node: Node, selection: Selection) -> Result<Vec<TodoId>> {
    let limit = TODOS_PER_REQUEST + 1;
    let read = async move |reader: &Reader| selection.oldest_ids(reader, limit).await;
    node.db.read(read).await
}

async fn count(
    node: Node,
    endpoint: &Endpoint,
    action: Action,
    selection: Selection,
) -> Result<Bulked> {
    let read = async move |reader: &Reader| selection.count(reader).await;
    let mut count = 0;
    for in_queue in node.db.read(read).await? {
        if action.check(endpoint, &in_queue.queue).is_ok() {
            count += in_queue.count;
        }
    }
    Ok(Bulked {
        action,
        count,
        next_cursor: None,
        dry_run: true,
    })
}

/// What the jobs of one request have done so far.
#[derive(Default)]
struct Progress {
    changed: i64,
    /// Hooks hear of one todo for each queue. These queues have had theirs.
    announced_queues: BTreeSet<String>,
}

/// Acts on those of `ids` that are still selected.
struct Batch {
    action: Action,
    selection: Selection,
    ids: Vec<TodoId>,
    progress: Progress,
}

impl Mutation for Batch {
    type Output = Progress;
    // This locks many rows, and in another order than the sweep does.
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(mut self, node: Node, tx: &Tx, authority: &Authority) -> Result<Progress> {
        let endpoint = authority.endpoint();
        let mut changed = 0;
        let mut subjects = BTreeSet::new();
        for id in &self.ids {
            let locked = change::lock_if_present(tx, endpoint, id).await?;
            let Some(Locked { mut todo, now }) = locked else {
                continue;
            };
            let queue = todo.head.queue.clone();
            let is_selected = self.selection.states.contains(&todo.life.state);
            if !is_selected || self.action.check(endpoint, &queue).is_err() {
                continue;
            }
            self.action.apply_to(&mut todo, now)?;
            todo.life.overtake();
            match self.action {
                Action::Retry => line::join(tx, endpoint, &mut todo, now).await?,
                Action::Release => line::keep_one_turn(tx, endpoint, &mut todo).await?,
                Action::Cancel => {}
            }
            saving::store(node, tx, endpoint, &mut todo).await?;
            subjects.extend(todo.head.subject.clone());
            changed += 1;

            let is_ready = todo.life.state == State::Pending;
            if is_ready && self.progress.announced_queues.insert(queue.clone()) {
                clocks::restart_queue(tx, &endpoint.id, &queue, now).await?;
                notices::ready(tx, endpoint, &todo, Cause::Requeued).await?;
            }
        }
        // Lines advance last, so that no todo gets a turn only to be canceled.
        for subject in &subjects {
            line::advance(node, tx, endpoint, subject).await?;
        }
        if changed > 0 {
            self.history_entry(authority)
                .count(changed)
                .record(tx)
                .await?;
        }
        self.progress.changed += changed;
        Ok(self.progress)
    }
}

impl Batch {
    /// All the jobs of one bulk action share one entry.
    fn history_entry(&self, authority: &Authority) -> Entry {
        let selection = &self.selection;
        let states: Vec<String> = selection.states.iter().map(State::to_string).collect();
        let key = format!(
            "{} {} {}",
            selection.endpoint_id, self.action, selection.ids.last
        );
        Entry::new(authority, self.action)
            .after(&json!({"queue": selection.queue, "from": states}))
            .fold(&key)
    }
}
