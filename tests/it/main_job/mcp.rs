use reqwest::Method;

use crate::harness::*;

fn modern(endpoint: &Endpoint, method: &str, client: &str) -> reqwest::RequestBuilder {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let mut params = json!({"_meta": meta});
    if method == "subscriptions/listen" {
        params["notifications"] = json!({"toolsListChanged": true});
    }
    let request = endpoint
        .request(Method::POST)
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", method);
    request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

#[tokio::test]
async fn every_revision_is_served_and_claude_code_is_steered_to_one_with_a_doorbell() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let result = &endpoint.rpc("initialize", hello).await.ok()["result"];
        assert_eq!(
            (
                &result["protocolVersion"],
                &result["capabilities"]["experimental"]["claude/channel"]
            ),
            (&json!(revision), &json!({}))
        );
        assert_eq!(result["serverInfo"]["version"], env!("CARGO_PKG_VERSION"));
    }
    assert!(
        send(modern(&endpoint, "server/discover", "other"))
            .await
            .ok()["result"]["supportedVersions"]
            .to_string()
            .contains("2026-07-28")
    );
    let steered = send(modern(&endpoint, "server/discover", "claude-code")).await;
    steered.refused(400, "-32022");
    assert_eq!(
        texts(&steered.json["error"]["data"]["supported"], "")
            .last()
            .unwrap(),
        "2025-11-25"
    );
}

#[tokio::test]
async fn a_subscription_hears_of_a_changed_grant_and_ends_with_its_key() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "w"})).await;
    let mut stream = Stream::of(modern(&endpoint, "subscriptions/listen", "other")).await;
    assert_eq!(
        stream.next().await.unwrap()["method"],
        "notifications/subscriptions/acknowledged"
    );
    server.cli("endpoint edit w --drop-verbs fail").await.ok();
    assert_eq!(
        stream.next().await.unwrap()["method"],
        "notifications/tools/list_changed"
    );
    server.cli("endpoint revoke w -y").await.ok();
    assert!(stream.next().await.unwrap()["result"].is_object() && stream.next().await.is_none());
}

#[tokio::test]
async fn a_session_outlives_a_restart_and_belongs_to_its_endpoint() {
    let server = Server::start().await;
    let (endpoint, other) = (
        server.vend(json!({})).await.in_session().await,
        server.vend(json!({})).await,
    );
    server.stop().await;
    server.resume().await;
    endpoint.ok("list_todos", json!({})).await;
    Endpoint {
        session: endpoint.session.clone(),
        ..other
    }
    .refused("list_todos", json!({}), "404")
    .await;
    Endpoint {
        session: Some("made.up".into()),
        ..endpoint.clone()
    }
    .refused("list_todos", json!({}), "404")
    .await;
    assert_eq!(send(endpoint.request(Method::DELETE)).await.status, 405);
}

#[tokio::test]
async fn foreign_hosts_and_origins_are_refused_and_any_accept_is_served() {
    let server = Server::with(&[("ALLOWED_HOSTS", "Board.Example, other.example:8443")]).await;
    let endpoint = server.vend(json!({})).await;
    for method in [Method::GET, Method::POST] {
        for (name, value) in [
            ("host", "evil.example"),
            ("origin", "https://evil.example"),
            ("origin", "null"),
        ] {
            send(endpoint.request(method.clone()).header(name, value))
                .await
                .refused(403, "SWITCHBOARD_ALLOWED_HOSTS");
        }
    }
    for (name, value) in [
        ("host", "board.example"),
        ("origin", "https://other.example"),
        ("accept", "application/json"),
        ("accept", "*/*"),
    ] {
        send(
            endpoint
                .request(Method::POST)
                .header(name, value)
                .body(r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#),
        )
        .await
        .ok();
    }
    let challenge = endpoint
        .with_token("sbk_wrong")
        .rpc("ping", json!({}))
        .await;
    assert!(
        challenge.status == 401
            && challenge
                .header("www-authenticate")
                .starts_with("Bearer realm=\"switchboard\"")
    );
}

fn check_property(path: &str, property: &Value) {
    assert!(
        property.get("type").is_some() && property["description"].is_string(),
        "{path}: {property}"
    );
    for (name, inner) in property["properties"]
        .as_object()
        .into_iter()
        .chain(property["items"]["properties"].as_object())
        .flatten()
    {
        check_property(&format!("{path}.{name}"), inner);
    }
}

#[tokio::test]
async fn tool_schemas_are_small_and_plain_enough_for_every_client() {
    let server = Server::start().await;
    let listed = server
        .vend(json!({}))
        .await
        .rpc("tools/list", json!({}))
        .await;
    println!(
        "the default grant's tools/list: {} bytes",
        listed.text.len()
    );
    assert!(listed.text.len() <= 8000 && !listed.text.contains("\"next\""));

    let verbs = texts(&server.get("/verbs").await["verbs"], "name");
    let listed = server
        .vend(json!({"verbs": verbs}))
        .await
        .rpc("tools/list", json!({}))
        .await;
    assert!(
        ["$ref", "anyOf", "oneOf", "allOf", "\"format\""]
            .iter()
            .all(|keyword| !listed.text.contains(keyword))
    );
    let tools = &listed.json["result"]["tools"];
    assert_eq!(texts(tools, "name"), verbs);
    for tool in tools.as_array().unwrap() {
        let name = text(&tool["name"]);
        assert_eq!(tool["inputSchema"]["type"], "object");
        assert_eq!(
            tool["annotations"]["readOnlyHint"],
            ["list_", "get_", "test_"]
                .iter()
                .any(|start| name.starts_with(start)),
            "{name}"
        );
        for (field, property) in tool["inputSchema"]["properties"].as_object().unwrap() {
            check_property(&format!("{name}.{field}"), property);
        }
    }
    for (tool, field) in [
        (2, "require_fence"),
        (3, "claimant"),
        (4, "lease_token"),
        (5, "summary"),
        (6, "artifact"),
    ] {
        assert!(
            tools[tool]["inputSchema"]["properties"][field].is_object(),
            "{field}"
        );
    }
}

#[tokio::test]
async fn arguments_are_read_as_models_send_them_and_results_come_twice() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({"a": 1, "b": u64::MAX})).await;
    let arguments = json!({"queue": null, "lease_ttl_seconds": "90", "require_fence": "true", "payload_fields": "[\"b\"]", "wait_seconds": 1.0});
    let result = &endpoint
        .rpc(
            "tools/call",
            json!({"name": "claim_next", "arguments": arguments}),
        )
        .await
        .ok()["result"];
    assert_eq!(
        text(&result["content"][0]["text"]),
        result["structuredContent"].to_string()
    );
    assert_eq!(
        (
            &result["structuredContent"]["todo"]["payload"],
            &result["structuredContent"]["lease_ttl_seconds"]
        ),
        (&json!({"b": u64::MAX}), &json!(90))
    );
    endpoint
        .refused("complete", json!({"id": id}), "conflict")
        .await;

    for (arguments, words) in [
        (json!({"limit": "many"}), "limit must be of type integer"),
        (
            json!({"state": "open"}),
            "state must be one of pending, claimed, done, failed",
        ),
        (json!({"que": "inbox"}), "did you mean queue?"),
        (json!({"payload_fields": [{}]}), "payload_fields[0]"),
        (json!({"cursor": "2"}), "cursor"),
    ] {
        assert!(
            endpoint
                .refused("list_todos", arguments, "invalid_argument")
                .await
                .contains(words),
            "{words}"
        );
    }
    let refusal = endpoint
        .refused("delete_webhook", json!({"nonsense": 1}), "forbidden")
        .await;
    assert!(refusal.contains(&format!(
        "switchboard endpoint edit {} --add-verbs delete_webhook",
        endpoint.slug
    )));
}

#[tokio::test]
async fn one_credentials_flood_leaves_another_served() {
    let server = Server::with(&[("MCP_RATE_RPS", "1")]).await;
    let (loud, quiet) = (server.vend(json!({})).await, server.vend(json!({})).await);
    let limited = eventually("a 429", async || {
        Some(loud.rpc("ping", json!({})).await).filter(|reply| reply.status == 429)
    })
    .await;
    assert!(
        limited.text.contains("SWITCHBOARD_MCP_RATE_RPS") && limited.header("retry-after") == "1"
    );
    quiet.ok("list_todos", json!({})).await;
}

#[tokio::test]
async fn only_a_get_in_a_handshake_revision_opens_a_stream() {
    use reqwest::Method;
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for (method, revision, status) in [
        (Method::HEAD, "2025-11-25", 405),
        (Method::GET, "2026-07-28", 405),
        (Method::GET, "1999-01-01", 400),
    ] {
        let request = endpoint
            .http
            .request(method, &endpoint.url)
            .bearer_auth(&endpoint.token);
        assert_eq!(
            send(request.header("mcp-protocol-version", revision))
                .await
                .status,
            status
        );
    }
}
