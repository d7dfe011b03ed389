//! One attempt at a todo, from the start of its command to the report that the server gets.

use std::{fmt, time::Duration};

use serde::de::IgnoredAny;
use tokio::time::sleep;

use super::{
    child::Child,
    job::Job,
    lease::{Lease, LeaseEnd, has_attempt_ended},
    output::tail,
    worker::Worker,
};
use crate::{
    access::Verb,
    base::{Code, text::one_line},
    client::{ClientError, ClientResult},
    runner::reaper::Exit,
    todos::{LONGEST_SUMMARY, Outcome, Report},
};

/// The exit code that hands a todo back. It is `EX_TEMPFAIL` of sysexits.h.
const TRY_LATER: i32 = 75;
/// How long a `work` that is stopping tries to reach the server.
const LAST_REPORT_TIME: Duration = Duration::from_secs(3);
/// How long output that is still in the pipes gets to be shown, once the command has gone.
const DRAIN_TIME: Duration = Duration::from_secs(5);
const DRAIN_TIME_WHEN_STOPPING: Duration = Duration::from_millis(500);

/// Whether a claim counts as a todo that was worked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Taken,
    /// The lease was lost before the command could start.
    Missed,
}

/// What ended the command.
enum Ending {
    Exited(Exit),
    TimedOut,
    Shutdown,
    Lease(LeaseEnd),
}

/// What the server is told.
struct Verdict {
    outcome: Outcome,
    /// For the note on standard error.
    cause: String,
    summary: String,
}

impl Verdict {
    fn of_exit(exit: &Exit, output: String) -> Self {
        let outcome = match exit {
            Exit::Code(0) => Outcome::Completed,
            Exit::Code(TRY_LATER) => Outcome::Released,
            _ => Outcome::Failed,
        };
        let cause = exit.to_string();
        // A command that chose its exit code is taken to have said why.
        let has_said_why = matches!(exit, Exit::Code(_)) && !output.is_empty();
        if outcome == Outcome::Completed || has_said_why {
            return Self {
                outcome,
                cause,
                summary: output,
            };
        }
        Self::with_cause_in_summary(outcome, cause, &output)
    }

    fn with_cause_in_summary(outcome: Outcome, cause: String, output: &str) -> Self {
        let summary = format!("{output}\n({cause})");
        Self {
            outcome,
            cause,
            summary: tail(summary.trim(), LONGEST_SUMMARY).to_owned(),
        }
    }
}

pub struct Attempt<'a> {
    worker: &'a Worker,
    job: &'a Job,
    lease: Lease<'a>,
}

impl<'a> Attempt<'a> {
    pub fn new(worker: &'a Worker, job: &'a Job) -> Self {
        Self {
            worker,
            job,
            lease: Lease::new(worker, job),
        }
    }

    /// Runs the command, and reports how it ended. An error means that `work` cannot go on.
    pub async fn run(&self) -> ClientResult<Turn> {
        let title = one_line(&self.job.claim.todo.title, 400);
        self.note(format!("claimed: {title}"));
        let confirmed = tokio::select! {
            biased;
            () = self.worker.shutdown.claims_must_stop() => Err(Ending::Shutdown),
            confirmed = self.lease.confirm() => confirmed.map_err(Ending::Lease),
        };
        match confirmed {
            Ok(()) => self.run_command().await?,
            Err(Ending::Lease(end @ (LeaseEnd::Ended { .. } | LeaseEnd::Lapsed))) => {
                self.note(format!("{end}; its command was not started"));
                return Ok(Turn::Missed);
            }
            Err(ending) => self.settle(ending, String::new()).await?,
        }
        Ok(Turn::Taken)
    }

    async fn run_command(&self) -> ClientResult<()> {
        let mcp_url = self.worker.connection.client().url;
        let mut child = match self.worker.program.start(self.job, mcp_url.as_str()) {
            Ok(child) => child,
            Err(error) => {
                let cause = format!("cannot start the command: {error}");
                return self.give_up(ClientError::refused(cause)).await;
            }
        };
        let ending = self.wait_for_ending(&mut child).await;
        let output = self.clean_up(child, &ending).await;
        self.settle(ending, output).await
    }

    async fn wait_for_ending(&self, child: &mut Child) -> Ending {
        let shutdown = &self.worker.shutdown;
        tokio::select! {
            biased;
            () = shutdown.commands_must_stop() => Ending::Shutdown,
            exit = child.run(&self.job.input) => match exit {
                // A service manager may have signalled the command too, which is not the todo's
                // fault.
                Exit::Code(1..) | Exit::Signal(_) if shutdown.has_begun() => Ending::Shutdown,
                exit => Ending::Exited(exit),
            },
            () = sleep(self.worker.options.timeout.duration()) => Ending::TimedOut,
            end = self.lease.keep() => Ending::Lease(end),
        }
    }

    /// Ends every process of the attempt, and returns the end of their output.
    async fn clean_up(&self, child: Child, ending: &Ending) -> String {
        let drain_time = if self.worker.shutdown.has_begun() {
            DRAIN_TIME_WHEN_STOPPING
        } else {
            DRAIN_TIME
        };
        // A command may be slow to end, and the lease must last until the server has the report.
        let keep_lease = async {
            if !matches!(ending, Ending::Lease(_)) {
                self.lease.keep().await;
            }
            std::future::pending().await
        };
        tokio::select! {
            output = child.finish(drain_time) => output,
            never = keep_lease => never,
        }
    }

    async fn settle(&self, ending: Ending, output: String) -> ClientResult<()> {
        match ending {
            Ending::Exited(Exit::NotStarted(cause)) => {
                self.give_up(ClientError::refused(cause)).await
            }
            Ending::Exited(exit) => self.report(Verdict::of_exit(&exit, output)).await,
            Ending::TimedOut => {
                let cause = format!("timed out after {}", self.worker.options.timeout);
                let verdict = Verdict::with_cause_in_summary(Outcome::Failed, cause, &output);
                self.report(verdict).await
            }
            Ending::Shutdown => {
                self.worker.shutdown.begin().await;
                self.hand_back("the worker was stopped").await
            }
            Ending::Lease(LeaseEnd::Refused(error)) => self.give_up(error).await,
            Ending::Lease(end) => {
                self.note(format!("{end}; its command was ended"));
                if let LeaseEnd::Ended {
                    outcome: Some(outcome),
                    ..
                } = end
                {
                    self.worker.record(outcome);
                }
                Ok(())
            }
        }
    }

    async fn report(&self, verdict: Verdict) -> ClientResult<()> {
        if verdict.outcome == Outcome::Released {
            // The pause starts before the release. Otherwise a claim that is already waiting
            // would run the same todo again at once.
            self.worker.record(Outcome::Released);
            self.close(&verdict).await?;
            return Ok(());
        }
        match self.close(&verdict).await {
            Ok(outcome) => {
                self.worker.record(outcome);
                Ok(())
            }
            Err(error @ ClientError::Refused(_)) => self.give_up(error).await,
            Err(error) => Err(error),
        }
    }

    /// Releases a todo that was not at fault, which costs it no attempt.
    pub async fn hand_back(&self, cause: &str) -> ClientResult<()> {
        let verdict = Verdict {
            outcome: Outcome::Released,
            cause: cause.to_owned(),
            summary: cause.to_owned(),
        };
        self.close(&verdict).await?;
        Ok(())
    }

    /// Stops `work` because of `error`, and hands the todo back if the key still works.
    async fn give_up(&self, error: ClientError) -> ClientResult<()> {
        self.worker.shutdown.begin().await;
        if error.code() != Some(Code::Unauthorized) {
            let _ = self.hand_back(&error.to_string()).await;
        }
        Err(error)
    }

    /// Ends the attempt on the server, unless `work` is stopping and cannot reach it in time.
    async fn close(&self, verdict: &Verdict) -> ClientResult<Outcome> {
        let out_of_time = async {
            self.worker.shutdown.commands_must_stop().await;
            sleep(LAST_REPORT_TIME).await;
        };
        tokio::select! {
            outcome = self.send_verdict(verdict) => outcome,
            () = out_of_time => Err(ClientError::Unreachable(format!(
                "the server could not be told that {} was {}; \
                 it will be ready again when its lease ends",
                self.job.id(),
                verdict.outcome
            ))),
        }
    }

    /// Returns the outcome that stands, which is an earlier one if the attempt had already ended.
    async fn send_verdict(&self, verdict: &Verdict) -> ClientResult<Outcome> {
        let Verdict {
            outcome,
            cause,
            summary,
        } = verdict;
        let verb = match outcome {
            Outcome::Completed => Verb::Complete,
            Outcome::Failed => Verb::Fail,
            _ => Verb::Release,
        };
        let mut report = Report {
            id: self.job.id().clone(),
            summary: None,
            artifact: None,
            lease_token: Some(self.job.claim.lease_token.clone()),
        };
        if !summary.is_empty() {
            report.summary = Some(summary.clone());
        }
        match self.worker.connection.call(verb, &report).await {
            Ok(IgnoredAny) => {
                self.note(format!("{outcome} ({cause})"));
                Ok(*outcome)
            }
            Err(error) if has_attempt_ended(&error) => {
                let earlier = self.lease.recorded_outcome().await;
                let how = match earlier {
                    Some(earlier) => format!(" as {earlier}"),
                    None => String::new(),
                };
                self.note(format!("had already ended{how}, which stands ({cause})"));
                Ok(earlier.unwrap_or(*outcome))
            }
            Err(error) => Err(error),
        }
    }

    fn note(&self, news: impl fmt::Display) {
        self.worker
            .console
            .note(format!("{} {news}", self.job.id()));
    }
}
