//! The server's handle on one rule worker.

use std::{io, os::unix::process::ExitStatusExt, process::Stdio, time::Duration};

use rustix::process::Signal;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use super::{
    limits::{Limits, Overrun},
    wire::{Report, Step},
};
use crate::base::files;

/// A running worker reports every few milliseconds. One that is quiet for this long has been
/// stopped from outside, which is no rule's fault.
const MAX_SILENCE: Duration = Duration::from_secs(10);
/// The signals that end a process which runs out of memory or stack.
const CRASH_SIGNALS: [Signal; 3] = [Signal::ABORT, Signal::SEGV, Signal::BUS];

/// Dropping it kills the process.
pub struct WorkerProcess {
    child: Child,
    requests: ChildStdin,
    reports: Lines<BufReader<ChildStdout>>,
    last_step: Step,
}

pub enum Outcome {
    Finished(Report),
    Stopped(Overrun),
}

/// How a worker ended that did not answer.
pub enum Death {
    /// It ran out of memory or stack, and had last reported this step.
    Crashed(Step),
    /// It was killed or stopped from outside.
    Lost,
}

impl WorkerProcess {
    pub fn start() -> io::Result<Self> {
        let mut child = Command::new(files::this_program()?)
            .arg0("switchboard")
            .arg("rule-worker")
            .env_clear()
            // The allocator would otherwise set aside 1 GiB before the worker caps its memory, and
            // that would escape the cap.
            .env("MIMALLOC_ARENA_RESERVE", "32MiB")
            // Ctrl-C must not reach it, since the server finishes its deliveries before it stops.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // A panic's message could quote the payload.
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        let requests = child.stdin.take().expect("standard input is piped");
        let reports = child.stdout.take().expect("standard output is piped");
        Ok(Self {
            child,
            requests,
            reports: BufReader::new(reports).lines(),
            last_step: Step::Prepare,
        })
    }

    /// Sends a request, and follows its progress to a result or a limit. After anything but
    /// [`Outcome::Finished`], the worker must not be used again.
    pub async fn run(&mut self, request: &[u8], limits: &Limits) -> io::Result<Outcome> {
        self.last_step = Step::Prepare;
        timeout(MAX_SILENCE, self.requests.write_all(request)).await??;
        loop {
            let progress = match self.next_report().await? {
                Report::Progress(progress) => progress,
                result => return Ok(Outcome::Finished(result)),
            };
            self.last_step = progress.step;
            if let Some(overrun) = limits.time_overrun(&progress) {
                return Ok(Outcome::Stopped(overrun));
            }
        }
    }

    async fn next_report(&mut self) -> io::Result<Report> {
        let line = timeout(MAX_SILENCE, self.reports.next_line()).await??;
        let line = line.ok_or(io::ErrorKind::UnexpectedEof)?;
        // The parser's own error could quote the line, and so the payload.
        serde_json::from_str(&line).map_err(|_| io::ErrorKind::InvalidData.into())
    }

    /// Ends a worker that did not answer, and says whether it had already crashed.
    pub async fn end(mut self) -> Death {
        self.child.start_kill().ok();
        if let Ok(Ok(status)) = timeout(MAX_SILENCE, self.child.wait()).await
            && let Some(signal) = status.signal()
            && CRASH_SIGNALS.map(Signal::as_raw).contains(&signal)
        {
            return Death::Crashed(self.last_step);
        }
        Death::Lost
    }
}
