//! A disk that is full or failing. A kill cannot show that a write was synced, so here strace fails
//! the server's own calls to the disk.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use super::*;
use crate::accounts::Browser;

/// Starts the server, and on a line of input becomes strace. Most systems let a process trace only
/// its descendants.
const TRACE_ON_CUE: &str = r#""$0" serve >>log 2>&1 & read -r _; exec "$@" -f -o /dev/null -p $!"#;

/// A server's process, whose system calls can be made to fail for a time.
struct FaultyDisk {
    shell: Child,
    group: Pid,
}

impl FaultyDisk {
    /// Starts `server` again, ready to have `calls` fail with `error`.
    async fn under(server: &Server, calls: &str, error: &str) -> Self {
        server.stop().await;
        let serve = server.configured(&[]);
        let mut shell = Command::new("sh");
        shell.args(["-c", TRACE_ON_CUE]);
        shell.arg(serve.as_std().get_program());
        shell.arg(outside::program("strace"));
        shell.arg(format!("--trace={calls}"));
        shell.arg(format!("--inject={calls}:error={error}"));
        shell.env_clear();
        for (name, value) in serve.as_std().get_envs() {
            shell.env(name, value.unwrap());
        }
        shell.current_dir(server.home()).process_group(0);
        shell.stdin(Stdio::piped()).stderr(Stdio::piped());
        let shell = shell.spawn().unwrap();
        let group = Pid::from_raw(shell.id().unwrap() as i32).unwrap();

        let health = format!("{}/healthz", server.url);
        eventually("the server", async || {
            server.http.get(&health).send().await.ok()
        })
        .await;
        Self { shell, group }
    }

    async fn start_failing(&mut self) {
        let mut cue = self.shell.stdin.take().unwrap();
        cue.write_all(b"\n").await.unwrap();
        let mut said = BufReader::new(self.shell.stderr.as_mut().unwrap()).lines();
        let first_line = said.next_line().await.unwrap().unwrap();
        assert!(first_line.contains("attached"), "{first_line}");
    }

    async fn recover(&mut self) {
        kill_process(self.group, Signal::TERM).unwrap();
        self.shell.wait().await.unwrap();
    }
}

impl Drop for FaultyDisk {
    fn drop(&mut self) {
        let _ = kill_process_group(self.group, Signal::KILL);
    }
}

async fn refuses_and_recovers(calls: &str, error: &str) {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let mut disk = FaultyDisk::under(&server, calls, error).await;
    post(&endpoint, "before").await.ok();

    disk.start_failing().await;
    let during = ["one", "two", "three"];
    for id in during {
        post(&endpoint, id).await.refused(503, "unavailable");
    }
    let vend = server
        .api("POST /endpoints", json!({"name": "half made"}))
        .await;
    vend.refused(503, "unavailable");

    disk.recover().await;
    for id in during {
        post(&endpoint, id).await.ok();
    }
    drop(disk);
    assert_eq!(server.db.count("todos").await, 4);
    assert_eq!(server.db.count("endpoints").await, 1);
    let sound = "pragma_integrity_check WHERE integrity_check = 'ok'";
    assert_eq!(server.db.count(sound).await, 1);
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_full_disk_is_a_503_until_there_is_room_on_sqlite() {
    refuses_and_recovers("pwrite64", "ENOSPC").await;
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_failed_write_is_a_503_until_writes_work_on_sqlite() {
    refuses_and_recovers("pwrite64", "EIO").await;
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_failed_sync_is_a_503_until_syncs_work_on_sqlite() {
    refuses_and_recovers("fsync,fdatasync", "EIO").await;
}

#[tokio::test]
#[ignore = "needs strace"]
async fn every_read_answers_with_a_full_disk_and_the_disk_is_named_on_sqlite() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let browser = Browser::signed_in(&server).await;
    let delivered = post(&endpoint, "before").await.ok();
    let todo = text(&delivered["id"]);
    let mut disk = FaultyDisk::under(&server, "pwrite64", "ENOSPC").await;
    // A lease that lapses while the disk is full gives each list something that it would write.
    endpoint
        .ok("claim", json!({"id": todo, "lease_ttl_seconds": 60}))
        .await;
    disk.start_failing().await;
    server.advance(61).await;
    post(&endpoint, "during").await.refused(503, "disk is full");

    let document = server.get("/openapi.json").await;
    for (template, methods) in document["paths"].as_object().unwrap() {
        if methods["get"].is_null() {
            continue;
        }
        let path = template
            .replace("/api/v1", "")
            .replace("/story", "/story?subject=any")
            .replace("{ref}", &endpoint.slug)
            .replace("{webhook_id}", &endpoint.webhook_id)
            .replace("/todos/{id}", &format!("/todos/{todo}"))
            .replace(
                "/events/{id}",
                &format!("/events/{}", delivered["event_id"]),
            );
        let reply = server.api(&format!("GET {path}"), Value::Null).await;
        // This server has no action to show, and must read its database to say so.
        let expected = if path.starts_with("/actions/{id}") {
            404
        } else {
            200
        };
        assert_eq!(reply.status, expected, "{path}: {}", reply.text);
    }
    let listed = endpoint.ok("list_todos", json!({})).await;
    assert_eq!(texts(&listed["todos"], "state"), ["pending"]);

    let board = send(browser.request(reqwest::Method::GET, "/")).await;
    assert_eq!(board.status, 200);
    for said in [
        board.text,
        server.cli("doctor").await.stdout,
        server.cli("status").await.stdout,
    ] {
        assert!(said.contains("disk") && said.contains("full"), "{said}");
    }
}

#[tokio::test]
async fn within_the_reserve_new_work_is_refused_and_finishing_and_revoking_go_on() {
    let server = Server::on(None, &[]).await;
    let endpoint = server.vend(json!({})).await;
    let todo = endpoint.deliver(json!({})).await;
    server.stop().await;
    // No disk has this much free.
    server.set("DISK_RESERVE_MIB", "1000000000000");
    server.resume().await;

    post(&endpoint, "new").await.refused(503, "disk");
    let push = format!("POST /endpoints/{}/todos", endpoint.slug);
    server
        .api(&push, json!({"title": "New"}))
        .await
        .refused(503, "disk");
    assert!(server.cli("doctor").await.stdout.contains("disk"));

    finish(&endpoint, &todo, "complete").await;
    let revoke = format!("POST /endpoints/{}/revoke", endpoint.slug);
    server.api(&revoke, Value::Null).await.ok();
}
