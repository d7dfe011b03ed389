//! Moving an endpoint's webhooks and unfinished todos to another.
//!
//! The first transaction hands the webhooks over, so from its commit on no delivery reaches the old
//! endpoint. The todos follow in batches, between which both endpoints go on working. The batches
//! follow a cursor that only goes forward and stops at the newest todo that was there at the start.
//! So a move always ends, even while another move hands the same todos back.
//!
//! A move that was cut short has lost nothing, and running it again finishes it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::exposure::{Leftover, leftovers_of_move};
use crate::{
    access::{Authority, Endpoint, Mutation, Permit},
    audit::{self, Entry},
    base::{EndpointId, Error, Fix, Result},
    db::{Lock, Reader, Tx},
    node::Node,
    schedules,
    todos::{self, MoveCursor, MovedBatch},
    webhooks,
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Move {
    /// Slug, id or name of the active endpoint that takes over
    pub to: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Moved {
    pub from: String,
    pub to: String,
    pub webhooks: i64,
    /// Routes from other webhooks, which now lead to `to`.
    pub routes: i64,
    #[serde(default)]
    pub schedules: i64,
    /// Dead letters included.
    pub todos: i64,
    pub dead_letters: i64,
    pub leases_released: i64,
    /// What did not follow, or followed and deserves a look.
    #[serde(rename = "loose_ends")]
    pub leftovers: Vec<Leftover>,
}

pub async fn transfer(node: Node, permit: Permit, args: Move) -> Result<Moved> {
    let start = MoveStart::prepare(node, &permit, &args).await?;
    // The leftovers depend on which verbs the old endpoint has called.
    audit::flush_for_report(node).await;
    // The move has a task of its own, so that a caller who hangs up does not leave it half done.
    let task = tokio::spawn(run_to_end(node, permit, start));
    task.await.map_err(Error::internal)?
}

async fn run_to_end(node: Node, permit: Permit, start: MoveStart) -> Result<Moved> {
    let to = start.to.clone();
    let Started {
        mut moved,
        mut cursor,
    } = permit.run(node, start).await?;

    while let Some(position) = cursor {
        let next_batch = NextBatch {
            to: to.clone(),
            cursor: position,
        };
        let batch = permit
            .run(node, next_batch)
            .await
            .map_err(stopped_part_way)?;
        moved.todos += batch.todos;
        moved.dead_letters += batch.dead_letters;
        moved.leases_released += batch.leases_released;
        cursor = batch.next;
    }
    Ok(moved)
}

fn stopped_part_way(mut error: Error) -> Error {
    error.is_partial = true;
    error.cause = format!(
        "the move stopped part way, and running it again finishes it: {}",
        error.cause
    );
    error
}

/// The first transaction of a move: it checks that nothing would be stranded, and hands over the
/// webhooks.
struct MoveStart {
    to: EndpointId,
}

struct Started {
    moved: Moved,
    /// `None` if there is no todo to move.
    cursor: Option<MoveCursor>,
}

impl MoveStart {
    async fn prepare(node: Node, permit: &Permit, args: &Move) -> Result<Self> {
        let from = permit.endpoint();
        let find = async |reader: &Reader| Endpoint::find(reader, &from.owner_id, &args.to).await;
        let to = node.db.read_by_key(find).await?;
        if to.id == from.id {
            return Err(Error::invalid(format!(
                "both ends are {}; name each endpoint by its slug",
                from.slug
            )));
        }
        Ok(Self { to: to.id })
    }
}

impl Mutation for MoveStart {
    type Output = Started;

    const LOCK: Lock = Lock::Exclusive;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        vec![self.to.clone()]
    }

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<Started> {
        let from = authority.endpoint();
        let to = Endpoint::load(tx, &self.to).await?;
        to.require_active()?;

        let mut needed_queues = BTreeSet::new();
        let mut unfinished = 0;
        for backlog in todos::store::count_unfinished(tx, &from.id).await? {
            needed_queues.insert(backlog.queue);
            unfinished += backlog.count;
        }
        for (queue, _) in webhooks::fed_queues(tx, from).await? {
            needed_queues.insert(queue);
        }
        for schedule in schedules::of_endpoint(tx, &from.id).await? {
            needed_queues.insert(schedule.queue);
        }
        require_queues(&to, &needed_queues)?;

        let leftovers = leftovers_of_move(tx, from, &to).await?;
        let handed_over = webhooks::hand_over(tx, from, &to).await?;
        let schedules = schedules::hand_over(tx, &from.id, &to.id).await?;
        todos::actions::store::own_branches::reassign(tx, &from.id, &to.id).await?;
        let summary = json!({
            "from": from.slug,
            "to": to.slug,
            "webhooks": handed_over.webhooks,
            "routes": handed_over.routes,
            "schedules": schedules,
            "todos": unfinished,
        });
        for side in [from, &to] {
            let entry = Entry::new(authority, "move").endpoint(&side.id);
            entry.after(&summary).record(tx).await?;
        }

        let moved = Moved {
            from: from.slug.clone(),
            to: to.slug,
            webhooks: handed_over.webhooks,
            routes: handed_over.routes,
            schedules,
            leftovers,
            ..Moved::default()
        };
        let cursor = MoveCursor::start(tx, &from.id).await?;
        Ok(Started { moved, cursor })
    }
}

/// One batch of todos. The endpoint that takes them is checked again, since it may have changed.
struct NextBatch {
    to: EndpointId,
    cursor: MoveCursor,
}

impl Mutation for NextBatch {
    type Output = MovedBatch;

    const LOCK: Lock = Lock::Exclusive;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        vec![self.to.clone()]
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<MovedBatch> {
        let to = Endpoint::load(tx, &self.to).await?;
        to.require_active()?;
        let batch = todos::move_batch(node, tx, authority, &to, self.cursor).await?;
        require_queues(&to, &batch.queues)?;
        Ok(batch)
    }
}

fn require_queues(to: &Endpoint, needed: &BTreeSet<String>) -> Result<()> {
    let lacking: Vec<&str> = needed
        .iter()
        .map(String::as_str)
        .filter(|queue| !to.terms.has_queue(queue))
        .collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let slug = &to.slug;
    let lacking = lacking.join(",");
    let fix = Fix::new("first add what it lacks")
        .command(format!("endpoint edit {slug} --add-queue={lacking}"))
        .page(format!("/endpoints/{slug}/edit"));
    Err(Error::conflict(format!("{slug} has no queue {lacking}")).with_fix(fix))
}
