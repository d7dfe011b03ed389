//! The child process. One thread evaluates jobs, and the other samples the CPU clock and reports to
//! the server.
//!
//! Sampling keeps system calls out of a quick job. It errs only in a rule's favour: a step is
//! charged for the time between two samples only if it was running at both.

use std::{
    io::{self, BufReader, Read, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    process::{self, ExitCode},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, Thread},
    time::Duration,
};

use rustix::{
    process::{Resource, Rlimit, getrlimit, setrlimit},
    time::{ClockId, clock_gettime},
};

use super::{
    eval::Evaluator,
    limits::{Limits, STACK_BYTES},
    wire::{Header, Job, Progress, Report, Reporting, Step},
};
use crate::base::json;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(5);
const READ_BUFFER_BYTES: usize = 64 << 10;

/// Serves jobs from standard input until the server goes away.
pub fn worker_main() -> ExitCode {
    let meter = Arc::new(Meter {
        job: Mutex::new(None),
        sampler: thread::current(),
    });
    if forbid_core_dumps().is_ok() && start_evaluating(meter.clone()).is_ok() {
        meter.sample_until_server_ends();
    }
    ExitCode::FAILURE
}

/// A rule that overflows the stack would otherwise leave the payload on disk.
fn forbid_core_dumps() -> io::Result<()> {
    let none = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    Ok(setrlimit(Resource::Core, none)?)
}

/// Starts the thread that evaluates. It ends the process when it ends.
fn start_evaluating(meter: Arc<Meter>) -> io::Result<()> {
    let evaluate = move || match catch_unwind(AssertUnwindSafe(|| serve(&meter))) {
        Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => process::exit(0),
        _ => process::exit(1),
    };
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn::<_, ()>(evaluate)?;
    Ok(())
}

fn serve(meter: &Meter) -> io::Result<()> {
    let mut requests = BufReader::with_capacity(READ_BUFFER_BYTES, io::stdin().lock());
    let mut evaluator = Evaluator::default();
    let mut memory_cap = 0;
    loop {
        let header = Header::read(&mut requests)?;
        let allowed_memory = Limits::for_input(header.input_bytes).memory_bytes;
        if allowed_memory != memory_cap {
            cap_memory(allowed_memory as u64)?;
            memory_cap = allowed_memory;
        }
        let mut request = vec![0; header.job_bytes + header.input_bytes];
        requests.read_exact(&mut request)?;
        let (job, input) = request.split_at(header.job_bytes);

        meter.start_job();
        let result = match serde_json::from_slice(job)? {
            Job::Check(expr) => Report::Checked(evaluator.check(&expr)),
            Job::Match { exprs, params } => {
                let before_rule = |index| meter.start_rule(index, header.reporting);
                Report::Decided(evaluator.first_match(
                    &exprs,
                    params.as_bytes(),
                    input,
                    before_rule,
                ))
            }
            Job::Subject { expr, params } => {
                let before_run = || meter.start_rule(0, header.reporting);
                Report::Named(evaluator.subject(&expr, params.as_bytes(), input, before_run))
            }
        };
        meter.finish_job(&result)?;
    }
}

fn cap_memory(bytes: u64) -> io::Result<()> {
    let maximum = getrlimit(Resource::Data).maximum;
    let current = Some(bytes.min(maximum.unwrap_or(u64::MAX)));
    match setrlimit(Resource::Data, Rlimit { current, maximum }) {
        Err(error) if cfg!(target_os = "linux") => Err(error.into()),
        // macOS may refuse the limit. There, CPU time alone bounds what a rule can allocate.
        _ => Ok(()),
    }
}

/// Measures the running job, and writes its reports.
struct Meter {
    /// Reports are written under this lock, so that no progress can follow its job's result.
    job: Mutex<Option<RunningJob>>,
    sampler: Thread,
}

#[derive(Default)]
struct RunningJob {
    progress: Progress,
    last_sample: Option<Sample>,
}

struct Sample {
    step: Step,
    cpu_time: Duration,
}

impl Meter {
    fn start_job(&self) {
        *self.lock_job() = Some(RunningJob::default());
        self.sampler.unpark();
    }

    fn start_rule(&self, index: usize, reporting: Reporting) {
        let Some(job) = &mut *self.lock_job() else {
            return;
        };
        job.progress.step = Step::Rule(index);
        job.progress.in_step = Duration::ZERO;
        if reporting == Reporting::EveryRule {
            // If the server is gone, the next sample fails too, and that ends the process.
            send(&Report::Progress(job.progress)).ok();
        }
    }

    fn finish_job(&self, result: &Report) -> io::Result<()> {
        let mut job = self.lock_job();
        *job = None;
        send(result)
    }

    /// A report fails once the server is dead, however it died. That is what ends a worker which
    /// was left behind in an endless rule.
    fn sample_until_server_ends(&self) {
        while self.sample().is_ok() {
            thread::sleep(SAMPLE_INTERVAL);
            if self.lock_job().is_none() {
                thread::park();
            }
        }
    }

    fn sample(&self) -> io::Result<()> {
        let Some(job) = &mut *self.lock_job() else {
            return Ok(());
        };
        let clock = clock_gettime(ClockId::ProcessCPUTime);
        let cpu_time = Duration::try_from(clock).map_err(io::Error::other)?;
        let step = job.progress.step;
        let Some(previous) = job.last_sample.replace(Sample { step, cpu_time }) else {
            return Ok(());
        };
        let spent = cpu_time.saturating_sub(previous.cpu_time);
        if previous.step == step {
            job.progress.in_step += spent;
        }
        if previous.step != Step::Prepare {
            job.progress.in_rules += spent;
        }
        send(&Report::Progress(job.progress))
    }

    fn lock_job(&self) -> MutexGuard<'_, Option<RunningJob>> {
        self.job.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn send(report: &Report) -> io::Result<()> {
    let line = json::text(report) + "\n";
    io::stdout().write_all(line.as_bytes())
}
