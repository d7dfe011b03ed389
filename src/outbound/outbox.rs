//! Writing notices, in the transaction of what they tell.

use super::{Notice, Topic};
use crate::{
    access::Endpoint,
    base::{HookId, NoticeId, Result, Span, Time},
    db::{Lock, Reader, Signal, Tx},
};

/// How many notices of todos that are ready *again* may wait for one hook and queue. Those that
/// wait will wake the workers anyway, so a mass lapse or release need not write one for each todo.
const MOST_REQUEUES: i64 = 20;

/// All but the first of them wait this long, or a quick receiver would make room for a flood.
const REQUEUE_DELAY: Span = Span(2);

/// The silence after each notice of one trouble; the last repeats.
const SILENCES: [Span; 4] = [
    Span::minutes(15),
    Span::hours(1),
    Span::hours(4),
    Span::days(1),
];

/// A trouble that is not seen for this long after its silence is over, and the next is new.
const FORGOTTEN_AFTER: Span = Span::days(1);

/// Tells every hook that asked for it. `endpoint` is held.
pub async fn notify(tx: &Tx, endpoint: &Endpoint, notice: Notice) -> Result<()> {
    for hook in audience(tx, endpoint, &notice).await? {
        write(tx, endpoint, &hook, &notice).await?;
    }
    Ok(())
}

/// For what may go on or come in floods: call it each time it is seen, on any node. A hook hears of
/// one topic and `subject` at once, and then ever more rarely.
pub async fn notify_trouble(
    tx: &Tx,
    endpoint: &Endpoint,
    subject: &str,
    notice: Notice,
) -> Result<()> {
    if endpoint.has_hooks {
        // Keeps its hooks from being deleted under us.
        tx.lock(&endpoint.id, Lock::Shared);
    }
    for hook in audience(tx, endpoint, &notice).await? {
        if take_turn(tx, &hook, notice.topic, subject, endpoint.now).await? {
            write(tx, endpoint, &hook, &notice).await?;
        }
    }
    Ok(())
}

/// The next such trouble is told at once.
pub async fn trouble_over(tx: &Tx, endpoint: &Endpoint, topic: Topic, subject: &str) -> Result<()> {
    if endpoint.has_hooks {
        let forget = "DELETE FROM troubles
            WHERE hook_id IN (SELECT id FROM hooks WHERE endpoint_id = $1) AND topic = $2 AND subject = $3";
        tx.execute(forget, &[&endpoint.id, &topic, &subject])
            .await?;
    }
    Ok(())
}

/// Drops the rows of troubles that ended without anyone saying so.
pub(super) async fn forget_old_troubles(tx: &Tx) -> Result<()> {
    let forget = "DELETE FROM troubles WHERE (hook_id, topic, subject) IN
        (SELECT hook_id, topic, subject FROM troubles WHERE next_at < $1 FOR UPDATE SKIP LOCKED)";
    tx.execute(forget, &[&(tx.now().await? - FORGOTTEN_AFTER)])
        .await
        .map(drop)
}

/// An endpoint that has ended tells nobody: its hooks may be a thief's.
async fn audience(reader: &Reader, endpoint: &Endpoint, notice: &Notice) -> Result<Vec<HookId>> {
    if !endpoint.has_hooks || !endpoint.is_active() {
        return Ok(Vec::new());
    }
    let enabled = "SELECT id, topics, queues FROM hooks WHERE endpoint_id = $1 AND disabled_reason IS NULL ORDER BY id";
    let hooks: Vec<(HookId, Vec<Topic>, Vec<String>)> =
        reader.all(enabled, &[&endpoint.id]).await?;
    let asked = hooks.into_iter().filter(|(_, topics, queues)| {
        topics.contains(&notice.topic)
            && notice
                .queue
                .as_ref()
                .is_none_or(|queue| queues.is_empty() || queues.contains(queue))
    });
    Ok(asked.map(|(id, ..)| id).collect())
}

/// True for the one job, on any node, that gets to tell this trouble now. During a silence it only reads.
async fn take_turn(tx: &Tx, hook: &HookId, topic: Topic, subject: &str, now: Time) -> Result<bool> {
    let known =
        "SELECT told, next_at FROM troubles WHERE hook_id = $1 AND topic = $2 AND subject = $3";
    let told = match tx
        .optional::<(i64, Time)>(known, &[hook, &topic, &subject])
        .await?
    {
        Some((_, next_at)) if now < next_at => return Ok(false),
        Some((told, next_at)) if now < next_at + FORGOTTEN_AFTER => told,
        _ => 0,
    };
    let next_at = now + SILENCES[(told as usize).min(SILENCES.len() - 1)];
    let take = "INSERT INTO troubles (hook_id, topic, subject, told, next_at) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (hook_id, topic, subject) DO UPDATE SET told = $4, next_at = $5 WHERE troubles.next_at <= $6";
    Ok(tx
        .execute(take, &[hook, &topic, &subject, &(told + 1), &next_at, &now])
        .await?
        == 1)
}

async fn write(tx: &Tx, endpoint: &Endpoint, hook: &HookId, notice: &Notice) -> Result<()> {
    let requeued_on = notice
        .queue
        .as_ref()
        .filter(|_| notice.topic == Topic::TodoReady && notice.reason != "created");
    let count = "SELECT count(*) FROM notices WHERE hook_id = $1 AND requeued_on = $2";
    let waiting: i64 = if requeued_on.is_some() {
        tx.one(count, &[hook, &requeued_on]).await?
    } else {
        0
    };
    let due_at = match waiting {
        0 => endpoint.now,
        MOST_REQUEUES.. => return Ok(()),
        _ => endpoint.now + REQUEUE_DELAY,
    };
    tx.wake(Signal::Outbox);
    tx.execute(
        "INSERT INTO notices (id, hook_id, body, requeued_on, created_at, attempts, due_at) VALUES ($1, $2, $3, $4, $5, 0, $6)",
        &[&NoticeId::mint(), hook, &notice.body(endpoint), &requeued_on, &endpoint.now, &due_at],
    )
    .await
    .map(drop)
}
