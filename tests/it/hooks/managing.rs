use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn an_endpoint_manages_its_hooks_and_no_record_holds_a_url_or_a_secret() {
    let server = server().await;
    let receiver = Receiver::down();
    let endpoint = server.vend(json!({"verbs": HOOK_VERBS})).await;
    let hook = endpoint
        .ok("create_notify_hook", json!({"url": receiver.url}))
        .await;
    let id = json!({"hook_id": hook["hook_id"]});
    let secret = text(&hook["signing_secret"]);
    let expected = json!({
        "hook_id": hook["hook_id"], "url": receiver.url, "format": "standard", "queues": [],
        "types": ["todo.ready", "todo.dead_lettered"], "enabled": true, "signing_secret": secret,
    });
    assert_eq!(hook, expected);

    let list = endpoint.ok("list_notify_hooks", json!({})).await;
    assert_eq!(list["ceiling"], json!({"max": 5, "used": 1}));
    assert_eq!(list["hooks"][0]["url"], hook["url"]);
    for field in [
        "disabled_reason",
        "last_status",
        "last_error",
        "last_attempt_at",
        "rotated_at",
    ] {
        assert_eq!(list["hooks"][0].get(field), Some(&Value::Null), "{field}");
    }
    let stored = if postgres_url().is_some() {
        "encode(X, 'escape') LIKE '%Y%'"
    } else {
        "instr(X, CAST('Y' AS BLOB))"
    };
    for (column, plain) in [("sealed_url", "hunter2"), ("sealed_secret", "whsec")] {
        let holding = stored.replace('X', column).replace('Y', plain);
        assert_eq!(server.db.count(&format!("hooks WHERE {holding}")).await, 0);
    }

    assert_eq!(
        endpoint.ok("rotate_notify_hook", id.clone()).await["enabled"],
        true
    );
    assert_eq!(
        endpoint.ok("delete_notify_hook", id.clone()).await["deleted"],
        true
    );
    endpoint
        .refused("delete_notify_hook", id, "not_found")
        .await;
    let history = server.get("/history").await["entries"].take();
    assert_eq!(
        texts(&history, "action"),
        [
            "delete_notify_hook",
            "rotate_notify_hook",
            "create_notify_hook",
            "vend"
        ]
    );
    assert_eq!(history[0]["before"]["origin"], receiver.origin);
    assert!(
        !history.to_string().contains("hunter2") && !format!("{history}{list}").contains("whsec_")
    );
}

#[tokio::test]
async fn a_race_for_the_last_places_leaves_five_hooks() {
    let server = server().await;
    let receiver = Receiver::down();
    let other = server.another_node().await;
    let endpoint = server.vend(json!({"verbs": HOOK_VERBS})).await;
    let endpoints = [endpoint.via(&other), endpoint];
    let answers = join_all(
        (0..16).map(|n| endpoints[n % 2].call("create_notify_hook", json!({"url": receiver.url}))),
    )
    .await;
    let refused = answers.iter().filter(|answer| {
        answer
            .as_ref()
            .is_err_and(|e| e.starts_with("ceiling_exceeded"))
    });
    assert_eq!(refused.count(), 11);
    assert_eq!(server.db.count("hooks").await, 5);
}

#[tokio::test]
async fn a_script_that_creates_a_hook_can_run_twice() {
    let server = server().await;
    let receiver = Receiver::down();
    server.vend(json!({"name": "build"})).await;
    let create = async |flags: &str| {
        server
            .cli(&format!("hook create build {} {flags}", receiver.url))
            .await
    };
    let first = create("--if-absent --types 'Verb.Refused, queue.stalled,' --json")
        .await
        .json();
    assert_eq!(first["types"], json!(["queue.stalled", "verb.refused"]));
    let again = create("--if-absent --types queue.stalled --types verb.refused --json")
        .await
        .json();
    assert_eq!(again["hook_id"], first["hook_id"]);
    assert_eq!(again.get("signing_secret"), None);
    create("--if-absent")
        .await
        .fails(1, "but for queue.stalled, verb.refused");
    create("--if-absent --types queue.stalled,verb.refused --format discord")
        .await
        .fails(1, "in the format standard");
    create("--format irc").await.fails(2, "google_chat");
    create("--types todo.redy")
        .await
        .fails(2, "choose from todo.ready");
    create("--types ,").await.fails(2, "names nothing");
    create("-q nowhere").await.fails(1, "has no queue");
    create("-q ''").await.fails(1, "names nothing");
    assert_eq!(server.db.count("hooks").await, 1);

    let delete = format!("hook delete {}", text(&first["hook_id"]));
    server.cli(&delete).await.fails(2, "-y");
    server.cli(&format!("{delete} -y")).await.ok();
    assert!(
        server
            .cli("hook list build")
            .await
            .ok()
            .starts_with("No notify hooks")
    );
}

#[tokio::test]
async fn a_hook_is_not_found_from_another_endpoint_or_owner() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    let id = text(&hook["hook_id"]);
    let stranger = server.another_owner().await;
    for other in [
        server.vend(json!({"verbs": HOOK_VERBS})).await,
        stranger.vend(json!({"verbs": HOOK_VERBS})).await,
    ] {
        assert_eq!(
            other.ok("list_notify_hooks", json!({})).await["hooks"],
            json!([])
        );
        other
            .refused("rotate_notify_hook", json!({"hook_id": id}), "not_found")
            .await;
        other
            .refused("delete_notify_hook", json!({"hook_id": id}), "not_found")
            .await;
    }
    let of_endpoint = format!("/endpoints/{}/hooks", endpoint.slug);
    for line in [
        format!("POST /hooks/{id}/rotate"),
        format!("DELETE /hooks/{id}"),
        format!("GET {of_endpoint}"),
    ] {
        stranger
            .api(&line, Value::Null)
            .await
            .refused(404, "not_found");
    }
    stranger
        .api(&format!("POST {of_endpoint}"), json!({"url": receiver.url}))
        .await
        .refused(404, "not_found");
    assert_eq!(stranger.get("/hooks").await["hooks"], json!([]));
    assert_eq!(texts(&server.get("/hooks").await["hooks"], "hook_id"), [id]);
}
