use super::*;

#[tokio::test]
async fn narrowing_on_one_node_binds_a_client_of_another_at_once() {
    let server = Server::start().await;
    let other = server.another_node().await;
    let endpoint = server
        .vend(json!({"verbs": ["all"]}))
        .await
        .via(&other)
        .in_session()
        .await;
    endpoint.ok("list_webhooks", json!({})).await;
    let mut stream = endpoint.listen().await;
    let waiting = waiting_claim(&other, &endpoint).await;

    edit(
        &server,
        &endpoint,
        json!({"drop_verbs": ["webhook-admin", "claim_next"]}),
    )
    .await
    .ok();
    endpoint
        .refused("list_webhooks", json!({}), "forbidden")
        .await;
    assert_eq!(
        stream.next().await.unwrap()["method"],
        "notifications/tools/list_changed"
    );
    assert_eq!(endpoint.tools().await.len(), 9);
    let id = endpoint.deliver(json!({})).await;
    assert_says(
        &waiting.await.unwrap().unwrap_err(),
        &["forbidden: claim_next"],
    );
    assert_eq!(endpoint.ok("claim", json!({"id": id})).await["attempt"], 1);
}

#[tokio::test]
async fn an_edit_shows_its_difference_and_warns_only_of_what_it_adds() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot"})).await;
    let todo = endpoint.deliver(json!({})).await;
    let dry = server
        .cli("endpoint edit bot --add-verbs create_webhook --dry-run")
        .await;
    assert_says(
        &dry.stdout,
        &["Would change", "+create_webhook", "webhook_max", "0 → 1"],
    );
    assert_eq!(endpoint.tools().await, DEFAULT_GRANT);
    assert_eq!(server.db.count("history WHERE action = 'edit'").await, 0);

    let widened = server
        .cli("endpoint edit bot --add-verbs create_webhook")
        .await;
    assert!(
        widened.stderr.starts_with("Warning") && widened.stderr.lines().count() == 1,
        "{widened:?}"
    );
    assert_says(&widened.stderr, &["webhooks, routing and event history"]);
    let hooks = server
        .cli("endpoint edit bot --add-verbs create_notify_hook")
        .await;
    assert!(
        hooks.stderr.contains("notify hooks") && hooks.stderr.lines().count() == 1,
        "{hooks:?}"
    );
    for quiet in [
        "--add-queue later",
        "--lease-ttl 10m",
        "--drop-verbs create_webhook",
    ] {
        let ran = server.cli(&format!("endpoint edit bot {quiet}")).await;
        assert_eq!((ran.code, &*ran.stderr), (0, ""), "{quiet}");
    }

    let now = server.get("/endpoints/bot").await;
    assert_eq!(
        json!([now["webhook_max"], now["queues"]]),
        json!([0, ["inbox", "later"]])
    );
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["id"],
        todo
    );
    endpoint.deliver(json!({})).await;
}

#[tokio::test]
async fn a_refused_edit_changes_nothing() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"queues": ["inbox", "busy", "spare"]}))
        .await;
    post(
        &server,
        &endpoint,
        "todos",
        json!({"title": "work", "queue": "busy"}),
    )
    .await
    .ok();
    for (mut changes, status, words) in [
        (json!({"drop_verbs": ["all"]}), 400, "leaves no verb"),
        (json!({"verbs": []}), 400, "names no verb"),
        (
            json!({"add_verbs": ["complet"]}),
            400,
            "did you mean complete",
        ),
        (json!({"verb": ["todo"]}), 400, "did you mean verbs"),
        (json!({"webhook_max": 2}), 400, "create_webhook"),
        (
            json!({"drop_queues": ["spare", "busy"]}),
            409,
            "1 live todo",
        ),
        (
            json!({"drop_queues": ["inbox"]}),
            409,
            &*endpoint.webhook_id,
        ),
        (json!({"drop_queues": ["nowhere"]}), 400, "has no queue"),
        (json!({"add_queues": ["quarantine"]}), 400, "reserved"),
    ] {
        changes["default_lease_ttl_seconds"] = 600.into();
        edit(&server, &endpoint, changes)
            .await
            .refused(status, words);
    }
    let dropped = edit(
        &server,
        &endpoint,
        json!({"drop_queues": ["spare"], "default_lease_ttl_seconds": 600}),
    )
    .await
    .ok();
    assert_eq!(
        texts(&dropped["changes"], "field"),
        ["default_lease_ttl_seconds", "queues"]
    );
    assert_eq!(endpoint.tools().await, DEFAULT_GRANT);
}

#[tokio::test]
async fn a_new_lifetime_revives_an_expired_endpoint_with_a_warning_but_never_a_revoked_one() {
    let server = Server::start().await;
    server.advance(-7200).await;
    let endpoint = server.vend(json!({"name": "bot", "ttl": "1h"})).await;
    server.advance(7200).await;
    endpoint.refused("list_todos", json!({}), "401").await;
    edit(&server, &endpoint, json!({"add_queues": ["more"]}))
        .await
        .refused(409, "expired");
    server
        .cli("endpoint edit bot --ttl 1d")
        .await
        .fails(0, "old keys work again");
    endpoint.ok("list_todos", json!({})).await;
    post(&server, &endpoint, "revoke", Value::Null).await.ok();
    edit(&server, &endpoint, json!({"ttl": "1d"}))
        .await
        .refused(409, "revoked");
}

#[tokio::test]
async fn queues_are_reordered_and_the_first_takes_a_push_that_names_none() {
    let server = Server::start().await;
    server
        .vend(json!({"name": "scout", "queues": ["a", "b", "c"]}))
        .await;
    server.cli("endpoint edit scout --queue-order c").await.ok();
    assert_eq!(
        server.get("/endpoints/scout").await["queues"],
        json!(["c", "a", "b"])
    );
    let pushed = server
        .api("POST /endpoints/scout/todos", json!({"title": "x"}))
        .await;
    assert_eq!(pushed.ok()["queue"], "c");
    let unknown = server
        .api("PATCH /endpoints/scout", json!({"queue_order": ["d"]}))
        .await;
    unknown.refused(400, "has no queue");
}

#[tokio::test]
async fn an_edit_that_makes_an_endpoint_useless_is_carried_out_with_a_warning() {
    let server = Server::start().await;
    server
        .vend(json!({"name": "scout", "verbs": ["all"]}))
        .await;
    for (flags, warning) in [
        ("--webhook-max 0", "create_webhook can create nothing"),
        ("--drop-verbs todo", "can work none of the todos"),
        ("--ttl 600", "--ttl is read as seconds"),
    ] {
        let ran = server.cli(&format!("endpoint edit scout {flags}")).await;
        assert!(ran.stderr.contains(warning), "{}", ran.stderr);
        ran.ok();
    }
}
