//! Subjects, delays and priorities, as the operator and a worker meet them.

use std::{cell::RefCell, collections::HashMap};

use futures_util::future::join_all;

use crate::{
    fleet::notices::{Chat, MAY_CALL_LOOPBACK},
    harness::*,
};

async fn push(server: &Server, endpoint: &Endpoint, mut todo: Value) -> String {
    todo["title"] = json!("work");
    let route = format!("POST /endpoints/{}/todos", endpoint.slug);
    text(&server.api(&route, todo).await.ok()["id"])
}

async fn push_about(server: &Server, endpoint: &Endpoint, subject: &str) -> String {
    push(server, endpoint, json!({"subject": subject})).await
}

/// The id of the todo that `claim_next` gives, or null.
async fn next_id(endpoint: &Endpoint) -> Value {
    endpoint.ok("claim_next", json!({})).await["todo"]["id"].clone()
}

async fn get(endpoint: &Endpoint, id: &str) -> Value {
    endpoint.ok("get_todo", json!({"id": id})).await
}

async fn one_per_subject(server: &Server) -> Endpoint {
    server
        .vend(json!({"one_per_subject": true, "queues": ["inbox", "other"]}))
        .await
}

#[tokio::test]
async fn a_todo_waits_behind_its_subject_in_any_queue_and_holds_up_no_other() {
    let server = Server::start().await;
    let endpoint = one_per_subject(&server).await;
    let first = push_about(&server, &endpoint, "app#1").await;
    let second = push(
        &server,
        &endpoint,
        json!({"subject": "app#1", "queue": "other"}),
    )
    .await;
    let unrelated = push_about(&server, &endpoint, "app#2").await;
    assert_eq!(get(&endpoint, &second).await["waiting_for"], "subject");
    let refusal = endpoint
        .refused("claim", json!({"id": second}), "conflict")
        .await;
    assert!(refusal.contains(&first), "{refusal}");
    let listed = endpoint.ok("list_todos", json!({"subject": "app#1"})).await;
    assert_eq!(texts(&listed["todos"], "id"), [&*second, &*first]);
    let listed = server.cli("todo list --subject app#2 --json").await.json();
    assert_eq!(texts(&listed["todos"], "id"), [&*unrelated]);

    assert_eq!(next_id(&endpoint).await, first);
    assert_eq!(next_id(&endpoint).await, unrelated);
    assert_eq!(next_id(&endpoint).await, Value::Null);
    endpoint.ok("complete", json!({"id": first})).await;
    assert_eq!(next_id(&endpoint).await, second);
}

#[tokio::test]
async fn a_todo_that_is_not_ready_rings_nobody_and_stalls_nothing_until_it_is() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let mut chat = Chat::start().await;
    let endpoint = one_per_subject(&server).await;
    chat.hook(&server, &endpoint, &["todo.ready"]).await;
    let mut stream = endpoint.listen().await;
    let delayed = push(
        &server,
        &endpoint,
        json!({"subject": "s", "delay_seconds": 86_400}),
    )
    .await;
    let waiting = push_about(&server, &endpoint, "s").await;
    let todo = get(&endpoint, &delayed).await;
    assert_eq!(todo["waiting_for"], "time");
    assert!(todo["not_before"].is_string());

    server.advance(86_000).await;
    let queue = server.get("/queues").await["queues"][0].take();
    assert_eq!(queue["status"], "waiting");
    assert_eq!(
        [&queue["pending"], &queue["delayed"], &queue["waiting"]],
        [2, 1, 1]
    );

    server.advance(400).await;
    for id in [delayed, waiting] {
        assert_eq!(stream.ring().await, id);
        let notice = chat.next().await;
        assert_eq!(notice["todo_id"], id);
        assert_eq!(notice["reason"], "created");
        assert_eq!(
            server.get("/queues").await["queues"][0]["status"],
            "waiting"
        );
        assert_eq!(next_id(&endpoint).await, id);
        endpoint.ok("complete", json!({"id": id})).await;
    }
}

#[tokio::test]
async fn the_higher_priority_is_claimed_first_over_all_queues() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "w", "queues": ["a", "b"]}))
        .await;
    for flags in [
        "4 --priority low",
        "3 -q b",
        "1 -q b --priority high",
        "2 --priority high",
    ] {
        server.cli(&format!("todo push w {flags}")).await.ok();
    }
    for title in ["1", "2", "3", "4"] {
        assert_eq!(
            endpoint.ok("claim_next", json!({})).await["todo"]["title"],
            title
        );
    }
}

#[tokio::test]
async fn turning_the_term_on_forms_lines_and_turning_it_off_frees_them() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let route = format!("PATCH /endpoints/{}", endpoint.slug);
    let mut ids = Vec::new();
    for _ in 0..4 {
        ids.push(push_about(&server, &endpoint, "s").await);
    }
    let delayed = push(
        &server,
        &endpoint,
        json!({"subject": "s", "delay_seconds": 900}),
    )
    .await;
    for id in &ids[1..3] {
        endpoint.ok("claim", json!({"id": id})).await;
    }

    server
        .api(&route, json!({"one_per_subject": true}))
        .await
        .ok();
    let released = endpoint.ok("release", json!({"id": ids[2]})).await;
    assert_eq!(released["waiting_for"], "subject");
    assert_eq!(next_id(&endpoint).await, Value::Null);
    endpoint.ok("complete", json!({"id": ids[1]})).await;
    assert_eq!(next_id(&endpoint).await, ids[0]);

    server
        .api(&route, json!({"one_per_subject": false}))
        .await
        .ok();
    assert_eq!(next_id(&endpoint).await, ids[2]);
    assert_eq!(next_id(&endpoint).await, ids[3]);
    assert_eq!(get(&endpoint, &delayed).await["waiting_for"], "time");
}

#[tokio::test]
async fn a_bulk_cancel_and_retry_keep_a_line_in_order() {
    let server = Server::start().await;
    let endpoint = one_per_subject(&server).await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(push_about(&server, &endpoint, "s").await);
    }
    for command in ["cancel --pending", "retry --done-since 1h"] {
        let line = format!("todo {command} --endpoint {} -y --json", endpoint.slug);
        assert_eq!(server.cli(&line).await.json()["count"], 3);
    }
    for id in ids {
        assert_eq!(next_id(&endpoint).await, id);
        assert_eq!(next_id(&endpoint).await, Value::Null);
        endpoint.ok("complete", json!({"id": id})).await;
    }
}

#[tokio::test]
async fn a_hand_off_keeps_its_parents_subject_and_priority() {
    let server = Server::start().await;
    let review = one_per_subject(&server).await;
    let build = server.vend(json!({"handoff_to": [review.slug]})).await;
    push_about(&server, &review, "s").await;
    let id = push(&server, &build, json!({"subject": "s", "priority": "high"})).await;
    next_id(&build).await;
    let handoff = json!({"id": id, "next": {"to": review.slug, "title": "review"}});
    let next = build.ok("complete", handoff).await;
    let child = get(&review, &text(&next["next_id"])).await;
    assert_eq!(child["subject"], "s");
    assert_eq!(child["priority"], "high");
    assert_eq!(child["waiting_for"], "subject");
}

#[tokio::test]
async fn the_cli_delays_a_release_fails_for_good_and_shows_a_cancel_as_one() {
    let server = Server::start().await;
    server.cli("endpoint vend w --env-file w.env").await.ok();
    let id = text(&server.cli("todo push w t --delay 1h --json").await.json()["id"]);
    let as_worker = async |line: &str| server.cli(&format!("todo {line} --env-file w.env")).await;
    for ending in ["release --delay 1h", "fail --no-retry"] {
        assert!(server.cli("todo list").await.ok().contains("delayed"));
        as_worker("next").await.fails(3, "");
        server.advance(3600).await;
        as_worker("next").await.ok();
        as_worker(&format!("{ending} {id}")).await.ok();
    }
    assert_eq!(
        server.get(&format!("/todos/{id}")).await["dead_letter"],
        true
    );

    server.cli(&format!("todo retry {id}")).await.ok();
    as_worker("next").await.ok();
    assert!(
        server
            .cli(&format!("todo cancel {id}"))
            .await
            .ok()
            .starts_with("Canceled")
    );
    as_worker(&format!("heartbeat {id}"))
        .await
        .fails(1, "the todo is canceled");
    assert!(server.cli("todo list").await.ok().contains("canceled"));
    assert_eq!(server.get(&format!("/todos/{id}")).await["canceled"], true);
}

#[tokio::test]
async fn a_subject_or_a_delay_out_of_bounds_is_refused_by_name() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let route = format!("POST /endpoints/{}/todos", endpoint.slug);
    for (field, value) in [
        ("subject", json!("é".repeat(101))),
        ("priority", json!("urgent")),
        ("delay_seconds", json!(-1)),
        ("delay_seconds", json!(30 * 86_400 + 1)),
        ("delay_seconds", json!(i64::MAX)),
    ] {
        server
            .api(&route, json!({"title": "t", field: value}))
            .await
            .refused(400, field);
    }
    let id = push_about(&server, &endpoint, &"é".repeat(100)).await;
    next_id(&endpoint).await;
    let release = json!({"id": id, "delay_seconds": 86_401});
    endpoint
        .refused("release", release, "invalid_argument")
        .await;
}

#[tokio::test]
async fn workers_and_pushers_that_race_on_two_nodes_work_each_subject_alone_and_in_order() {
    const SUBJECTS: [&str; 3] = ["a", "b", "c"];
    const TODOS_EACH: usize = 40;
    let server = Server::start().await;
    let nodes = [server.clone(), server.another_node().await];
    let endpoint = one_per_subject(&server).await;
    let pusher = async |subject: &'static str| {
        let mut ids = Vec::new();
        for number in 0..TODOS_EACH {
            ids.push(push_about(&nodes[number % 2], &endpoint, subject).await);
        }
        (subject.to_owned(), ids)
    };
    let in_hand = RefCell::new(HashMap::new());
    let worked = RefCell::new(HashMap::<String, Vec<String>>::new());
    let worker = async |number: usize| {
        let endpoint = endpoint.via(&nodes[number % 2]);
        for _ in 0..TODOS_EACH / 2 {
            let todo = endpoint.ok("claim_next", json!({"wait_seconds": 30})).await["todo"].take();
            let id = text(&todo["id"]);
            let subject = text(&todo["subject"]);
            assert_eq!(
                in_hand.borrow_mut().insert(subject.clone(), id.clone()),
                None
            );
            endpoint.ok("heartbeat", json!({"id": id})).await;
            in_hand.borrow_mut().remove(&subject);
            worked
                .borrow_mut()
                .entry(subject)
                .or_default()
                .push(id.clone());
            endpoint.ok("complete", json!({"id": id})).await;
        }
    };
    let workers = join_all((0..SUBJECTS.len() * 2).map(worker));
    let (pushed, _) = tokio::join!(join_all(SUBJECTS.map(pusher)), workers);
    assert_eq!(worked.into_inner(), HashMap::from_iter(pushed));
}

#[tokio::test]
async fn a_cancel_follows_a_hand_off_and_a_bulk_retry_skips_what_was_superseded() {
    let server = Server::start().await;
    let review = server.vend(json!({})).await;
    let build = server.vend(json!({"handoff_to": [review.slug]})).await;
    let stop = json!({"cancel": true, "subject": "1"});
    let work = json!({"queue": "inbox", "subject": "1", "supersede": "waiting"});
    let rules = json!({"rules": [
        {"id": "stop", "expr": ".payload.stop == true", "action": stop},
        {"id": "work", "expr": "true", "action": work},
    ]});
    let route = format!("PUT /webhooks/{}/rules", build.webhook_id);
    server.api(&route, rules).await.ok();
    let superseded = build.deliver(json!({})).await;
    let id = build.deliver(json!({})).await;
    assert_eq!(next_id(&build).await, id);
    let handoff = json!({"id": id, "next": {"to": review.slug, "title": "review"}});
    let child = text(&build.ok("complete", handoff).await["next_id"]);

    let request = build.http.post(&build.ingest_url);
    send(request.json(&json!({"stop": true}))).await.ok();
    assert_eq!(get(&review, &child).await["canceled"], true);

    let retry = format!("todo retry --endpoint {} --done-since 1h -y", build.slug);
    server.cli(&retry).await.ok();
    assert_eq!(get(&build, &id).await["state"], "pending");
    assert_eq!(get(&build, &superseded).await["canceled"], true);
}

#[tokio::test]
async fn format_4s_marks_cancels_and_notices_are_carried_over() {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::Sqlite(folder.path().join("old.db"));
    db.execute(include_str!("../../data/format-4.sql")).await;
    let more = r#"
        DELETE FROM marks;
        INSERT INTO marks
            SELECT (SELECT min(id) FROM endpoints), column1, column2
            FROM (VALUES ('clock *', 1), ('budget opens', 2), ('clock ci/main', 3),
                         ('granted', 4), ('dismissed refused_verbs', 5));
        INSERT INTO notices SELECT 'ntc_1', min(id), '{}', 'inbox', 6, 1, 7 FROM hooks;
        UPDATE todos SET state = 'done', attempts = '[]', result = '{"canceled":true}'
            WHERE id = (SELECT min(id) FROM todos)"#;
    db.execute(more).await;
    db.execute(include_str!("../../../migrations/0005_subjects.sql"))
        .await;
    for row in [
        "endpoint_clocks WHERE restarted_at = 1 AND budget_opens_at = 2",
        "queue_clocks WHERE queue = 'ci/main' AND restarted_at = 3",
        "grant_widenings WHERE widened_at = 4",
        "dismissals WHERE kind = 'refused_verbs' AND dismissed_at = 5",
        "todos WHERE canceled = 1",
        "outbox WHERE id = 'ntc_1' AND tag = 'inbox' AND attempts = 1 AND due_at = 7",
    ] {
        assert_eq!(db.count(row).await, 1, "{row}");
    }
}
