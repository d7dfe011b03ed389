//! One claimed todo, from the start of its child to the word that the server gets.

use std::{collections::BTreeMap, future::pending, time::Duration};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout_at};

use super::{json_line, keeper::Exit, link::code, output::last, work::Supervisor};
use crate::{
    access::{Verb, View},
    base::{Code, Secret, Span, TodoId, json},
    cli::{Failure, Outcome, out},
    todos::{
        self, AttemptRow, GetTodo, Heartbeat, LONGEST_SUMMARY, Outcome::*, PayloadOptions, Report,
    },
};

/// `EX_TEMPFAIL` of sysexits.h.
const TRY_LATER: i32 = 75;
/// However long the lease, this bounds how long a child runs on after the operator took its todo away.
const SLOWEST_HEARTBEAT: Duration = Duration::from_secs(10);
/// How long a stopping `work` tries to reach the server.
const LAST_WORD_TIME: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
pub struct Job {
    pub todo: Todo,
    pub todo_token: Secret,
    lease_token: Secret,
    lease_ttl_seconds: i64,
    attempt_seq: i64,
    #[serde(skip)]
    input: String,
}

#[derive(Deserialize)]
pub struct Todo {
    pub id: TodoId,
    title: String,
}

impl Job {
    /// From the result of `claim_next`. The payload is passed on unparsed, so no payload can make this fail.
    pub fn of(claim: &RawValue) -> serde_json::Result<Option<Self>> {
        let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_str(claim.get())?;
        if !fields.contains_key("todo") {
            return Ok(None);
        }
        fields.retain(|name, _| !name.ends_with("_token"));
        Ok(Some(Self {
            input: json_line(&json::text(&fields)),
            ..serde_json::from_str(claim.get())?
        }))
    }
}

enum Ending {
    Exited(Exit),
    TimedOut,
    Stopping,
    LeaseLost(Option<todos::Outcome>),
    Refused(Failure),
}

pub struct Attempt<'a> {
    pub work: &'a Supervisor,
    pub job: Job,
}

impl Attempt<'_> {
    /// An error means that `work` cannot go on.
    pub async fn run(&self) -> Outcome {
        self.tell(&format!("claimed: {}", out::line(&self.job.todo.title)));
        let (ending, output) = self.supervise().await;
        let with_cause =
            |cause: &str| last(format!("{output}\n({cause})").trim(), LONGEST_SUMMARY).to_owned();
        let (outcome, cause, summary) = match ending {
            Ending::Exited(Exit::NotStarted(why)) => {
                return self.give_up(Failure::refused(why)).await;
            }
            Ending::Refused(failure) => return self.give_up(failure).await,
            Ending::Stopping => {
                self.work.stop().await;
                return self.hand_back("the worker was stopped").await;
            }
            Ending::LeaseLost(how) => {
                self.tell("is no longer this worker's; its command was ended");
                how.into_iter().for_each(|how| self.work.pace(how));
                return Ok(());
            }
            Ending::TimedOut => {
                let cause = format!("timed out after {}", self.work.timeout);
                (Failed, cause.clone(), with_cause(&cause))
            }
            Ending::Exited(exit) => {
                let outcome = match exit {
                    Exit::Code(0) => Completed,
                    Exit::Code(TRY_LATER) => Released,
                    _ => Failed,
                };
                let speaks_for_itself =
                    outcome == Completed || (matches!(exit, Exit::Code(_)) && !output.is_empty());
                (
                    outcome,
                    exit.to_string(),
                    if speaks_for_itself {
                        output
                    } else {
                        with_cause(&exit.to_string())
                    },
                )
            }
        };
        // Before the release, or a claim that is already waiting would run the same todo again.
        if outcome == Released {
            self.work.pace(outcome);
        }
        match self.close(outcome, &cause, summary).await {
            Ok(stands) if outcome != Released => self.work.pace(stands),
            Ok(_) => {}
            Err(failure @ Failure::Refused(_)) if outcome != Released => {
                return self.give_up(failure).await;
            }
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// When this returns, no process of the attempt is left.
    async fn supervise(&self) -> (Ending, String) {
        if self.work.is_stopping() {
            return (Ending::Stopping, String::new());
        }
        let mut child = match self
            .work
            .program
            .start(&self.job, self.work.link.endpoint().url.as_str())
        {
            Ok(child) => child,
            Err(e) => {
                return (
                    Ending::Exited(Exit::NotStarted(format!("cannot start the command: {e}"))),
                    String::new(),
                );
            }
        };
        let ending = tokio::select! {
            biased;
            () = self.work.stopping() => Ending::Stopping,
            exit = child.run(&self.job.input) => match exit {
                // A service manager may have signalled the child too, which is no fault of the todo's.
                Exit::Code(1..) | Exit::Signal(_) if self.work.is_stopping() => Ending::Stopping,
                exit => Ending::Exited(exit),
            },
            () = sleep(self.work.timeout.duration()) => Ending::TimedOut,
            ending = self.keep_lease() => ending,
        };
        // A child may be slow to end, and the lease must last until the server has heard how it did.
        let keep_on = async {
            if !matches!(ending, Ending::LeaseLost(_) | Ending::Refused(_)) {
                self.keep_lease().await;
            }
            pending().await
        };
        let output = tokio::select! {
            output = child.finish() => output,
            never = keep_on => never,
        };
        (ending, output)
    }

    /// Returns when the child has to go.
    async fn keep_lease(&self) -> Ending {
        let Job {
            todo,
            lease_token,
            lease_ttl_seconds,
            ..
        } = &self.job;
        let length = Span(*lease_ttl_seconds).duration();
        let beat = Heartbeat {
            id: todo.id.clone(),
            lease_ttl_seconds: None,
            lease_token: Some(lease_token.clone()),
        };
        loop {
            let lapse = Instant::now() + length;
            sleep((length / 4).min(SLOWEST_HEARTBEAT)).await;
            // Past its end the todo may be with another worker, whether or not the server can say so.
            let Ok(renewed) = timeout_at(
                lapse,
                self.work.link.call::<IgnoredAny>(Verb::Heartbeat, &beat),
            )
            .await
            else {
                return Ending::LeaseLost(None);
            };
            match (code(&renewed), renewed) {
                (_, Ok(_)) => {}
                (Some(Code::Conflict | Code::NotFound), _) => match self.recorded_outcome().await {
                    // Only the child can have done that, and it may finish in peace.
                    Some(Completed | Failed) => pending().await,
                    how => return Ending::LeaseLost(how),
                },
                (_, Err(failure)) => return Ending::Refused(failure),
            }
        }
    }

    /// How the server says that this attempt ended, if the endpoint may ask.
    async fn recorded_outcome(&self) -> Option<todos::Outcome> {
        #[derive(Deserialize)]
        struct Record {
            attempts: Vec<AttemptRow>,
        }
        if !self.work.verbs.has(Verb::GetTodo) {
            return None;
        }
        let payload = PayloadOptions {
            payload_fields: None,
            payload_view: Some(View::None),
        };
        let get = GetTodo {
            id: self.job.todo.id.clone(),
            attempts_limit: None,
            payload,
        };
        let record: Record = self.work.link.call(Verb::GetTodo, &get).await.ok()?;
        record
            .attempts
            .iter()
            .find(|attempt| attempt.seq == self.job.attempt_seq)?
            .outcome
    }

    /// Ends the attempt, and gives the outcome that stands: an earlier one, if there was one.
    async fn close(
        &self,
        outcome: todos::Outcome,
        cause: &str,
        summary: String,
    ) -> Outcome<todos::Outcome> {
        let verb = match outcome {
            Completed => Verb::Complete,
            Failed => Verb::Fail,
            _ => Verb::Release,
        };
        let (id, lease_token) = (self.job.todo.id.clone(), Some(self.job.lease_token.clone()));
        let report = Report {
            id,
            summary: Some(summary).filter(|text| !text.is_empty()),
            artifact: None,
            lease_token,
        };
        let close = async {
            let closed = self.work.link.call::<IgnoredAny>(verb, &report).await;
            if !matches!(code(&closed), Some(Code::Conflict | Code::NotFound)) {
                closed?;
                self.tell(&format!("{outcome} ({cause})"));
                return Ok(outcome);
            }
            let earlier = self.recorded_outcome().await;
            let how = out::or_blank(earlier.map(|earlier| format!(" as {earlier}")));
            self.tell(&format!("had already ended{how}, which stands ({cause})"));
            Ok(earlier.unwrap_or(outcome))
        };
        let out_of_time = async {
            self.work.stopping().await;
            sleep(LAST_WORD_TIME).await;
        };
        tokio::select! {
            stands = close => stands,
            () = out_of_time => Err(Failure::Unreachable(format!(
                "the server could not be told that {} was {outcome}; it will be ready again when its lease ends",
                report.id
            ))),
        }
    }

    /// Releases a todo that was not at fault, which costs it no attempt.
    pub async fn hand_back(&self, why: &str) -> Outcome {
        self.close(Released, why, why.into()).await.map(drop)
    }

    async fn give_up(&self, failure: Failure) -> Outcome {
        self.work.stop().await;
        let is_key_dead =
            matches!(&failure, Failure::Refused(error) if error.code == Code::Unauthorized);
        if !is_key_dead {
            let _ = self.hand_back(&failure.to_string()).await;
        }
        Err(failure)
    }

    fn tell(&self, news: &str) {
        out::warn(&format!("{} {news}", self.job.todo.id));
    }
}
