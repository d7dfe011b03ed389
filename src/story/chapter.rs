//! One event of a story, with what became of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::todo::{Endpoints, TodoStory};
use crate::{
    base::{Result, Time},
    db::Reader,
    events::{Disposition, Event, store::duplicates},
    todos::Todo,
    webhooks::{self, EventRow, Outcome, QuarantineReason, Trace},
};

/// What became of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    /// It made todos.
    Routed,
    /// A rule had it cancel the subject's unfinished todos.
    Canceling,
    /// It waits in quarantine.
    Held,
    /// It was held, and the operator dropped it.
    Discarded,
    /// Another delivery had made its todo already.
    Repeat,
    /// It reports one of our own actions, and no rule took it.
    Echo,
    Dropped,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Chapter {
    /// A delivery, a push, a hand-off or a schedule's tick.
    pub event: EventRow,
    /// Who caused a delivery, if its sender says.
    pub actor: Option<String>,
    pub fate: Fate,
    /// What the trust gate and the rules decided, in words. Only a delivery has it.
    pub decision: Option<String>,
    /// Why it is in quarantine, while it is.
    #[serde(rename = "held")]
    pub quarantine_reason: Option<QuarantineReason>,
    /// How often the same event came again, and was ignored.
    pub duplicates: i64,
    pub last_duplicate_at: Option<Time>,
    pub todos: Vec<TodoStory>,
}

impl Chapter {
    pub(super) async fn load(
        reader: &Reader,
        endpoints: &mut Endpoints,
        event: Event,
    ) -> Result<Self> {
        let quarantined = webhooks::store::quarantine::find(reader, event.id).await?;
        let duplicates = duplicates::of_event(reader, event.id).await?;
        let mut todos = Vec::new();
        for todo in Todo::of_event(reader, event.id).await? {
            todos.push(TodoStory::load(reader, endpoints, todo).await?);
        }

        let disposition = event.disposition;
        let event = EventRow::from(event);
        let trace = trace_of(&event);
        let actor = trace.as_ref().and_then(|trace| trace.actor.clone());
        Ok(Self {
            event,
            actor: actor.and_then(|actor| actor.sender),
            fate: Fate::of(disposition, trace.as_ref(), quarantined.is_some()),
            decision: trace.as_ref().map(Trace::to_string),
            quarantine_reason: quarantined.map(|row| row.reason),
            duplicates: duplicates.count,
            last_duplicate_at: duplicates.last_at,
            todos,
        })
    }

    /// How a delivery was routed. No other event has a trace.
    pub fn trace(&self) -> Option<Trace> {
        trace_of(&self.event)
    }
}

fn trace_of(event: &EventRow) -> Option<Trace> {
    Trace::deserialize(event.routing.as_ref()?).ok()
}

impl Fate {
    fn of(disposition: Disposition, trace: Option<&Trace>, is_quarantined: bool) -> Self {
        if is_quarantined {
            return Self::Held;
        }
        if trace.is_some_and(|trace| trace.canceled.is_some()) {
            return Self::Canceling;
        }
        if disposition == Disposition::Routed {
            return Self::Routed;
        }
        match trace.and_then(|trace| trace.outcome) {
            Some(Outcome::Discarded) => Self::Discarded,
            Some(Outcome::Repeat) => Self::Repeat,
            Some(Outcome::Own) => Self::Echo,
            _ => Self::Dropped,
        }
    }
}
