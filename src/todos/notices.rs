//! What notify hooks are told about todos.

use super::Todo;
use crate::{
    access::Endpoint,
    base::{Result, text::count},
    db::Tx,
    outbound::{Notice, Topic, notify},
};

pub async fn created(tx: &Tx, endpoint: &Endpoint, todo: &Todo) -> Result<()> {
    ready(tx, endpoint, todo, "created").await
}

pub async fn requeued(tx: &Tx, endpoint: &Endpoint, todo: &Todo) -> Result<()> {
    ready(tx, endpoint, todo, "requeued").await
}

/// A paused queue wakes nobody, who would find nothing to claim.
pub async fn ready(tx: &Tx, endpoint: &Endpoint, todo: &Todo, reason: &str) -> Result<()> {
    if !endpoint.has_hooks || endpoint.pauses.contains_key(&todo.head.queue) {
        return Ok(());
    }
    notify(
        tx,
        endpoint,
        about(
            endpoint,
            todo,
            Topic::TodoReady,
            reason,
            &format!("is ready ({reason})"),
        ),
    )
    .await
}

pub async fn dead_lettered(tx: &Tx, endpoint: &Endpoint, todo: &Todo) -> Result<()> {
    if !endpoint.has_hooks {
        return Ok(());
    }
    let reason = todo
        .life
        .last_ending()
        .map(|end| end.outcome.to_string())
        .unwrap_or_default();
    let news = format!(
        "is a dead letter after {}",
        count(todo.life.attempt, "attempt")
    );
    let notice = about(endpoint, todo, Topic::TodoDeadLettered, &reason, &news)
        .with("attempts_total", &todo.life.attempts_total)
        .with("final_attempt", &todo.attempt_rows().next());
    notify(tx, endpoint, notice).await
}

pub(super) fn about(
    endpoint: &Endpoint,
    Todo { head, life, .. }: &Todo,
    topic: Topic,
    reason: &str,
    news: &str,
) -> Notice {
    let text = format!(
        "Todo {} in {} on {} {news}: {}",
        head.id, head.queue, endpoint.slug, head.title
    );
    Notice::new(topic, reason, text)
        .queue(&head.queue)
        .with("todo_id", &head.id)
        .with("kind", &head.about.kind)
        .with("source", &head.about.source)
        .with("summary", &head.title)
        .with("attempt", &life.attempt)
}
