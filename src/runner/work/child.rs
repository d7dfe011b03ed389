//! Starts the command under a reaper, and ends it.

use std::{
    ffi::OsString,
    fs::Permissions,
    io,
    os::{
        fd::OwnedFd,
        unix::{fs::PermissionsExt, net},
    },
    path::PathBuf,
    process::Stdio,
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

use super::{environment, job::Job, options::Options, output::Output};
use crate::{
    base::{Secret, files, json},
    client::variables,
    endpoints::Reveal,
    runner::{
        console::Console,
        reaper::{self, Exit},
    },
};

/// How long the reaper may take beyond its grace, before it is killed itself.
const REAPER_MARGIN: Duration = Duration::from_secs(2);

/// What all runs of the command have in common.
pub struct Program {
    command: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    console: Console,
    runs_side_by_side: bool,
}

/// One run of the command.
pub struct Child {
    reaper: tokio::process::Child,
    socket: UnixStream,
    output: Output,
    _config: McpConfig,
}

/// A private `.mcp.json` with the todo token, which is removed when this is dropped.
struct McpConfig {
    path: PathBuf,
    _folder: TempDir,
}

impl Program {
    pub fn new(options: &Options, console: Console) -> Self {
        Self {
            command: options.command.clone(),
            environment: environment::without_secrets(&options.server_secrets),
            console,
            runs_side_by_side: options.slots() > 1,
        }
    }

    /// Starts the reaper, which starts the command once [`Child::run`] has given it its input.
    pub fn start(&self, job: &Job, mcp_url: &str) -> io::Result<Child> {
        let todo_token = &job.claim.todo_token;
        let config = McpConfig::write(mcp_url, todo_token)?;
        let (our_socket, reapers_socket) = net::UnixStream::pair()?;
        our_socket.set_nonblocking(true)?;
        let socket = UnixStream::from_std(our_socket)?;
        let mut reaper = Command::new(files::this_program()?)
            .arg0("switchboard")
            .args([reaper::SUBCOMMAND, "--"])
            .args(&self.command)
            .env_clear()
            .envs(self.environment.iter().cloned())
            .env(variables::MCP_URL, mcp_url)
            .env(variables::ENDPOINT_TOKEN, todo_token.expose())
            .env(variables::TODO_ID, job.id().to_string())
            .env(reaper::MCP_CONFIG, &config.path)
            .stdin(OwnedFd::from(reapers_socket))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;

        // The notes of `work` itself go to standard error, so a command's lines always have a
        // label there.
        let label = format!("{} | ", job.id());
        let stdout_label = if self.runs_side_by_side { &label } else { "" };
        let mut output = Output::new(todo_token.clone());
        if let Some(pipe) = reaper.stdout.take() {
            output.relay(pipe, &self.console.stdout, stdout_label);
        }
        if let Some(pipe) = reaper.stderr.take() {
            output.relay(pipe, &self.console.stderr, &label);
        }
        Ok(Child {
            reaper,
            socket,
            output,
            _config: config,
        })
    }
}

impl McpConfig {
    fn write(mcp_url: &str, todo_token: &Secret) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("switchboard-work-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let path = folder.path().join(".mcp.json");
        let config = Reveal::of(mcp_url, todo_token.clone()).mcp_json;
        files::write_private(&path, &json::text(&config))
            .map_err(|error| io::Error::other(error.message()))?;
        Ok(Self {
            path,
            _folder: folder,
        })
    }
}

impl Child {
    /// Gives the command its line of input, and waits until it and all that it started are gone.
    pub async fn run(&mut self, input: &str) -> Exit {
        let _ = self.socket.write_all(input.as_bytes()).await;
        self.read_exit().await
    }

    async fn read_exit(&mut self) -> Exit {
        let mut report = Vec::new();
        let _ = self.socket.read_to_end(&mut report).await;
        serde_json::from_slice(&report).unwrap_or(Exit::KILLED)
    }

    /// Ends whatever still runs, shows the rest of the output for up to `drain_time`, and returns
    /// the end of that output.
    pub async fn finish(mut self, drain_time: Duration) -> String {
        let _ = self.socket.shutdown().await;
        let _ = timeout(reaper::GRACE + REAPER_MARGIN, self.read_exit()).await;
        // The reaper itself may have been stopped or killed, so its group is killed from here too.
        // Until the reaper has been waited for, its id names no other group.
        if let Some(id) = self.reaper.id()
            && let Some(group) = Pid::from_raw(id.cast_signed())
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = self.reaper.kill().await;
        self.output.finish(drain_time).await
    }
}
