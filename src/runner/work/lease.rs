//! Keeping the lease on a claimed todo, and learning that it was lost.
//!
//! The server holds each heartbeat until the next is due, and answers early if the todo is
//! canceled. So a cancel is heard at once, at the cost of one request in each interval.

use std::{cell::Cell, fmt, time::Duration};

use serde::{Deserialize, de::IgnoredAny};
use tokio::time::{sleep, timeout};

use super::{job::Job, worker::Worker};
use crate::{
    access::{Verb, View},
    base::{Code, Span},
    client::{AgentClient, ClientError},
    runner::clock::Moment,
    todos::{GetTodo, Heartbeat, Outcome, PayloadOptions, WaitingHeartbeat},
};

/// However long the lease is, this bounds how long a command runs on after a cancel whose signal
/// was lost.
const LONGEST_HEARTBEAT_INTERVAL: Duration = Duration::from_secs(10);
/// The least time between heartbeats, unless the lease needs them sooner. A command that ends
/// within it costs no heartbeat at all.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// A claim that was answered within this time cannot have lapsed: the shortest lease is a second.
const PROMPT_ANSWER: Duration = Duration::from_millis(250);

/// Why a lease could not be kept.
pub enum LeaseEnd {
    /// The server says that the attempt is over. `outcome` is known if the endpoint may ask for it.
    Ended {
        refusal: ClientError,
        outcome: Option<Outcome>,
    },
    /// The lease's time ran out before it could be renewed.
    Lapsed,
    /// The server refused the heartbeat for a reason that will last.
    Refused(ClientError),
}

/// What follows the todo's id in a note.
impl fmt::Display for LeaseEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended {
                outcome: Some(Outcome::Canceled),
                ..
            } => f.write_str("was canceled"),
            Self::Ended { refusal, .. } | Self::Refused(refusal) => {
                write!(f, "is no longer this worker's ({refusal})")
            }
            Self::Lapsed => f.write_str("is no longer this worker's (its lease lapsed)"),
        }
    }
}

pub struct Lease<'a> {
    worker: &'a Worker,
    job: &'a Job,
    length: Duration,
    /// When the request was sent that last started or renewed the lease. The lease is sure to last
    /// for its length from then.
    renewed_at: Cell<Moment>,
}

impl<'a> Lease<'a> {
    pub fn new(worker: &'a Worker, job: &'a Job) -> Self {
        Self {
            worker,
            job,
            length: Span(job.claim.lease_ttl_seconds).duration(),
            renewed_at: Cell::new(job.requested_at),
        }
    }

    /// Makes sure that the lease still holds, before a command is started on it.
    ///
    /// A slow answer may mean that the claim waited for a todo. It may also mean that the answer lay
    /// unread while this process was suspended, and that the todo is with another worker by now.
    /// Only the server can tell which.
    pub async fn confirm(&self) -> Result<(), LeaseEnd> {
        if self.renewed_at.get().elapsed() <= PROMPT_ANSWER {
            return Ok(());
        }
        self.renew(Span(0), self.length).await?;
        if self.time_left().is_zero() {
            return Err(LeaseEnd::Lapsed);
        }
        Ok(())
    }

    /// Renews the lease again and again. Returns when the command must be ended.
    pub async fn keep(&self) -> LeaseEnd {
        let interval = LONGEST_HEARTBEAT_INTERVAL.min(self.length / 4);
        let wait = Span(interval.as_secs().cast_signed());
        let pause = SHORTEST_PAUSE.min(interval);
        let mut last_start = Moment::now();
        loop {
            sleep(pause.saturating_sub(last_start.elapsed())).await;
            last_start = Moment::now();
            // Past the lease's end the todo may be with another worker, whether or not the server
            // can be reached to say so.
            match self.renew(wait, self.time_left()).await {
                Ok(()) => {}
                // Only the command can have closed the todo so, and it may finish in peace.
                Err(LeaseEnd::Ended {
                    outcome: Some(Outcome::Completed | Outcome::Failed),
                    ..
                }) => {
                    return std::future::pending().await;
                }
                Err(end) => return end,
            }
        }
    }

    fn time_left(&self) -> Duration {
        self.length.saturating_sub(self.renewed_at.get().elapsed())
    }

    /// Sends a heartbeat that the server may hold for `wait`, and gives up after `patience`.
    async fn renew(&self, wait: Span, patience: Duration) -> Result<(), LeaseEnd> {
        let heartbeat = Heartbeat {
            id: self.job.id().clone(),
            lease_ttl_seconds: None,
            lease_token: Some(self.job.claim.lease_token.clone()),
        };
        let request = async |client: &AgentClient| {
            let mut arguments = WaitingHeartbeat {
                heartbeat: heartbeat.clone(),
                wait_seconds: None,
            };
            // Late in a lease, as after an outage, the answer is needed at once.
            if self.time_left() > 2 * wait.duration() {
                arguments.wait_seconds = Some(wait.0);
            }
            let sent_at = Moment::now();
            let _: IgnoredAny = client.call_as(Verb::Heartbeat, &arguments).await?;
            Ok(sent_at)
        };
        let renewing = self.worker.connection.retry(wait.duration(), request);
        match timeout(patience, renewing).await {
            Ok(Ok(sent_at)) => {
                self.renewed_at.set(sent_at);
                Ok(())
            }
            Ok(Err(refusal)) if has_attempt_ended(&refusal) => {
                let outcome = self.recorded_outcome().await;
                Err(LeaseEnd::Ended { refusal, outcome })
            }
            Ok(Err(error)) => Err(LeaseEnd::Refused(error)),
            Err(_) => Err(LeaseEnd::Lapsed),
        }
    }

    /// How the server says that this attempt ended, if the endpoint may ask.
    pub async fn recorded_outcome(&self) -> Option<Outcome> {
        #[derive(Deserialize)]
        struct Todo {
            attempts: Vec<Attempt>,
        }
        #[derive(Deserialize)]
        struct Attempt {
            seq: i64,
            outcome: Option<Outcome>,
        }

        if !self.worker.verbs.has(Verb::GetTodo) {
            return None;
        }
        let arguments = GetTodo {
            id: self.job.id().clone(),
            attempts_limit: None,
            payload: PayloadOptions {
                payload_fields: None,
                payload_view: Some(View::None),
            },
        };
        let connection = &self.worker.connection;
        let todo: Todo = connection.call(Verb::GetTodo, &arguments).await.ok()?;
        let seq = self.job.claim.attempt_seq;
        todo.attempts
            .iter()
            .find(|attempt| attempt.seq == seq)?
            .outcome
    }
}

/// Whether a call on an attempt was refused because that attempt is over.
pub fn has_attempt_ended(error: &ClientError) -> bool {
    matches!(error.code(), Some(Code::Conflict | Code::NotFound))
}
