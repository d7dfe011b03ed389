use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn rules_are_edited_one_at_a_time_and_history_can_put_them_back() {
    let server = Server::start().await;
    let endpoint = admin(&server, &["inbox"]).await;
    let webhook = Webhook::vended(&server, &endpoint);
    let drop = json!({"drop": true});
    let edit = async |verb: &str, mut arguments: Value| {
        arguments["webhook_id"] = webhook.id.clone().into();
        endpoint.ok(verb, arguments).await
    };
    let ids = |rules: Value| texts(&rules["rules"], "id").join("");
    edit(
        "set_webhook_rules",
        json!({"rules": [rule("a", "1", drop.clone())], "default_action": drop, "params": {"n": 1}}),
    )
    .await;
    assert_eq!(
        ids(edit("add_webhook_rule", rule("b", "2", drop.clone())).await),
        "ab"
    );
    assert_eq!(
        ids(edit(
            "add_webhook_rule",
            json!({"id": "c", "expr": "3", "action": drop, "position": -4})
        )
        .await),
        "cab"
    );
    assert_eq!(
        ids(edit("move_webhook_rule", json!({"rule_id": "c", "position": 99})).await),
        "abc"
    );
    assert_eq!(
        ids(edit("remove_webhook_rule", json!({"rule_id": "b"})).await),
        "ac"
    );
    assert_eq!(
        ids(edit("remove_webhook_rule", json!({"rule_id": "b"})).await),
        "ac"
    );
    endpoint
        .refused(
            "update_webhook_rule",
            json!({"webhook_id": webhook.id, "rule_id": "b"}),
            "rule_not_found",
        )
        .await;

    assert_eq!(webhook.deliver("push", json!({})).await["dropped"], true);
    assert_eq!(
        edit(
            "update_webhook_rule",
            json!({"rule_id": "a", "name": "All"})
        )
        .await["rules"][0]["matches"],
        1
    );
    assert_eq!(
        edit("update_webhook_rule", json!({"rule_id": "a", "expr": "4"})).await["rules"][0]["matches"],
        0
    );

    let whole = webhook.get("/rules").await;
    assert_eq!(
        webhook.api("PUT /rules", whole.clone()).await.ok()["rules"],
        whole["rules"]
    );
    let cleared = edit("set_webhook_rules", json!({"rules": []})).await;
    assert_eq!(cleared["default_action"], Value::Null);
    assert_eq!(cleared["params"], json!({"n": 1}));
    let entry = server.get("/history").await["entries"][0].take();
    assert_eq!(entry["action"], "set_webhook_rules");
    webhook
        .api("PUT /rules", entry["before"].clone())
        .await
        .ok();
    let mut restored = webhook.get("/rules").await;
    restored["version"] = whole["version"].clone();
    assert_eq!(restored, whole);
}

#[tokio::test]
async fn a_bad_rule_is_refused_with_its_place_and_nothing_is_saved() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let other = server.vend(json!({"queues": ["build"]})).await;
    server
        .another_owner()
        .await
        .vend(json!({"queues": ["theirs"]}))
        .await;
    let webhook = Webhook::vended(&server, &endpoint);
    let drop = || json!({"drop": true});
    for (bad, code, words) in [
        (rule("a b", "true", drop()), "invalid_rule", "an id is"),
        (
            rule("good", "true", drop()),
            "invalid_rule",
            "another rule has this id",
        ),
        (rule("x", "true", json!({})), "invalid_rule", "exactly one"),
        (
            rule("x", "true", json!({"drop": true, "queue": "inbox"})),
            "invalid_rule",
            "exactly one",
        ),
        (
            rule("x", "true", json!({"drop": true, "once": true})),
            "invalid_rule",
            "only with queue",
        ),
        (
            rule("x", "true", json!({"queue": "inbox", "endpoints": []})),
            "invalid_rule",
            "1 to 16",
        ),
        (
            rule(
                "x",
                "true",
                json!({"queue": "inbox", "payload_fields": ["a[0]"]}),
            ),
            "invalid_rule",
            "not a path",
        ),
        (
            rule("x", "true", json!({"queue": "inbox", "onse": true})),
            "invalid_argument",
            "did you mean",
        ),
        (rule("x", ".a ==", drop()), "invalid_expression", "column"),
        (rule("x", "env.HOME", drop()), "forbidden_function", "env"),
        (rule("x", "$ENV.HOME", drop()), "forbidden_function", "ENV"),
        (
            rule("x", "true", json!({"queue": "biuld"})),
            "forbidden",
            "the nearest is build",
        ),
        (
            rule("x", "true", json!({"queue": "theirs"})),
            "forbidden",
            "no active endpoint",
        ),
        (
            rule(
                "x",
                "true",
                json!({"queue": "build", "endpoints": [other.id]}),
            ),
            "forbidden",
            "add a route",
        ),
    ] {
        let refusal = webhook
            .api(
                "PUT /rules",
                json!({"rules": [rule("good", "true", drop()), bad]}),
            )
            .await
            .json;
        let message = text(&refusal["error"]);
        assert!(
            refusal["code"] == code && message.contains(words) && message.contains("rules[1]"),
            "{refusal}"
        );
    }
    let many = vec![json!({"expr": "true", "action": drop()}); 33];
    webhook
        .api("PUT /rules", json!({"rules": many}))
        .await
        .refused(400, "too_many_rules");
    webhook
        .api("PUT /rules", json!({"rules": [], "params": {"a": {}}}))
        .await
        .refused(400, "invalid_params");
    webhook
        .api("PUT /rules", json!({"rules": [], "default_action": {}}))
        .await
        .refused(400, "default_action");
    assert_eq!(webhook.get("/rules").await["rules"], json!([]));
    webhook.set_rules(json!(many[1..])).await;
}

#[tokio::test]
async fn a_save_is_tried_on_recent_deliveries_of_trusted_actors() {
    let server = Server::start().await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    let push = webhook
        .deliver("push", json!({"sender": {"login": "ada"}}))
        .await;
    webhook
        .deliver("issues", issue("opened", 1, "ada", &["bug"]))
        .await;
    webhook
        .deliver(
            "issues",
            json!({"sender": {"login": "eve"}, "issue": {"labels": [7]}}),
        )
        .await;

    let rules = |labels: &str| {
        let bug = rule(
            "bug",
            &format!(r#"any({labels}; .name == "bug")"#),
            json!({"drop": true}),
        );
        json!({"rules": [bug, rule("idle", "false", json!({"drop": true}))]})
    };
    let fails = format!(r#"\"bug\": fails on event {}"#, push["event_id"]);
    webhook
        .api("PUT /rules", rules(".payload.issue.labels[]"))
        .await
        .refused(400, &fails);
    assert_eq!(
        webhook
            .api("PUT /rules", rules(".payload.issue.labels[]?"))
            .await
            .ok()["dry_run"],
        json!({"checked": 2, "changed": 1, "warning": "These rules matched no recent delivery: idle."})
    );
}

#[tokio::test]
async fn edits_at_once_lose_none() {
    let server = Server::start().await;
    let endpoint = admin(&server, &["inbox"]).await;
    let other = server.another_node().await;
    let endpoints = [endpoint.clone(), endpoint.via(&other)];
    let add = |n: usize| {
        let arguments =
            json!({"webhook_id": endpoint.webhook_id, "expr": "false", "action": {"drop": true}});
        endpoints[n % 2].call("add_webhook_rule", arguments)
    };
    let webhook = Webhook::vended(&server, &endpoint);
    webhook
        .set_rules(json!(vec![
            json!({"expr": "false", "action": {"drop": true}});
            22
        ]))
        .await;
    let refused: Vec<_> = join_all((0..12).map(add))
        .await
        .into_iter()
        .filter_map(Result::err)
        .collect();
    assert!(
        refused.len() == 2 && refused.iter().all(|e| e.starts_with("too_many_rules")),
        "{refused:?}"
    );
    assert_eq!(texts(&webhook.get("/rules").await["rules"], "id").len(), 32);
    assert_eq!(
        server
            .db
            .count("history WHERE action = 'add_webhook_rule'")
            .await,
        10
    );
}
