//! A kill cannot show that a write was synced. Here strace fails the server's own calls to the disk.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use super::*;

/// Starts the server, and on a line of input becomes strace: most systems let a process trace only its descendants.
const TRACE_ON_CUE: &str = r#""$0" serve >>log 2>&1 & read -r _; exec "$@" -f -o /dev/null -p $!"#;

/// Kills the server that the shell started.
struct Group(Pid);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

async fn refuses_and_recovers(calls: &str, error: &str) {
    let program = outside::program("strace");
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    server.stop().await;

    let serve = server.configured(&[]);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", TRACE_ON_CUE])
        .arg(serve.as_std().get_program())
        .arg(program);
    shell.args([
        format!("--trace={calls}"),
        format!("--inject={calls}:error={error}"),
    ]);
    shell.env_clear().envs(
        serve
            .as_std()
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let shell = shell
        .current_dir(server.home())
        .process_group(0)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped());
    let mut strace = shell.spawn().unwrap();
    let group = Group(Pid::from_raw(strace.id().unwrap() as i32).unwrap());
    eventually("the server", async || {
        server
            .http
            .get(format!("{}/healthz", server.url))
            .send()
            .await
            .ok()
    })
    .await;
    post(&endpoint, "before").await.ok();

    strace.stdin.take().unwrap().write_all(b"\n").await.unwrap();
    let mut said = BufReader::new(strace.stderr.take().unwrap()).lines();
    let first_line = said.next_line().await.unwrap().unwrap();
    assert!(first_line.contains("attached"), "{first_line}");

    let during = ["one", "two", "three"];
    for id in during {
        post(&endpoint, id).await.refused(503, "unavailable");
    }
    server
        .api("POST /endpoints", json!({"name": "half made"}))
        .await
        .refused(503, "unavailable");
    kill_process(group.0, Signal::TERM).unwrap();
    strace.wait().await.unwrap();

    for id in during {
        post(&endpoint, id).await.ok();
    }
    drop(group);
    assert_eq!(
        [
            server.db.count("todos").await,
            server.db.count("endpoints").await
        ],
        [4, 1]
    );
    assert_eq!(
        server
            .db
            .count("pragma_integrity_check WHERE integrity_check = 'ok'")
            .await,
        1
    );
}

#[tokio::test]
async fn a_full_disk_is_a_503_until_there_is_room() {
    refuses_and_recovers("pwrite64", "ENOSPC").await;
}

#[tokio::test]
async fn a_failed_write_is_a_503_until_writes_work() {
    refuses_and_recovers("pwrite64", "EIO").await;
}

#[tokio::test]
async fn a_failed_sync_is_a_503_until_syncs_work() {
    refuses_and_recovers("fsync,fdatasync", "EIO").await;
}
