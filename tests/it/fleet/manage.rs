use super::*;

#[tokio::test]
async fn the_operator_releases_cancels_and_retries_one_todo() {
    let server = Server::start().await;
    let lane = server.vend(json!({"name": "lane"})).await;
    let id = push(&server, &lane, "work").await;
    server
        .cli(&format!("todo retry {id}"))
        .await
        .fails(1, "only a done or failed todo");
    server
        .cli(&format!("todo release {id} --endpoint lane"))
        .await
        .fails(1, "no lease");

    let lease = lane.ok("claim_next", json!({"require_fence": true})).await["lease_token"].take();
    let released = server
        .cli(&format!("todo release {id} --endpoint lane --json"))
        .await
        .json();
    assert_eq!(
        (&released["state"], &released["attempt"]),
        (&json!("pending"), &json!(0))
    );
    lane.refused(
        "complete",
        json!({"id": id, "lease_token": lease}),
        "conflict",
    )
    .await;

    take(&lane).await;
    server.cli(&format!("todo cancel {id}")).await.ok();
    lane.refused("complete", json!({"id": id}), "conflict")
        .await;
    let todo = server
        .cli(&format!("todo get {id} --endpoint lane --json"))
        .await
        .json();
    assert_eq!(
        (&todo["state"], &todo["result"]),
        (&json!("done"), &json!({"canceled": true}))
    );
    assert_eq!(
        texts(&todo["attempts"], "outcome"),
        ["canceled", "released"]
    );

    server.cli(&format!("todo retry {id}")).await.ok();
    assert_eq!(
        server.get(&format!("/todos/{id}")).await["result"],
        Value::Null
    );
    assert_eq!(lane.ok("claim_next", json!({})).await["todo"]["attempt"], 1);
    let history = server.get("/history").await["entries"].take();
    assert_eq!(
        texts(&history, "action")[..3],
        ["retry", "cancel", "release"]
    );
    assert_eq!(history[0]["todo_id"], id);
}

#[tokio::test]
async fn a_todo_is_managed_only_by_its_owner_and_under_its_own_lane() {
    let server = Server::start().await;
    let (lane, other) = (
        server.vend(json!({"name": "lane"})).await,
        server.another_owner().await,
    );
    server.vend(json!({"name": "neighbour"})).await;
    let id = push(&server, &lane, "work").await;
    take(&lane).await;
    for action in ["retry", "release", "cancel"] {
        other
            .api(&format!("POST /todos/{id}/{action}"), Value::Null)
            .await
            .refused(404, "no todo");
    }
    let cancel = json!({"action": "cancel", "claimed": true});
    other
        .api(&format!("POST /endpoints/{}/todos/bulk", lane.slug), cancel)
        .await
        .refused(404, "no endpoint");
    assert_eq!(other.get("/todos").await, json!({"todos": []}));
    for action in ["get", "retry", "release", "cancel"] {
        server
            .cli(&format!("todo {action} {id} --endpoint neighbour"))
            .await
            .fails(1, "not_found");
    }
    assert_eq!(status(&server, &lane).await, "working");
}

#[tokio::test]
async fn a_retry_puts_no_todo_where_nobody_could_claim_it() {
    let server = Server::start().await;
    let lane = server
        .vend(json!({"name": "lane", "queues": ["inbox", "old"], "max_attempts": 1}))
        .await;
    push_to(&server, &lane, "old", "work").await;
    let id = work(&lane, "fail").await;
    server.cli("endpoint edit lane --drop-queue old").await.ok();
    server
        .cli(&format!("todo retry {id}"))
        .await
        .fails(1, "--add-queue");
    assert_eq!(
        server
            .cli("todo retry --endpoint lane --dead --json")
            .await
            .json()["count"],
        0
    );

    server.cli("endpoint revoke lane -y").await.ok();
    assert_eq!(
        server
            .cli("todo cancel --endpoint lane --dead -y --json")
            .await
            .json()["count"],
        1
    );
}

#[tokio::test]
async fn work_that_a_revoked_lane_marked_as_done_can_be_retried_and_moved() {
    let server = Server::start().await;
    let (stolen, fresh) = (
        server.vend(json!({"name": "stolen"})).await,
        server.vend(json!({"name": "fresh"})).await,
    );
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
    let lane = server.vend(json!({})).await;
    let (first, second) = (
        push(&server, &lane, "a").await,
        push(&server, &lane, "b").await,
    );
    let ran = server
        .cli(&format!("todo cancel {first} td_missing {second} --json"))
        .await;
    ran.fails(1, "td_missing");
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        (
            texts(&answer["todos"], "id"),
            texts(&answer["refused"], "code")
        ),
        (vec![first, second], vec!["not_found".into()])
    );
}

#[tokio::test]
async fn each_selection_takes_its_own_todos_and_asks_first() {
    let server = Server::start().await;
    let lane = server
        .vend(json!({"name": "lane", "queues": ["inbox", "other"], "max_attempts": 1}))
        .await;
    let closed = async |title: &str, verb: &str| {
        push(&server, &lane, title).await;
        work(&lane, verb).await
    };
    closed("done long ago", "complete").await;
    server.advance(7200).await;
    closed("done", "complete").await;
    closed("dead", "fail").await;
    server.cli("endpoint edit lane --max-attempts 5").await.ok();
    closed("claimed", "heartbeat").await;
    closed("retrying", "fail").await;
    push(&server, &lane, "pending").await;
    push_to(&server, &lane, "other", "elsewhere").await;

    server
        .cli("todo cancel --endpoint lane --pending")
        .await
        .fails(2, "cancel 3 todos");
    server
        .cli("todo cancel --endpoint lane -y")
        .await
        .fails(2, "--dead, --pending or --claimed");
    server
        .cli("todo cancel --endpoint lane --done-since 1h -y")
        .await
        .fails(2, "say which");
    server
        .cli("todo cancel --endpoint lane -q inobx --pending -y")
        .await
        .fails(1, "no queue");
    assert_eq!(
        server
            .cli("todo retry --endpoint lane --dead --pending --dry-run --json")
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
                .cli(&format!("todo {command} --endpoint lane -y --json"))
                .await
                .json()["count"],
            1
        );
        assert_eq!(pending().await, expected);
    }
    assert!(
        server
            .cli("todo cancel --endpoint lane -q inbox --pending -y")
            .await
            .ok()
            .starts_with("Canceled 5 todos")
    );
    assert_eq!(pending().await, ["elsewhere"]);
}

#[tokio::test]
async fn thousands_are_retried_in_order_with_a_few_rings_and_one_line_of_history() {
    let server = Server::start().await;
    let lane = server
        .vend(json!({"name": "lane", "max_attempts": 1}))
        .await;
    push(&server, &lane, "dead").await;
    copy(&server, &work(&lane, "fail").await, 5_049).await;
    let mut stream = lane.listen().await;

    let retried = server
        .cli("todo retry --endpoint lane --dead -y --json")
        .await
        .json();
    assert_eq!(retried, json!({"action": "retry", "count": 5_050}));
    let history = server.get("/history").await["entries"].take();
    assert_eq!(
        (&history[0]["count"], &history[1]["action"]),
        (&json!(5_050), &json!("push"))
    );

    let (newcomer, mut rung) = (push(&server, &lane, "newcomer").await, Vec::new());
    while rung.last() != Some(&newcomer) {
        rung.push(stream.ring().await);
    }
    assert_eq!(rung.len(), 4);
    assert!(rung[0].starts_with("td_010000001") && take(&lane).await == rung[0]);
}

#[tokio::test]
async fn a_search_pages_through_all_lanes_newest_first() {
    let server = Server::start().await;
    let mut lanes = Vec::new();
    for _ in 0..5 {
        lanes.push(server.vend(json!({"max_attempts": 1})).await);
    }
    let mut made = Vec::new();
    for (n, lane) in [0, 1, 1, 1, 1, 1, 2, 0, 3, 4, 4, 2, 0]
        .into_iter()
        .enumerate()
    {
        let title = format!("{} {n}", if n % 3 == 0 { "Fix 100%" } else { "Fix 1000" });
        made.insert(0, push(&server, &lanes[lane], &title).await);
    }
    let (dead, done) = (
        work(&lanes[1], "fail").await,
        work(&lanes[4], "complete").await,
    );
    let all = async |query: &str| {
        let (mut ids, mut cursor) = (Vec::new(), Some(String::new()));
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
        all(&format!("endpoint={}", lanes[1].slug)).await,
        made[7..12]
    );
    assert_eq!(
        server.get("/todos").await["todos"][0]["endpoint"],
        lanes[0].slug
    );

    let line = format!(
        "todo list --endpoint {} --search 'FIX 100%' --state pending --json",
        lanes[1].slug
    );
    assert_eq!(
        texts(&server.cli(&line).await.json()["todos"], "title"),
        ["Fix 100% 3"]
    );
}
