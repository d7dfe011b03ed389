//! Writing notices to the outbox, in the transaction of the change that they tell of.

use super::{
    alert_backoff::Backoff,
    notice::Notice,
    record::Hook,
    store::{self, AlertId},
    topic::Topic,
};
use crate::{
    access::Endpoint,
    base::{NoticeId, Result, Span},
    db::{Lock, Reader, Tx},
    outbound::outbox::{self, NewMessage},
};

/// How many notices about requeued todos may wait for one hook and queue. Those that wait will wake
/// the workers anyway, so a mass lapse or release need not write one for each todo.
const MOST_REQUEUE_NOTICES: i64 = 20;

/// All but the first of those notices wait this long. Otherwise a quick receiver would keep making
/// room for more, and get the whole flood.
const REQUEUE_DELAY: Span = Span(2);

/// Sends `notice` to every hook that wants it. The caller has locked the endpoint.
pub async fn notify(tx: &Tx, endpoint: &Endpoint, notice: Notice) -> Result<()> {
    for hook in recipients(tx, endpoint, &notice).await? {
        enqueue(tx, endpoint, &hook, &notice).await?;
    }
    Ok(())
}

/// Sends a notice about trouble that may go on or come in floods. Call it each time that the
/// trouble is seen, on any node: a hook hears of one topic and `key` at once, and then ever more
/// rarely. During a silence this only reads.
pub async fn alert(tx: &Tx, endpoint: &Endpoint, key: &str, notice: Notice) -> Result<()> {
    if !endpoint.has_hooks {
        return Ok(());
    }
    // The lock keeps the endpoint's hooks from being deleted meanwhile.
    tx.lock(&endpoint.id, Lock::Shared);
    for hook in recipients(tx, endpoint, &notice).await? {
        let alert = AlertId {
            hook: &hook.id,
            topic: notice.topic,
            key,
        };
        let previous = store::backoff(tx, &alert).await?;
        let Some(backoff) = Backoff::after_alert(previous, endpoint.now) else {
            continue;
        };
        if store::start_backoff(tx, &alert, backoff, endpoint.now).await? {
            enqueue(tx, endpoint, &hook, &notice).await?;
        }
    }
    Ok(())
}

/// Records that a trouble is over, so that the next [`alert`] about it is sent at once.
pub async fn end_alert(tx: &Tx, endpoint: &Endpoint, topic: Topic, key: &str) -> Result<()> {
    if !endpoint.has_hooks {
        return Ok(());
    }
    store::delete_backoffs(tx, &endpoint.id, topic, key).await
}

/// An endpoint that has ended tells nobody, because a thief may have made its hooks.
async fn recipients(reader: &Reader, endpoint: &Endpoint, notice: &Notice) -> Result<Vec<Hook>> {
    if !endpoint.has_hooks || !endpoint.is_active() {
        return Ok(Vec::new());
    }
    let mut hooks = store::of_endpoint(reader, &endpoint.id).await?;
    hooks.retain(|hook| hook.wants(notice));
    Ok(hooks)
}

async fn enqueue(tx: &Tx, endpoint: &Endpoint, hook: &Hook, notice: &Notice) -> Result<()> {
    let mut due_at = endpoint.now;
    if let Some(queue) = notice.requeued_on() {
        let waiting = outbox::count_tagged(tx, &hook.id, queue).await?;
        if waiting >= MOST_REQUEUE_NOTICES {
            return Ok(());
        }
        if waiting > 0 {
            due_at = due_at + REQUEUE_DELAY;
        }
    }
    let id = NoticeId::mint();
    let body = hook.format.body(&notice.content(endpoint));
    let message = NewMessage {
        id: &id,
        destination: &hook.id,
        body: &body,
        tag: notice.requeued_on(),
        created_at: endpoint.now,
        due_at,
    };
    outbox::enqueue(tx, message).await
}
