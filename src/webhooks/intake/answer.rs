//! What a sender is told once its delivery is stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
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
    /// Whether it made no todo because another delivery has its once key, or a newer todo.
    pub fn is_repeat(&self) -> bool {
        self.trace.outcome == Some(Outcome::Repeat)
    }
}

/// What became of a delivery.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DeliveryAnswer")]
pub struct Answer {
    pub event_id: EventId,
    pub verified: bool,
    pub trust_mode: TrustMode,
    /// The id of the first todo.
    pub id: Option<TodoId>,
    /// The queue of the first todo.
    pub queue: Option<String>,
    pub created: usize,
    pub todos: Vec<Placed>,
    /// The todos that the action `cancel` ended.
    pub canceled: Option<Vec<TodoId>>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub dropped: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub repeat: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub quarantined: bool,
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
            canceled: stored.trace.canceled,
        }
    }
}
