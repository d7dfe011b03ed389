//! More than the server can hold at once. Linux only: these read its memory from `/proc`.
#![cfg(target_os = "linux")]

use std::{io::Write, process::Stdio};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::future::{join_all, select_all};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    process::Command,
    time::timeout,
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
    let kilobytes: usize = super::captures(r"VmHWM:\s*(\d+)", &status)[0]
        .parse()
        .unwrap();
    kilobytes / 1000
}

#[track_caller]
fn assert_peak_under_400_mb(server: &Server) {
    let peak = peak_mb(server);
    assert!(peak < 400, "{peak} MB");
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
    let start = format!("POST {} HTTP/1.1\r\nhost: localhost\r\n{rest}", url.path());
    socket.write_all(start.as_bytes()).await.unwrap();
    socket
}

/// The rest of a whole MCP request, for [`begin`].
fn tool_call(endpoint: &Endpoint, verb: &str, arguments: Value) -> String {
    let params = json!({"name": verb, "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let body = call.to_string();
    format!(
        "authorization: Bearer {}\r\ncontent-length: {}\r\n\r\n{body}",
        endpoint.token,
        body.len()
    )
}

/// The first bytes that the server sends, which are none if it closes the connection.
async fn start_of_answer(socket: &mut TcpStream) -> String {
    let mut start = [0; 1024];
    let read = timeout(PATIENCE, socket.read(&mut start)).await.unwrap();
    String::from_utf8_lossy(&start[..read.unwrap_or(0)]).into_owned()
}

async fn first_answer(sockets: &mut [TcpStream]) -> String {
    let answers = sockets
        .iter_mut()
        .map(|socket| Box::pin(start_of_answer(socket)));
    select_all(answers).await.0
}

#[tokio::test]
#[ignore = "takes half a minute in a debug build"]
async fn the_largest_bodies_at_once_are_all_stored_listed_and_checked_while_an_endpoint_is_served()
{
    let server = Server::start().await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let body = Bytes::from(json!({"n": 1, "log": "x".repeat((25 << 20) - 20)}).to_string());
    // A refused upload may end with its connection closed, so none is used twice.
    let patient = reqwest::Client::builder()
        .no_proxy()
        .pool_max_idle_per_host(0)
        .build()
        .unwrap();
    let insist = async |number: usize| {
        loop {
            let request = patient.post(&loud.ingest_url).body(body.clone());
            let reply = send(request.header("x-delivery-id", number)).await;
            if reply.status == 202 {
                return;
            }
            reply.refused(503, "again shortly");
        }
    };
    tokio::join!(join_all((0..senders()).map(insist)), is_served(&quiet));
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
    // A page stops at 8 MiB of payloads, but always has one todo.
    assert_eq!(listed["todos"].as_array().unwrap().len(), 1);
    assert_eq!(listed["todos"][0]["payload"], json!({"n": 1}));
    assert_peak_under_400_mb(&server);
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
        let request = endpoint.http.post(&endpoint.ingest_url).body(body);
        let form = "application/x-www-form-urlencoded";
        send(request.header("content-type", form)).await.ok();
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
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let id = loud.deliver(json!("x".repeat(4 << 20))).await;
    let call = tool_call(&loud, "get_todo", json!({"id": id, "payload_view": "full"}));
    let mut stuck = vec![begin(&loud.url, &call).await];
    stuck[0].read_u8().await.unwrap();
    let mut headers = Vec::new();
    for _ in 0..senders() {
        stuck.push(begin(&loud.url, &call).await);
        stuck.push(begin(&loud.ingest_url, STALLED_UPLOAD).await);
        headers.push(begin(&loud.ingest_url, "x-half-a-").await);
    }
    is_served(&quiet).await;
    // Had the endpoint waited for any of these to time out, the unfinished headers would be closed.
    for socket in headers {
        assert!(socket.try_read(&mut [0]).is_err());
    }
    assert_peak_under_400_mb(&server);
}

const STALLED_UPLOAD: &str = "content-length: 26000000\r\n\r\n{";

#[tokio::test]
#[ignore = "waits 10 s for the server's deadlines"]
async fn stalled_uploads_to_several_webhooks_hold_up_no_claim_and_are_dropped() {
    let server = Server::start().await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let id = loud.deliver(json!("x".repeat(300_000))).await;
    let mut stalled = Vec::new();
    for _ in 0..4 {
        let create = format!("POST /endpoints/{}/webhooks", loud.slug);
        let webhook = server.api(&create, json!({"source_type": "generic"})).await;
        stalled.push(begin(&text(&webhook.ok()["ingest_url"]), STALLED_UPLOAD).await);
    }

    is_served(&quiet).await;
    loud.deliver(json!({"small": true})).await;
    let claim = json!({"id": id, "payload_view": "full"});
    assert!(loud.ok("claim", claim).await["payload"].is_string());

    // They share room for one. Two get it in turn and are dropped, while the others wait in vain.
    let mut answers = join_all(stalled.iter_mut().map(start_of_answer)).await;
    answers.sort();
    for (answer, status) in answers.iter().zip([408, 408, 503, 503]) {
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status}")),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn withheld_bodies_wait_in_their_sockets_and_not_in_memory() {
    let server = Server::start().await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    is_served(&quiet).await;
    let before = peak_mb(&server);

    let almost_all = vec![b' '; 250_000];
    let mut withheld = Vec::new();
    for (url, token) in [
        (&loud.url, &loud.token),
        (&loud.ingest_url, &loud.token),
        (&format!("{}/api/v1/endpoints", server.url), &server.token),
    ] {
        let head = format!("authorization: Bearer {token}\r\ncontent-length: 250001\r\n\r\n");
        for _ in 0..200 {
            let socket = begin(url, &head).await;
            socket.try_write(&almost_all).unwrap();
            withheld.push(socket);
        }
    }
    is_served(&quiet).await;
    loud.ok("list_todos", json!({})).await;
    let growth = peak_mb(&server) - before;
    assert!(growth < 80, "{growth} MB for 150 MB of bodies");
}

#[tokio::test]
async fn gzip_is_inflated_up_to_the_limit_and_counts_as_stored_bytes() {
    let server = Server::with(&[("STORED_MIB_PER_SECOND", "1")]).await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![b'x'; 1 << 20]).unwrap();
    let one_mib = encoder.finish().unwrap();
    let post = |mib: usize| {
        let request = loud.http.post(&loud.ingest_url).body(one_mib.repeat(mib));
        let request = request.header("x-delivery-id", unique());
        send(request.header("content-encoding", "gzip"))
    };

    post(1000).await.refused(413, "25 MiB");
    post(25).await.ok();
    // The allowance grows back while a slow machine stores a body, so one more may fit.
    let refusal = async || Some(post(25).await).filter(|reply| reply.status != 202);
    eventually("a refusal", refusal)
        .await
        .refused(429, "SWITCHBOARD_STORED_MIB_PER_SECOND");
    is_served(&quiet).await;
}

#[tokio::test]
async fn idle_connections_leave_files_for_a_rule_worker_and_close_no_stream() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let save = format!("PUT /webhooks/{}/rules", endpoint.webhook_id);
    let rules = json!({"rules": [{"expr": "true", "action": {"queue": "inbox"}}]});
    server.api(&save, rules).await.ok();
    server.stop().await;

    let serve = server.configured(&["serve"]);
    let serve = serve.as_std();
    let settings = serve.get_envs().map(|(name, value)| (name, value.unwrap()));
    let mut limited = Command::new("/bin/sh");
    limited
        .args(["-c", r#"ulimit -n 300 && exec "$0" serve"#])
        .arg(serve.get_program())
        .env_clear()
        .envs(settings)
        .stdout(Stdio::null())
        .kill_on_drop(true);
    let _running = limited.spawn().unwrap();
    let address = server.url.trim_start_matches("http://");
    let connect = async || TcpStream::connect(address).await.ok();
    let mut oldest = eventually("the server listening", connect).await;

    let mut stream = endpoint.listen().await;
    let mut idle = Vec::new();
    for _ in 0..400 {
        idle.push(TcpStream::connect(address).await.unwrap());
    }
    let id = endpoint.deliver(json!({})).await;
    assert_eq!(stream.ring().await, id);
    assert_eq!(start_of_answer(&mut oldest).await, "");
    assert!(idle.last().unwrap().try_read(&mut [0]).is_err());
}

#[tokio::test]
async fn one_endpoints_streams_take_a_third_of_the_connections_at_most() {
    let server = Server::with(&[("MAX_CONNECTIONS", "30")]).await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let mut streams = Vec::new();
    for _ in 0..10 {
        streams.push(loud.listen().await);
    }
    let one_more = loud.rpc("ping", json!({})).await;
    one_more.refused(429, "10 requests and streams");
    loud.deliver(json!({})).await;
    is_served(&quiet).await;

    streams.pop();
    let ping = async || loud.call("list_todos", json!({})).await.ok();
    eventually("room for a call", ping).await;
}

#[tokio::test]
async fn long_headers_are_taken_but_not_from_any_number_of_connections() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let padding = "x".repeat(40_000);
    let request = endpoint.http.post(&endpoint.ingest_url).body("{}");
    send(request.header("x-padding", &padding)).await.ok();

    let mut unfinished = Vec::new();
    for _ in 0..260 {
        unfinished.push(begin(&endpoint.url, &format!("x-padding: {padding}")).await);
    }
    assert_eq!(first_answer(&mut unfinished).await, "");
    is_served(&endpoint).await;
    let is_open = |socket: &&TcpStream| socket.try_read(&mut [0]).is_err();
    assert!(unfinished.iter().filter(is_open).count() > 200);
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
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let mut chat = Chat::start().await;
    let todos = 500 * senders();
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
    let newcomer = endpoint.deliver(json!({"new": true})).await;
    let mut rings = 0;
    let mut notices = 0;
    while stream.ring().await != newcomer {
        rings += 1;
    }
    while chat.next().await["todo_id"] != newcomer {
        notices += 1;
    }
    assert!(rings <= 12, "{rings} rings");
    assert!(notices <= 2 + todos / 5000, "{notices} notices");
    assert_peak_under_400_mb(&server);
}
