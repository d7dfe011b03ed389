use super::*;

fn handing(id: &str, to: &str) -> Value {
    json!({"id": id, "next": {"to": to, "title": "next step"}})
}

#[tokio::test]
async fn triage_hands_to_build_and_build_to_review_each_under_work() {
    let server = Server::start().await;
    for (name, flags) in [
        ("review", ""),
        ("build", "--handoff-to review"),
        ("triage", "--handoff-to build"),
    ] {
        server
            .cli(&format!(
                "endpoint vend {name} {flags} --env-file {name}.env"
            ))
            .await
            .ok();
    }
    let mut parent = text(&server.cli("todo push triage 'Issue 7' --json").await.json()["id"]);
    for (stage, next) in [("triage", "build"), ("build", "review")] {
        let script = format!(
            r#""$0" todo complete "$SWITCHBOARD_TODO_ID" --next-to {next} --next-title 'Please {next}' --next-payload '{{"from":"{stage}"}}'"#
        );
        let env_file = format!("{stage}.env");
        let binary = env!("CARGO_BIN_EXE_switchboard");
        let work = [
            "work",
            "--env-file",
            &env_file,
            "--once",
            "--",
            "sh",
            "-c",
            &script,
            binary,
        ];
        run(&mut server.command(&work), b"").await.ok();

        let made = server
            .get(&format!("/endpoints/{next}/todos?payload_fields=from"))
            .await["todos"]
            .take();
        assert_eq!(texts(&made, "title"), [format!("Please {next}")]);
        let seen = [
            &made[0]["source"],
            &made[0]["parent_id"],
            &made[0]["payload"]["from"],
        ]
        .map(text);
        assert_eq!(seen, ["handoff", &parent, stage]);
        parent = text(&made[0]["id"]);
    }
    server
        .cli("work --env-file review.env --once -- true")
        .await
        .ok();
    assert_eq!(
        texts(&server.get("/todos").await["todos"], "state"),
        ["done"; 3]
    );
}

#[tokio::test]
async fn a_hand_off_that_is_refused_completes_nothing() {
    let server = Server::start().await;
    let allowed = server.vend(json!({})).await;
    let unlisted = server.vend(json!({})).await;
    let other = server.another_owner().await;
    let foreign = other.vend(json!({"name": "foreign"})).await;
    server
        .api(
            "POST /endpoints",
            json!({"name": "x", "handoff_to": [foreign.slug]}),
        )
        .await
        .refused(400, "no endpoint");
    let endpoint = server.vend(json!({"handoff_to": [allowed.slug]})).await;
    push(&server, &endpoint, "work").await;
    let id = take(&endpoint).await;

    for to in [
        &unlisted.slug,
        &unlisted.id,
        &foreign.slug,
        &endpoint.slug,
        "foreign",
        "",
    ] {
        endpoint
            .refused("complete", handing(&id, to), "forbidden")
            .await;
    }
    let history = server
        .get(&format!("/history?endpoint={}", endpoint.slug))
        .await;
    assert!(
        text(&history["entries"][0]["action"]).contains("complete"),
        "{history}"
    );
    let next = |queue: &str, title: &str| json!({"id": id, "next": {"to": allowed.slug, "queue": queue, "title": title}});
    endpoint
        .refused("complete", next("missing", "title"), "forbidden")
        .await;
    endpoint
        .refused("complete", next("inbox", " "), "invalid_argument")
        .await;
    server
        .api(
            &format!("POST /endpoints/{}/revoke", allowed.slug),
            Value::Null,
        )
        .await
        .ok();
    assert!(
        endpoint
            .refused("complete", handing(&id, &allowed.slug), "forbidden")
            .await
            .contains("revoked")
    );

    assert_eq!(server.db.count("todos").await, 1);
    assert_eq!(server.db.count("events").await, 1);
    assert_eq!(
        endpoint.ok("complete", json!({"id": id})).await["state"],
        "done"
    );
}

#[tokio::test]
async fn a_repeated_complete_hands_off_once() {
    let server = Server::start().await;
    let nodes = [server.clone(), server.another_node().await];
    let build = server.vend(json!({"name": "build"})).await;
    let endpoint = server.vend(json!({"handoff_to": ["build"]})).await;
    let id = push(&server, &endpoint, "work").await;
    let mut complete = handing(&id, "build");
    complete["lease_token"] = endpoint.ok("claim_next", json!({})).await["lease_token"].take();

    let repeat = async |n: usize| {
        endpoint
            .via(&nodes[n % 2])
            .ok("complete", complete.clone())
            .await
    };
    let answers = futures_util::future::join_all((0..8).map(repeat)).await;
    endpoint
        .refused("complete", handing(&id, "build"), "conflict")
        .await;
    let made = texts(&build.ok("list_todos", json!({})).await["todos"], "id");
    assert_eq!(made.len(), 1);
    assert_eq!(texts(&answers.into(), "next_id"), vec![made[0].clone(); 8]);
}

#[tokio::test]
async fn a_loop_stops_after_sixteen_hand_offs() {
    let server = Server::start().await;
    let ping = server.vend(json!({"name": "ping"})).await;
    let endpoints = [
        (&ping, "pong"),
        (
            &server
                .vend(json!({"name": "pong", "handoff_to": ["ping"]}))
                .await,
            "ping",
        ),
    ];
    server
        .cli("endpoint edit ping --handoff-to pong")
        .await
        .ok();
    push(&server, &ping, "serve").await;
    for (endpoint, to) in endpoints.iter().cycle().take(16) {
        endpoint
            .ok("complete", handing(&take(endpoint).await, to))
            .await;
    }
    assert!(
        ping.refused("complete", handing(&take(&ping).await, "pong"), "forbidden")
            .await
            .contains("16 hand-offs")
    );
    assert_eq!(server.db.count("todos").await, 17);
}

#[tokio::test]
async fn with_only_the_reserve_left_work_is_finished_but_none_is_added_on_sqlite() {
    let server = Server::on(None, &[]).await;
    let next = server.vend(json!({})).await;
    let endpoint = server.vend(json!({"handoff_to": [next.slug]})).await;
    for _ in 0..3 {
        push(&server, &endpoint, "work").await;
    }
    server.stop().await;
    server.set("DISK_RESERVE_MIB", "1000000000");
    server.resume().await;

    let route = format!("POST /endpoints/{}/todos", endpoint.slug);
    let pushed = server.api(&route, json!({"title": "more"})).await;
    pushed.refused(503, "disk");
    let id = take(&endpoint).await;
    endpoint
        .refused("complete", handing(&id, &next.slug), "unavailable")
        .await;
    endpoint
        .ok("complete", json!({"id": id, "result": 1}))
        .await;
    work(&endpoint, "fail").await;
    work(&endpoint, "release").await;
}
