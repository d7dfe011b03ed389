//! The parent's side: start workers, share them fairly, and kill the one that passes a limit.

use std::collections::HashMap;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use rustix::process::Signal;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::limits::{Limits, MAX_EXPR_BYTES, MIB};
use super::wire::{self, Job, Report, Step};
use super::{FaultCause, Program, Verdict};
use crate::base::{Code, Error, OwnerId, Result, files, json};

/// A running worker reports every few milliseconds. One this quiet has been stopped, which is no rule's fault.
const SILENCE: Duration = Duration::from_secs(10);
const ATTEMPTS: usize = 4;

pub struct Pool {
    idle: Mutex<Vec<Worker>>,
    /// One permit a worker, granted in order of arrival.
    workers: Semaphore,
    /// An owner queues here first, and so never holds or awaits more than `share` of `workers`.
    owners: Mutex<HashMap<OwnerId, Weak<Semaphore>>>,
    share: usize,
}

enum Outcome {
    Done(Report),
    Stopped {
        step: Step,
        cause: FaultCause,
        detail: String,
    },
}

impl Pool {
    /// Starts no process until there is a job.
    pub fn new() -> Self {
        let share = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
        Self {
            idle: Mutex::default(),
            workers: Semaphore::new(share + 1),
            owners: Mutex::default(),
            share,
        }
    }

    /// Refuses an expression that cannot be a rule, in a message that starts with `label`.
    pub async fn check(&self, owner: &OwnerId, label: &str, expr: &str) -> Result<()> {
        let checked = if expr.len() > MAX_EXPR_BYTES {
            Err(Code::InvalidExpression.because(format!(
                "the expression is {} bytes long and the limit is {MAX_EXPR_BYTES}; move long lists into params",
                expr.len()
            )))
        } else {
            match self
                .run(owner, 0, |_| {
                    wire::request(&Job::Check(expr.into()), &[], &[])
                })
                .await?
            {
                Outcome::Done(Report::Checked(checked)) => checked,
                Outcome::Done(_) => return Err(mismatch()),
                Outcome::Stopped { .. } => Err(Code::InvalidExpression
                    .because("the expression is nested too deeply to compile")),
            }
        };
        checked.map_err(|error| error.code.because(format!("{label}: {}", error.message())))
    }

    /// Runs the rules in order on `input`, which is JSON. Fails only when no worker can be had.
    pub async fn first_match(
        &self,
        owner: &OwnerId,
        program: &Program,
        input: &[u8],
    ) -> Result<Verdict> {
        if program.exprs.is_empty() {
            return Ok(Verdict::NoMatch);
        }
        let params = json::text(&program.params);
        let request = |announce| {
            wire::request(
                &Job::Match {
                    exprs: program.exprs.as_slice().into(),
                    announce,
                },
                params.as_bytes(),
                input,
            )
        };
        match self.run(owner, input.len(), request).await? {
            Outcome::Done(Report::Decided(verdict)) => Ok(verdict),
            Outcome::Done(_) => Err(mismatch()),
            Outcome::Stopped {
                step,
                cause,
                detail,
            } => {
                let rule_index = if let Step::Rule(index) = step {
                    index
                } else {
                    0
                };
                Ok(Verdict::Fault {
                    rule_index,
                    cause,
                    detail: Some(detail),
                })
            }
        }
    }

    /// The worker belongs to this future until it has answered. Dropping the future kills it, so a worker in `idle`
    /// is never in the middle of a job.
    async fn run(
        &self,
        owner: &OwnerId,
        input_len: usize,
        request: impl Fn(bool) -> Vec<u8>,
    ) -> Result<Outcome> {
        let share = self.share_of(owner);
        let _turn = share.acquire().await.map_err(Error::internal)?;
        let _slot = self.workers.acquire().await.map_err(Error::internal)?;
        let limits = Limits::for_input(input_len);

        for attempt in 0..ATTEMPTS {
            // A death counts against the job only when it repeats in a new worker that announces its steps.
            let retry = attempt > 0;
            let used = if retry { None } else { lock(&self.idle).pop() };
            let mut worker = used.map_or_else(Worker::start, Ok).map_err(|error| {
                tracing::error!(%error, "cannot start a rule worker");
                unavailable()
            })?;
            match worker.exchange(&request(retry), &limits).await {
                Ok(outcome) => {
                    // A process keeps much of the memory that a large input made it take.
                    if matches!(outcome, Outcome::Done(_)) && input_len <= MIB {
                        lock(&self.idle).push(worker);
                    }
                    return Ok(outcome);
                }
                Err(error) => {
                    let step = worker.step;
                    if !worker.crashed().await {
                        tracing::warn!(%error, "lost a rule worker");
                    } else if retry {
                        let what = if step == Step::Prepare {
                            "reading the input"
                        } else {
                            "the rule"
                        };
                        let detail = format!(
                            "{what} needed over {} MiB or nested too deeply",
                            limits.memory >> 20
                        );
                        return Ok(Outcome::Stopped {
                            step,
                            cause: FaultCause::BudgetExhausted,
                            detail,
                        });
                    }
                }
            }
        }
        Err(unavailable())
    }

    fn share_of(&self, owner: &OwnerId) -> Arc<Semaphore> {
        let mut owners = lock(&self.owners);
        owners
            .get(owner)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                owners.retain(|_, share| share.strong_count() > 0);
                let share = Arc::new(Semaphore::new(self.share));
                owners.insert(owner.clone(), Arc::downgrade(&share));
                share
            })
    }
}

struct Worker {
    child: Child,
    requests: ChildStdin,
    reports: Lines<BufReader<ChildStdout>>,
    /// The step last reported.
    step: Step,
}

impl Worker {
    fn start() -> io::Result<Self> {
        let mut child = Command::new(files::this_program()?)
            .arg0("switchboard")
            .arg("rule-worker")
            .env_clear()
            // The allocator would set aside 1 GiB before the worker caps its memory, and that would escape the cap.
            .env("MIMALLOC_ARENA_RESERVE", "32MiB")
            // Out of reach of Ctrl-C, since the server finishes its deliveries before it stops.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // A panic's message could quote the payload.
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        let (requests, reports) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            child,
            requests,
            reports: BufReader::new(reports).lines(),
            step: Step::Prepare,
        })
    }

    async fn exchange(&mut self, request: &[u8], limits: &Limits) -> io::Result<Outcome> {
        self.step = Step::Prepare;
        timeout(SILENCE, self.requests.write_all(request)).await??;
        loop {
            let line = timeout(SILENCE, self.reports.next_line())
                .await??
                .ok_or(io::ErrorKind::UnexpectedEof)?;
            let progress =
                match serde_json::from_str(&line).map_err(|_| io::ErrorKind::InvalidData)? {
                    Report::Progress(progress) => progress,
                    result => return Ok(Outcome::Done(result)),
                };
            self.step = progress.step;
            if let Some((cause, detail)) = limits.passed(&progress) {
                return Ok(Outcome::Stopped {
                    step: progress.step,
                    cause,
                    detail,
                });
            }
        }
    }

    /// Ends the process, and says whether it had already died as one does that runs out of memory or stack.
    async fn crashed(mut self) -> bool {
        self.child.start_kill().ok();
        let Ok(Ok(status)) = timeout(SILENCE, self.child.wait()).await else {
            return false;
        };
        [Signal::ABORT, Signal::SEGV, Signal::BUS]
            .iter()
            .any(|crash| status.signal() == Some(crash.as_raw()))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unavailable() -> Error {
    Code::Unavailable.because(
        "the server cannot run rules at the moment; try again, or see its log for the cause",
    )
}

fn mismatch() -> Error {
    tracing::error!("a rule worker answered a question that it was not asked");
    unavailable()
}
