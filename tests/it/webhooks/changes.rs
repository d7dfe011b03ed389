//! A webhook changes: on another node, under a delivery, or under another edit.

use super::*;

#[tokio::test]
async fn a_change_to_a_webhook_binds_the_next_delivery_which_is_stored_once() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let other = server.vend(json!({})).await;
    let operator = server.another_node().await;
    let webhook = Webhook {
        operator: (*operator).clone(),
        ..Webhook::github(&server, &endpoint).await
    };
    let deliver = async || {
        webhook
            .deliver("issues", issue("opened", 1, "ada", &[]))
            .await
    };
    assert_eq!(deliver().await["created"], 1);

    webhook.route(&other).await;
    assert_eq!(deliver().await["created"], 2);
    operator
        .api(
            &format!("PATCH /endpoints/{}", other.slug),
            json!({"add_queues": ["side"]}),
        )
        .await
        .ok();
    webhook
        .set_rules(json!([rule("r", "true", json!({"queue": "side"}))]))
        .await;
    assert_eq!(deliver().await["queue"], "side");
    operator
        .api(
            &format!("POST /endpoints/{}/revoke", other.slug),
            Value::Null,
        )
        .await
        .ok();
    let event = webhook.event(&deliver().await).await;
    assert_eq!(
        json!([event["disposition"], event["routing"]["outcome"]]),
        json!(["quarantined", "unroutable"])
    );
    webhook
        .api("PUT /trusted-actors", json!({"logins": ["bob"]}))
        .await
        .ok();
    assert_eq!(
        webhook.event(&deliver().await).await["routing"]["stage"],
        "trust_gate"
    );
    webhook.api("POST /rotate", json!({})).await.ok();
    webhook
        .signed("late", "push", "{}")
        .await
        .refused(404, "no webhook has this URL");

    assert_eq!(
        [
            server.db.count("events").await,
            server.db.count("todos").await
        ],
        [5, 4]
    );
}

#[tokio::test]
async fn a_signature_is_checked_by_the_present_secret_and_the_databases_clock() {
    let server = Server::start().await;
    let made = json!({"source_type": "stripe", "signing_secret": "first"});
    let webhook = Webhook::create(&server, &server.vend(json!({})).await, made).await;
    let status = async |secret| {
        let now = jiff::Timestamp::now().as_second();
        let body = json!({"id": unique()}).to_string();
        let signature = format!("t={now},v1={}", hmac_hex(secret, format!("{now}.{body}")));
        webhook
            .post(&[("stripe-signature", &signature)], body)
            .await
            .status
    };
    let set = async |secret| {
        webhook
            .api("PUT /secret", json!({"signing_secret": secret}))
            .await
            .ok()
    };

    assert_eq!(status("first").await, 202);
    set("second").await;
    assert_eq!([status("first").await, status("second").await], [401, 202]);
    set("third").await;
    assert_eq!(status("third").await, 202);
    server.advance(400).await;
    assert_eq!(status("third").await, 401);
    assert_eq!(server.db.count("events").await, 3);
}

#[tokio::test]
async fn the_rate_limit_is_charged_once_for_each_delivery_and_never_for_an_old_url() {
    let server = Server::with(&[("WEBHOOK_RATE_RPS", "1")]).await;
    let old = Webhook::github(&server, &server.vend(json!({})).await).await;
    let push = json!({"sender": {"login": "ada"}});
    // The burst is five deliveries.
    old.deliver("push", push.clone()).await;
    let new = Webhook::of(&server, &old.api("POST /rotate", json!({})).await.ok());
    old.signed("late", "push", "{}")
        .await
        .refused(404, "no webhook has this URL");
    for n in 0..4 {
        new.deliver("push", push.clone()).await;
        new.api(
            "PUT /trusted-actors",
            json!({"logins": ["ada", format!("new{n}")]}),
        )
        .await
        .ok();
    }
}

#[tokio::test]
async fn every_change_raises_the_version() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let routed = server.vend(json!({})).await;
    let successor = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;

    let path = format!("/webhooks/{}", webhook.id);
    let rules = json!({"rules": [rule("r", "true", json!({"drop": true}))]});
    let to_successor = json!({"to": successor.slug});
    let changes = [
        (format!("PUT {path}/rules"), rules),
        (
            format!("PATCH {path}/trusted-actors"),
            json!({"add": ["bob"]}),
        ),
        (format!("DELETE {path}/trusted-actors"), Value::Null),
        (format!("POST {path}/rotate"), json!({})),
        (
            format!("PUT {path}/secret"),
            json!({"signing_secret": "new"}),
        ),
        (
            format!("POST {path}/routes"),
            json!({"target_endpoint_id": routed.id}),
        ),
        (
            format!("POST /endpoints/{}/move", routed.slug),
            to_successor.clone(),
        ),
        (
            format!("DELETE {path}/routes/{}", successor.id),
            Value::Null,
        ),
        (
            format!("POST /endpoints/{}/move", endpoint.slug),
            to_successor,
        ),
    ];
    let mut version = 1;
    assert_eq!(webhook.get("").await["version"], version);
    for (line, body) in changes {
        server.api(&line, body).await.ok();
        let raised = webhook.get("").await["version"].as_i64().unwrap();
        assert!(raised > version, "{line}");
        version = raised;
    }
}

#[tokio::test]
async fn an_edit_that_names_an_old_version_is_refused() {
    let server = Server::start().await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    let listed_before = webhook.get("/rules").await;
    let current = json!({"logins": ["bob"], "if_version": 1});
    let changed = webhook.api("PUT /trusted-actors", current).await.ok();
    assert_eq!(changed["version"], 2);

    let stale_edits = [
        ("PUT /rules", json!({"rules": [], "if_version": 1})),
        (
            "PUT /trusted-actors",
            json!({"allow_all": true, "if_version": 1}),
        ),
        (
            "PATCH /trusted-actors",
            json!({"add": ["eve"], "if_version": 1}),
        ),
        ("DELETE /trusted-actors?if_version=1", Value::Null),
    ];
    for (line, body) in stale_edits {
        let reply = webhook.api(line, body).await;
        reply.refused(409, "has changed since you looked");
    }
    assert_eq!(webhook.get("").await["version"], 2);

    // The `version` of a listing that is sent back is no condition.
    webhook.api("PUT /rules", listed_before).await.ok();
}

#[tokio::test]
async fn a_webhook_answers_its_sender_and_its_operator_while_it_moves() {
    let server = Server::start().await;
    let first = server.vend(json!({})).await;
    let second = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &first).await;

    let moves = async {
        for _ in 0..10 {
            for (from, to) in [(&first, &second), (&second, &first)] {
                let line = format!("POST /endpoints/{}/move", from.slug);
                server.api(&line, json!({"to": to.slug})).await.ok();
            }
        }
    };
    let deliveries = async {
        for number in 0..20 {
            let payload = issue("opened", number, "ada", &[]);
            assert_eq!(webhook.deliver("issues", payload).await["created"], 1);
        }
    };
    let reads = async {
        for _ in 0..20 {
            for path in ["", "/rules", "/routes"] {
                webhook.get(path).await;
            }
        }
    };
    let edits = async {
        for number in 0..20 {
            let change = json!({"add": [format!("user{number}")]});
            webhook.api("PATCH /trusted-actors", change).await.ok();
        }
    };
    tokio::join!(moves, deliveries, reads, edits);
    assert_eq!(server.db.count("todos").await, 20);
}
