//! Moving an endpoint's webhooks and unfinished todos to another.
//!
//! The first transaction turns the webhooks over, so from its commit on no delivery reaches the old
//! endpoint. The todos follow in batches, between which both endpoints go on working. A move that was
//! cut short has lost nothing, and running it again finishes it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::reach::{LooseEnd, after_move};
use crate::{
    access::{Endpoint, Permit},
    audit::{self, Entry},
    base::{EndpointId, Error, Result, Time},
    db::{Lock, Tx, sql},
    node::Node,
    todos::{Outcome, State, Todo, UNFINISHED, end_leases, queues},
    webhooks::{fed_queues, wiring},
};

const BATCH: usize = 500;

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
    /// Dead letters included.
    pub todos: i64,
    pub dead_letters: i64,
    pub leases_released: i64,
    /// What did not follow, or followed and deserves a look.
    pub loose_ends: Vec<LooseEnd>,
}

pub async fn transfer(node: Node, permit: Permit, args: Move) -> Result<Moved> {
    audit::flush(node).await?;
    // In a task of its own: a caller that hangs up must not leave half the todos behind.
    let transfer = tokio::spawn(async move {
        let from = permit.endpoint().id.clone();
        let (to, mut moved) = node
            .db
            .legacy_write(async move |tx| begin(tx, &permit, &args.to).await)
            .await?;
        let mut more = true;
        while more {
            let (from, to, so_far) = (from.clone(), to.clone(), moved);
            let batch = node
                .db
                .legacy_write(async move |tx| move_batch(node, tx, &from, &to, so_far).await)
                .await;
            (moved, more) = batch
                .map_err(|e| e.in_field("the move stopped part way; run it again to finish"))?;
        }
        Ok(moved)
    });
    transfer.await.map_err(Error::internal)?
}

async fn begin(tx: &Tx, permit: &Permit, to: &str) -> Result<(EndpointId, Moved)> {
    let source = permit.endpoint();
    let target = Endpoint::find(tx, &source.owner_id, to).await?;
    if target.id == source.id {
        return Err(Error::invalid(format!(
            "both ends are {}; name each endpoint by its slug",
            source.slug
        )));
    }
    let (from, to) = hold_both(tx, &source.id, &target.id).await?;
    let unfinished = sql!(
        "SELECT queue, count(*) FROM todos WHERE endpoint_id = $1 AND {UNFINISHED} GROUP BY queue"
    );
    let (mut needed, counts): (Vec<String>, Vec<i64>) = tx
        .all::<(String, i64)>(unfinished, &[&from.id])
        .await?
        .into_iter()
        .unzip();
    needed.extend(
        fed_queues(tx, &from)
            .await?
            .into_iter()
            .map(|(queue, _)| queue),
    );
    require_queues(&to, &needed)?;

    let loose_ends = after_move(tx, &from, &to).await?;
    let wiring::HandedOver { webhooks, routes } = wiring::hand_over(tx, &from, &to).await?;
    let todos: i64 = counts.iter().sum();
    let record = json!({"from": from.slug, "to": to.slug, "webhooks": webhooks, "routes": routes, "todos": todos});
    for side in [&from, &to] {
        Entry::of(
            &side.owner_id,
            Some(&side.id),
            permit.actor(),
            "move".into(),
        )
        .after(&record)
        .record(tx)
        .await?;
    }
    Ok((
        to.id,
        Moved {
            from: from.slug,
            to: to.slug,
            webhooks,
            routes,
            loose_ends,
            ..Moved::default()
        },
    ))
}

async fn hold_both(tx: &Tx, from: &EndpointId, to: &EndpointId) -> Result<(Endpoint, Endpoint)> {
    Endpoint::lock_all(tx, [from, to], Lock::Exclusive);
    let (from, to) = (
        Endpoint::load(tx, from).await?,
        Endpoint::load(tx, to).await?,
    );
    to.require_active()?;
    Ok((from, to))
}

fn require_queues<'a>(to: &Endpoint, needed: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let lacking: BTreeSet<_> = needed
        .into_iter()
        .map(String::as_str)
        .filter(|q| !to.terms.has_queue(q))
        .collect();
    match (&to.slug, Vec::from_iter(lacking).join(",")) {
        (_, lacking) if lacking.is_empty() => Ok(()),
        (slug, lacking) => Err(Error::conflict(format!(
            "{slug} has no queue {lacking}; first run `switchboard endpoint edit {slug} --add-queue={lacking}`"
        ))),
    }
}

/// Adds one batch to `moved`, and says whether more may be left.
async fn move_batch(
    node: Node,
    tx: &Tx,
    from: &EndpointId,
    to: &EndpointId,
    mut moved: Moved,
) -> Result<(Moved, bool)> {
    let (from, to) = hold_both(tx, from, to).await?;
    // Each time, since the workers of an endpoint that is still active claim between batches.
    moved.leases_released += end_leases(node, tx, &from, Outcome::Released).await?;
    let oldest = sql!(
        "{}",
        Todo::locking(&format!(
            "endpoint_id = $1 AND state = $2 ORDER BY id LIMIT {BATCH} FOR UPDATE"
        ))
    );
    let (mut more, mut filled) = (false, BTreeSet::new());
    for state in [State::Pending, State::Retrying, State::Dead] {
        let mut batch: Vec<(Todo, Time)> = tx.all(oldest, &[&from.id, &state]).await?;
        let Some(last) = batch.iter().map(|(todo, _)| todo.head.id.clone()).max() else {
            continue;
        };
        for (todo, _) in &mut batch {
            filled.insert(todo.head.queue.clone());
            if todo
                .life
                .last_ending()
                .is_some_and(|end| end.outcome == Outcome::LeaseExpired)
            {
                todo.life.overtake();
                todo.save(node, tx, &from, None).await?;
            }
        }
        let hand_over =
            "UPDATE todos SET endpoint_id = $4 WHERE endpoint_id = $1 AND state = $2 AND id <= $3";
        let count = tx
            .execute(hand_over, &[&from.id, &state, &last, &to.id])
            .await? as i64;
        moved.todos += count;
        moved.dead_letters += if state == State::Dead { count } else { 0 };
        more |= batch.len() == BATCH;
    }
    require_queues(&to, &filled)?;
    for queue in &filled {
        queues::reopen(tx, &to, queue).await?;
    }
    Ok((moved, more))
}
