//! What a sender is told once its delivery is stored.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::{
    base::{EventId, TodoId, json::is_false},
    events::{Disposition, TrustMode},
    webhooks::{
        placement::Placed,
        routing::trace::{Outcome, Trace},
    },
};

/// A stored delivery, and what became of it.
pub struct Stored {
    pub event_id: EventId,
    pub disposition: Disposition,
    pub trace: Trace,
    pub todos: Vec<Placed>,
}

impl Stored {
    /// Whether it made no todo because an earlier delivery has its once key.
    pub fn is_repeat(&self) -> bool {
        self.trace.outcome == Some(Outcome::Repeat)
    }
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Answer {
    event_id: EventId,
    verified: bool,
    trust_mode: TrustMode,
    /// The id of the first todo.
    id: Option<TodoId>,
    /// The queue of the first todo.
    queue: Option<String>,
    created: usize,
    todos: Vec<Placed>,
    #[serde(skip_serializing_if = "is_false")]
    dropped: bool,
    #[serde(skip_serializing_if = "is_false")]
    repeat: bool,
    #[serde(skip_serializing_if = "is_false")]
    quarantined: bool,
}

impl Answer {
    pub(super) fn new(stored: Stored, trust_mode: TrustMode) -> Self {
        let first_todo = stored.todos.first();
        Self {
            event_id: stored.event_id,
            verified: trust_mode == TrustMode::Signed,
            trust_mode,
            id: first_todo.map(|todo| todo.id.clone()),
            queue: first_todo.map(|todo| todo.queue.clone()),
            created: stored.todos.iter().filter(|todo| todo.created).count(),
            dropped: stored.disposition == Disposition::Dropped && !stored.is_repeat(),
            repeat: stored.is_repeat(),
            quarantined: matches!(
                stored.disposition,
                Disposition::Quarantined | Disposition::Faulted
            ),
            todos: stored.todos,
        }
    }
}
