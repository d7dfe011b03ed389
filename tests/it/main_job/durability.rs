use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
};

use futures_util::{StreamExt, future::join_all, stream};
use proptest::test_runner::TestRunner;

use crate::harness::{crash::*, *};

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
    assert_eq!(done.len(), 2000);
    assert_eq!(done, Vec::from_iter(delivered));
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

async fn vend_until_killed(server: &Server, ledger: &Mutex<Ledger>) -> Option<()> {
    loop {
        let request = server
            .request("POST /endpoints")
            .json(&json!({"name": unique()}));
        let vended = acknowledged(request).await?;
        let endpoint = Endpoint::of(&vended, server.http.clone());
        ledger.lock().unwrap().keys.push(endpoint);
    }
}

/// Sends every number twice, as a sender that retries does.
async fn deliver_until_killed(endpoint: &Endpoint, ledger: &Mutex<Ledger>) -> Option<()> {
    loop {
        let number = ledger.lock().unwrap().next_number();
        let request = endpoint.http.post(&endpoint.ingest_url);
        let request = request
            .header("x-delivery-id", number)
            .json(&json!({"n": number}));
        let id = text(&acknowledged(request).await?["id"]);
        let earlier = ledger.lock().unwrap().delivered.insert(number, id.clone());
        assert!(
            earlier.is_none_or(|earlier| earlier == id),
            "delivery {number} made two todos"
        );
    }
}

async fn work_until_killed(endpoint: &Endpoint, ledger: &Mutex<Ledger>) -> Option<()> {
    loop {
        let options = json!({"wait_seconds": 5, "lease_ttl_seconds": 60});
        let next = tool(endpoint, "claim_next", options).await?;
        let Some(id) = next["todo"].get("id") else {
            continue;
        };
        let report = json!({"id": id, "lease_token": next["lease_token"]});
        assert_eq!(tool(endpoint, "complete", report).await?["state"], "done");
        let seq = next["attempt_seq"].clone();
        let earlier = ledger.lock().unwrap().completed.insert(text(id), seq);
        assert_eq!(earlier, None, "{id} was done twice");
    }
}

#[tokio::test]
async fn what_was_acknowledged_survives_kill_9_at_any_moment() {
    let kills = kills(8);
    let server = Server::start().await;
    let ledger = Mutex::new(Ledger::default());
    let mut runner = TestRunner::deterministic();
    let endpoint = server.vend(json!({"max_attempts": 1000})).await;
    for _ in 0..kills {
        let moment = ledger.lock().unwrap().sent + draw(5..80, &mut runner);
        let kill = async {
            eventually("enough deliveries", async || {
                (ledger.lock().unwrap().sent >= moment).then_some(())
            })
            .await;
            server.kill().await;
        };
        tokio::join!(
            kill,
            vend_until_killed(&server, &ledger),
            join_all((0..4).map(|_| deliver_until_killed(&endpoint, &ledger))),
            join_all((0..4).map(|_| work_until_killed(&endpoint, &ledger))),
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
        assert_eq!(todo["state"], "done");
        assert_eq!(todo["attempts_total"], *seq);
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
    assert_eq!(server.db.count("bodies").await, todos);
    assert_eq!(
        server
            .db
            .number("SELECT count(DISTINCT external_id) FROM events")
            .await,
        todos
    );
    println!(
        "{kills} kills: {} deliveries, {} completions and {} vends acknowledged",
        ledger.delivered.len(),
        ledger.completed.len(),
        ledger.keys.len()
    );
}

async fn push_until_killed(server: &Server, endpoint: &Endpoint, subject: usize) -> Option<()> {
    let route = format!("POST /endpoints/{}/todos", endpoint.slug);
    let todo = json!({"title": "work", "subject": subject.to_string()});
    loop {
        acknowledged(server.request(&route).json(&todo)).await?;
    }
}

#[tokio::test]
async fn each_subject_has_one_turn_and_keeps_its_order_through_kill_9() {
    let server = Server::start().await;
    let ledger = Mutex::new(Ledger::default());
    let endpoint = server
        .vend(json!({"one_per_subject": true, "max_attempts": 1000}))
        .await;
    let subjects_without_exactly_one_turn = "
        (SELECT subject FROM todos WHERE ended_at IS NULL GROUP BY subject
         HAVING count(*) FILTER (WHERE state <> 'waiting') <> 1) AS faulty";
    let ahead_of_an_earlier_todo = "
        todos later JOIN todos earlier ON earlier.subject = later.subject AND earlier.id < later.id
        WHERE earlier.state <> 'done' AND later.state <> 'waiting'";
    for round in 1..=4 {
        let kill = async {
            let has_enough = || ledger.lock().unwrap().completed.len() >= round * 15;
            eventually("enough completions", async || has_enough().then_some(())).await;
            server.kill().await;
        };
        tokio::join!(
            kill,
            join_all((0..3).map(|subject| push_until_killed(&server, &endpoint, subject))),
            join_all((0..4).map(|_| work_until_killed(&endpoint, &ledger))),
        );
        assert_eq!(server.db.count(subjects_without_exactly_one_turn).await, 0);
        assert_eq!(server.db.count(ahead_of_an_earlier_todo).await, 0);
        server.advance(60).await;
        server.resume().await;
    }
}
