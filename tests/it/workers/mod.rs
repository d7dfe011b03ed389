//! `switchboard work`, `switchboard bridge`, and what holds for every command.

mod bridge;
mod cancel;
mod children;
mod conventions;
mod env_file;
mod hijack;
mod supervisor;

use std::{
    fs::{self, File},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use tokio::process::{Child, Command};

use crate::harness::*;

/// A server, and an endpoint whose key is in `endpoint.env`. Children run in the server's home folder.
struct Fixture {
    server: Server,
    endpoint: Endpoint,
}

impl Fixture {
    async fn new() -> Self {
        Self::with(json!({})).await
    }

    async fn with(terms: Value) -> Self {
        let server = Server::start().await;
        let fixture = Self {
            endpoint: server.vend(terms).await,
            server,
        };
        fixture.save_key();
        fixture
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.server.home().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.server.home().join(name)).unwrap_or_default()
    }

    fn save_key(&self) {
        let Endpoint { url, token, .. } = &self.endpoint;
        self.write(
            "endpoint.env",
            format!("SWITCHBOARD_MCP_URL={url}\nSWITCHBOARD_ENDPOINT_TOKEN={token}\n"),
        );
    }

    /// Ends the key that is in the file, and leaves the file alone.
    async fn rotate(&mut self) {
        let rotated = self
            .server
            .api(
                &format!("POST /endpoints/{}/rotate", self.endpoint.slug),
                json!({}),
            )
            .await
            .ok();
        self.endpoint.token = text(&rotated["token"]);
    }

    async fn add_todo(&self) -> String {
        self.endpoint.deliver(json!({"title": "Disk full"})).await
    }

    /// `work` with a shell script, which finds the binary in `$SB`.
    fn work(&self, flags: &str, script: &str) -> Command {
        let mut work = self.server.command(&["work", "--env-file", "endpoint.env"]);
        work.args(flags.split_whitespace())
            .args(["--", "sh", "-c", script]);
        work.env("SB", env!("CARGO_BIN_EXE_switchboard"))
            .env("TMPDIR", self.server.home());
        work
    }

    async fn run(&self, flags: &str, script: &str) -> Ran {
        run(&mut self.work(flags, script), b"").await
    }

    /// In the background, with its standard error in the file `stderr`.
    fn start(&self, flags: &str, script: &str) -> Child {
        let stderr = File::create(self.server.home().join("stderr")).unwrap();
        self.work(flags, script)
            .stdout(Stdio::null())
            .stderr(stderr)
            .spawn()
            .unwrap()
    }

    async fn wait_for_stderr(&self, words: &str) {
        eventually(words, async || {
            self.read("stderr").contains(words).then_some(())
        })
        .await;
    }

    async fn todo(&self, id: &str) -> Value {
        self.endpoint.ok("get_todo", json!({"id": id})).await
    }

    /// The outcomes of a todo's attempts, oldest first.
    async fn outcomes(&self, id: &str) -> Vec<String> {
        let todo = self.todo(id).await;
        let attempts = todo["attempts"].as_array().unwrap().iter().rev();
        attempts
            .map(|attempt| attempt["outcome"].as_str().unwrap_or("open").into())
            .collect()
    }

    async fn wait_until_done(&self, id: &str) {
        eventually("the todo done", async || {
            (self.todo(id).await["state"] == "done").then_some(())
        })
        .await;
    }

    /// The processes that children have listed in the file `pids`, once there are so many.
    async fn pids(&self, count: usize) -> Vec<Pid> {
        let listed = || {
            self.read("pids")
                .lines()
                .map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap())
                .collect()
        };
        eventually("the children running", async || {
            Some(listed()).filter(|pids: &Vec<_>| pids.len() == count)
        })
        .await
    }

    /// Whether these processes are gone, and every MCP config too.
    fn has_cleaned_up(&self, pids: &[Pid]) -> bool {
        let mut names = fs::read_dir(self.server.home())
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        pids.iter().all(|pid| test_kill_process(*pid).is_err())
            && !names.any(|name| name.to_string_lossy().starts_with("switchboard-work-"))
    }
}

/// An integer that fits neither 64 bits nor a double.
const LONG_NUMBER: &str = "123456789012345678901234567890";
/// Lists itself and a child of its own in `pids`, and hangs.
const HANG: &str = "sleep 300 & echo $! >> pids; echo $$ >> pids; wait";
/// Lists itself in `pids`, and succeeds once the file `go` exists.
const AWAIT_GO: &str = "echo $$ >> pids; until [ -e go ]; do sleep 0.02; done";

fn signal(process: &Child, signal: Signal) {
    let id = Pid::from_raw(process.id().unwrap().cast_signed()).unwrap();
    kill_process(id, signal).unwrap();
}

async fn exit_code(mut process: Child) -> Option<i32> {
    tokio::time::timeout(PATIENCE, process.wait())
        .await
        .expect("it did not exit")
        .unwrap()
        .code()
}

/// Between two times that the server recorded.
fn seconds_between(earlier: &Value, later: &Value) -> Option<f64> {
    let time = |value: &Value| value.as_str()?.parse::<jiff::Timestamp>().ok();
    Some(time(later)?.duration_since(time(earlier)?).as_secs_f64())
}
