use futures_util::future::join_all;

use super::*;

/// 32 workers on two nodes claim at once. Gives the ids that they got, and the others' reasons.
async fn stampede(endpoint: &Endpoint, nodes: [&Server; 2]) -> (Vec<String>, Vec<String>) {
    let claim = async |n: usize| endpoint.via(nodes[n % 2]).ok("claim_next", json!({})).await;
    let (empty, taken): (Vec<_>, Vec<_>) = join_all((0..32).map(claim))
        .await
        .into_iter()
        .partition(|next| next["empty"] == true);
    let mut reasons: Vec<_> = empty
        .iter()
        .map(|next| next["reason"].as_str().unwrap_or_default().into())
        .collect();
    reasons.dedup();
    (
        taken.iter().map(|next| text(&next["todo"]["id"])).collect(),
        reasons,
    )
}

#[tokio::test]
async fn thirty_two_workers_on_two_nodes_never_exceed_max_in_flight() {
    let server = Server::start().await;
    let second = server.another_node().await;
    let endpoint = server
        .vend(json!({"max_in_flight": 3, "queues": ["a", "b"]}))
        .await;
    for queue in ["a", "b"] {
        copy(
            &server,
            &push_to(&server, &endpoint, queue, "work").await,
            20,
        )
        .await;
    }
    for ending in ["complete", "fail", "release", "lapse", "complete"] {
        let (taken, reasons) = stampede(&endpoint, [&server, &second]).await;
        assert_eq!(taken.len(), 3, "before {ending}");
        assert_eq!(reasons, ["max_in_flight"], "before {ending}");
        assert_eq!(status(&server, &endpoint).await, "limited");
        match ending {
            "lapse" => server.advance(301).await,
            verb => {
                drop(join_all(taken.iter().map(|id| endpoint.ok(verb, json!({"id": id})))).await)
            }
        }
    }
}

#[tokio::test]
async fn the_cap_holds_while_workers_claim_and_complete_side_by_side() {
    let server = Server::start().await;
    let nodes = [server.clone(), server.another_node().await];
    let endpoint = server.vend(json!({"max_in_flight": 4})).await;
    copy(&server, &push(&server, &endpoint, "work").await, 63).await;
    let held = std::cell::Cell::new(0);
    let worker = async |n: usize| {
        let endpoint = endpoint.via(&nodes[n % 2]);
        for _ in 0..2 {
            let id =
                text(&endpoint.ok("claim_next", json!({"wait_seconds": 50})).await["todo"]["id"]);
            assert!(held.replace(held.get() + 1) < 4);
            endpoint.ok("heartbeat", json!({"id": id})).await;
            held.set(held.get() - 1);
            endpoint.ok("complete", json!({"id": id})).await;
        }
    };
    join_all((0..32).map(worker)).await;
    assert_eq!(server.db.count("todos WHERE state = 'done'").await, 64);
}

#[tokio::test]
async fn the_budget_rolls_holds_on_two_nodes_and_outlasts_a_restart() {
    let server = Server::start().await;
    let second = server.another_node().await;
    let vended = server
        .cli("endpoint vend frugal --budget 10/1h --lease-ttl 1d --json")
        .await
        .json();
    let endpoint = Endpoint::of(&vended, client());
    let last = push(&server, &endpoint, "work").await;
    copy(&server, &last, 40).await;
    for verb in ["complete", "fail", "release", "complete"] {
        work(&endpoint, verb).await;
    }
    server.advance(1800).await;
    let (taken, reasons) = stampede(&endpoint, [&server, &second]).await;
    assert_eq!(taken.len(), 6);
    assert_eq!(reasons, ["budget"]);

    server.kill().await;
    server.resume().await;
    let refused = endpoint.ok("claim_next", json!({})).await;
    assert!(
        (1700..=1801).contains(&refused["retry_after_seconds"].as_i64().unwrap()),
        "{refused}"
    );
    endpoint
        .refused("claim", json!({"id": last}), "conflict")
        .await;
    assert_eq!(queue(&server, &endpoint).await["reason"], "budget");

    server.advance(1801).await;
    assert_eq!(status(&server, &endpoint).await, "working");
    assert_eq!(stampede(&endpoint, [&server, &second]).await.0.len(), 4);
    for (budget, shown, claims) in [
        ("12/1h", "working", 2),
        ("3/1h", "limited", 0),
        ("none", "working", 27),
    ] {
        server
            .cli(&format!("endpoint edit frugal --budget {budget}"))
            .await
            .ok();
        assert_eq!(status(&server, &endpoint).await, shown, "{budget}");
        assert_eq!(
            stampede(&endpoint, [&server, &second]).await.0.len(),
            claims,
            "{budget}"
        );
    }
}

#[tokio::test]
async fn a_waiting_claim_wakes_when_a_slot_frees_the_window_moves_or_the_queue_resumes() {
    let server = Server::start().await;
    let second = server.another_node().await;
    let blocked = async |terms: Value| {
        let endpoint = server.vend(terms).await;
        let ids = [
            push(&server, &endpoint, "first").await,
            push(&server, &endpoint, "second").await,
        ];
        take(&endpoint).await;
        (endpoint, ids)
    };

    let (endpoint, [first, next]) = blocked(json!({"max_in_flight": 1})).await;
    let waiter = waiting_claim(&second, &endpoint).await;
    endpoint.ok("complete", json!({"id": first})).await;
    assert_eq!(waiter.await.unwrap()["todo"]["id"], next);

    let (endpoint, [_, next]) =
        blocked(json!({"claim_budget": {"claims": 1, "window_seconds": 100}})).await;
    let waiter = waiting_claim(&second, &endpoint).await;
    server.advance(100).await;
    assert_eq!(waiter.await.unwrap()["todo"]["id"], next);

    let (endpoint, [_, next]) = blocked(json!({"queue": "held"})).await;
    server.cli("queue pause held").await.ok();
    let waiter = waiting_claim(&second, &endpoint).await;
    server.cli("queue resume held").await.ok();
    assert_eq!(waiter.await.unwrap()["todo"]["id"], next);
}

#[tokio::test]
async fn flow_settings_are_set_reset_and_checked_on_the_command_line() {
    let server = Server::start().await;
    let flags =
        "--max-in-flight 2 --budget 100/1d --payload-view none --max-attempts 1 --stall-after 30m";
    let vended = server
        .cli(&format!("endpoint vend tuned {flags} --json"))
        .await
        .json();
    let settings = |endpoint: &Value| {
        let names = [
            "max_in_flight",
            "claim_budget",
            "payload_view",
            "max_attempts",
            "stall_after_seconds",
        ];
        Value::from(names.map(|name| endpoint[name].clone()).to_vec())
    };
    assert_eq!(
        settings(&vended),
        json!([2, {"claims": 100, "window_seconds": 86_400}, "none", 1, 1800])
    );

    let endpoint = Endpoint::of(&vended, client());
    let id = endpoint.deliver(json!({"big": "story"})).await;
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["payload"],
        Value::Null
    );
    assert_eq!(
        endpoint
            .ok("get_todo", json!({"id": id, "payload_view": "full"}))
            .await["payload"]["big"],
        "story"
    );
    assert_eq!(
        endpoint.ok("fail", json!({"id": id})).await["dead_letter"],
        true
    );

    server
        .cli("endpoint edit tuned --max-in-flight 0")
        .await
        .fails(1, "must be from 1");
    server
        .cli("endpoint edit tuned --budget 100")
        .await
        .fails(2, "100/1d");
    let reset = "--max-in-flight none --budget none --payload-view default --max-attempts default --stall-after default";
    let edited = server
        .cli(&format!("endpoint edit tuned {reset} --json"))
        .await
        .json();
    assert_eq!(settings(&edited), json!([null, null, null, null, null]));
}
