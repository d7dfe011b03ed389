//! A todo as clients see it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    life::{Attempt, Disposition, Note, Outcome, State},
    record::{Head, Todo},
};
use crate::{
    access::{Endpoint, credential::Kind},
    base::{CredentialId, Time, TodoId},
    events::Shown,
};

impl Todo {
    pub fn row(&self, endpoint: &Endpoint) -> Row {
        let (
            Head {
                id,
                queue,
                about,
                title,
                created_at,
                ..
            },
            life,
        ) = (self.head.clone(), &self.life);
        let when = |state| life.ready_at.filter(|_| life.state == state);
        Row {
            id,
            queue,
            source: about.source,
            kind: about.kind,
            event_kind: about.event_kind,
            title,
            state: life.state.into(),
            owner: (life.state == State::Claimed).then(|| format!("agent:{}", endpoint.agent_id)),
            attempt: life.attempt,
            max_attempts: endpoint.terms.attempts_allowed(),
            lease_expires_at: when(State::Claimed),
            next_retry_at: when(State::Retrying),
            dead_letter: life.state == State::Dead,
            created_at,
            payload_size: about.payload_size,
            work_order: about.work_order,
            parent_id: about.parent_id,
        }
    }

    /// Newest first.
    pub fn attempt_rows(&self) -> impl Iterator<Item = AttemptRow> {
        self.life.attempts.iter().rev().map(AttemptRow::of)
    }
}

// A todo that waits for a retry and a dead letter are both `failed` to a client.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ShownState {
    Pending,
    Claimed,
    Done,
    Failed,
}

impl From<State> for ShownState {
    fn from(state: State) -> Self {
        match state {
            State::Pending => Self::Pending,
            State::Claimed => Self::Claimed,
            State::Done => Self::Done,
            State::Retrying | State::Dead => Self::Failed,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub id: TodoId,
    pub queue: String,
    pub source: String,
    pub kind: String,
    pub event_kind: Option<String>,
    pub title: String,
    pub state: ShownState,
    pub owner: Option<String>,
    pub attempt: i64,
    pub max_attempts: i64,
    pub lease_expires_at: Option<Time>,
    #[serialize_always]
    pub next_retry_at: Option<Time>,
    pub dead_letter: bool,
    pub created_at: Time,
    pub payload_size: i64,
    pub work_order: Option<Value>,
    pub parent_id: Option<TodoId>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FullRow {
    #[serde(flatten)]
    pub row: Row,
    #[serde(flatten)]
    pub shown: Shown,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AttemptRow {
    pub seq: i64,
    pub attempt: i64,
    pub claimer_kind: Kind,
    pub credential_id: CredentialId,
    pub claimant: Option<String>,
    pub claimed_at: Time,
    pub last_heartbeat_at: Option<Time>,
    pub ended_at: Option<Time>,
    #[serialize_always]
    pub outcome: Option<Outcome>,
    #[serialize_always]
    pub disposition: Option<Disposition>,
    /// The lease lapsed with no word from the worker.
    pub died: bool,
    #[serde(flatten)]
    pub note: Note,
    /// The same as `seq`.
    pub attempt_seq: i64,
    /// The same as `outcome`.
    #[serialize_always]
    pub state: Option<Outcome>,
    /// The same as `ended_at`.
    pub finished_at: Option<Time>,
}

impl AttemptRow {
    fn of(attempt: &Attempt) -> Self {
        let end = attempt.end.as_ref();
        let (ended_at, outcome) = end.map(|end| (Time(end.at), end.outcome)).unzip();
        Self {
            seq: attempt.seq,
            attempt: attempt.attempt,
            claimer_kind: attempt.by.kind,
            credential_id: attempt.by.credential_id.clone(),
            claimant: attempt.by.claimant.clone(),
            claimed_at: Time(attempt.claimed_at),
            last_heartbeat_at: attempt.heartbeat_at.map(Time),
            ended_at,
            outcome,
            disposition: end.map(|end| end.disposition),
            died: outcome == Some(Outcome::LeaseExpired),
            note: end.map(|end| end.note.clone()).unwrap_or_default(),
            attempt_seq: attempt.seq,
            state: outcome,
            finished_at: ended_at,
        }
    }
}
