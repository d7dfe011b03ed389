//! The process between `work` and its command, which sees to it that nothing outlives the attempt.
//!
//! Its standard input is a socket. `work` sends one line, the command's input, and gets one back, the
//! [`Exit`]. When `work`'s side closes the keeper ends everything, and the kernel closes that side
//! however `work` dies.

use std::{
    collections::HashSet,
    ffi::{OsStr, OsString},
    fmt, fs,
    io::{self, Write},
    os::{fd::AsFd, unix::net},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use rustix::process::{self, Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    signal::unix::{SignalKind, signal},
    time::{Instant, sleep},
};

use crate::{
    base::json,
    cli::{Failure, Outcome},
};

pub const COMMAND: &str = "work-keeper";
pub const CONFIG: &str = "SWITCHBOARD_MCP_CONFIG";
/// Between SIGTERM and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    NotStarted(String),
}

impl Exit {
    pub const KILLED: Self = Self::Signal(Signal::KILL.as_raw());
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "ended by signal {signal}"),
            Self::NotStarted(why) => f.write_str(why),
        }
    }
}

pub async fn run(program: &OsStr, arguments: &[OsString]) -> Outcome {
    let mut socket = prepare()
        .map_err(|e| Failure::refused(format!("only `switchboard work` can run this: {e}")))?;
    let exit = watch(&mut socket, program, arguments).await;
    let exit = exit
        .unwrap_or_else(|e| Exit::NotStarted(format!("cannot start {}: {e}", program.display())));
    end_descendants().await;
    if let Some(config) = std::env::var_os(CONFIG) {
        let _ = fs::remove_file(&config);
        let _ = Path::new(&config).parent().map(fs::remove_dir);
    }
    let _ = socket.write_all(json::text(&exit).as_bytes()).await;
    process::kill_current_process_group(Signal::KILL).map_err(Failure::refused)
}

fn prepare() -> io::Result<BufReader<UnixStream>> {
    let socket = net::UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.peer_addr()?;
    socket.set_nonblocking(true)?;
    // A session of its own is a process group of its own, and has no terminal to write to or type on.
    process::setsid()?;
    // Handled and not ignored, since the command would inherit that.
    for kind in [
        SignalKind::terminate(),
        SignalKind::interrupt(),
        SignalKind::hangup(),
    ] {
        drop(signal(kind)?);
    }
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    Ok(BufReader::new(UnixStream::from_std(socket)?))
}

/// Runs the command until it exits or `work` hangs up.
async fn watch(
    socket: &mut BufReader<UnixStream>,
    program: &OsStr,
    arguments: &[OsString],
) -> io::Result<Exit> {
    let (mut input, mut deaths) = (Vec::new(), signal(SignalKind::child())?);
    socket.read_until(b'\n', &mut input).await?;
    if !input.ends_with(b"\n") {
        return Ok(Exit::KILLED);
    }
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .spawn()?;
    let (command, stdin) = (Pid::from_child(&child), child.stdin.take());
    std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    loop {
        tokio::select! {
            _ = deaths.recv() => {}
            _ = socket.read_u8() => return Ok(Exit::KILLED),
        }
        while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
            if pid == command {
                let signal = status.terminating_signal().map(Exit::Signal);
                return Ok(status
                    .exit_status()
                    .map(Exit::Code)
                    .or(signal)
                    .unwrap_or(Exit::KILLED));
            }
        }
    }
}

/// On Linux every orphan below this process becomes its child, so those that left the group are found too.
async fn end_descendants() {
    let (start, mut warned) = (Instant::now(), HashSet::new());
    let _ = process::kill_current_process_group(Signal::TERM);
    while has_children() && start.elapsed() < GRACE + Duration::from_secs(1) {
        for child in children() {
            if start.elapsed() >= GRACE {
                let _ = process::kill_process(child, Signal::KILL);
            } else if process::getpgid(Some(child)) != Ok(process::getpid()) && warned.insert(child)
            {
                let _ = process::kill_process(child, Signal::TERM);
            }
        }
        sleep(Duration::from_millis(20)).await;
    }
}

/// Reaps those that have died.
fn has_children() -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            left => return left.is_ok(),
        }
    }
}

/// Only this process reaps them, so none of these ids can pass to a stranger.
fn children() -> impl Iterator<Item = Pid> {
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            let parent: u32 = String::from_utf8_lossy(&stat)
                .rsplit_once(") ")?
                .1
                .split(' ')
                .nth(1)?
                .parse()
                .ok()?;
            (parent == std::process::id()).then_some(pid)
        })
}
