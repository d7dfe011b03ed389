//! Finding a worker for each job, and replacing the workers that die.

use std::{io, sync::Mutex, thread::available_parallelism, time::Duration};

use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};

use super::{
    limits::{Limits, MAX_EXPR_BYTES, MIB},
    process::{Death, Outcome, WorkerProcess},
    turns::Turns,
    verdict::{Fault, FaultCause, Program, Verdict},
    wire::{Job, Report, Reporting, Step, encode_request},
};
use crate::base::{Code, EndpointId, OwnerId, Result, json};

/// How many workers a job may see die before it gives up.
const MAX_ATTEMPTS: usize = 4;
/// How long a job keeps trying when no worker can be started, as when descriptors have run out.
/// Forges wait 5 to 10 seconds for their answer.
const START_PATIENCE: Duration = Duration::from_secs(3);
const START_RETRY_DELAY: Duration = Duration::from_millis(50);
/// A worker keeps much of the memory that a larger input made it take, so it is then replaced.
const MAX_INPUT_FOR_REUSE: usize = MIB;

const NO_WORKER: &str =
    "the server cannot run rules at the moment; try again, or see its log for the cause";

pub struct Pool {
    /// A job owns its worker until it has the answer, and dropping the job kills the worker. So an
    /// idle worker is never in the middle of a job.
    idle: Mutex<Vec<WorkerProcess>>,
    turns: Turns,
}

impl Default for Pool {
    /// Starts no process until there is a job.
    fn default() -> Self {
        let cores = available_parallelism().map_or(2, usize::from);
        Self {
            idle: Mutex::default(),
            turns: Turns::new(cores.clamp(2, 8)),
        }
    }
}

impl Pool {
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the pool as one endpoint may use it.
    pub fn for_endpoint<'a>(
        &'a self,
        owner: &'a OwnerId,
        endpoint: &'a EndpointId,
    ) -> EndpointPool<'a> {
        EndpointPool {
            pool: self,
            owner,
            endpoint,
        }
    }

    /// Runs a job, and again in a new worker if its worker dies. Returns `None` if no worker could
    /// be had by `deadline`, or if they all died through no fault of the job.
    async fn run(&self, job: &Job<'_>, input: &[u8], deadline: Instant) -> Option<Outcome> {
        let limits = Limits::for_input(input.len());
        for attempt in 0..MAX_ATTEMPTS {
            let is_retry = attempt > 0;
            let mut worker = if is_retry {
                obtain(WorkerProcess::start, deadline).await?
            } else {
                obtain(|| self.idle_or_new_worker(), deadline).await?
            };
            let reporting = if is_retry {
                Reporting::EveryRule
            } else {
                Reporting::Sampled
            };
            let request = encode_request(job, input, reporting);
            match worker.run(&request, &limits).await {
                Ok(outcome @ Outcome::Finished(_)) if input.len() <= MAX_INPUT_FOR_REUSE => {
                    self.idle.lock().unwrap().push(worker);
                    return Some(outcome);
                }
                Ok(outcome) => return Some(outcome),
                Err(error) => match worker.end().await {
                    Death::Crashed(step) if is_retry => {
                        return Some(Outcome::Stopped(limits.memory_overrun(step)));
                    }
                    // Earlier jobs may have filled this worker's memory, so the crash must repeat
                    // in a new one before it counts against this job.
                    Death::Crashed(_) => {}
                    Death::Lost => tracing::warn!(%error, "lost a rule worker"),
                },
            }
        }
        None
    }

    fn idle_or_new_worker(&self) -> io::Result<WorkerProcess> {
        let idle_worker = self.idle.lock().unwrap().pop();
        match idle_worker {
            Some(worker) => Ok(worker),
            None => WorkerProcess::start(),
        }
    }
}

/// Calls `get_worker` until it succeeds, or until it has failed at or after `deadline`.
async fn obtain<T>(mut get_worker: impl FnMut() -> io::Result<T>, deadline: Instant) -> Option<T> {
    loop {
        match get_worker() {
            Ok(worker) => return Some(worker),
            Err(error) if Instant::now() >= deadline => {
                tracing::error!(%error, "cannot start a rule worker");
                return None;
            }
            Err(_) => sleep(START_RETRY_DELAY).await,
        }
    }
}

/// The pool, for the jobs of one endpoint.
#[derive(Clone, Copy)]
pub struct EndpointPool<'a> {
    pool: &'a Pool,
    owner: &'a OwnerId,
    endpoint: &'a EndpointId,
}

impl EndpointPool<'_> {
    /// Refuses an expression that cannot be a rule, or that is certain to fault or never to match.
    /// A refusal names `label` as its field.
    pub async fn check(self, label: &str, expr: &str) -> Result<()> {
        let checked = if expr.len() > MAX_EXPR_BYTES {
            Err(Code::InvalidExpression.because(format!(
                "the expression is {} bytes long and the limit is {MAX_EXPR_BYTES}; \
                 move long lists into params",
                expr.len()
            )))
        } else {
            match self.run(&Job::Check(expr.into()), &[]).await {
                Some(Outcome::Finished(Report::Checked(checked))) => checked,
                Some(Outcome::Stopped(_)) => Err(Code::InvalidExpression
                    .because("the expression is nested too deeply to compile")),
                Some(Outcome::Finished(_)) | None => {
                    return Err(Code::Unavailable.because(NO_WORKER));
                }
            }
        };
        checked.map_err(|error| error.in_field(label))
    }

    /// Runs the rules in order on `input`, which is JSON.
    pub async fn first_match(self, program: &Program, input: &[u8]) -> Verdict {
        if program.exprs.is_empty() {
            return Verdict::NoMatch;
        }
        let job = Job::Match {
            exprs: program.exprs.as_slice().into(),
            params: json::text(&program.params).into(),
        };
        match self.run(&job, input).await {
            Some(Outcome::Finished(Report::Decided(verdict))) => verdict,
            Some(Outcome::Stopped(overrun)) => Verdict::Fault {
                rule_index: match overrun.step {
                    Step::Prepare => 0,
                    Step::Rule(index) => index,
                },
                cause: overrun.cause,
                detail: Some(overrun.detail),
            },
            Some(Outcome::Finished(_)) | None => Verdict::Fault {
                rule_index: 0,
                cause: FaultCause::NoWorker,
                detail: Some(NO_WORKER.into()),
            },
        }
    }

    /// Runs the `subject` expression of a rule that has matched `input`. It has a rule's limits.
    pub async fn subject(
        self,
        expr: &str,
        params: &Map<String, Value>,
        input: &[u8],
    ) -> Result<Option<String>, Fault> {
        let job = Job::Subject {
            expr: expr.into(),
            params: json::text(params).into(),
        };
        match self.run(&job, input).await {
            Some(Outcome::Finished(Report::Named(named))) => named.map_err(|detail| Fault {
                cause: FaultCause::Error,
                detail,
            }),
            Some(Outcome::Stopped(overrun)) => Err(Fault {
                cause: overrun.cause,
                detail: overrun.detail,
            }),
            Some(Outcome::Finished(_)) | None => Err(Fault {
                cause: FaultCause::NoWorker,
                detail: NO_WORKER.into(),
            }),
        }
    }

    async fn run(self, job: &Job<'_>, input: &[u8]) -> Option<Outcome> {
        // The wait for a turn counts, so that jobs in a queue do not each wait the full time.
        let deadline = Instant::now() + START_PATIENCE;
        let _turn = self.pool.turns.wait(self.owner, self.endpoint).await;
        self.pool.run(job, input, deadline).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_worker_that_cannot_start_is_tried_again_until_the_deadline() {
        let out_of_descriptors = || Err(io::Error::from(rustix::io::Errno::MFILE));
        let mut tries = [out_of_descriptors(), out_of_descriptors(), Ok("a worker")].into_iter();
        let far_off = Instant::now() + Duration::from_secs(600);
        assert_eq!(
            obtain(|| tries.next().unwrap(), far_off).await,
            Some("a worker")
        );
        assert_eq!(obtain(out_of_descriptors, Instant::now()).await, None);
    }
}
