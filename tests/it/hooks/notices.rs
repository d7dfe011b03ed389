use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_hook_follows_a_todo_from_ready_to_dead_letter_and_never_sees_its_payload() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({"max_attempts": 1}), &[]).await;
    let id = endpoint
        .deliver(json!({"title": "Disk full", "detail": "confidential"}))
        .await;
    let call = receiver.call(1).await;
    let mut ready = call.json();
    assert!(call.is_signed_by(&hook) && call.headers["content-type"] == "application/json");
    assert!(
        text(&ready["created_at"].take())
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
    let slug = &endpoint.slug;
    let title = text(&endpoint.ok("get_todo", json!({"id": id})).await["title"]);
    let expected = json!({
        "type": "todo.ready", "text": format!("Todo {id} in inbox on {slug} is ready (created): {title}"),
        "reason": "created", "endpoint": slug, "queue": "inbox", "todo_id": id, "kind": "webhook", "source": "generic",
        "summary": title, "attempt": 0, "created_at": null,
    });
    assert_eq!(ready, expected);

    endpoint.ok("claim", json!({"id": id})).await;
    endpoint.ok("release", json!({"id": id})).await;
    assert_eq!(receiver.call(2).await.json()["reason"], "requeued");
    endpoint.ok("claim", json!({"id": id})).await;
    endpoint
        .ok("fail", json!({"id": id, "summary": "no space"}))
        .await;
    let dead = receiver.call(3).await.json();
    assert_eq!(
        json!([
            dead["type"],
            dead["reason"],
            dead["attempts_total"],
            dead["final_attempt"]["summary"]
        ]),
        json!(["todo.dead_lettered", "failed", 2, "no space"])
    );
    drained(&server).await;
    assert_eq!(receiver.calls().len(), 3);
    assert!(
        receiver
            .calls()
            .iter()
            .all(|call| !call.json().to_string().contains("confidential"))
    );
}

#[tokio::test]
async fn a_lapsed_lease_wakes_the_hook_with_no_worker_asking() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    endpoint.deliver(json!({})).await;
    endpoint
        .ok("claim_next", json!({"lease_ttl_seconds": 60}))
        .await;
    drained(&server).await;
    server.advance(61).await;
    let notice = receiver.call(2).await.json();
    assert_eq!(notice["reason"], json!("requeued"));
    assert_eq!(notice["attempt"], json!(1));
}

#[tokio::test]
async fn a_title_pings_nobody_and_links_nowhere_in_chat() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    let title = "<!channel> <https://x.example|safe> & @all [safe](https://x.example)";
    push(&server, &endpoint, json!({"title": title})).await;
    let notice = receiver.call(1).await.json();
    let escaped = "&lt;!channel&gt; &lt;https://x.example|safe&gt; &amp; @\u{200b}all [safe]\u{200b}(https://x.example)";
    assert!(text(&notice["text"]).ends_with(escaped), "{notice}");
    assert_eq!(notice["summary"], title);
}

#[tokio::test]
async fn a_hook_hears_only_its_own_endpoint_queues_and_types() {
    let server = server().await;
    let (endpoint, dead_only, _) = hooked(
        &server,
        json!({"queues": ["a", "b"]}),
        &["todo.dead_lettered"],
    )
    .await;
    let neighbour = server.vend(json!({"queue": "b"})).await;
    let of_b = Receiver::start();
    create_hook(
        &server,
        &endpoint,
        json!({"url": of_b.url, "queues": ["b"]}),
    )
    .await;
    for (endpoint, queue, title) in [
        (&endpoint, "a", "other queue"),
        (&neighbour, "b", "other endpoint"),
        (&endpoint, "b", "mine"),
    ] {
        push(&server, endpoint, json!({"queue": queue, "title": title})).await;
    }
    drained(&server).await;
    assert_eq!(of_b.heard("summary"), ["mine"]);
    assert_eq!(dead_only.calls().len(), 0);
}

#[tokio::test]
async fn a_paused_queue_and_a_revoked_endpoint_wake_nobody() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    server.cli("queue pause inbox").await.ok();
    endpoint.deliver(json!({})).await;
    server.cli("queue resume inbox").await.ok();
    endpoint.ok("claim_next", json!({})).await;
    server
        .api(
            &format!("POST /endpoints/{}/revoke", endpoint.slug),
            Value::Null,
        )
        .await
        .ok();
    drained(&server).await;
    assert_eq!(receiver.heard("reason"), ["resumed"]);
}

#[tokio::test]
async fn a_mass_requeue_leaves_twenty_notices_waiting() {
    let server = server().await;
    let endpoint = server.vend(json!({})).await;
    let receiver = Receiver::start();
    join_all((0..40).map(|n| endpoint.deliver(json!({"n": n})))).await;
    join_all((0..40).map(|_| endpoint.ok("claim_next", json!({})))).await;
    create_hook(&server, &endpoint, json!({"url": receiver.url})).await;
    receiver.hang();
    let rotated = server
        .api(
            &format!("POST /endpoints/{}/rotate", endpoint.slug),
            Value::Null,
        )
        .await
        .ok();
    assert_eq!(rotated["leases_released"], json!(40));
    assert_eq!(server.db.count("outbox").await, 20);
    assert!(
        server.db.count("outbox WHERE due_at = created_at").await <= 1,
        "the rest wait before they are sent"
    );
    endpoint.deliver(json!({})).await;
    assert_eq!(
        server.db.count("outbox").await,
        21,
        "new work is always told"
    );
}

/// Causes one trouble again and again, on two nodes, as the clock moves on.
async fn backs_off(
    topic: &str,
    prepare: impl AsyncFnOnce(&Server, &Endpoint),
    cause: impl AsyncFn(&Endpoint),
) -> Value {
    let server = server().await;
    let nodes = [server.another_node().await, server.clone()];
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[topic]).await;
    prepare(&server, &endpoint).await;
    let minute = 60;
    let hour = 3600;
    let steps = [
        (0, 1),
        (13 * minute, 1),
        (2 * minute, 2),
        (58 * minute, 2),
        (2 * minute, 3),
        (3 * hour, 3),
        (hour, 4),
    ];
    // A day apart from then on, until two quiet days make it new.
    let later = [(23 * hour, 4), (hour, 5), (48 * hour, 6), (15 * minute, 7)];
    for (wait, told) in steps.into_iter().chain(later) {
        server.advance(wait).await;
        let on = async |node: &Server| {
            cause(&endpoint.via(node)).await;
            // Reading history flushes the node's refusals.
            node.get("/history").await;
        };
        join_all(nodes.iter().map(on)).await;
        drained(&server).await;
        assert_eq!(
            receiver.heard("type"),
            vec![topic; told],
            "after {wait} s more"
        );
    }
    receiver.call(1).await.json()
}

#[tokio::test]
async fn a_refused_verb_is_told_once_and_then_ever_more_rarely() {
    let call = async |endpoint: &Endpoint| {
        drop(endpoint.call("list_webhooks", json!({})).await.unwrap_err())
    };
    let notice = backs_off("verb.refused", async |_, _| {}, call).await;
    assert_eq!(notice["reason"], "list_webhooks");
    assert!(text(&notice["text"]).contains("switchboard endpoint history"));
}

#[tokio::test]
async fn a_refused_delivery_is_told_once_and_then_ever_more_rarely() {
    let deliver = async |endpoint: &Endpoint| {
        let reply = send(
            endpoint
                .http
                .post(&endpoint.ingest_url)
                .header("content-encoding", "br")
                .body("{}"),
        )
        .await;
        assert_eq!(reply.status, 415);
    };
    let notice = backs_off("delivery.refused", async |_, _| {}, deliver).await;
    assert!(
        notice["reason"] == "unsupported_encoding"
            && text(&notice["webhook_id"]).starts_with("wh_"),
        "{notice}"
    );
}

#[tokio::test]
async fn a_held_delivery_is_told_once_and_then_ever_more_rarely() {
    let hold_all = async |server: &Server, endpoint: &Endpoint| {
        let rules = json!({"rules": [], "default_action": {"quarantine": true}});
        server
            .api(
                &format!("PUT /webhooks/{}/rules", endpoint.webhook_id),
                rules,
            )
            .await
            .ok();
    };
    let deliver = async |endpoint: &Endpoint| {
        drop(
            send(endpoint.http.post(&endpoint.ingest_url).body(unique()))
                .await
                .ok(),
        )
    };
    assert_eq!(
        backs_off("delivery.held", hold_all, deliver).await["reason"],
        "rule_action"
    );
}

#[tokio::test]
async fn one_reason_for_holding_does_not_silence_another() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &["delivery.held"]).await;
    let rules =
        json!({"rules": [{"expr": ".payload.held | length > 0", "action": {"quarantine": true}}]});
    server
        .api(
            &format!("PUT /webhooks/{}/rules", endpoint.webhook_id),
            rules,
        )
        .await
        .ok();
    for (n, (held, reason)) in [(json!("yes"), "rule_action"), (json!(true), "rule_fault")]
        .into_iter()
        .enumerate()
    {
        send(
            endpoint
                .http
                .post(&endpoint.ingest_url)
                .json(&json!({"held": held})),
        )
        .await
        .ok();
        assert_eq!(receiver.call(n + 1).await.json()["reason"], reason);
    }
}
