//! Sending what waits in the outbox. Every node does.
//!
//! Leasing a notice moves its `due_at` past the longest that a call can take. So one node sends it,
//! and if that node dies the notice simply comes due again.

use std::{collections::HashMap, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use sha2::Sha256;
use tokio::task::{self, JoinSet};

use super::{
    Hook,
    client::{self, Answer, Failure, TIME_LIMIT},
    outbox,
};
use crate::{
    base::{Error, HookId, NoticeId, Result, Secret, Span, Time},
    db::{Tx, record, sql},
    node::{Node, Stat},
};

/// Retries come due with no signal.
const POLL: Duration = Duration::from_secs(1);
const LEASE: Span = Span(3 * TIME_LIMIT.0);
/// Each hook has calls of its own, so a slow one takes none of another's.
const CALLS_PER_HOOK: usize = 8;
/// With this many calls open each hook gets one, which spares the node's sockets.
const CROWD: usize = 256;
const LONGEST_PAUSE: Span = Span::hours(1);
const RETRIED_FOR: Span = Span::days(1);
const FAILURES_TO_DISABLE: i64 = 10;

record! {
    #[derive(Debug)]
    struct Leased in "notices" {
        id: NoticeId,
        body: String,
        created_at: Time,
        /// This one included.
        attempts: i64,
    }
}

/// Sends notices until the server stops. A step that fails has logged why, and is tried again.
pub async fn send_notices(node: Node) {
    let (mut calls, mut hook_of) = (JoinSet::new(), HashMap::<task::Id, HookId>::new());
    let mut tidy = tokio::time::interval(Span::hours(1).duration());
    loop {
        for (hook, notice, now) in lease(node, hook_of.values().cloned().collect())
            .await
            .unwrap_or_default()
        {
            let id = hook.id.clone();
            hook_of.insert(calls.spawn(attempt(node, hook, notice, now)).id(), id);
        }
        let mut ended = tokio::select! {
            () = node.stopping() => break,
            () = node.waiters.outbox.notified() => None,
            () = tokio::time::sleep(POLL) => None,
            Some(call) = calls.join_next_with_id() => Some(call),
            _ = tidy.tick() => {
                let _ = node.db.legacy_write(outbox::forget_old_troubles).await;
                None
            }
        };
        while let Some(call) = ended.take().or_else(|| calls.try_join_next_with_id()) {
            hook_of.remove(&call.map_or_else(|panic| panic.id(), |(id, _)| id));
        }
    }
    // Calls under way may finish while the server drains.
    calls.detach_all();
}

/// The oldest due notices of each hook that has a call to spare. `busy` names a hook once for each open call.
async fn lease(node: Node, busy: Vec<HookId>) -> Result<Vec<(Hook, Leased, Time)>> {
    let due = sql!(
        "SELECT {} FROM hooks WHERE disabled_reason IS NULL
         AND (SELECT min(due_at) FROM notices WHERE hook_id = hooks.id) <= now_ms()",
        Hook::COLUMNS
    );
    let mut open = busy.len();
    let with_room = |hook: Hook| {
        let share = if open < CROWD { CALLS_PER_HOOK } else { 1 };
        let room = share.saturating_sub(busy.iter().filter(|id| **id == hook.id).count());
        open += room;
        (room > 0).then_some((hook, room as i64))
    };
    let hooks: Vec<Hook> = node
        .db
        .read_by_key(async move |tx| tx.all(due, &[]).await)
        .await?;
    let hooks: Vec<_> = hooks.into_iter().filter_map(with_room).collect();
    if hooks.is_empty() {
        return Ok(Vec::new());
    }
    let take = sql!(
        "WITH due AS MATERIALIZED
            (SELECT id FROM notices WHERE hook_id = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT $3 FOR UPDATE SKIP LOCKED)
         UPDATE notices SET due_at = $4, attempts = attempts + 1 WHERE id IN (SELECT id FROM due) RETURNING {}",
        Leased::COLUMNS
    );
    let lease = async move |tx: &Tx| {
        let (now, mut leased) = (tx.now().await?, Vec::new());
        for (hook, room) in hooks {
            let notices: Vec<Leased> = tx
                .all(take, &[&hook.id, &now, &room, &(now + LEASE)])
                .await?;
            leased.extend(
                notices
                    .into_iter()
                    .map(|notice| (hook.clone(), notice, now)),
            );
        }
        Ok(leased)
    };
    node.db.legacy_write(lease).await
}

async fn attempt(node: Node, hook: Hook, notice: Leased, now: Time) -> Result<()> {
    let (url, headers) = (
        node.vault.open(&hook.sealed_url)?,
        headers(node, &hook, &notice, now)?,
    );
    let answer = client::post(node, url.expose(), headers, notice.body.clone().into()).await;
    let verdict = Verdict::of(&answer, notice.attempts, now.since(notice.created_at));
    let (status, error) = match answer {
        Ok(Answer { status, .. }) => (
            Some(status.as_u16().into()),
            (!status.is_success()).then(|| format!("{} answered {status}", hook.origin)),
        ),
        Err(Failure::Refused(Error { cause: message, .. }) | Failure::Unanswered(message)) => {
            (None, Some(message))
        }
    };
    node.counters
        .add(Stat::Notified, &hook.id, verdict.into(), now);
    node.db
        .legacy_write(async move |tx| settle(tx, &hook.id, &notice, verdict, status, error).await)
        .await
}

/// As Standard Webhooks has them. The time is this machine's, since a receiver compares it with its own.
fn headers(node: Node, hook: &Hook, notice: &Leased, now: Time) -> Result<HeaderMap> {
    let sent = jiff::Timestamp::now().as_second().to_string();
    let message = format!("{}.{sent}.{}", notice.id, notice.body);
    let previous = hook
        .sealed_previous
        .iter()
        .filter(|_| hook.rotated_at.is_some_and(|at| now < at + Hook::GRACE));
    let secrets = std::iter::once(&hook.sealed_secret).chain(previous);
    let signatures = secrets
        .map(|sealed| sign(&node.vault.open(sealed)?, &message))
        .collect::<Result<Vec<_>>>()?;
    let header = |(name, value)| {
        Ok((
            HeaderName::from_static(name),
            HeaderValue::from_str(value).map_err(Error::internal)?,
        ))
    };
    [
        ("content-type", "application/json"),
        ("webhook-id", &*notice.id),
        ("webhook-timestamp", &*sent),
        ("webhook-signature", &*signatures.join(" ")),
    ]
    .into_iter()
    .map(header)
    .collect()
}

fn sign(secret: &Secret, message: &str) -> Result<String> {
    let key = BASE64_STANDARD
        .decode(secret.expose().trim_start_matches("whsec_"))
        .map_err(Error::internal)?;
    let mac = Hmac::<Sha256>::new_from_slice(&key)
        .expect("HMAC takes any key")
        .chain_update(message);
    Ok(format!(
        "v1,{}",
        BASE64_STANDARD.encode(mac.finalize().into_bytes())
    ))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Verdict {
    Delivered,
    /// After this pause.
    Retried(Span),
    GivenUp,
}

impl Verdict {
    /// The guard's refusal is retried like a network error: DNS and settings get mended too.
    fn of(answer: &Result<Answer, Failure>, attempts: i64, age: Span) -> Self {
        let asked = match answer
            .as_ref()
            .map(|answer| (answer.status.as_u16(), answer.retry_after))
        {
            Ok((200..300, _)) => return Self::Delivered,
            Ok((408 | 429 | 500.., retry_after)) => retry_after,
            Ok(_) => return Self::GivenUp,
            Err(_) => None,
        };
        let doubling = Span(1 << (attempts - 1).clamp(0, 16));
        if age < RETRIED_FOR {
            Self::Retried(asked.unwrap_or(doubling).max(doubling).min(LONGEST_PAUSE))
        } else {
            Self::GivenUp
        }
    }
}

async fn settle(
    tx: &Tx,
    hook: &HookId,
    notice: &Leased,
    verdict: Verdict,
    status: Option<i64>,
    error: Option<String>,
) -> Result<()> {
    // The hook's row before any notice's, as deleting the hook takes them.
    let note = "UPDATE hooks SET last_status = $2, last_error = $3, last_attempt_at = now_ms() WHERE id = $1
        RETURNING consecutive_failures, last_attempt_at";
    let Some((failures, now)) = tx
        .optional::<(i64, Time)>(note, &[hook, &status, &error])
        .await?
    else {
        return Ok(());
    };
    if let Verdict::Retried(pause) = verdict {
        // A node that outlived its lease leaves the notice to the one that has it now.
        let retry = "UPDATE notices SET due_at = $3 WHERE id = $1 AND attempts = $2";
        return tx
            .execute(retry, &[&notice.id, &notice.attempts, &(now + pause)])
            .await
            .map(drop);
    }
    let was_waiting = tx
        .execute("DELETE FROM notices WHERE id = $1", &[&notice.id])
        .await?
        == 1;
    let in_a_row = if verdict == Verdict::Delivered {
        0
    } else {
        failures + 1
    };
    if !was_waiting || in_a_row == failures {
        return Ok(());
    }
    let disabled = error.filter(|_| in_a_row >= FAILURES_TO_DISABLE);
    let disabled =
        disabled.map(|last| format!("{in_a_row} notices in a row were given up; the last: {last}"));
    let count = "UPDATE hooks SET consecutive_failures = $2, disabled_reason = COALESCE(disabled_reason, $3) WHERE id = $1";
    tx.execute(count, &[hook, &in_a_row, &disabled]).await?;
    if let Some(reason) = disabled {
        tx.execute("DELETE FROM notices WHERE hook_id = $1", &[hook])
            .await?;
        let hook = hook.clone();
        tx.after_commit(move || tracing::warn!(%hook, "notify hook disabled: {reason}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passing_trouble_is_retried_ever_more_slowly_for_a_day() {
        let answer = |status: u16, retry_after| {
            Ok(Answer {
                status: status.try_into().unwrap(),
                retry_after,
            })
        };
        let first = |status| Verdict::of(&answer(status, None), 1, Span(0));
        assert_eq!([200, 204].map(first), [Verdict::Delivered; 2]);
        assert_eq!(
            [408, 429, 500, 503].map(first),
            [Verdict::Retried(Span(1)); 4]
        );
        assert_eq!(
            [301, 307, 400, 401, 404, 410].map(first),
            [Verdict::GivenUp; 6]
        );

        let down = Err(Failure::Unanswered(String::new()));
        let pauses =
            [2, 3, 12, 13, 1000].map(|attempts| Verdict::of(&down, attempts, Span::hours(23)));
        assert_eq!(
            pauses,
            [2, 4, 2048, 3600, 3600].map(|seconds| Verdict::Retried(Span(seconds)))
        );
        assert_eq!(Verdict::of(&down, 2, Span::days(1)), Verdict::GivenUp);

        let asked = [0, 90, 99_999]
            .map(|seconds| Verdict::of(&answer(429, Some(Span(seconds))), 2, Span(0)));
        assert_eq!(
            asked,
            [2, 90, 3600].map(|seconds| Verdict::Retried(Span(seconds)))
        );
    }
}
