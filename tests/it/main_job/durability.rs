use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
};

use futures_util::{StreamExt, future::join_all, stream};
use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};

use crate::harness::*;

#[tokio::test]
async fn thirty_two_workers_drain_two_thousand_todos_exactly_once() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let delivered = stream::iter(0..2000)
        .map(|n| endpoint.deliver(json!({"n": n})))
        .buffer_unordered(32)
        .collect::<BTreeSet<_>>()
        .await;
    let worker = async |_| {
        let mut done = Vec::new();
        loop {
            let next = endpoint.ok("claim_next", json!({})).await;
            let Some(id) = next["todo"].get("id") else {
                return done;
            };
            endpoint
                .ok(
                    "complete",
                    json!({"id": id, "lease_token": next["lease_token"]}),
                )
                .await;
            done.push(text(id));
        }
    };
    let mut done = join_all((0..32).map(worker)).await.concat();
    done.sort();
    assert_eq!((done.len(), done), (2000, Vec::from_iter(delivered)));
    assert_eq!(
        server
            .db
            .count("todos WHERE state = 'done' AND attempts_total = 1")
            .await,
        2000
    );
}

/// What the clients were told had happened.
#[derive(Default)]
struct Ledger {
    /// Delivery number to todo id.
    delivered: HashMap<usize, String>,
    /// Todo id to the attempt that completed it.
    completed: HashMap<String, Value>,
    keys: Vec<Endpoint>,
    sent: usize,
}

impl Ledger {
    fn next_number(&mut self) -> usize {
        self.sent += 1;
        self.sent / 2
    }
}

/// The JSON of a success; `None` when the server died first.
async fn acknowledged(request: reqwest::RequestBuilder) -> Option<Value> {
    let response = request.send().await.ok()?;
    assert!(response.status().is_success(), "{response:?}");
    response.json().await.ok()
}

async fn tool(endpoint: &Endpoint, verb: &str, arguments: Value) -> Option<Value> {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": verb, "arguments": arguments}});
    Some(acknowledged(endpoint.request(reqwest::Method::POST).json(&call)).await?["result"]["structuredContent"].take())
}

/// Sends, works or vends until the server dies.
async fn load(
    role: usize,
    server: &Server,
    endpoint: &Endpoint,
    ledger: &Mutex<Ledger>,
) -> Option<()> {
    loop {
        if role == 0 {
            let vended = acknowledged(
                server
                    .request("POST /endpoints")
                    .json(&json!({"name": unique()})),
            )
            .await?;
            ledger
                .lock()
                .unwrap()
                .keys
                .push(Endpoint::of(&vended, server.http.clone()));
        } else if role < 5 {
            // Every number is sent twice, as by a sender that retries.
            let n = ledger.lock().unwrap().next_number();
            let answer = acknowledged(
                endpoint
                    .http
                    .post(&endpoint.ingest_url)
                    .header("x-delivery-id", n)
                    .json(&json!({"n": n})),
            )
            .await?;
            let earlier = ledger
                .lock()
                .unwrap()
                .delivered
                .insert(n, text(&answer["id"]));
            assert!(
                earlier.is_none_or(|id| answer["id"] == id),
                "delivery {n} made two todos"
            );
        } else {
            let next = tool(
                endpoint,
                "claim_next",
                json!({"wait_seconds": 5, "lease_ttl_seconds": 60}),
            )
            .await?;
            let Some(id) = next["todo"].get("id") else {
                continue;
            };
            assert_eq!(
                tool(
                    endpoint,
                    "complete",
                    json!({"id": id, "lease_token": next["lease_token"]})
                )
                .await?["state"],
                "done"
            );
            assert!(
                ledger
                    .lock()
                    .unwrap()
                    .completed
                    .insert(text(id), next["attempt_seq"].clone())
                    .is_none(),
                "{id} was done twice"
            );
        }
    }
}

/// `CRASH_KILLS=200` makes this the long run.
#[tokio::test]
async fn what_was_acknowledged_survives_kill_9_at_any_moment() {
    let kills = std::env::var("CRASH_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let (server, ledger, mut runner) = (
        Server::start().await,
        Mutex::new(Ledger::default()),
        TestRunner::deterministic(),
    );
    let endpoint = server.vend(json!({"max_attempts": 1000})).await;
    for _ in 0..kills {
        let moment =
            ledger.lock().unwrap().sent + (5..80usize).new_tree(&mut runner).unwrap().current();
        let kill = async {
            eventually("enough deliveries", async || {
                (ledger.lock().unwrap().sent >= moment).then_some(())
            })
            .await;
            server.kill().await;
        };
        tokio::join!(
            kill,
            join_all((0..9).map(|role| load(role, &server, &endpoint, &ledger)))
        );
        server.advance(60).await;
        server.resume().await;
    }
    let ledger = ledger.into_inner().unwrap();
    assert!(
        !ledger.delivered.is_empty() && !ledger.completed.is_empty() && !ledger.keys.is_empty()
    );
    for (n, id) in &ledger.delivered {
        assert_eq!(
            endpoint.ok("get_todo", json!({"id": id})).await["payload"]["n"],
            *n
        );
    }
    for (id, seq) in &ledger.completed {
        let todo = endpoint.ok("get_todo", json!({"id": id})).await;
        assert_eq!(
            (&todo["state"], &todo["attempts_total"]),
            (&json!("done"), seq)
        );
    }
    for vended in &ledger.keys {
        vended.ok("get_default_lease", json!({})).await;
    }
    let endpoints = server.db.count("endpoints").await;
    for whole in [
        "agents",
        "webhooks",
        "credentials WHERE kind = 'key'",
        "history WHERE action = 'vend'",
    ] {
        assert_eq!(server.db.count(whole).await, endpoints, "{whole}");
    }
    let todos = server.db.count("todos").await;
    assert_eq!(
        (
            server.db.count("bodies").await,
            server
                .db
                .number("SELECT count(DISTINCT external_id) FROM events")
                .await
        ),
        (todos, todos)
    );
    println!(
        "{kills} kills: {} deliveries, {} completions and {} vends acknowledged",
        ledger.delivered.len(),
        ledger.completed.len(),
        ledger.keys.len()
    );
}
