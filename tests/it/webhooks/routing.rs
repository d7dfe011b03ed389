use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_delivery_reaches_the_targets_that_its_action_chooses() {
    let server = Server::start().await;
    let own = server.vend(json!({})).await;
    let [first, second] = [(); 2].map(|()| server.vend(json!({"queues": ["build"]})));
    let first = first.await;
    let second = second.await;
    let webhook = Webhook::vended(&server, &own);
    assert!(text(&webhook.route(&first).await["warning"]).contains("gets nothing until"));
    webhook.route(&second).await;
    webhook.route(&first).await;
    assert_eq!(
        texts(
            &webhook.get("/routes").await["routes"],
            "target_endpoint_id"
        ),
        [&*first.id, &second.id]
    );
    webhook
        .set_rules(json!([
            rule("all", r#".kind == "all""#, json!({"queue": "build"})),
            rule(
                "one",
                r#".kind == "one""#,
                json!({"queue": "build", "exclusive": true})
            ),
            rule(
                "named",
                r#".kind == "named""#,
                json!({"queue": "build", "endpoints": [second.slug]})
            ),
        ]))
        .await;
    let reached = async |kind| {
        texts(
            &webhook.deliver(kind, json!({})).await["todos"],
            "endpoint_id",
        )
    };
    assert_eq!(reached("all").await, [&*first.id, &second.id]);
    assert_eq!(reached("one").await, [&*first.id]);
    assert_eq!(reached("named").await, [&*second.id]);
    assert_eq!(reached("other").await, [&*own.id]);
    assert_eq!(server.db.count("bodies").await, 4);

    let once = webhook.signed("d1", "all", "{}").await.ok();
    let again = webhook.signed("d1", "all", "{}").await.ok();
    assert_eq!(texts(&once["todos"], "id"), texts(&again["todos"], "id"));
    assert_eq!(once["created"], json!(2));
    assert_eq!(again["created"], json!(0));
    assert_eq!(again["todos"][1]["created"], json!(false));
    let rules = webhook.get("/rules").await;
    assert_eq!(
        [0, 1, 2].map(|n| rules["rules"][n]["matches"].as_i64().unwrap()),
        [2, 1, 1]
    );

    webhook
        .api(&format!("DELETE /routes/{}", first.slug), Value::Null)
        .await
        .ok();
    assert_eq!(reached("one").await, [&*second.id]);
}

#[tokio::test]
async fn a_webhook_feeds_its_live_routes_after_its_own_endpoint_has_ended() {
    let server = Server::start().await;
    let own = server.vend(json!({})).await;
    let other = server.vend(json!({})).await;
    let webhook = Webhook::vended(&server, &own);
    webhook.route(&other).await;
    server
        .api(&format!("POST /endpoints/{}/revoke", own.slug), json!({}))
        .await
        .ok();
    assert_eq!(
        texts(
            &webhook.deliver("push", json!({})).await["todos"],
            "endpoint_id"
        ),
        [&*other.id]
    );
    server
        .api(&format!("POST /endpoints/{}/revoke", other.slug), json!({}))
        .await
        .ok();
    webhook
        .post(&[], "{}")
        .await
        .refused(410, "no live endpoint");
    assert_eq!(server.db.count("events").await, 1);
}

#[tokio::test]
async fn a_queue_that_a_rule_feeds_through_a_route_cannot_be_dropped() {
    let server = Server::start().await;
    let own = server.vend(json!({})).await;
    let other = server
        .vend(json!({"queues": ["a", "b"], "webhook": false}))
        .await;
    let webhook = Webhook::vended(&server, &own);
    webhook.route(&other).await;
    webhook
        .set_rules(json!([rule("r", "true", json!({"queue": "b"}))]))
        .await;
    let drop = async || {
        server
            .api(
                &format!("PATCH /endpoints/{}", other.slug),
                json!({"drop_queues": ["b"]}),
            )
            .await
    };
    drop().await.refused(409, &webhook.id);
    webhook.set_rules(json!([])).await;
    drop().await.ok();
}

#[tokio::test]
async fn once_makes_one_todo_for_a_subject_however_many_deliveries_race() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    webhook
        .set_rules(json!([rule(
            "r",
            "true",
            json!({"queue": "inbox", "once": true})
        )]))
        .await;
    let answers =
        join_all((0..12).map(|n| webhook.deliver("issues", issue("labeled", n % 2, "ada", &[]))))
            .await;
    let repeats: Vec<_> = answers
        .iter()
        .filter(|answer| answer["repeat"] == true)
        .collect();
    assert_eq!(repeats.len(), 10);
    assert_eq!(todos(&endpoint).await.len(), 2);
    let event = webhook.event(repeats[0]).await;
    assert_eq!(event["disposition"], json!("dropped"));
    assert_eq!(event["routing"]["outcome"], json!("repeat"));
    assert_eq!(
        webhook
            .api("POST /rules/test", json!({"event_id": event["id"]}))
            .await
            .ok()["repeat"],
        true
    );
    for _ in 0..2 {
        assert_eq!(
            webhook
                .deliver("push", json!({"sender": {"login": "ada"}}))
                .await["created"],
            1,
            "it has no subject"
        );
    }
}

#[tokio::test]
async fn a_todo_carries_its_work_order_and_only_the_fields_that_its_rule_left() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    let action = json!({"queue": "inbox", "work_order": true, "payload_fields": ["issue.number"]});
    webhook
        .set_rules(json!([{"id": "r", "name": "Issues", "expr": ".issue", "action": action}]))
        .await;
    let answer = webhook
        .deliver("issues", issue("opened", 7, "ada", &[]))
        .await;

    let todo = endpoint.ok("get_todo", json!({"id": answer["id"]})).await;
    assert_eq!(todo["payload"], json!({"issue": {"number": 7}}));
    assert_eq!(
        todo["title"],
        "Issue #7 opened in acme/app — Totals are off by one"
    );
    let order = &todo["work_order"];
    assert_eq!(
        order["authorized_by"],
        json!({"stage": "rule", "rule_id": "r", "rule_name": "Issues"})
    );
    assert_eq!(
        [
            &order["subject"]["type"],
            &order["subject"]["key"],
            &order["lane"]
        ],
        ["issue", "github:acme/app#7", "inbox"]
    );
    assert_eq!([&order["verified"], &order["author_trusted"]], [true, true]);
    assert!(text(&order["authority"]).starts_with("semi-trusted task:"));
    assert!(text(&webhook.event(&answer).await["payload"]).contains("acme/app"));
}

#[tokio::test]
async fn the_tester_gives_intakes_answer_and_stores_nothing() {
    let server = Server::start().await;
    let webhook = Webhook::github(
        &server,
        &server.vend(json!({"queues": ["inbox", "bugs"]})).await,
    )
    .await;
    webhook
        .set_rules(json!([rule(
            "bug",
            r#"any(.issue.labels[]?; . == "bug")"#,
            json!({"queue": "bugs"})
        )]))
        .await;
    let test = async |body: Value| webhook.api("POST /rules/test", body).await.ok();
    for (n, sender) in ["ada", "eve"].into_iter().enumerate() {
        let payload = issue("opened", 1, sender, &["bug"]);
        let sample =
            test(json!({"payload": payload, "headers": {"X-GitHub-Event": "issues"}})).await;
        assert_eq!(server.db.count("events").await, n as i64);
        let event = webhook
            .event(&webhook.deliver("issues", payload).await)
            .await;
        let stored = test(json!({"event_id": event["id"], "omit_envelope": true})).await;
        assert_eq!([&sample["trace"], &stored["trace"]], [&event["routing"]; 2]);
        assert_eq!(sample["decision"]["disposition"], event["disposition"]);
        assert_eq!(
            sample["rules_would"]["decision"]["queue"].as_str(),
            (sender == "eve").then_some("bugs")
        );
        assert_eq!(
            sample["envelope"]
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
                .join(" "),
            "source kind webhook_id trust_mode verified content_type size headers payload subject forge issue artifact actor release"
        );
        assert!(stored.get("envelope").is_none());
    }
    let draft = json!([rule("new", "$params.on", json!({"drop": true}))]);
    assert_eq!(
        test(json!({"payload": {}, "rules": draft, "params": {"on": true}})).await["decision"]["drop"],
        true
    );
    assert_eq!(texts(&webhook.get("/rules").await["rules"], "id"), ["bug"]);
    webhook
        .api("POST /rules/test", json!({}))
        .await
        .refused(400, "either event_id");
}

#[tokio::test]
async fn a_move_carries_rules_that_name_the_endpoint_and_deliveries_held_for_it() {
    let server = Server::start().await;
    let old = server.vend(json!({})).await;
    let new = server.vend(json!({})).await;
    let feeder = server.vend(json!({})).await;
    let own = Webhook::vended(&server, &old);
    let feeding = Webhook::vended(&server, &feeder);
    for (webhook, endpoint) in [(&own, &new), (&feeding, &old), (&feeding, &new)] {
        webhook.route(endpoint).await;
    }
    feeding
        .set_rules(json!([rule(
            "r",
            "true",
            json!({"queue": "inbox", "endpoints": [old.id]})
        )]))
        .await;
    let deleted = Webhook::github(&server, &old).await;
    let held = deleted
        .deliver("issues", issue("opened", 1, "eve", &[]))
        .await;
    deleted.api("DELETE", Value::Null).await.ok();
    server
        .api(&format!("POST /endpoints/{}/revoke", old.slug), json!({}))
        .await
        .ok();
    let release = async || {
        server
            .api(
                &format!("POST /quarantine/{}/release", held["event_id"]),
                json!({}),
            )
            .await
    };
    release().await.refused(409, "endpoint move");

    server
        .api(
            &format!("POST /endpoints/{}/move", old.slug),
            json!({"to": new.slug}),
        )
        .await
        .ok();
    for answer in [
        own.deliver("push", json!({})).await,
        feeding.deliver("push", json!({})).await,
        release().await.ok(),
    ] {
        assert_eq!(texts(&answer["todos"], "endpoint_id"), [&*new.id]);
    }
}
