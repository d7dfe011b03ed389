use super::*;

async fn drain_one(endpoint: &Endpoint) {
    let id = endpoint.deliver(json!({})).await;
    endpoint.ok("claim_next", json!({})).await;
    endpoint.ok("complete", json!({"id": id})).await;
}

async fn suggested(server: &Server, endpoint: &Endpoint) -> Vec<String> {
    texts(&audit_of(server, endpoint).await["suggested_verbs"], "")
}

#[tokio::test]
async fn an_endpoint_that_only_drains_is_suggested_the_default_grant_and_keeps_what_else_it_used() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"verbs": ["all"]})).await;
    let idle = audit_of(&server, &endpoint).await;
    assert_eq!(texts(&idle["suggested_verbs"], "").len(), 29);
    assert_says(&text(&idle["note"]), &["none of its verbs was used"]);

    drain_one(&endpoint).await;
    assert_eq!(suggested(&server, &endpoint).await, DEFAULT_GRANT);

    endpoint.ok("list_webhook_events", json!({})).await;
    let mut with_events = DEFAULT_GRANT.to_vec();
    with_events.insert(8, "list_webhook_events");
    assert_eq!(suggested(&server, &endpoint).await, with_events);

    server.advance(31 * 86_400).await;
    drain_one(&endpoint).await;
    assert_eq!(suggested(&server, &endpoint).await, DEFAULT_GRANT);
    let longer = server.cli("endpoint audit --since 60d --json").await.json();
    assert_eq!(
        texts(&longer["endpoints"][0]["suggested_verbs"], ""),
        with_events
    );
    server
        .api("GET /audit?since=soon", Value::Null)
        .await
        .refused(400, "not a duration");
}

#[tokio::test]
async fn a_suggestion_only_drops_and_a_refusal_is_reported_with_its_cure() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"verbs": ["claim", "complete", "list_webhooks"]}))
        .await;
    let (child, _) = delegate(&endpoint, 60).await;
    let command = format!(
        "switchboard endpoint edit {} --add-verbs create_webhook",
        endpoint.slug
    );
    assert_says(
        &endpoint
            .refused("create_webhook", json!({}), "forbidden")
            .await,
        &[&command],
    );
    child.refused("list_webhooks", json!({}), "forbidden").await;

    assert_eq!(suggested(&server, &endpoint).await, ["claim", "complete"]);
    let lacking = use_of(&server, &endpoint, "create_webhook").await;
    assert_eq!(
        json!([
            lacking["granted"],
            lacking["refused"],
            lacking["add_command"]
        ]),
        json!([false, 1, command])
    );
    let held = use_of(&server, &endpoint, "list_webhooks").await;
    assert_eq!(
        json!([held["granted"], held["refused"], held["add_command"]]),
        json!([true, 1, null])
    );
    let report = server
        .cli(&format!("endpoint audit {}", endpoint.slug))
        .await
        .ok();
    assert_says(&report, &[&command, "narrower credential"]);
    assert!(!report.contains("--add-verbs list_webhooks"), "{report}");

    let router = server.vend(json!({"verbs": ["all"]})).await;
    router.ok("list_webhooks", json!({})).await;
    let mut beyond_default = suggested(&server, &router).await;
    assert_eq!(beyond_default.len(), DEFAULT_GRANT.len() + 1);
    beyond_default.retain(|verb| !DEFAULT_GRANT.contains(&verb.as_str()));
    assert_eq!(beyond_default, ["list_webhooks"]);
    let stranger = server.another_owner().await;
    assert_eq!(stranger.get("/audit").await, json!({"endpoints": []}));
    stranger
        .api(
            &format!("GET /audit?endpoint={}", endpoint.slug),
            Value::Null,
        )
        .await
        .refused(404, "no endpoint");
}

#[tokio::test]
async fn check_fails_until_apply_has_narrowed() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"verbs": ["all"]})).await;
    let idle = server.vend(json!({"verbs": ["all"]})).await;
    drain_one(&endpoint).await;
    assert_eq!(server.cli("endpoint audit").await.code, 0);
    assert_eq!(server.cli("endpoint audit --check").await.code, 1);
    server.cli("endpoint audit --apply").await.fails(2, "-y");
    assert_eq!(endpoint.tools().await.len(), 29);

    let applied = server.cli("endpoint audit --apply -y").await.ok();
    assert_says(
        &applied,
        &["to 10 verbs", "What stays live", &endpoint.webhook_id],
    );
    assert_eq!(endpoint.tools().await, DEFAULT_GRANT);
    assert_eq!(idle.tools().await.len(), 29);
    server.cli("endpoint audit --check").await.ok();
}

#[tokio::test]
async fn apply_does_not_bring_back_a_verb_dropped_since_the_audit() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"verbs": ["all"]})).await;
    drain_one(&endpoint).await;
    let stale = server.get("/audit").await;
    edit(&server, &endpoint, json!({"drop_verbs": ["release"]}))
        .await
        .ok();

    // A proxy that answers with the earlier audit, as if the edit had come while the CLI was
    // asking.
    let upstream = server.clone();
    let forward = async move |method: axum::http::Method, uri: axum::http::Uri, body: String| {
        let line = format!("{method} {}", uri.to_string().trim_start_matches("/api/v1"));
        upstream
            .api(&line, serde_json::from_str(&body).unwrap_or_default())
            .await
            .text
    };
    let proxy = axum::Router::new()
        .route("/api/v1/audit", axum::routing::get(axum::Json(stale)))
        .fallback(forward);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut apply = server.command(&["endpoint", "audit", "--apply", "-y"]);
    apply.env(
        "SWITCHBOARD_URL",
        format!("http://{}", listener.local_addr().unwrap()),
    );
    tokio::spawn(axum::serve(listener, proxy).into_future());
    run(apply.env("SWITCHBOARD_OPERATOR_TOKEN", &server.token), b"")
        .await
        .ok();

    assert_eq!(
        endpoint.tools().await,
        Vec::from_iter(DEFAULT_GRANT.into_iter().filter(|verb| *verb != "release"))
    );
}

#[tokio::test]
async fn narrowing_is_refused_if_it_would_drop_a_verb_that_was_used_since_the_audit() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"verbs": ["all"]})).await;
    let path = format!("/endpoints/{}", endpoint.slug);
    let since = server.get(&path).await["created_at"].take();
    endpoint.ok("list_webhooks", json!({})).await;

    let narrow = async |verb: &str| {
        let edit = json!({"drop_verbs": [verb], "if_unused_since": since});
        server.api(&format!("PATCH {path}"), edit).await
    };
    narrow("webhook-admin")
        .await
        .refused(409, "has used list_webhooks");
    narrow("delete_webhook").await.ok();
}
