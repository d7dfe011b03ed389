//! MCP as clients speak it: revisions, sessions, origins, schemas and arguments.

use reqwest::{Method, RequestBuilder};

use crate::harness::*;

/// A request in revision 2026-07-28, from the client with this name.
fn modern(endpoint: &Endpoint, method: &str, client: &str, mut params: Value) -> RequestBuilder {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    endpoint
        .request(Method::POST)
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", method)
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

fn ping(endpoint: &Endpoint) -> RequestBuilder {
    let message = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    endpoint.request(Method::POST).body(message)
}

#[tokio::test]
async fn every_revision_is_served_and_claude_code_is_steered_to_one_with_a_doorbell() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = json!({
            "protocolVersion": revision,
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        });
        let result = &endpoint.rpc("initialize", hello).await.ok()["result"];
        assert_eq!(result["protocolVersion"], revision);
        let experimental = &result["capabilities"]["experimental"];
        assert_eq!(experimental["claude/channel"], json!({}));
        assert_eq!(result["serverInfo"]["version"], env!("CARGO_PKG_VERSION"));
    }
    let discover = |client| send(modern(&endpoint, "server/discover", client, json!({})));
    let offered = &discover("other").await.ok()["result"]["supportedVersions"];
    assert!(offered.to_string().contains("2026-07-28"));
    let steered = discover("claude-code").await;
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
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    let mut stream = Stream::of(modern(&endpoint, "subscriptions/listen", "other", wanted)).await;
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
    assert!(stream.next().await.unwrap()["result"].is_object());
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn a_session_outlives_a_restart_and_belongs_to_its_endpoint() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await.in_session().await;
    let mut other = server.vend(json!({})).await;
    server.stop().await;
    server.resume().await;
    endpoint.ok("list_todos", json!({})).await;
    for session in [endpoint.session.clone(), Some("made.up".into())] {
        other.session = session;
        other.refused("list_todos", json!({}), "404").await;
    }
    assert_eq!(send(endpoint.request(Method::DELETE)).await.status, 405);
}

#[tokio::test]
async fn foreign_hosts_and_origins_are_refused_and_any_accept_is_served() {
    let server = Server::with(&[("ALLOWED_HOSTS", "Board.Example, other.example:8443")]).await;
    let endpoint = server.vend(json!({})).await;
    for method in [Method::GET, Method::POST] {
        for (name, value, setting) in [
            ("host", "evil.example", "SWITCHBOARD_ALLOWED_HOSTS"),
            (
                "origin",
                "https://evil.example",
                "SWITCHBOARD_ALLOWED_ORIGINS",
            ),
            ("origin", "null", "SWITCHBOARD_ALLOWED_ORIGINS"),
        ] {
            let request = endpoint.request(method.clone()).header(name, value);
            send(request).await.refused(403, setting);
        }
    }
    for (name, value) in [
        ("host", "board.example"),
        ("origin", "https://other.example"),
        ("accept", "application/json"),
        ("accept", "*/*"),
    ] {
        send(ping(&endpoint).header(name, value)).await.ok();
    }
    let refusal = send(ping(&endpoint.with_token("sbk_wrong"))).await;
    assert_eq!(refusal.status, 401);
    let challenge = refusal.header("www-authenticate");
    assert!(challenge.starts_with("Bearer realm=\"switchboard\""));
}

#[tokio::test]
async fn only_a_page_of_an_allowed_origin_may_call_and_only_mcp() {
    const ALLOWED: &str = "https://app.example";
    const ALLOW_ORIGIN: &str = "access-control-allow-origin";
    let server = Server::with(&[("ALLOWED_ORIGINS", "https://App.example/")]).await;
    let endpoint = server.vend(json!({})).await;
    let preflight = |url: &str, origin: &str| {
        let request = server.http.request(Method::OPTIONS, url);
        let request = request
            .header("origin", origin)
            .header("access-control-request-method", "POST")
            .header("access-control-request-headers", "authorization");
        send(request)
    };

    let allowed = preflight(&endpoint.url, ALLOWED).await;
    assert_eq!(allowed.status, 204);
    assert_eq!(allowed.header(ALLOW_ORIGIN), ALLOWED);
    assert_eq!(
        allowed.header("access-control-allow-headers"),
        "authorization"
    );

    for (token, status) in [(&*endpoint.token, 200), ("sbk_wrong", 401)] {
        let reply = send(ping(&endpoint.with_token(token)).header("origin", ALLOWED)).await;
        assert_eq!(reply.status, status);
        assert_eq!(reply.header(ALLOW_ORIGIN), ALLOWED);
        let exposed = reply.header("access-control-expose-headers");
        assert!(exposed.contains("mcp-session-id") && exposed.contains("www-authenticate"));
    }
    for origin in [
        "https://app.example:8443",
        "http://app.example",
        "http://localhost:3000",
    ] {
        let refused = preflight(&endpoint.url, origin).await;
        refused.refused(403, "SWITCHBOARD_ALLOWED_ORIGINS");
        assert_eq!(refused.header(ALLOW_ORIGIN), "");
    }
    for path in ["/", "/api/v1/endpoints"] {
        let reply = preflight(&format!("{}{path}", server.url), ALLOWED).await;
        assert_eq!(reply.header(ALLOW_ORIGIN), "", "{path}");
    }
    for path in [
        "/.well-known/oauth-authorization-server",
        "/oauth/register",
        "/oauth/token",
    ] {
        let reply = preflight(&format!("{}{path}", server.url), ALLOWED).await;
        assert_eq!(reply.header(ALLOW_ORIGIN), "*", "{path}");
    }
}

fn check_property(path: &str, property: &Value) {
    assert!(property["type"].is_string(), "{path}: {property}");
    assert!(property["description"].is_string(), "{path}: {property}");
    let is_array = property["type"] == "array";
    assert_eq!(property["items"]["type"].is_string(), is_array, "{path}");
    for members in [&property["properties"], &property["items"]["properties"]] {
        for (name, inner) in members.as_object().into_iter().flatten() {
            check_property(&format!("{path}.{name}"), inner);
        }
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
    assert!(listed.text.len() <= 8000, "{} bytes", listed.text.len());
    assert!(!listed.text.contains("\"next\""));

    let verbs = texts(&server.get("/verbs").await["verbs"], "name");
    let listed = server
        .vend(json!({"verbs": verbs}))
        .await
        .rpc("tools/list", json!({}))
        .await;
    for keyword in [
        "$ref",
        "anyOf",
        "oneOf",
        "allOf",
        "\"format\":\"",
        "\"type\":[",
    ] {
        assert!(!listed.text.contains(keyword), "{keyword}");
    }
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
    let arguments = json!({
        "queue": null,
        "lease_ttl_seconds": "90",
        "require_fence": "true",
        "payload_fields": "[\"b\"]",
        "wait_seconds": 1.0,
    });
    let call = json!({"name": "claim_next", "arguments": arguments});
    let result = &endpoint.rpc("tools/call", call).await.ok()["result"];
    let claim = &result["structuredContent"];
    assert_eq!(text(&result["content"][0]["text"]), claim.to_string());
    assert_eq!(claim["todo"]["payload"], json!({"b": u64::MAX}));
    assert_eq!(claim["lease_ttl_seconds"], 90);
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
        let refusal = endpoint.refused("list_todos", arguments, "invalid_argument");
        assert!(refusal.await.contains(words), "{words}");
    }
    let refusal = endpoint
        .refused("delete_webhook", json!({"nonsense": 1}), "forbidden")
        .await;
    assert!(refusal.contains("the operator can"));
    assert!(refusal.contains(&format!(
        "switchboard endpoint edit {} --add-verbs delete_webhook",
        endpoint.slug
    )));
}

#[tokio::test]
async fn one_credentials_flood_leaves_another_served() {
    let server = Server::with(&[("MCP_RATE_RPS", "1")]).await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let limited = eventually("a 429", async || {
        Some(loud.rpc("ping", json!({})).await).filter(|reply| reply.status == 429)
    })
    .await;
    limited.refused(429, "the operator can raise SWITCHBOARD_MCP_RATE_RPS");
    assert_eq!(limited.header("retry-after"), "1");
    quiet.ok("list_todos", json!({})).await;
}

#[tokio::test]
async fn only_a_get_in_a_handshake_revision_opens_a_stream() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for (method, revision, status) in [
        (Method::HEAD, "2025-11-25", 405),
        (Method::GET, "2026-07-28", 405),
        (Method::GET, "1999-01-01", 400),
    ] {
        let request = endpoint.request(method);
        let reply = send(request.header("mcp-protocol-version", revision)).await;
        assert_eq!(reply.status, status);
    }
}

#[tokio::test]
async fn a_call_in_the_newest_revision_is_held_to_its_rules_and_counted_once() {
    let server = Server::with(&[("METRICS_TOKEN", "scraper")]).await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({})).await;
    let claim = |named: &str| {
        let params = json!({"name": "claim", "arguments": {"id": id}});
        send(modern(&endpoint, "tools/call", "other", params).header("mcp-name", named))
    };
    claim("list_todos").await.refused(400, "Mcp-Name");

    let result = &claim("claim").await.ok()["result"];
    assert_eq!(result["resultType"], "complete");
    assert_eq!(result["structuredContent"]["id"], id);
    let metrics = server.http.get(format!("{}/metrics", server.url));
    let metrics = send(metrics.bearer_auth("scraper")).await.text;
    assert!(metrics.contains("verbs_called_total{verb=\"claim\"} 1\n"));
}

#[tokio::test]
async fn an_empty_string_is_an_argument_left_out_but_passes_no_fence() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({"a": 1})).await;

    let blanks = json!({"queue": "", "state": "", "cursor": "", "limit": "", "payload_fields": ""});
    let listed = endpoint.ok("list_todos", blanks).await;
    assert_eq!(texts(&listed["todos"], "id"), [&*id]);

    let blanks = json!({"queue": "", "payload_view": "", "claimant": "", "require_fence": true});
    let claim = endpoint.ok("claim_next", blanks).await;
    assert_eq!(claim["todo"]["payload"], json!({"a": 1}));

    for verb in ["heartbeat", "release", "fail", "complete"] {
        let no_token = json!({"id": id, "lease_token": ""});
        let refusal = endpoint.refused(verb, no_token, "conflict").await;
        assert!(refusal.contains("lease_token"), "{verb}: {refusal}");
    }
    let blanks = json!({"id": id, "lease_token": claim["lease_token"], "artifact": "", "next": ""});
    assert_eq!(endpoint.ok("complete", blanks).await["state"], "done");
}

#[tokio::test]
async fn an_empty_name_still_removes_a_rules_label() {
    let server = Server::start().await;
    let verbs = ["add_webhook_rule", "update_webhook_rule"];
    let endpoint = server.vend(json!({"verbs": verbs})).await;
    let rule = json!({
        "webhook_id": endpoint.webhook_id,
        "id": "all",
        "name": "Everything",
        "expr": "true",
        "action": {"drop": true, "queue": ""},
    });
    endpoint.ok("add_webhook_rule", rule).await;
    let blanks =
        json!({"webhook_id": endpoint.webhook_id, "rule_id": "all", "name": "", "expr": ""});
    let updated = &endpoint.ok("update_webhook_rule", blanks).await["rules"][0];
    assert_eq!(updated["expr"], "true");
    assert_eq!(updated["name"], Value::Null);
}

#[tokio::test]
async fn a_result_may_be_any_json_but_a_number_that_would_be_rounded() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for result in [
        json!({"a": 1}),
        json!([1]),
        json!("text"),
        json!(""),
        json!(1.5),
        json!(false),
    ] {
        let id = endpoint.deliver(json!({})).await;
        endpoint.ok("claim", json!({"id": id})).await;
        let arguments = json!({"id": id, "result": result});
        endpoint.ok("complete", arguments).await;
        let todo = endpoint.ok("get_todo", json!({"id": id})).await;
        assert_eq!(todo["result"], result);
    }
    let call = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {
        "name": "complete", "arguments": {"id": "x", "result": 123456789012345678901234567890}}}"#;
    let result = &send(endpoint.request(Method::POST).body(call)).await.ok()["result"];
    assert!(text(&result["content"][0]["text"]).contains("send it as a string"));
}

#[tokio::test]
async fn malformed_params_of_a_known_method_get_invalid_params() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let no_version = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t"},
    });
    for (method, params) in [
        ("initialize", json!({})),
        ("initialize", Value::Null),
        ("initialize", json!([])),
        ("initialize", json!({"protocolVersion": 1})),
        ("initialize", no_version),
        ("tools/call", json!({})),
        ("tools/call", json!({"name": 7})),
    ] {
        let reply = endpoint.rpc(method, params.clone()).await;
        assert_eq!(reply.json["error"]["code"], -32602, "{method} {params}");
        assert_eq!(reply.header("mcp-session-id"), "");
    }
}
