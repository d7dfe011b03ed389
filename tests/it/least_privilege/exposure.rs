use super::*;

async fn exposure(server: &Server, endpoint: &Endpoint, query: &str) -> Value {
    server
        .get(&format!("/endpoints/{}/reach{query}", endpoint.slug))
        .await
}

#[tokio::test]
async fn show_names_the_other_endpoints_that_a_thief_could_feed_or_read() {
    let server = Server::start().await;
    let next = server.vend(json!({})).await;
    let routed = server.vend(json!({})).await;
    let endpoint = server
        .vend(json!({"name": "bot", "handoff_to": [next.slug]}))
        .await;
    let route = json!({"target_endpoint_id": routed.id});
    server
        .api(
            &format!("POST /webhooks/{}/routes", endpoint.webhook_id),
            route,
        )
        .await
        .ok();
    let stranger = server.another_owner().await;
    stranger.vend(json!({})).await;
    stranger
        .api(
            &format!("GET /endpoints/{}/reach", endpoint.slug),
            Value::Null,
        )
        .await
        .refused(404, "no endpoint");

    let both = json!([next.slug, routed.slug]);
    for (verbs, feeds, reads) in [
        ("claim", json!([]), json!([])),
        ("todo", json!([next.slug]), json!([])),
        ("list_webhooks", json!([routed.slug]), json!([])),
        ("add_webhook_route", both.clone(), json!([])),
        ("get_webhook_event", json!([]), both.clone()),
        ("replay_webhook_event", json!([]), both.clone()),
    ] {
        let exposure = exposure(&server, &endpoint, &format!("?verbs={verbs}")).await;
        assert_eq!(
            (&exposure["feeds"], &exposure["reads"]),
            (&feeds, &reads),
            "{verbs}"
        );
    }
    let shown = server
        .cli(&format!("endpoint show {}", next.slug))
        .await
        .ok();
    assert_says(
        &shown,
        &[
            "A thief with this key could",
            "read every todo in inbox",
            "feed: none",
            "read: none",
        ],
    );
    assert!(
        !shown.contains(&next.token) && !shown.contains(&next.ingest_url) && !shown.contains('!'),
        "{shown}"
    );

    post(&server, &endpoint, "revoke", Value::Null).await.ok();
    let ended = server.cli("endpoint show bot --json").await.json();
    assert_eq!(
        json!([
            ended["state"],
            ended["reach"]["can"],
            ended["reach"]["feeds"]
        ]),
        json!(["revoked", [], []])
    );
}

#[tokio::test]
async fn what_a_key_made_or_saw_is_listed_with_commands_that_clear_it() {
    let server = Server::with(&[("OUTBOUND_ALLOW_CIDRS", "127.0.0.0/8")]).await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let victim = server.vend(json!({})).await;
    let endpoint = server
        .vend(json!({"name": "bot", "verbs": ["all", "create_notify_hook"]}))
        .await;
    endpoint.deliver(json!({})).await;
    endpoint.ok("list_webhooks", json!({})).await;
    endpoint
        .ok(
            "create_webhook",
            json!({"source_type": "generic", "target_queue": "inbox"}),
        )
        .await;
    endpoint
        .ok(
            "add_webhook_route",
            json!({"webhook_id": endpoint.webhook_id, "target_endpoint_id": victim.id}),
        )
        .await;
    let url = format!("http://{}/private-path", listener.local_addr().unwrap());
    endpoint
        .ok(
            "create_notify_hook",
            json!({"url": url, "types": ["queue.stalled"]}),
        )
        .await;

    let listed = [
        "1 unfinished todo",
        "webhook rotate",
        "webhook delete",
        "webhook route remove",
        "hook delete hk_",
    ];
    // The URL was read under the wide grant, and is still known after it.
    for command in ["edit bot --verbs todo", "rotate bot -y", "revoke bot -y"] {
        let output = server.cli(&format!("endpoint {command}")).await.ok();
        assert_says(&output, &listed);
        assert!(
            !output.contains("private-path") && !output.contains(&endpoint.ingest_url),
            "{output}"
        );
    }

    server.advance(60).await;
    let exposed = async || {
        let mut leftovers = exposure(&server, &endpoint, "").await["stays_live"]
            .as_array()
            .unwrap()
            .clone();
        leftovers.retain(|leftover| leftover["exposed"] == true);
        texts(&leftovers.into(), "fix")
    };
    for fix in exposed().await {
        let command = fix.trim_start_matches("switchboard ");
        if server.cli(command).await.code != 0 {
            server.cli(&format!("{command} -y")).await.ok();
        }
    }
    assert_eq!(exposed().await, [""; 0]);
}
