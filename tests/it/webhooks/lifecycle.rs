use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn an_endpoint_creates_within_its_ceiling_and_each_refusal_names_the_flag() {
    let server = Server::start().await;
    let endpoint = admin(&server, &["inbox"]).await;
    for (arguments, code, flag) in [
        (
            json!({"source_type": "github"}),
            "forbidden_source_type",
            "--source-types generic,github",
        ),
        (
            json!({"source_type": "generic", "target_queue": "other"}),
            "forbidden",
            "--add-queue",
        ),
    ] {
        assert!(
            endpoint
                .refused("create_webhook", arguments, code)
                .await
                .contains(flag)
        );
    }
    let generic = json!({"source_type": "generic", "target_queue": "inbox"});
    let made = endpoint.ok("create_webhook", generic.clone()).await;
    assert!(
        endpoint
            .refused("create_webhook", generic.clone(), "ceiling_exceeded")
            .await
            .contains("--webhook-max 2")
    );

    let operators = Webhook::github(&server, &endpoint).await;
    let listed = endpoint.ok("list_webhooks", json!({})).await;
    assert_eq!(
        texts(&listed["webhooks"], "webhook_id"),
        [
            operators.id,
            text(&made["webhook_id"]),
            endpoint.webhook_id.clone()
        ]
    );
    assert_eq!(
        listed["ceiling"],
        json!({"max": 1, "used": 1, "allowed_source_types": ["generic"], "allowed_queues": ["inbox"]})
    );
    assert!(!listed.to_string().contains("whsec_"));
    assert!(
        !server
            .get("/webhooks")
            .await
            .to_string()
            .contains("/webhooks/w/")
    );

    endpoint
        .ok("delete_webhook", json!({"webhook_id": made["webhook_id"]}))
        .await;
    Webhook::of(&server, &made)
        .post(&[], "{}")
        .await
        .refused(404, "no webhook has this URL");
    endpoint.ok("create_webhook", generic).await;
}

#[tokio::test]
async fn creations_at_once_never_pass_the_ceiling() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"verbs": ["all"], "webhook_max": 3}))
        .await;
    let other = server.another_node().await;
    let endpoints = [endpoint.clone(), endpoint.via(&other)];
    let create =
        |n: usize| endpoints[n % 2].call("create_webhook", json!({"source_type": "generic"}));
    let refused: Vec<_> = join_all((0..16).map(create))
        .await
        .into_iter()
        .filter_map(Result::err)
        .collect();
    assert_eq!(refused.len(), 13);
    assert!(
        refused
            .iter()
            .all(|message| message.starts_with("ceiling_exceeded")),
        "{refused:?}"
    );
    assert_eq!(server.db.count("webhooks").await, 4);
}

#[tokio::test]
async fn an_old_url_and_its_secret_work_until_the_grace_ends() {
    let server = Server::start().await;
    let first = Webhook::github(&server, &server.vend(json!({})).await).await;
    let rotate = async |grace: i64| {
        Webhook::of(
            &server,
            &first
                .api("POST /rotate", json!({"grace_seconds": grace}))
                .await
                .ok(),
        )
    };
    let status = async |webhook: &Webhook| webhook.signed(&unique(), "push", "{}").await.status;

    let second = rotate(600).await;
    let third = rotate(3600).await;
    assert_eq!(
        [
            status(&first).await,
            status(&second).await,
            status(&third).await
        ],
        [202, 202, 202]
    );
    assert_eq!(
        status(&Webhook {
            secret: first.secret.clone(),
            ..third.clone()
        })
        .await,
        401
    );
    server.advance(601).await;
    assert_eq!([status(&first).await, status(&second).await], [404, 202]);
    let fourth = rotate(0).await;
    assert_eq!(
        [
            status(&second).await,
            status(&third).await,
            status(&fourth).await
        ],
        [404, 404, 202]
    );
    first
        .api("POST /rotate", json!({"grace_seconds": -1}))
        .await
        .refused(400, "grace_seconds");
}

#[tokio::test]
async fn a_providers_secret_can_come_later_and_is_kept_sealed_through_rotation() {
    let server = Server::start().await;
    let webhook = Webhook::create(
        &server,
        &server.vend(json!({})).await,
        json!({"source_type": "sentry"}),
    )
    .await;
    let secret = "from-the-provider-7f3a";
    let body = r#"{"action":"created"}"#;
    let post = async |to: &Webhook| {
        to.post(&[("sentry-hook-signature", &hmac_hex(secret, body))], body)
            .await
    };
    let early = post(&webhook).await;
    early.refused(503, "no signing secret yet");
    assert_eq!(early.header("retry-after"), "1");

    let row = webhook
        .api("PUT /secret", json!({"signing_secret": secret}))
        .await
        .ok();
    assert_eq!(row["secret_set"], json!(true));
    assert_eq!(row["secret_origin"], json!("provider"));
    assert_eq!(post(&webhook).await.ok()["verified"], true);
    let rotated = Webhook::of(&server, &webhook.api("POST /rotate", json!({})).await.ok());
    assert_eq!(rotated.secret.as_str(), "");
    assert_eq!(post(&rotated).await.status, 202);

    let token = rotated.url.rsplit('/').next().unwrap();
    let mut stored = format!("{}{}", server.get("/history").await, server.log());
    for file in std::fs::read_dir(server.home().join("data")).unwrap() {
        stored +=
            &String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap_or_default());
    }
    assert!(
        stored.contains("rotate_webhook") && !stored.contains(secret) && !stored.contains(token)
    );
}

#[tokio::test]
async fn a_webhook_is_out_of_reach_of_other_endpoints_and_other_owners() {
    let server = Server::start().await;
    let own = admin(&server, &["inbox"]).await;
    let neighbour = admin(&server, &["inbox"]).await;
    let webhook = Webhook::github(&server, &own).await;
    let drop = json!({"drop": true});
    for (verb, mut arguments) in [
        ("rotate_webhook", json!({})),
        ("delete_webhook", json!({})),
        (
            "set_trusted_actors",
            json!({"trusted_actors": {"allow_all": true}}),
        ),
        ("clear_trusted_actors", json!({})),
        (
            "add_webhook_route",
            json!({"target_endpoint_id": neighbour.id}),
        ),
        (
            "remove_webhook_route",
            json!({"target_endpoint_id": neighbour.id}),
        ),
        ("list_webhook_routes", json!({})),
        ("list_webhook_rules", json!({})),
        ("set_webhook_rules", json!({"rules": []})),
        ("add_webhook_rule", json!({"expr": "true", "action": drop})),
        ("update_webhook_rule", json!({"rule_id": "a"})),
        ("move_webhook_rule", json!({"rule_id": "a", "position": 0})),
        ("remove_webhook_rule", json!({"rule_id": "a"})),
        ("test_webhook_rules", json!({"payload": {}})),
    ] {
        arguments["webhook_id"] = webhook.id.clone().into();
        neighbour.refused(verb, arguments, "not_found").await;
    }

    let stranger = server.another_owner().await;
    let held = webhook
        .deliver("issues", issue("opened", 1, "eve", &[]))
        .await;
    Webhook {
        operator: stranger.clone(),
        ..webhook.clone()
    }
    .api("GET", Value::Null)
    .await
    .refused(404, "no webhook");
    assert_eq!(stranger.get("/webhooks").await["webhooks"], json!([]));
    assert_eq!(stranger.get("/quarantine").await["items"], json!([]));
    for action in ["release", "trust", "discard"] {
        stranger
            .api(
                &format!("POST /quarantine/{}/{action}", held["event_id"]),
                json!({}),
            )
            .await
            .refused(404, "no event");
    }
    let theirs = stranger.vend(json!({})).await;
    for target in [theirs.id.as_str(), "ep_none"] {
        webhook
            .api("POST /routes", json!({"target_endpoint_id": target}))
            .await
            .refused(403, "not an active endpoint");
    }
    let test = json!({"webhook_id": neighbour.webhook_id, "event_id": held["event_id"]});
    neighbour
        .refused("test_webhook_rules", test, "not_found")
        .await;
}
