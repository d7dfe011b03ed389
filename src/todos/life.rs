//! A todo's life as pure functions of its state and the time.
//!
//! ```text
//!             claim             complete
//!   pending ─────────▶ claimed ──────────▶ done
//!     ▲ ▲  release,     │ │ fail
//!     │ └─ lapse ───────┘ ├──────▶ retrying ─┐
//!     │                   └──────▶ dead      │ the last attempt, failed or lapsed, is dead
//!     └───────────── when due ───────────────┘
//! ```
//!
//! One time, `ready_at`, says when a live todo can next be claimed: since when it has been pending,
//! when its lease ends, or when its retry is due. Time alone therefore frees a todo, and
//! [`Life::settle`] only writes down what has already happened.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::credential::Kind,
    base::{CredentialId, Error, Result, Span, Time, TodoId, json::is_false},
    db::{json_columns, record, word_columns},
};

const ATTEMPTS_KEPT: usize = 50;
const FIRST_RETRY: Span = Span(30);
const LONGEST_RETRY: Span = Span::minutes(15);

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Pending,
    Claimed,
    Retrying,
    Done,
    Dead,
}

word_columns!(State);

/// In SQL. The states are listed, so that an index on them is of use.
pub const UNFINISHED: &str = "state IN ('pending', 'claimed', 'retrying', 'dead')";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Completed,
    Failed,
    Released,
    LeaseExpired,
    Canceled,
    Revoked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Disposition {
    Done,
    RetryScheduled,
    Requeued,
    DeadLettered,
    Canceled,
}

/// Who claims, and on what terms.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claimer {
    pub kind: Kind,
    pub credential_id: CredentialId,
    pub claimant: Option<String>,
    /// Digests of the lease token and the MCP session.
    pub token: String,
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub fenced: bool,
    pub lease_seconds: i64,
}

/// What a worker says of an attempt as it ends.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub summary: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub summary_truncated: bool,
    pub artifact: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub at: i64,
    pub outcome: Outcome,
    pub disposition: Disposition,
    pub note: Note,
    /// The todo that its completion handed work to.
    pub next_id: Option<TodoId>,
    /// The operator has acted on the todo since, so a late completion no longer counts.
    #[serde(default, skip_serializing_if = "is_false")]
    pub overtaken: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub seq: i64,
    pub attempt: i64,
    pub by: Claimer,
    pub claimed_at: i64,
    pub heartbeat_at: Option<i64>,
    pub end: Option<Ending>,
}

json_columns!(Vec<Attempt>);

/// How a caller shows that the attempt is its own.
#[derive(Debug, Clone, Default)]
pub struct Proof {
    pub token: Option<String>,
    pub session: Option<String>,
    /// It holds a todo token, which works only while its attempt is the open one.
    pub delegated: bool,
}

record! {
    #[derive(Debug, Clone, PartialEq)]
    pub struct Life in "todos" {
        pub state: State,
        pub ready_at: Option<Time>,
        pub ended_at: Option<Time>,
        /// Attempts spent, the open one included.
        pub attempt: i64,
        pub attempts_total: i64,
        pub attempts: Vec<Attempt>,
    }
}

impl Life {
    pub fn new(now: Time) -> Self {
        Self {
            state: State::Pending,
            ready_at: Some(now),
            ended_at: None,
            attempt: 0,
            attempts_total: 0,
            attempts: Vec::new(),
        }
    }

    pub fn is_live(&self) -> bool {
        self.ready_at.is_some()
    }

    pub fn last_ending(&self) -> Option<&Ending> {
        self.attempts.last()?.end.as_ref()
    }

    /// Applies what time has done: a lapsed lease, or a retry that has come due. Everything below expects it.
    pub fn settle(&mut self, now: Time, max_attempts: i64) {
        match (self.state, self.ready_at) {
            (State::Claimed, Some(end)) if end <= now => {
                let then = self.unless_spent(State::Pending, max_attempts);
                self.end(end, Outcome::LeaseExpired, then, Note::default());
            }
            (State::Retrying, Some(due)) if due <= now => self.state = State::Pending,
            _ => {}
        }
    }

    pub fn claim(&mut self, now: Time, by: Claimer) -> Result<()> {
        if self.state != State::Pending {
            return Err(self.conflict("it cannot be claimed"));
        }
        (self.state, self.ready_at) = (State::Claimed, Some(now + Span(by.lease_seconds)));
        (self.attempt, self.attempts_total) = (self.attempt + 1, self.attempts_total + 1);
        let (seq, attempt) = (self.attempts_total, self.attempt);
        self.attempts.push(Attempt {
            seq,
            attempt,
            by,
            claimed_at: now.0,
            heartbeat_at: None,
            end: None,
        });
        self.attempts
            .drain(..self.attempts.len().saturating_sub(ATTEMPTS_KEPT));
        Ok(())
    }

    /// Without a length it renews by the claim's own, and never shortens the lease.
    pub fn heartbeat(&mut self, now: Time, proof: &Proof, length: Option<Span>) -> Result<()> {
        let claimed_for = Span(self.own_attempt(proof)?.by.lease_seconds);
        let (State::Claimed, Some(open)) = (self.state, self.attempts.last_mut()) else {
            return Err(self.conflict("there is no lease to renew; stop, or claim it again"));
        };
        open.heartbeat_at = Some(now.0);
        self.ready_at = length
            .map(|length| now + length)
            .or(self.ready_at.max(Some(now + claimed_for)));
        Ok(())
    }

    /// Ends the caller's attempt as completed, failed or released. False if this repeats a call that was accepted.
    pub fn close(
        &mut self,
        now: Time,
        proof: &Proof,
        outcome: Outcome,
        note: Note,
        max_attempts: i64,
    ) -> Result<bool> {
        match &self.own_attempt(proof)?.end {
            None => {}
            Some(end) if end.outcome == outcome && proof.token.is_some() => return Ok(false),
            // Work that was done is kept, as long as nothing has come after it.
            Some(end)
                if end.outcome == Outcome::LeaseExpired
                    && outcome == Outcome::Completed
                    && !end.overtaken => {}
            Some(end) => {
                return Err(self.conflict(&format!(
                    "this attempt has already ended as {}",
                    end.outcome
                )));
            }
        }
        let then = match outcome {
            Outcome::Completed => State::Done,
            Outcome::Failed => self.unless_spent(State::Retrying, max_attempts),
            // Otherwise a hijacked worker could hand its todo back for ever.
            _ if proof.delegated => self.unless_spent(State::Pending, max_attempts),
            _ => {
                self.attempt -= 1;
                State::Pending
            }
        };
        self.end(now, outcome, then, note);
        Ok(true)
    }

    /// The operator ends whoever's lease this is, at no cost to the todo.
    pub fn interrupt(&mut self, now: Time, outcome: Outcome) -> Result<()> {
        if self.state != State::Claimed {
            return Err(self.conflict("there is no lease to end"));
        }
        self.attempt -= 1;
        self.end(now, outcome, State::Pending, Note::default());
        Ok(())
    }

    pub fn cancel(&mut self, now: Time) -> Result<()> {
        match self.state {
            State::Done => return Err(self.conflict("there is nothing to cancel")),
            State::Claimed => self.end(now, Outcome::Canceled, State::Done, Note::default()),
            _ => self.enter(State::Done, now),
        }
        self.overtake();
        Ok(())
    }

    /// Starts again with fresh attempts.
    pub fn retry(&mut self, now: Time) -> Result<()> {
        if matches!(self.state, State::Pending | State::Claimed) {
            return Err(self.conflict("only a done or failed todo can be retried"));
        }
        self.attempt = 0;
        self.enter(State::Pending, now);
        self.overtake();
        Ok(())
    }

    /// Marks that something other than its holder has acted on the todo.
    pub fn overtake(&mut self) {
        self.amend_ending(|end| end.overtaken = true);
    }

    pub fn amend_ending(&mut self, amend: impl FnOnce(&mut Ending)) {
        if let Some(end) = self.attempts.last_mut().and_then(|last| last.end.as_mut()) {
            amend(end);
        }
    }

    /// The latest attempt, if it may be the caller's.
    fn own_attempt(&self, proof: &Proof) -> Result<&Attempt> {
        let latest = self
            .attempts
            .last()
            .ok_or_else(|| self.conflict("claim it first"))?;
        let in_session =
            |attempt: &Attempt| proof.session.is_some() && attempt.by.session == proof.session;
        let objection = match &proof.token {
            Some(token) if *token != latest.by.token => {
                "this lease_token is not the latest attempt's; stop work on it"
            }
            None if proof.delegated => return Ok(latest),
            None if latest.by.fenced => {
                "its claim is fenced; send the lease_token that the claim returned"
            }
            None if !in_session(latest) && self.attempts.iter().any(in_session) => {
                "another worker has claimed it since; stop work on it"
            }
            _ => return Ok(latest),
        };
        Err(self.conflict(objection))
    }

    fn unless_spent(&self, state: State, max_attempts: i64) -> State {
        if self.attempt >= max_attempts {
            State::Dead
        } else {
            state
        }
    }

    fn end(&mut self, at: Time, outcome: Outcome, then: State, note: Note) {
        let disposition = match then {
            State::Done if outcome == Outcome::Canceled => Disposition::Canceled,
            State::Done => Disposition::Done,
            State::Retrying => Disposition::RetryScheduled,
            State::Dead => Disposition::DeadLettered,
            State::Pending | State::Claimed => Disposition::Requeued,
        };
        if let Some(latest) = self.attempts.last_mut() {
            latest.end = Some(Ending {
                at: at.0,
                outcome,
                disposition,
                note,
                next_id: None,
                overtaken: false,
            });
        }
        self.enter(then, at);
    }

    fn enter(&mut self, state: State, at: Time) {
        self.state = state;
        (self.ready_at, self.ended_at) = match state {
            State::Pending | State::Claimed => (Some(at), None),
            State::Retrying => (
                Some(
                    at + Span(FIRST_RETRY.0 << (self.attempt - 1).clamp(0, 16)).min(LONGEST_RETRY),
                ),
                None,
            ),
            State::Done | State::Dead => (None, Some(at)),
        };
    }

    fn conflict(&self, why: &str) -> Error {
        let state = match (self.state, self.ready_at) {
            (State::Claimed, Some(end)) => format!("claimed until {end}"),
            (State::Retrying, Some(due)) => format!("waiting for a retry at {due}"),
            (State::Dead, _) => "a dead letter".into(),
            (state, _) => state.to_string(),
        };
        Error::conflict(format!("the todo is {state}: {why}"))
    }
}
