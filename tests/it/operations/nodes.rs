//! Several nodes on one PostgreSQL.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::join_all;
use tokio::time::timeout;

use super::*;

/// Well short of the 45 s after which a stream checks its credential unprompted.
const BY_SIGNAL: Duration = Duration::from_secs(20);
const LISTENERS: &str =
    "pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN switchboard%'";

async fn two_nodes() -> (Server, Server) {
    let a = Server::on(Some(new_postgres().await), &[]).await;
    let b = a.another_node().await;
    eventually("both listening", async || {
        (a.db.count(LISTENERS).await == 2).then_some(())
    })
    .await;
    (a, b)
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nodes_that_start_together_migrate_once_on_postgres() {
    let db = new_postgres().await;
    let nodes = join_all([(); 4].map(|()| Server::on(Some(db.clone()), &[]))).await;
    assert_eq!(
        [db.count("installation").await, db.count("owners").await],
        [1, 1]
    );
    let endpoint = nodes[0].vend(json!({})).await;
    for node in &nodes {
        endpoint.via(node).deliver(json!({})).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_session_its_rings_and_its_waiting_claims_cross_nodes_on_postgres() {
    let (a, b) = two_nodes().await;
    let on_a = a.vend(json!({})).await.in_session().await;
    let on_b = on_a.via(&b);
    let mut stream = on_b.listen().await;
    let id = on_a.deliver(json!({})).await;
    assert_eq!(stream.ring().await, id);
    let claimed = on_b.ok("claim", json!({"id": id})).await;
    on_a.ok(
        "complete",
        json!({"id": id, "lease_token": claimed["lease_token"]}),
    )
    .await;

    let deliver = async {
        let waiting = "counters WHERE stat = 'called' AND name = 'claim_next'";
        eventually("the claim waiting", async || {
            (a.db.count(waiting).await > 0).then_some(())
        })
        .await;
        on_a.deliver(json!({})).await
    };
    let (claimed, id) = tokio::join!(on_b.ok("claim_next", json!({"wait_seconds": 50})), deliver);
    assert_eq!(text(&claimed["todo"]["id"]), id);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_revocation_on_one_node_closes_streams_on_another_on_postgres() {
    let (a, b) = two_nodes().await;
    let endpoint = a.vend(json!({})).await.via(&b);
    let mut stream = endpoint.listen().await;
    // Once it has rung, the stream is past its first look.
    let id = endpoint.deliver(json!({})).await;
    assert_eq!(stream.ring().await, id);
    finish(&endpoint, &id, "complete").await;
    a.api(
        &format!("POST /endpoints/{}/revoke", endpoint.slug),
        Value::Null,
    )
    .await
    .ok();
    assert_eq!(timeout(BY_SIGNAL, stream.next()).await.unwrap(), None);
    endpoint.refused("claim_next", json!({}), "401").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_lost_listen_connection_is_restored_and_what_it_missed_is_made_up_on_postgres() {
    let (a, b) = two_nodes().await;
    let missed = a.vend(json!({})).await.via(&b);
    let heard = a.vend(json!({})).await.via(&b);
    let mut missed_stream = missed.listen().await;
    let mut heard_stream = heard.listen().await;
    // No signal tells of this revocation: it stands for one that came while nobody listened.
    a.db.execute(&format!(
        "UPDATE endpoints SET revoked_at = 1 WHERE id = '{}'",
        missed.id
    ))
    .await;
    a.db.execute(&format!(
        "SELECT pg_terminate_backend(pid, 10000) FROM {LISTENERS}"
    ))
    .await;
    assert_eq!(
        timeout(BY_SIGNAL, missed_stream.next()).await.unwrap(),
        None
    );

    a.api(
        &format!("POST /endpoints/{}/revoke", heard.slug),
        Value::Null,
    )
    .await
    .ok();
    assert_eq!(timeout(BY_SIGNAL, heard_stream.next()).await.unwrap(), None);
    assert!(b.log().contains("not hearing other nodes"));
}

/// An answer's JSON; `None` when a client would try again elsewhere.
async fn answer(request: reqwest::RequestBuilder) -> Option<Value> {
    let response = request
        .send()
        .await
        .ok()
        .filter(|response| response.status() != 503)?;
    assert!(response.status().is_success(), "{}", response.status());
    response.json().await.ok()
}

/// Tries each node in turn, as a client behind a load balancer would.
async fn anywhere(
    endpoints: &[Endpoint],
    first: usize,
    request: impl Fn(&Endpoint) -> reqwest::RequestBuilder,
) -> Value {
    for endpoint in endpoints
        .iter()
        .cycle()
        .skip(first % endpoints.len())
        .take(300)
    {
        match answer(request(endpoint)).await {
            Some(json)
                if !json["result"]["content"][0]["text"]
                    .as_str()
                    .is_some_and(|t| t.starts_with("unavailable")) =>
            {
                return json;
            }
            _ => {}
        }
    }
    panic!("no node answered");
}

async fn call(endpoints: &[Endpoint], first: usize, verb: &str, arguments: Value) -> Value {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": verb, "arguments": arguments}});
    let mut answer = anywhere(endpoints, first, |endpoint| {
        endpoint.request(reqwest::Method::POST).json(&call)
    })
    .await;
    answer["result"]["structuredContent"].take()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn with_a_node_killed_midway_every_acknowledged_delivery_has_one_todo_and_one_completion_on_postgres()
 {
    const DELIVERIES: usize = 5000;
    let (a, b) = two_nodes().await;
    let doomed = a.another_node().await;
    let endpoint = a.vend(json!({})).await;
    let endpoints = [&a, &b, &doomed].map(|node| endpoint.via(node));
    let next = AtomicUsize::new(0);
    let over = AtomicBool::new(false);
    let acknowledged = Mutex::new(HashSet::new());
    let completions = Mutex::new(HashMap::<String, usize>::new());

    let sender = async || {
        while let n @ ..DELIVERIES = next.fetch_add(1, Relaxed) {
            if n == DELIVERIES / 2 {
                doomed.kill().await;
            }
            let request = |endpoint: &Endpoint| {
                endpoint
                    .http
                    .post(&endpoint.ingest_url)
                    .header("x-delivery-id", n)
                    .json(&json!({"n": n}))
            };
            let copies = if n % 5 == 0 { 2 } else { 1 };
            let answers =
                join_all((0..copies).map(|copy| anywhere(&endpoints, n + copy, request))).await;
            assert!(
                answers
                    .iter()
                    .all(|answer| answer["id"] == answers[0]["id"]),
                "{answers:?}"
            );
            acknowledged.lock().unwrap().insert(text(&answers[0]["id"]));
        }
    };
    let worker = async |n| {
        while !over.load(Relaxed) {
            let claim = json!({"wait_seconds": 1, "require_fence": true, "lease_ttl_seconds": 600});
            let claimed = call(&endpoints, n, "claim_next", claim).await;
            if let Some(id) = claimed["todo"]["id"].as_str() {
                let done = call(
                    &endpoints,
                    n,
                    "complete",
                    json!({"id": id, "lease_token": claimed["lease_token"]}),
                )
                .await;
                *completions.lock().unwrap().entry(id.into()).or_default() +=
                    usize::from(done["state"] == "done");
            }
        }
    };
    let conductor = async {
        join_all((0..8).map(|_| sender())).await;
        // A claim whose answer died with the node waits for its lease to end.
        a.advance(601).await;
        eventually("every todo done", async || {
            (a.db.count("todos WHERE state <> 'done'").await == 0).then_some(())
        })
        .await;
        over.store(true, Relaxed);
    };
    tokio::join!(conductor, join_all((0..32).map(worker)));

    let acknowledged = acknowledged.into_inner().unwrap();
    let completions = completions.into_inner().unwrap();
    assert_eq!(acknowledged.len(), DELIVERIES);
    let not_once: Vec<_> = acknowledged
        .iter()
        .filter(|id| completions.get(*id) != Some(&1))
        .collect();
    assert_eq!(not_once, Vec::<&String>::new());
    let completed_once = "todos WHERE attempts LIKE '%\"completed\"%' AND attempts NOT LIKE '%\"completed\"%\"completed\"%'";
    for rows in ["events", "todos", completed_once] {
        assert_eq!(a.db.count(rows).await, DELIVERIES as i64, "{rows}");
    }
}
