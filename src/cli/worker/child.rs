//! `work`'s hold on one run of the command.

use std::{
    ffi::OsString,
    fs::Permissions,
    io,
    os::{
        fd::OwnedFd,
        unix::{fs::PermissionsExt, net},
    },
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
    process::Command,
    time::timeout,
};

use super::{
    attempt::Job,
    environment,
    keeper::{self, Exit},
    output::Output,
};
use crate::{
    base::{files, json},
    cli::{env_file, out},
    endpoints::Reveal,
};

/// What every run has in common.
pub struct Program {
    command: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    side_by_side: bool,
}

pub struct Child {
    keeper: tokio::process::Child,
    socket: UnixStream,
    output: Output,
    _config_folder: TempDir,
}

impl Program {
    pub fn new(command: Vec<OsString>, side_by_side: bool) -> Self {
        Self {
            command,
            environment: environment::without_secrets(),
            side_by_side,
        }
    }

    pub fn start(&self, job: &Job, mcp_url: &str) -> io::Result<Child> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix("switchboard-work-")
            .permissions(private)
            .tempdir()?;
        let config = folder.path().join(".mcp.json");
        files::write_private(
            &config,
            &json::text(&Reveal::of(mcp_url, job.todo_token.clone()).mcp_json),
        )
        .map_err(|e| io::Error::other(e.message()))?;

        // `work`'s own lines go to standard error, so a child's are always marked there.
        let (label, mut output) = (format!("{} | ", job.todo.id), Output::default());
        let stdout_label = if self.side_by_side {
            label.clone()
        } else {
            String::new()
        };
        let (ours, theirs) = net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let keeper = Command::new(files::this_program()?)
            .arg0("switchboard")
            .args([keeper::COMMAND, "--"])
            .args(&self.command)
            .env_clear()
            .envs(self.environment.iter().cloned())
            .env(env_file::URL, mcp_url)
            .env(env_file::TOKEN, job.todo_token.expose())
            .env("SWITCHBOARD_TODO_ID", job.todo.id.to_string())
            .env(keeper::CONFIG, config)
            .stdin(OwnedFd::from(theirs))
            .stdout(output.pipe(stdout_label, &job.todo_token, out::print)?)
            .stderr(output.pipe(label, &job.todo_token, out::warn)?)
            .spawn()?;
        Ok(Child {
            keeper,
            socket: UnixStream::from_std(ours)?,
            output,
            _config_folder: folder,
        })
    }
}

impl Child {
    /// Gives the command its line of input, and waits until it and all that it started are gone.
    pub async fn run(&mut self, input: &str) -> Exit {
        let _ = self.socket.write_all(input.as_bytes()).await;
        self.report().await
    }

    async fn report(&mut self) -> Exit {
        let mut report = Vec::new();
        let _ = self.socket.read_to_end(&mut report).await;
        serde_json::from_slice(&report).unwrap_or(Exit::KILLED)
    }

    /// Ends whatever still runs, and gives the end of the output.
    pub async fn finish(mut self) -> String {
        let _ = self.socket.shutdown().await;
        let _ = timeout(keeper::GRACE + Duration::from_secs(2), self.report()).await;
        // For a keeper that was stopped or killed. Until it is reaped, its id names no other group.
        if let Some(group) = self
            .keeper
            .id()
            .and_then(|id| Pid::from_raw(id.cast_signed()))
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = self.keeper.kill().await;
        self.output.end().await
    }
}
