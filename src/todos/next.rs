//! Claiming the todo that has been ready longest, now or when one comes.

use std::time::Duration;

use futures_util::future::{OptionFuture, join};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tokio::time::{Instant, sleep_until};

use super::{
    Blocked, ClaimOptions, Claimed, FullRow, Lease, Reason, State, Todo,
    claim::{Taken, caller},
};
use crate::{
    access::{Endpoint, Permit},
    base::{Result, Span, Time, TodoId},
    db::{Lock, Reader, Tx, sql},
    events::{Body, MaybeBody},
    node::{Interest, Node, Stat},
};

const LONGEST_WAIT: i64 = 50;
/// The front of a queue.
pub(super) const FRONT: &str =
    "endpoint_id = $1 AND queue = $2 AND ready_at <= now_ms() ORDER BY ready_at, id LIMIT 1";

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClaimNext {
    /// Only this queue
    pub queue: Option<String>,
    /// Wait up to this long (at most 50) for a todo
    pub wait_seconds: Option<i64>,
    #[serde(flatten)]
    pub options: ClaimOptions,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Next {
    pub empty: bool,
    pub todo: Option<FullRow>,
    #[serde(flatten)]
    pub lease: Option<Lease>,
    pub reason: Option<Reason>,
    pub retry_after_seconds: Option<i64>,
}

pub async fn claim_next(node: Node, mut permit: Permit, args: ClaimNext) -> Result<Next> {
    let (sight, endpoint) = (args.options.check()?, permit.endpoint());
    let queue = args
        .queue
        .as_deref()
        .map(|name| endpoint.queue(Some(name)))
        .transpose()?;
    let wait = args.wait_seconds.unwrap_or(0).clamp(0, LONGEST_WAIT);
    let deadline = Instant::now() + Span(wait).duration();
    let (mut seat, mut listening) = (None, wait > 0);
    if wait > 0 {
        seat = Some(node.waiters.register(
            &endpoint.id,
            &caller(&permit)?.root_id,
            Interest::Claim(queue.clone()),
        )?);
    }
    let mut contended = false;
    let blocked = loop {
        let (asked, options, patient) = (
            queue.clone(),
            args.options.clone(),
            std::mem::take(&mut contended),
        );
        let look;
        (permit, look) = node
            .db
            .legacy_write(async move |tx| {
                take_next(node, tx, &permit, asked, &options, patient).await
            })
            .await?;
        let endpoint = permit.endpoint();
        if std::mem::take(&mut listening) {
            node.counters.add(
                Stat::Listening,
                &endpoint.id,
                queue.as_deref().unwrap_or_default(),
                endpoint.now,
            );
        }
        let blocked = match look {
            Look::Taken(taken) => {
                drop(seat);
                let Claimed { todo, lease } = taken.show(node, endpoint, &sight).await;
                return Ok(Next {
                    todo: Some(todo),
                    lease: Some(lease),
                    ..Next::default()
                });
            }
            Look::Empty(blocked) => blocked,
            Look::Changed => continue,
            Look::Contended => {
                contended = true;
                continue;
            }
        };
        let Some(seat) = &mut seat else { break blocked };
        let window_moves = blocked
            .and_then(|blocked| blocked.retry_after)
            .map_or(Duration::from_secs(3600), Span::duration);
        tokio::select! {
            biased;
            () = node.stopping() => break blocked,
            () = sleep_until(deadline) => break blocked,
            () = seat.woken() => {}
            () = tokio::time::sleep(window_moves) => {}
        }
    };
    let retry_after_seconds = blocked
        .and_then(|blocked| blocked.retry_after)
        .map(|span| span.0);
    Ok(Next {
        empty: true,
        reason: blocked.map(|blocked| blocked.reason),
        retry_after_seconds,
        ..Next::default()
    })
}

enum Look {
    Taken(Box<Taken>),
    /// With what stands in the way, if anything does.
    Empty(Option<Blocked>),
    /// The endpoint is no longer as the permit had it, so this may have looked in the wrong queues.
    Changed,
    /// Others have locked every ready todo, and a sweep that did will leave it ready. Waiting for them takes a new
    /// job: PostgreSQL keeps its lock on a row that was claimed just as this one reached it, so two could deadlock.
    Contended,
}

/// One look, and the permit as it then was. Unless `patient`, it passes over todos that are locked.
async fn take_next(
    node: Node,
    tx: &Tx,
    assumed: &Permit,
    queue: Option<String>,
    options: &ClaimOptions,
    patient: bool,
) -> Result<(Permit, Look)> {
    let endpoint = assumed.endpoint();
    let asked = endpoint
        .terms
        .queues
        .iter()
        .filter(|own| queue.as_ref().is_none_or(|queue| queue == *own));
    let (paused, open): (Vec<_>, Vec<_>) =
        asked.partition(|queue| endpoint.pauses.contains_key(*queue));
    let lock_next = || lock_next(tx, endpoint, &open, patient);

    // The first lock travels with the check of the permit. Limits have a lock of their own, which must come before it.
    let early = OptionFuture::from((!endpoint.terms.limits_claims()).then(lock_next));
    let (permit, mut early) = join(assumed.hold(tx, Lock::Shared), early).await;
    let permit = Permit::clone(&*permit?);
    if !permit.endpoint().is_like(endpoint) {
        return Ok((permit, Look::Changed));
    }
    let endpoint = permit.endpoint();
    endpoint.queue(queue.as_deref())?;
    if !open.is_empty()
        && let Some(blocked) = Blocked::for_claim(node, tx, endpoint).await?
    {
        return Ok((permit, Look::Empty(Some(blocked))));
    }
    while let Some((mut todo, now, body)) = match early.take() {
        Some(found) => found?,
        None => lock_next().await?,
    } {
        todo.life.settle(now, endpoint.terms.attempts_allowed());
        if todo.life.state == State::Pending {
            let taken = Taken::take(node, tx, &permit, todo, now, options)
                .await?
                .with(body);
            return Ok((permit, Look::Taken(Box::new(taken))));
        }
        todo.save(node, tx, endpoint, None).await?;
    }
    let contended = !patient && !by_age(tx, endpoint, &open).await?.is_empty();
    Ok((
        permit,
        if contended {
            Look::Contended
        } else {
            Look::Empty(paused.first().map(|_| Blocked::PAUSED))
        },
    ))
}

/// The queues that have a todo ready, the one with the oldest first.
async fn by_age<'a>(
    reader: &Reader,
    endpoint: &Endpoint,
    queues: &[&'a String],
) -> Result<Vec<&'a String>> {
    let mut fronts: Vec<((Time, TodoId), &String)> = Vec::new();
    for queue in queues {
        let front = reader
            .optional(
                sql!("SELECT ready_at, id FROM todos WHERE {FRONT}"),
                &[&endpoint.id, queue],
            )
            .await?;
        fronts.extend(front.map(|front| (front, *queue)));
    }
    fronts.sort();
    Ok(fronts.into_iter().map(|(_, queue)| queue).collect())
}

async fn lock_next(
    tx: &Tx,
    endpoint: &Endpoint,
    queues: &[&String],
    patient: bool,
) -> Result<Option<(Todo, Time, MaybeBody)>> {
    let lock = match patient {
        true => sql!(
            "{}",
            Body::beside(&Todo::locking(&format!("{FRONT} FOR UPDATE")))
        ),
        false => sql!(
            "{}",
            Body::beside(&Todo::locking(&format!("{FRONT} FOR UPDATE SKIP LOCKED")))
        ),
    };
    let queues = if queues.len() == 1 {
        queues.to_vec()
    } else {
        by_age(tx, endpoint, queues).await?
    };
    for queue in queues {
        if let Some(found) = tx.optional(lock, &[&endpoint.id, queue]).await? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
