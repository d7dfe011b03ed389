use futures_util::future::join_all;

use super::*;

async fn act(server: &Server, action: &str, held: &Value, body: Value) -> Reply {
    server
        .api(
            &format!("POST /quarantine/{}/{action}", held["event_id"]),
            body,
        )
        .await
}

async fn reasons(server: &Server) -> Vec<String> {
    texts(&server.get("/quarantine").await["items"], "reason")
}

#[tokio::test]
async fn the_gate_trusts_whom_its_list_and_match_say() {
    let server = Server::start().await;
    let webhook = Webhook::create(
        &server,
        &server.vend(json!({})).await,
        json!({"source_type": "github"}),
    )
    .await;
    assert!(text(&webhook.get("").await["warning"]).starts_with("Nobody is trusted"));
    assert_eq!(
        webhook
            .deliver("issues", issue("opened", 1, "ada", &[]))
            .await["quarantined"],
        true
    );

    let comment = |sender: &str, author: &str, thread: &str| json!({"sender": {"login": sender}, "comment": {"user": {"login": author}}, "issue": {"user": {"login": thread}}});
    let payloads = [
        comment("ADA", "ada", "ada"),
        comment("ada", "ada", "eve"),
        comment("eve", "ada", "ada"),
        json!({"sender": {"login": "ada"}}),
        json!({"sender": {"login": ["ada"]}}),
    ];
    for (list, passes) in [
        (
            json!({"logins": [" @Ada ", "ada"]}),
            [true, true, false, true, false],
        ),
        (
            json!({"logins": ["ada"], "match": "author"}),
            // The third has no action, so its sender may have edited it.
            [true, false, false, true, false],
        ),
        (
            json!({"logins": ["ada"], "match": "both"}),
            [true, false, false, true, false],
        ),
        (json!({"allow_all": true}), [true; 5]),
    ] {
        webhook.api("PUT /trusted-actors", list.clone()).await.ok();
        let answers = join_all(
            payloads
                .iter()
                .map(|payload| webhook.deliver("issue_comment", payload.clone())),
        )
        .await;
        assert_eq!(
            answers
                .iter()
                .map(|answer| answer["created"] == 1)
                .collect::<Vec<_>>(),
            passes,
            "{list}"
        );
    }
    for (list, words) in [
        (json!({"allow_all": true, "logins": ["ada"]}), "alone"),
        (json!({"actor_ids": ["a"]}), "takes logins"),
        (json!({"logins": ["*"]}), "allow_all"),
        (
            json!({"logins": (0..257).map(|n| n.to_string()).collect::<Vec<_>>()}),
            "256",
        ),
    ] {
        webhook
            .api("PUT /trusted-actors", list)
            .await
            .refused(400, words);
    }
    let cleared = webhook
        .api("DELETE /trusted-actors", Value::Null)
        .await
        .ok();
    assert_eq!(cleared["allow_all"], json!(false));
    assert_eq!(cleared["trusted_actors"]["logins"], json!([]));
    assert_eq!(
        server.get("/history").await["entries"][0]["before"]["trusted_actors"],
        json!({"allow_all": true})
    );
}

#[tokio::test]
async fn a_strangers_delivery_is_released_trusted_or_discarded() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    webhook
        .set_rules(json!([rule(
            "stars",
            r#".kind == "star""#,
            json!({"drop": true})
        )]))
        .await;
    assert_eq!(
        webhook
            .deliver("star", json!({"sender": {"login": "eve"}}))
            .await["dropped"],
        true
    );
    let from = async |sender| {
        webhook
            .deliver("issues", issue("opened", 1, sender, &[]))
            .await
    };
    let first = from("eve").await;
    let second = from("bob").await;
    let third = from("mal").await;
    assert_eq!(reasons(&server).await, ["untrusted_actor"; 3]);
    assert_eq!(todos(&endpoint).await.len(), 0);
    assert_eq!(webhook.get("").await["quarantined"], 3);

    let released = act(&server, "release", &first, json!({})).await.ok();
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["id"],
        released["todos"][0]["id"]
    );
    let event = webhook.event(&first).await;
    assert_eq!(
        [&event["disposition"], &event["routing"]["stage"]],
        ["routed", "release"]
    );

    assert_eq!(
        act(&server, "trust", &second, json!({})).await.ok()["trusted"],
        json!(["bob"])
    );
    assert_eq!(from("bob").await["created"], 1);

    act(&server, "discard", &third, json!({"reason": "spam"}))
        .await
        .ok();
    assert_eq!(webhook.event(&third).await["disposition"], "dropped");
    act(&server, "release", &third, json!({}))
        .await
        .refused(409, "not in quarantine");
    assert_eq!(reasons(&server).await.len(), 0);
    assert_eq!(todos(&endpoint).await.len(), 3);
    assert_eq!(from("eve").await["quarantined"], true);
}

#[tokio::test]
async fn a_release_that_would_make_no_todo_leaves_everything_as_it_was() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let builder = server.vend(json!({"queues": ["build"]})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    let held = webhook
        .deliver("issues", issue("opened", 1, "eve", &[]))
        .await;
    webhook
        .set_rules(json!([rule(
            "r",
            "true",
            json!({"queue": "inbox", "once": true})
        )]))
        .await;
    webhook
        .deliver("issues", issue("labeled", 1, "ada", &[]))
        .await;
    for (expr, action, why) in [
        (
            "true",
            json!({"queue": "inbox", "once": true}),
            "already made the todo",
        ),
        ("true", json!({"drop": true}), "matched: drop"),
        ("true", json!({"quarantine": true}), "matched: quarantine"),
        (
            ".release.by and error",
            json!({"queue": "inbox"}),
            "rule r failed",
        ),
        ("true", json!({"queue": "build"}), "no active target"),
    ] {
        webhook.set_rules(json!([rule("r", expr, action)])).await;
        for action in ["release", "trust"] {
            act(&server, action, &held, json!({}))
                .await
                .refused(409, why);
        }
    }
    assert_eq!(
        webhook.get("").await["trusted_actors"]["logins"],
        json!(["ada"])
    );

    let unroutable = webhook
        .deliver("issues", issue("opened", 2, "ada", &[]))
        .await;
    assert_eq!(reasons(&server).await, ["unroutable", "untrusted_actor"]);
    webhook.route(&builder).await;
    assert_eq!(
        act(&server, "release", &unroutable, json!({})).await.ok()["todos"][0]["endpoint_id"],
        builder.id
    );
    assert_eq!(
        act(&server, "release", &held, json!({"queue": "inbox"}))
            .await
            .ok()["todos"][0]["endpoint_id"],
        endpoint.id
    );
}

#[tokio::test]
async fn a_held_delivery_outlives_its_webhook_and_is_released_once() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let other = server.another_node().await;
    let webhook = Webhook::github(&server, &endpoint).await;
    let body = issue("opened", 1, "eve", &[]).to_string();
    let held = webhook.signed("d", "issues", &body).await.ok();
    let again = webhook.signed("d", "issues", &body).await.ok();
    assert_eq!(held, again);
    webhook.api("DELETE", Value::Null).await.ok();

    act(&server, "trust", &held, json!({}))
        .await
        .refused(409, "has been deleted");
    let releases = join_all(
        [&server, &other]
            .repeat(3)
            .into_iter()
            .map(|node| act(node, "release", &held, json!({}))),
    )
    .await;
    let mut statuses: Vec<_> = releases.iter().map(|reply| reply.status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    assert_eq!(
        texts(&json!(todos(&endpoint).await), "title"),
        ["Issue #1 opened in acme/app — Totals are off by one"]
    );
}

#[tokio::test]
async fn past_ten_thousand_the_oldest_of_strangers_deliveries_go() {
    let server = Server::start().await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    webhook
        .set_rules(json!([rule("r", "true", json!({"quarantine": true}))]))
        .await;
    let from = async |sender| {
        webhook
            .deliver("issues", issue("opened", 1, sender, &[]))
            .await["event_id"]
            .clone()
    };
    let by_rule = from("ada").await;
    let oldest = from("eve").await;
    let columns =
        "owner_id, webhook_id, source, title, trust_mode, payload_size, received_at, disposition";
    let copies = format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9998)
         INSERT INTO events ({columns}) SELECT {columns} FROM events, n WHERE id = {oldest};
         INSERT INTO holds (event_id, owner_id, webhook_id, reason, stranger_number)
         SELECT id, owner_id, webhook_id, 'untrusted_actor', id - {oldest} + 1
         FROM events WHERE id > {oldest}"
    );
    server.db.execute(&copies).await;
    let kept = async |id: &Value| server.db.count(&format!("events WHERE id = {id}")).await == 1;
    from("eve").await;
    assert!(kept(&oldest).await);
    from("eve").await;
    assert!(!kept(&oldest).await);
    assert!(kept(&by_rule).await);
    assert_eq!(server.db.count("holds").await, 10_001);
}

#[tokio::test]
async fn a_hook_is_told_that_a_delivery_is_held() {
    let (heard, mut notices) = tokio::sync::mpsc::unbounded_channel();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let receiver = axum::routing::post(async move |axum::Json(notice): axum::Json<Value>| {
        heard.send(notice).unwrap()
    });
    tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(receiver)).await });

    let server = Server::with(&[("OUTBOUND_ALLOW_CIDRS", "127.0.0.1")]).await;
    let endpoint = server.vend(json!({})).await;
    server
        .api(
            &format!("POST /endpoints/{}/hooks", endpoint.slug),
            json!({"url": url, "types": ["delivery.held"]}),
        )
        .await
        .ok();
    let webhook = Webhook::github(&server, &endpoint).await;
    for _ in 0..2 {
        let held = webhook
            .deliver("issues", issue("opened", 1, "eve", &[]))
            .await;
        let notice = tokio::time::timeout(PATIENCE, notices.recv())
            .await
            .unwrap()
            .unwrap();
        assert_eq!(
            [&notice["type"], &notice["reason"]],
            ["delivery.held", "untrusted_actor"]
        );
        // Emptying the quarantine ends the back-off.
        act(&server, "discard", &held, json!({})).await.ok();
    }
}
