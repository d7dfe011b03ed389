use super::*;

fn ids(page: &Value) -> Vec<i64> {
    page["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["id"].as_i64().unwrap())
        .collect()
}

async fn deliver(endpoint: &Endpoint, body: Value) -> i64 {
    let request = endpoint
        .http
        .post(&endpoint.ingest_url)
        .header("x-delivery-id", unique())
        .bearer_auth("hunter2");
    send(request.json(&body)).await.ok()["event_id"]
        .as_i64()
        .unwrap()
}

#[tokio::test]
async fn history_spans_an_owners_endpoints_newest_first_and_filters() {
    let server = Server::start().await;
    let reader = server.vend(json!({"verbs": ["webhook-admin"]})).await;
    let other = server.vend(json!({})).await;
    let first = deliver(&reader, json!({})).await;
    server.advance(3 * 3600).await;
    let second = send(
        other
            .http
            .post(&other.ingest_url)
            .header("x-github-event", "issues")
            .body("{}"),
    )
    .await
    .ok();
    let second = second["event_id"].as_i64().unwrap();
    let pushed = push(&server, &other, json!({"title": "t"})).await["event_id"]
        .as_i64()
        .unwrap();

    let page = reader.ok("list_webhook_events", json!({"limit": 2})).await;
    let rest = reader
        .ok(
            "list_webhook_events",
            json!({"limit": 2, "cursor": page["next_cursor"]}),
        )
        .await;
    assert_eq!(ids(&page), vec![pushed, second]);
    assert_eq!(ids(&rest), vec![first]);
    assert_eq!(rest.get("next_cursor"), None);
    assert_eq!(server.get("/events?limit=2").await, page);
    for (filter, expected) in [
        (json!({"provider": " Generic"}), vec![second, first]),
        (json!({"event_type": "Issues"}), vec![second]),
        (json!({"disposition": "dropped"}), vec![]),
        (
            json!({"disposition": "routed", "provider": ""}),
            vec![pushed, second, first],
        ),
        (json!({"webhook_id": reader.webhook_id}), vec![first]),
        (json!({"since": second}), vec![pushed]),
        (
            json!({"since": page["events"][1]["received_at"]}),
            vec![pushed, second],
        ),
        (json!({"since": "2h"}), vec![pushed, second]),
        (json!({"since": "2020-01-31"}), vec![pushed, second, first]),
    ] {
        assert_eq!(
            ids(&reader.ok("list_webhook_events", filter.clone()).await),
            expected,
            "{filter}"
        );
    }
    for bad in [
        json!({"since": "yesterday"}),
        json!({"cursor": "x"}),
        json!({"disposition": "lost"}),
    ] {
        reader
            .refused("list_webhook_events", bad, "invalid_argument")
            .await;
    }
    assert_eq!(
        ids(&server
            .cli("event list --source operator --since 2h --json")
            .await
            .json()),
        [pushed]
    );
}

#[tokio::test]
async fn an_event_shows_its_body_as_text_and_its_headers_without_secrets() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"verbs": ["get_webhook_event"]})).await;
    let id = deliver(&endpoint, json!({"title": "Disk full"})).await;
    let event = endpoint.ok("get_webhook_event", json!({"id": id})).await;
    let expected = json!({
        "id": id, "provider": "generic", "trust_mode": "token", "verified": false, "payload_size": 21,
        "webhook_id": endpoint.webhook_id, "disposition": "routed", "content_type": "application/json",
        "source_ip": "127.0.0.1", "payload": r#"{"title":"Disk full"}"#,
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&event[field], value, "{field}"));
    assert_eq!(event["external_id"], event["headers"]["x-delivery-id"]);
    assert!(
        event["headers"]["authorization"].is_string() && !event.to_string().contains("hunter2")
    );
    assert_eq!(server.get(&format!("/events/{id}")).await, event);
}

#[tokio::test]
async fn event_show_says_where_a_delivery_went_and_why() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"queues": ["inbox", "urgent"]})).await;
    let rules = json!({"rules": [
        {"id": "noise", "expr": ".payload.noise", "action": {"drop": true}},
        {"id": "fire", "name": "On fire", "expr": ".payload.fire", "action": {"queue": "urgent"}},
        {"id": "sum", "expr": ".payload.n + 1 > 5", "action": {"queue": "inbox"}},
    ]});
    server
        .api(
            &format!("PUT /webhooks/{}/rules", endpoint.webhook_id),
            rules,
        )
        .await
        .ok();
    for (payload, said) in [
        (
            json!({"noise": true}),
            vec!["dropped", "rule noise matched"],
        ),
        (
            json!({"fire": true}),
            vec![
                "made 1 todo",
                "rule fire matched",
                "On fire",
                &endpoint.slug,
                "urgent  pending",
            ],
        ),
        (json!({"n": 1}), vec!["no rule matched", "inbox  pending"]),
        (
            json!({"n": "x"}),
            vec![
                "held in quarantine (rule_fault)",
                "rule sum failed",
                "quarantine release",
            ],
        ),
    ] {
        let shown = server
            .cli(&format!("event show {}", deliver(&endpoint, payload).await))
            .await
            .ok();
        assert!(
            said.iter().all(|words| shown.contains(words)),
            "{said:?} in {shown}"
        );
    }
}

#[tokio::test]
async fn another_owners_events_are_not_found() {
    let server = server().await;
    let receiver = Receiver::start();
    let endpoint = server.vend(json!({})).await;
    let id = deliver(&endpoint, json!({})).await;
    let stranger = server.another_owner().await;
    let theirs = stranger.vend(json!({"verbs": ["webhook-admin"]})).await;
    for filter in [json!({}), json!({"webhook_id": endpoint.webhook_id})] {
        assert_eq!(
            theirs.ok("list_webhook_events", filter).await,
            json!({"events": []})
        );
    }
    theirs
        .refused("get_webhook_event", json!({"id": id}), "not_found")
        .await;
    theirs
        .refused(
            "replay_webhook_event",
            json!({"id": id, "target_url": receiver.url}),
            "not_found",
        )
        .await;
    assert_eq!(stranger.get("/events").await, json!({"events": []}));
    stranger
        .api(&format!("GET /events/{id}"), Value::Null)
        .await
        .refused(404, "not_found");
    stranger
        .api(
            &format!("POST /events/{id}/replay"),
            json!({"target_url": receiver.url}),
        )
        .await
        .refused(404, "not_found");
    assert!(receiver.calls().is_empty());
}
