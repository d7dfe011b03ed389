//! What notify hooks are told about todos.

use super::{todo::Todo, view::AttemptRow};
use crate::{
    access::Endpoint,
    base::{Result, text::count},
    db::Tx,
    hooks::{self, Notice, Topic},
};

/// Why a hook hears that a todo is ready.
#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    Created,
    Requeued,
    Resumed,
    Stalled,
}

/// Says that a todo is ready, unless its queue is paused and a worker would find nothing to claim.
pub async fn ready(tx: &Tx, endpoint: &Endpoint, todo: &Todo, cause: Cause) -> Result<()> {
    if !endpoint.has_hooks || endpoint.pauses.contains_key(&todo.head.queue) {
        return Ok(());
    }
    hooks::notify(tx, endpoint, ready_notice(endpoint, todo, cause)).await
}

pub fn ready_notice(endpoint: &Endpoint, todo: &Todo, cause: Cause) -> Notice {
    let news = format!("is ready ({cause})");
    notice(endpoint, todo, Topic::TodoReady, &cause.to_string(), &news)
}

pub async fn dead_lettered(tx: &Tx, endpoint: &Endpoint, todo: &Todo) -> Result<()> {
    if !endpoint.has_hooks {
        return Ok(());
    }
    let life = &todo.life;
    let reason = match life.last_ending() {
        Some(ending) => ending.outcome.to_string(),
        None => String::new(),
    };
    let news = format!("is a dead letter after {}", count(life.attempt, "attempt"));
    let notice = notice(endpoint, todo, Topic::TodoDeadLettered, &reason, &news)
        .with("attempts_total", &life.attempts_total)
        .with("final_attempt", &life.attempts.last().map(AttemptRow::of));
    hooks::notify(tx, endpoint, notice).await
}

fn notice(endpoint: &Endpoint, todo: &Todo, topic: Topic, reason: &str, news: &str) -> Notice {
    let head = &todo.head;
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
        .with("attempt", &todo.life.attempt)
}
