//! Each call is decided afresh, so a change made on one node binds the very next call on another.

use super::*;

/// An endpoint that `node` has just seen at work.
async fn seen_by(node: &Server, server: &Server, terms: Value) -> Endpoint {
    let endpoint = server.vend(terms).await.via(node);
    assert_eq!(endpoint.ok("claim_next", json!({})).await["empty"], true);
    endpoint
}

#[tokio::test]
async fn a_key_that_has_ended_gets_401_whatever_it_asks_and_takes_nothing() {
    let server = Server::start().await;
    let node = server.another_node().await;
    let calls = [
        ("claim_next", json!({})),
        ("claim_next", json!({"wait_seconds": 50})),
        ("claim_next", json!({"queue": "none"})),
        ("claim", json!({"id": 7, "odd": true})),
        ("complete", json!({"id": "td_none"})),
        ("list_todos", json!({})),
    ];
    for (verb, arguments) in calls {
        let endpoint = seen_by(&node, &server, json!({})).await;
        endpoint.deliver(json!({})).await;
        // Deleted in the database, so that no signal tells the nodes.
        server
            .db
            .execute(&format!(
                "DELETE FROM credentials WHERE endpoint_id = '{}'",
                endpoint.id
            ))
            .await;
        endpoint.refused(verb, arguments, "401").await;
    }
    assert_eq!(server.db.count("todos WHERE attempts_total = 0").await, 6);
}

#[tokio::test]
async fn a_change_of_terms_binds_the_next_call() {
    let server = Server::start().await;
    let node = server.another_node().await;
    let endpoint = seen_by(&node, &server, json!({"queues": ["inbox", "old"]})).await;
    let push = async |queue| {
        post(
            &server,
            &endpoint,
            "todos",
            json!({"title": "Work", "queue": queue}),
        )
        .await
        .ok()
    };
    let next = async || endpoint.ok("claim_next", json!({})).await;

    edit(&server, &endpoint, json!({"add_queues": ["new"]}))
        .await
        .ok();
    let pushed = push("new").await;
    assert_eq!(
        endpoint.ok("claim_next", json!({"queue": "new"})).await["todo"]["id"],
        pushed["id"]
    );

    let id = push("inbox").await["id"].take();
    server.cli("queue pause inbox").await.ok();
    assert_eq!(next().await["reason"], "paused");
    server.cli("queue resume inbox").await.ok();
    edit(&server, &endpoint, json!({"max_in_flight": 1}))
        .await
        .ok();
    assert_eq!(next().await["reason"], "max_in_flight");
    edit(
        &server,
        &endpoint,
        json!({"max_in_flight": null, "default_lease_ttl_seconds": 77}),
    )
    .await
    .ok();
    let claim = next().await;
    assert_eq!(
        json!([
            claim["todo"]["id"],
            claim["lease_ttl_seconds"],
            claim["attempt_seq"]
        ]),
        json!([id, 77, 1])
    );

    edit(&server, &endpoint, json!({"drop_queues": ["old"]}))
        .await
        .ok();
    endpoint
        .refused("claim_next", json!({"queue": "old"}), "forbidden")
        .await;
    edit(&server, &endpoint, json!({"drop_verbs": ["complete"]}))
        .await
        .ok();
    endpoint
        .refused("complete", json!({"id": id}), "forbidden")
        .await;
    edit(&server, &endpoint, json!({"add_verbs": ["complete"]}))
        .await
        .ok();
    assert_eq!(
        endpoint.ok("complete", json!({"id": id})).await["state"],
        "done"
    );
}

#[tokio::test]
async fn each_call_is_counted_once_and_as_what_it_was() {
    let server = Server::start().await;
    let endpoint = seen_by(&server, &server, json!({})).await;
    endpoint.ok("claim_next", json!({})).await;
    endpoint
        .refused("claim_next", json!({"queue": "none"}), "forbidden")
        .await;
    edit(&server, &endpoint, json!({"max_attempts": 2}))
        .await
        .ok();
    endpoint.ok("claim_next", json!({})).await;
    edit(&server, &endpoint, json!({"drop_verbs": ["claim_next"]}))
        .await
        .ok();
    endpoint.refused("claim_next", json!({}), "forbidden").await;

    let used = use_of(&server, &endpoint, "claim_next").await;
    assert_eq!(json!([used["calls"], used["refused"]]), json!([4, 1]));
    assert_eq!(
        server.get("/history?action=refused:claim_next").await["entries"][0]["count"],
        1
    );
}

#[tokio::test]
async fn a_refused_call_is_charged_to_the_rate_limit_once() {
    let server = Server::with(&[("MCP_RATE_RPS", "1")]).await;
    let endpoint = seen_by(&server, &server, json!({})).await;
    // The burst is five calls.
    for _ in 0..4 {
        endpoint
            .refused("complete", json!({}), "invalid_argument")
            .await;
    }
}
