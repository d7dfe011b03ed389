//! The child process. One thread evaluates; the other samples the CPU clock and tells the parent.
//!
//! Sampling keeps system calls out of a quick job. It errs only in the rule's favour: a step is charged for the time
//! between two samples only if it was running at both.

use std::io::{self, BufReader, Read, Write};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::eval::Evaluator;
use super::limits::{Limits, STACK_BYTES};
use super::wire::{self, Job, Progress, Report, Step};
use crate::base::json;

const TICK: Duration = Duration::from_millis(5);

/// The job in hand. Reports are written under this lock, so no progress can follow its job's result.
static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

#[derive(Default)]
struct Running {
    progress: Progress,
    /// The step and the CPU clock at the previous sample.
    sampled: Option<(Step, Duration)>,
}

/// Serves jobs from standard input until the parent goes away.
pub fn worker_main() -> ExitCode {
    let meter = thread::current();
    let evaluator = thread::Builder::new().stack_size(STACK_BYTES);
    if setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    )
    .is_err()
    {
        return ExitCode::FAILURE;
    }
    let started = evaluator.spawn(move || {
        let ended = std::panic::catch_unwind(|| serve(&meter));
        let parent_left =
            matches!(ended, Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof);
        std::process::exit(i32::from(!parent_left))
    });
    if started.is_ok() {
        // A report fails once the parent is dead, however it died. That is what ends an orphan in an endless rule.
        while sample().is_ok() {
            thread::sleep(TICK);
            if running().is_none() {
                thread::park();
            }
        }
    }
    ExitCode::FAILURE
}

fn serve(meter: &Thread) -> io::Result<()> {
    let mut stdin = BufReader::with_capacity(64 * 1024, io::stdin().lock());
    let mut evaluator = Evaluator::default();
    let mut memory = 0;
    loop {
        let [job_len, params_len, input_len] = wire::read_lengths(&mut stdin)?;
        let allowed = Limits::for_input(input_len).memory;
        if std::mem::replace(&mut memory, allowed) != allowed {
            cap_memory(allowed)?;
        }
        let mut request = vec![0; job_len + params_len + input_len];
        stdin.read_exact(&mut request)?;
        let (job, rest) = request.split_at(job_len);
        let (params, input) = rest.split_at(params_len);

        *running() = Some(Running::default());
        meter.unpark();
        let result = match serde_json::from_slice(job)? {
            Job::Check(expr) => Report::Checked(evaluator.check(&expr)),
            Job::Match { exprs, announce } => {
                Report::Decided(
                    evaluator.first_match(&exprs, params, input, |rule| enter(rule, announce)),
                )
            }
        };
        let mut running = running();
        *running = None;
        send(&result)?;
    }
}

fn enter(rule: usize, announce: bool) {
    if let Some(Running { progress, .. }) = &mut *running() {
        progress.step = Step::Rule(rule);
        progress.in_step = Duration::ZERO;
        if announce {
            // Without a parent the next sample fails too, and ends the process.
            send(&Report::Progress(*progress)).ok();
        }
    }
}

fn sample() -> io::Result<()> {
    let Some(Running { progress, sampled }) = &mut *running() else {
        return Ok(());
    };
    let now =
        Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).map_err(io::Error::other)?;
    let Some((step, then)) = sampled.replace((progress.step, now)) else {
        return Ok(());
    };
    let spent = now.saturating_sub(then);
    if step == progress.step {
        progress.in_step += spent;
    }
    if step != Step::Prepare {
        progress.in_rules += spent;
    }
    send(&Report::Progress(*progress))
}

fn cap_memory(bytes: u64) -> io::Result<()> {
    let maximum = getrlimit(Resource::Data).maximum;
    let current = Some(maximum.map_or(bytes, |maximum| maximum.min(bytes)));
    match setrlimit(Resource::Data, Rlimit { current, maximum }) {
        // macOS may refuse the limit. There, CPU time alone bounds what a rule can allocate.
        Err(error) if cfg!(target_os = "linux") => Err(error.into()),
        _ => Ok(()),
    }
}

fn running() -> MutexGuard<'static, Option<Running>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn send(report: &Report) -> io::Result<()> {
    io::stdout().write_all((json::text(report) + "\n").as_bytes())
}
