use super::*;

#[tokio::test]
async fn a_todo_token_has_five_of_its_makers_verbs_on_one_todo() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"verbs": ["all"]})).await;
    let (child, own) = delegate(&endpoint, 600).await;
    let (_, other) = delegate(&endpoint, 600).await;
    assert!(child.token.starts_with("sbt_"));
    let five = ["get_todo", "complete", "fail", "release", "heartbeat"];
    assert_eq!(child.tools().await, five);
    for verb in texts(&server.get("/verbs").await["verbs"], "name") {
        child
            .refused(
                &verb,
                other.clone(),
                if five.contains(&&*verb) {
                    "not_found"
                } else {
                    "forbidden"
                },
            )
            .await;
    }
    let as_operator = Operator {
        token: child.token.clone(),
        ..(*server).clone()
    };
    assert_eq!(
        as_operator.api("GET /endpoints", Value::Null).await.status,
        401
    );
    let narrow = server.vend(json!({"verbs": ["claim", "complete"]})).await;
    narrow
        .with_token(&child.token)
        .refused("get_todo", own.clone(), "403")
        .await;

    // The claim is fenced against the endpoint's other workers, and the token needs no lease_token.
    endpoint.refused("complete", own.clone(), "conflict").await;
    assert_eq!(child.ok("complete", own).await["state"], "done");
    assert_eq!(endpoint.ok("get_todo", other).await["state"], "claimed");

    let (small, _) = delegate(&narrow, 600).await;
    edit(&server, &narrow, json!({"verbs": ["all"]})).await.ok();
    assert_eq!(small.tools().await, ["complete"]);
    assert_eq!(
        endpoint
            .ok("claim", json!({"id": endpoint.deliver(json!({})).await}))
            .await
            .get("todo_token"),
        None
    );
}

#[tokio::test]
async fn a_todo_token_dies_with_its_attempt() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for ending in ["complete", "fail", "release"] {
        let (child, todo) = delegate(&endpoint, 600).await;
        child.ok(ending, todo.clone()).await;
        child.refused("get_todo", todo, "401").await;
    }
    for action in ["release", "cancel"] {
        let (child, todo) = delegate(&endpoint, 600).await;
        server
            .api(
                &format!("POST /todos/{}/{action}", text(&todo["id"])),
                Value::Null,
            )
            .await
            .ok();
        child.refused("get_todo", todo, "401").await;
    }
    let (child, todo) = delegate(&endpoint, 600).await;
    server.advance(600).await;
    child.refused("complete", todo.clone(), "401").await;
    endpoint.ok("claim", todo.clone()).await;
    child.refused("complete", todo, "401").await;
}

#[tokio::test]
async fn a_todo_token_dies_with_its_maker_or_after_a_day() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (child, todo) = delegate(&endpoint, 600).await;
    let endpoint = rotate(&server, &endpoint, 60).await;
    child.ok("heartbeat", todo.clone()).await;
    server.advance(60).await;
    child.refused("heartbeat", todo, "401").await;

    let (child, todo) = delegate(&endpoint, 86_400).await;
    server.advance(86_000).await;
    child.ok("heartbeat", todo.clone()).await;
    server.advance(400).await;
    child.refused("heartbeat", todo.clone(), "401").await;
    assert_eq!(endpoint.ok("get_todo", todo).await["state"], "claimed");
}

#[tokio::test]
async fn a_todo_token_can_neither_stretch_its_lease_nor_release_for_free() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"max_attempts": 2})).await;
    let (child, todo) = delegate(&endpoint, 100).await;
    server.advance(90).await;
    child
        .ok(
            "heartbeat",
            json!({"id": todo["id"], "lease_ttl_seconds": 86_400}),
        )
        .await;
    server.advance(50).await;
    child.ok("get_todo", todo.clone()).await;
    server.advance(50).await;
    child.refused("get_todo", todo, "401").await;

    let (child, todo) = delegate(&endpoint, 100).await;
    assert_eq!(child.ok("release", todo.clone()).await["attempt"], 1);
    let again = endpoint
        .ok("claim", json!({"id": todo["id"], "delegate": true}))
        .await;
    assert_eq!(
        endpoint
            .with_token(&text(&again["todo_token"]))
            .ok("release", todo)
            .await["dead_letter"],
        true
    );
}

#[tokio::test]
async fn a_todo_token_shares_its_makers_rate_limit() {
    let server = Server::with(&[("MCP_RATE_RPS", "1")]).await;
    let endpoint = server.vend(json!({})).await;
    let neighbour = server.vend(json!({})).await;
    let (child, todo) = delegate(&endpoint, 600).await;
    // Of two calls in a row, one may find that a second has just passed. With a burst of its own, both would pass.
    while child.call("get_todo", todo.clone()).await.is_ok() {}
    let calls = [
        endpoint.call("get_todo", todo.clone()).await,
        endpoint.call("get_todo", todo).await,
    ];
    assert!(
        calls.iter().any(|call| call
            .as_ref()
            .is_err_and(|refusal| refusal.starts_with("429"))),
        "{calls:?}"
    );
    neighbour.ok("list_todos", json!({})).await;
}

#[tokio::test]
async fn a_todo_token_gets_no_stream_so_it_hears_nothing_and_takes_no_seat() {
    let server = Server::start().await;
    let (child, _) = delegate(&server.vend(json!({})).await, 600).await;
    let request = child
        .request(reqwest::Method::GET)
        .header("accept", "text/event-stream");
    assert_eq!(request.send().await.unwrap().status(), 405);
}
