use super::*;

#[tokio::test]
async fn the_operator_releases_cancels_and_retries_one_todo() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "endpoint"})).await;
    let id = push(&server, &endpoint, "work").await;
    server
        .cli(&format!("todo retry {id}"))
        .await
        .fails(1, "only a done or failed todo");
    server
        .cli(&format!("todo release {id} --endpoint endpoint"))
        .await
        .fails(1, "no lease");

    let lease = endpoint
        .ok("claim_next", json!({"require_fence": true}))
        .await["lease_token"]
        .take();
    let released = server
        .cli(&format!("todo release {id} --endpoint endpoint --json"))
        .await
        .json();
    assert_eq!(released["state"], "pending");
    assert_eq!(released["attempt"], 0);
    endpoint
        .refused(
            "complete",
            json!({"id": id, "lease_token": lease}),
            "conflict",
        )
        .await;

    take(&endpoint).await;
    server.cli(&format!("todo cancel {id}")).await.ok();
    endpoint
        .refused("complete", json!({"id": id}), "conflict")
        .await;
    let todo = server
        .cli(&format!("todo get {id} --endpoint endpoint --json"))
        .await
        .json();
    assert_eq!(todo["state"], "done");
    assert_eq!(todo["result"], json!({"canceled": true}));
    assert_eq!(
        texts(&todo["attempts"], "outcome"),
        ["canceled", "released"]
    );

    server.cli(&format!("todo retry {id}")).await.ok();
    assert_eq!(
        server.get(&format!("/todos/{id}")).await["result"],
        Value::Null
    );
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["attempt"],
        1
    );
    let history = server.get("/history").await["entries"].take();
    assert_eq!(
        texts(&history, "action")[..3],
        ["retry", "cancel", "release"]
    );
    assert_eq!(history[0]["todo_id"], id);
}

#[tokio::test]
async fn a_todo_is_managed_only_by_its_owner_and_under_its_own_endpoint() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "endpoint"})).await;
    let other = server.another_owner().await;
    server.vend(json!({"name": "neighbour"})).await;
    let id = push(&server, &endpoint, "work").await;
    take(&endpoint).await;
    for action in ["retry", "release", "cancel"] {
        other
            .api(&format!("POST /todos/{id}/{action}"), Value::Null)
            .await
            .refused(404, "no todo");
    }
    let cancel = json!({"action": "cancel", "claimed": true});
    other
        .api(
            &format!("POST /endpoints/{}/todos/bulk", endpoint.slug),
            cancel,
        )
        .await
        .refused(404, "no endpoint");
    assert_eq!(other.get("/todos").await, json!({"todos": []}));
    for action in ["get", "retry", "release", "cancel"] {
        server
            .cli(&format!("todo {action} {id} --endpoint neighbour"))
            .await
            .fails(1, "not_found");
    }
    assert_eq!(status(&server, &endpoint).await, "working");
}

#[tokio::test]
async fn a_retry_puts_no_todo_where_nobody_could_claim_it() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "endpoint", "queues": ["inbox", "old"], "max_attempts": 1}))
        .await;
    push_to(&server, &endpoint, "old", "work").await;
    let id = work(&endpoint, "fail").await;
    server
        .cli("endpoint edit endpoint --drop-queue old")
        .await
        .ok();
    server
        .cli(&format!("todo retry {id}"))
        .await
        .fails(1, "--add-queue");
    assert_eq!(
        server
            .cli("todo retry --endpoint endpoint --dead --json")
            .await
            .json()["count"],
        0
    );

    server.cli("endpoint revoke endpoint -y").await.ok();
    assert_eq!(
        server
            .cli("todo cancel --endpoint endpoint --dead -y --json")
            .await
            .json()["count"],
        1
    );
}

#[tokio::test]
async fn work_that_a_revoked_endpoint_marked_as_done_can_be_retried_and_moved() {
    let server = Server::start().await;
    let stolen = server.vend(json!({"name": "stolen"})).await;
    let fresh = server.vend(json!({"name": "fresh"})).await;
    push(&server, &stolen, "work").await;
    let id = work(&stolen, "complete").await;
    server.cli("endpoint revoke stolen -y").await.ok();
    server
        .cli(&format!(
            "todo retry --endpoint {} --done-since 1h -y",
            stolen.slug
        ))
        .await
        .ok();
    server
        .cli(&format!("endpoint move {} --to fresh", stolen.slug))
        .await
        .ok();
    assert_eq!(take(&fresh).await, id);
}

#[tokio::test]
async fn several_ids_are_each_tried_though_one_is_refused() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let first = push(&server, &endpoint, "a").await;
    let second = push(&server, &endpoint, "b").await;
    let ran = server
        .cli(&format!("todo cancel {first} td_missing {second} --json"))
        .await;
    ran.fails(1, "td_missing");
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(texts(&answer["todos"], "id"), vec![first, second]);
    assert_eq!(texts(&answer["refused"], "code"), ["not_found"]);
}

#[tokio::test]
async fn each_selection_takes_its_own_todos_and_asks_first() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "endpoint", "queues": ["inbox", "other"], "max_attempts": 1}))
        .await;
    let closed = async |title: &str, verb: &str| {
        push(&server, &endpoint, title).await;
        work(&endpoint, verb).await
    };
    closed("done long ago", "complete").await;
    server.advance(7200).await;
    closed("done", "complete").await;
    closed("dead", "fail").await;
    server
        .cli("endpoint edit endpoint --max-attempts 5")
        .await
        .ok();
    closed("claimed", "heartbeat").await;
    closed("retrying", "fail").await;
    push(&server, &endpoint, "pending").await;
    push_to(&server, &endpoint, "other", "elsewhere").await;

    server
        .cli("todo cancel --endpoint endpoint --pending")
        .await
        .fails(2, "cancel 3 todos");
    server
        .cli("todo cancel --endpoint endpoint -y")
        .await
        .fails(2, "--dead, --pending or --claimed");
    server
        .cli("todo cancel --endpoint endpoint --done-since 1h -y")
        .await
        .fails(2, "say which");
    server
        .cli("todo cancel --endpoint endpoint -q inobx --pending -y")
        .await
        .fails(1, "no queue");
    assert_eq!(
        server
            .cli("todo retry --endpoint endpoint --dead --pending --dry-run --json")
            .await
            .json()["count"],
        2
    );

    let pending = async || texts(&server.get("/todos?state=pending").await["todos"], "title");
    for (command, title) in [
        ("retry --pending", "retrying"),
        ("release --claimed", "claimed"),
        ("retry --dead", "dead"),
        ("retry --done-since 1h", "done"),
    ] {
        let mut expected = pending().await;
        expected.push(title.into());
        assert_eq!(
            server
                .cli(&format!("todo {command} --endpoint endpoint -y --json"))
                .await
                .json()["count"],
            1
        );
        assert_eq!(pending().await, expected);
    }
    assert!(
        server
            .cli("todo cancel --endpoint endpoint -q inbox --pending -y")
            .await
            .ok()
            .starts_with("Canceled 5 todos")
    );
    assert_eq!(pending().await, ["elsewhere"]);
}

#[tokio::test]
async fn thousands_are_retried_in_order_with_a_few_rings_and_one_line_of_history() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "endpoint", "max_attempts": 1}))
        .await;
    push(&server, &endpoint, "dead").await;
    copy(&server, &work(&endpoint, "fail").await, 5_049).await;
    let mut stream = endpoint.listen().await;

    let retried = server
        .cli("todo retry --endpoint endpoint --dead -y --json")
        .await
        .json();
    assert_eq!(retried, json!({"action": "retry", "count": 5_050}));
    let history = server.get("/history").await["entries"].take();
    assert_eq!(history[0]["count"], 5_050);
    assert_eq!(history[1]["action"], "push");

    let newcomer = push(&server, &endpoint, "newcomer").await;
    let mut rung = Vec::new();
    while rung.last() != Some(&newcomer) {
        rung.push(stream.ring().await);
    }
    assert_eq!(rung.len(), 4);
    assert!(rung[0].starts_with("td_010000001") && take(&endpoint).await == rung[0]);
}

#[tokio::test]
async fn a_search_pages_through_all_endpoints_newest_first() {
    let server = Server::start().await;
    let mut endpoints = Vec::new();
    for _ in 0..5 {
        endpoints.push(server.vend(json!({"max_attempts": 1})).await);
    }
    let mut made = Vec::new();
    for (n, endpoint) in [0, 1, 1, 1, 1, 1, 2, 0, 3, 4, 4, 2, 0]
        .into_iter()
        .enumerate()
    {
        let title = format!("{} {n}", if n % 3 == 0 { "Fix 100%" } else { "Fix 1000" });
        made.insert(0, push(&server, &endpoints[endpoint], &title).await);
    }
    let dead = work(&endpoints[1], "fail").await;
    let done = work(&endpoints[4], "complete").await;
    let all = async |query: &str| {
        let mut ids = Vec::new();
        let mut cursor = Some(String::new());
        while let Some(at) = cursor {
            let page = server.get(&format!("/todos?{query}&cursor={at}")).await;
            ids.extend(texts(&page["todos"], "id"));
            cursor = page["next_cursor"].as_str().map(Into::into);
        }
        ids
    };
    for limit in [1, 2, 4, 13, 50] {
        assert_eq!(all(&format!("limit={limit}")).await, made);
    }
    assert_eq!(
        all("limit=2&q=fix+100%25").await,
        made.iter().step_by(3).cloned().collect::<Vec<_>>()
    );
    assert_eq!(
        [all("dead=true").await, all(&format!("q={done}")).await],
        [[dead], [done]]
    );
    assert_eq!(
        all(&format!("endpoint={}", endpoints[1].slug)).await,
        made[7..12]
    );
    assert_eq!(
        server.get("/todos").await["todos"][0]["endpoint"],
        endpoints[0].slug
    );

    let line = format!(
        "todo list --endpoint {} --search 'FIX 100%' --state pending --json",
        endpoints[1].slug
    );
    assert_eq!(
        texts(&server.cli(&line).await.json()["todos"], "title"),
        ["Fix 100% 3"]
    );
}

#[tokio::test]
async fn the_operator_lists_and_gets_todos_without_naming_an_endpoint() {
    let server = Server::start().await;
    server
        .cli("endpoint vend one --env-file one.env")
        .await
        .ok();
    let two = server.vend(json!({"name": "two"})).await;
    server.cli("todo push one first").await.ok();
    let second = two.deliver(json!({"title": "second"})).await;
    let titles = async |flags: &str| {
        let listed = server
            .cli(&format!("todo list {flags} --json"))
            .await
            .json();
        texts(&listed["todos"], "title")
    };
    assert_eq!(titles("").await, ["second", "first"]);
    assert_eq!(titles("--search FIR").await, ["first"]);
    let table = server.cli("todo list --fields title").await.ok();
    assert!(table.contains(&two.slug), "{table}");
    assert!(table.contains(r#"{"title":"second"}"#), "{table}");
    let get = format!("todo get {second}");
    assert!(server.cli(&get).await.ok().starts_with("second"));

    // With a key, the command never falls back on the operator's login.
    assert_eq!(titles("--env-file one.env").await, ["first"]);
    let as_agent = server.cli(&format!("{get} --env-file one.env")).await;
    as_agent.fails(1, "not_found");
    let dead = server.cli("todo list --dead --env-file one.env").await;
    dead.fails(2, "--endpoint");
}
