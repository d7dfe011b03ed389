//! A node starts a delivery on what the webhook was last time. No sender can tell.

use super::*;

#[tokio::test]
async fn a_change_to_a_webhook_binds_the_next_delivery_which_is_stored_once() {
    let server = Server::start().await;
    let (endpoint, other) = (server.vend(json!({})).await, server.vend(json!({})).await);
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
        let (now, body) = (
            jiff::Timestamp::now().as_second(),
            json!({"id": unique()}).to_string(),
        );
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
