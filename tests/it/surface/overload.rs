//! More than the server can hold at once. Linux only: these read its memory from `/proc`.
#![cfg(target_os = "linux")]

use bytes::Bytes;
use futures_util::future::join_all;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    fleet::{
        copy,
        notices::{Chat, MAY_CALL_LOOPBACK},
    },
    harness::*,
};

/// `OVERLOAD_SENDERS=200` makes these the long runs.
fn senders() -> usize {
    std::env::var("OVERLOAD_SENDERS").map_or(8, |senders| senders.parse().unwrap())
}

fn peak_mb(server: &Server) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    super::captures(r"VmHWM:\s*(\d+)", &status)[0]
        .parse::<usize>()
        .unwrap()
        / 1000
}

fn assert_peak_under_a_gigabyte(server: &Server) {
    println!("peak memory: {} MB", peak_mb(server));
    assert!(peak_mb(server) < 1000);
}

async fn is_served(endpoint: &Endpoint) {
    let id = endpoint.deliver(json!("x".repeat(300_000))).await;
    for verb in ["claim", "heartbeat", "complete"] {
        endpoint.ok(verb, json!({"id": id})).await;
    }
}

/// Sends the start of a request and no more.
async fn begin(url: &str, rest: &str) -> TcpStream {
    let url = url::Url::parse(url).unwrap();
    let mut socket = TcpStream::connect(url.authority()).await.unwrap();
    socket
        .write_all(format!("POST {} HTTP/1.1\r\nhost: localhost\r\n{rest}", url.path()).as_bytes())
        .await
        .unwrap();
    socket
}

#[tokio::test]
async fn the_largest_bodies_at_once_are_all_stored_listed_and_checked_while_an_endpoint_is_served()
{
    // Half a minute in a debug build, so it runs with the outside programs.
    let _ = outside::program("python");
    let server = Server::start().await;
    let (loud, quiet) = (server.vend(json!({})).await, server.vend(json!({})).await);
    let body = Bytes::from(json!({"n": 1, "log": "x".repeat((25 << 20) - 20)}).to_string());
    // A refused upload may end with its connection closed, so none is used twice.
    let patient = reqwest::Client::builder()
        .no_proxy()
        .pool_max_idle_per_host(0)
        .build()
        .unwrap();
    let insist = async |n: usize| {
        let mut refusals = 0;
        loop {
            match send(
                patient
                    .post(&loud.ingest_url)
                    .header("x-delivery-id", n)
                    .body(body.clone()),
            )
            .await
            {
                reply if reply.status == 202 => return refusals,
                reply => reply.refused(503, "again shortly"),
            }
            refusals += 1;
        }
    };
    let (refusals, ()) = tokio::join!(join_all((0..senders()).map(insist)), is_served(&quiet));
    println!(
        "{} senders were told to retry {} times",
        senders(),
        refusals.iter().sum::<usize>()
    );
    assert_eq!(server.db.count("todos").await, senders() as i64 + 1);
    let rules = json!({"rules": [{"expr": ".payload.n == 1", "action": {"drop": true}}]});
    let operator = Operator {
        http: patient.clone(),
        ..(*server).clone()
    };
    let saved = operator
        .api(&format!("PUT /webhooks/{}/rules", loud.webhook_id), rules)
        .await
        .ok();
    assert_eq!(saved["dry_run"]["changed"], senders().min(50));
    let listed = Endpoint {
        http: patient,
        ..loud
    }
    .ok("list_todos", json!({"payload_fields": ["n"]}))
    .await;
    assert_eq!(
        listed["todos"][senders().min(50) - 1]["payload"],
        json!({"n": 1})
    );
    assert_peak_under_a_gigabyte(&server);
}

#[tokio::test]
async fn a_body_of_many_small_parts_takes_little_more_memory_than_its_size() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let keys: String = (0..200_000).map(|n| format!("\"{n}\":0,")).collect();
    let before = peak_mb(&server);
    for body in [
        format!("a=1{}", "&a".repeat(1 << 20)),
        format!("{{{keys}\"last\":1}}"),
    ] {
        send(
            endpoint
                .http
                .post(&endpoint.ingest_url)
                .header("content-type", "application/x-www-form-urlencoded")
                .body(body),
        )
        .await
        .ok();
    }
    let listed = endpoint
        .ok("list_todos", json!({"payload_fields": ["last"]}))
        .await;
    assert_eq!(listed["todos"][0]["payload"], json!({"last": 1}));
    assert!(peak_mb(&server) < before + 60);
}

#[tokio::test]
async fn a_listing_with_large_fields_comes_in_more_pages() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for n in 0..7 {
        endpoint
            .deliver(json!({"n": n, "log": "x".repeat(250_000)}))
            .await;
    }
    let first = endpoint
        .ok("list_todos", json!({"payload_fields": ["log"]}))
        .await;
    let rest = endpoint
        .ok(
            "list_todos",
            json!({"payload_fields": ["log"], "cursor": first["next_cursor"]}),
        )
        .await;
    assert_eq!(
        [&first, &rest].map(|page| texts(&page["todos"], "id").len()),
        [5, 2]
    );
    assert!(rest["next_cursor"].is_null());
}

#[tokio::test]
async fn clients_that_trickle_or_never_read_hold_up_no_endpoint() {
    let server = Server::start().await;
    let (loud, quiet) = (server.vend(json!({})).await, server.vend(json!({})).await);
    let id = loud.deliver(json!("x".repeat(4 << 20))).await;
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_todo", "arguments": {"id": id, "payload_view": "full"}}});
    let call = format!(
        "authorization: Bearer {}\r\ncontent-length: {}\r\n\r\n{call}",
        loud.token,
        call.to_string().len()
    );
    let mut stuck = vec![begin(&loud.url, &call).await];
    stuck[0].read_u8().await.unwrap();
    for _ in 0..senders() {
        stuck.push(begin(&loud.url, &call).await);
        stuck.push(
            begin(
                &loud.ingest_url,
                &format!("content-length: 26000000\r\n\r\n{}", "x".repeat(270_000)),
            )
            .await,
        );
        stuck.push(begin(&loud.ingest_url, "x-half-a-").await);
    }
    is_served(&quiet).await;
    // Had the endpoint waited for these to time out, they would have been answered by now.
    assert!(
        stuck
            .iter()
            .skip(2)
            .step_by(3)
            .all(|upload| upload.try_read(&mut [0]).is_err())
    );
    assert_peak_under_a_gigabyte(&server);
}

#[tokio::test]
async fn a_flood_of_wrong_keys_from_its_own_address_leaves_an_endpoint_served() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let wrong = endpoint.with_token("sbk_wrong");
    let flood = async || join_all((0..100).map(|_| wrong.rpc("ping", json!({})))).await;
    eventually("a 429", async || {
        flood().await.into_iter().find(|reply| reply.status == 429)
    })
    .await;
    tokio::join!(flood(), is_served(&endpoint));
}

#[tokio::test]
async fn a_backlog_is_retried_and_resumed_with_a_few_rings_and_notices() {
    let (server, mut chat, todos) = (
        Server::with(MAY_CALL_LOOPBACK).await,
        Chat::start().await,
        500 * senders(),
    );
    let endpoint = server
        .vend(json!({"name": "endpoint", "max_attempts": 1}))
        .await;
    let id = endpoint.deliver(json!({})).await;
    for verb in ["claim", "fail"] {
        endpoint.ok(verb, json!({"id": id})).await;
    }
    copy(&server, &id, todos as i64 - 1).await;
    chat.hook(&server, &endpoint, &["todo.ready"]).await;
    let mut stream = endpoint.listen().await;
    assert_eq!(
        server
            .cli("todo retry --endpoint endpoint --dead -y --json")
            .await
            .json()["count"],
        todos
    );
    for command in ["queue pause inbox", "queue resume inbox"] {
        server.cli(command).await.ok();
    }
    let (newcomer, mut rings, mut notices) = (endpoint.deliver(json!({"new": true})).await, 0, 0);
    while stream.ring().await != newcomer {
        rings += 1;
    }
    while chat.next().await["todo_id"] != newcomer {
        notices += 1;
    }
    println!("{todos} todos: {rings} rings and {notices} notices");
    assert!(rings <= 12 && notices <= 2 + todos / 5000);
    assert_peak_under_a_gigabyte(&server);
}
