use crate::harness::*;

async fn claimed(options: Value) -> (Server, Endpoint, String, Value) {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({"title": "one"})).await;
    let token = endpoint.ok("claim_next", options).await["lease_token"].clone();
    (server, endpoint, id, token)
}

fn seconds(from: &Value, to: &Value) -> i64 {
    let [from, to] = [from, to].map(|at| text(at).parse::<jiff::Timestamp>().unwrap());
    to.duration_since(from).as_secs()
}

#[tokio::test]
async fn failures_back_off_and_the_fifth_makes_a_dead_letter() {
    let (server, endpoint, id, _) = claimed(json!({})).await;
    for wait in [30, 60, 120, 240] {
        let failed = endpoint
            .ok(
                "fail",
                json!({"id": id, "summary": format!("before {wait}")}),
            )
            .await;
        let ended =
            endpoint.ok("get_todo", json!({"id": id})).await["attempts"][0]["ended_at"].clone();
        assert_eq!(
            (seconds(&ended, &failed["next_retry_at"]), &failed["state"]),
            (wait, &json!("failed"))
        );
        endpoint
            .refused("claim", json!({"id": id}), "conflict")
            .await;
        server.advance(wait).await;
        assert_eq!(
            endpoint.ok("claim_next", json!({})).await["prior_attempts"][0]["summary"],
            format!("before {wait}")
        );
    }
    let dead = endpoint
        .ok("fail", json!({"id": id, "result": {"code": 7}}))
        .await;
    assert_eq!(
        (
            &dead["dead_letter"],
            &dead["next_retry_at"],
            &dead["attempt"]
        ),
        (&json!(true), &Value::Null, &json!(5))
    );
    let todo = endpoint
        .ok("get_todo", json!({"id": id, "attempts_limit": 2}))
        .await;
    assert_eq!(
        (&todo["result"], &todo["attempts_total"]),
        (&json!({"code": 7}), &json!(5))
    );
    assert_eq!(
        texts(&todo["attempts"], "disposition"),
        ["dead_lettered", "retry_scheduled"]
    );
    let last = &todo["attempts"][0];
    assert_eq!(
        [&last["attempt_seq"], &last["state"], &last["finished_at"]],
        [&last["seq"], &last["outcome"], &last["ended_at"]]
    );
}

#[tokio::test]
async fn a_lapse_frees_the_todo_at_once_and_only_a_late_complete_is_kept() {
    let (server, endpoint, id, token) = claimed(json!({})).await;
    server.advance(300).await;
    for verb in ["heartbeat", "fail", "release"] {
        endpoint
            .refused(verb, json!({"id": id, "lease_token": token}), "conflict")
            .await;
    }
    assert_eq!(
        texts(
            &endpoint.ok("list_todos", json!({"state": "pending"})).await["todos"],
            "id"
        ),
        [&*id]
    );
    for _ in 2..=5 {
        assert_eq!(
            endpoint.ok("claim_next", json!({})).await["prior_attempts"][0]["died"],
            true
        );
        server.advance(300).await;
    }
    assert_eq!(
        endpoint.ok("get_todo", json!({"id": id})).await["dead_letter"],
        true
    );
    endpoint
        .refused(
            "complete",
            json!({"id": id, "lease_token": token}),
            "conflict",
        )
        .await;
    let done = endpoint.ok("complete", json!({"id": id})).await;
    assert_eq!(
        (&done["state"], &done["dead_letter"]),
        (&json!("done"), &json!(false))
    );
}

#[tokio::test]
async fn a_bare_heartbeat_renews_by_the_claims_length_and_never_shortens() {
    let (server, endpoint, id, _) = claimed(json!({"lease_ttl_seconds": 1000})).await;
    let first = endpoint.ok("get_todo", json!({"id": id})).await["lease_expires_at"].clone();
    server.advance(900).await;
    let renewed = endpoint.ok("heartbeat", json!({"id": id})).await;
    assert!((900..960).contains(&seconds(&first, &renewed["lease_expires_at"])));
    let long = endpoint
        .ok("heartbeat", json!({"id": id, "lease_ttl_seconds": 999_999}))
        .await;
    assert!((85_400..85_460).contains(&seconds(
        &renewed["lease_expires_at"],
        &long["lease_expires_at"]
    )));
    assert_eq!(
        endpoint.ok("heartbeat", json!({"id": id})).await["lease_expires_at"],
        long["lease_expires_at"]
    );
}

#[tokio::test]
async fn workers_that_share_a_key_cannot_close_each_others_work() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (first, second, id) = (
        endpoint.in_session().await,
        endpoint.in_session().await,
        endpoint.deliver(json!({})).await,
    );
    first.ok("claim", json!({"id": id})).await;
    server.advance(300).await;
    second.ok("claim", json!({"id": id})).await;
    assert!(
        first
            .refused("complete", json!({"id": id}), "conflict")
            .await
            .contains("another worker")
    );
    second.ok("release", json!({"id": id})).await;

    let token = first
        .ok("claim", json!({"id": id, "require_fence": true}))
        .await["lease_token"]
        .clone();
    assert!(
        first
            .refused("complete", json!({"id": id}), "conflict")
            .await
            .contains("lease_token")
    );
    for result in [1, 2] {
        second
            .ok(
                "complete",
                json!({"id": id, "lease_token": token, "result": result}),
            )
            .await;
    }
    assert_eq!(
        endpoint.ok("get_todo", json!({"id": id})).await["result"],
        1
    );
}

#[tokio::test]
async fn todos_are_claimed_in_ready_order_over_all_queues_and_listed_newest_first() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "w", "queues": ["a", "b"]}))
        .await;
    for (title, queue) in [("1", "b"), ("2", "a"), ("3", "b")] {
        server
            .cli(&format!("todo push w {title} -q {queue}"))
            .await
            .ok();
    }
    let first = endpoint.ok("claim_next", json!({})).await;
    assert_eq!(
        endpoint
            .ok("release", json!({"id": first["todo"]["id"]}))
            .await["attempt"],
        0
    );
    for (queue, title) in [(json!("b"), "3"), (Value::Null, "2"), (Value::Null, "1")] {
        assert_eq!(
            endpoint.ok("claim_next", json!({"queue": queue})).await["todo"]["title"],
            title
        );
    }
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await,
        json!({"empty": true})
    );
    endpoint
        .refused("claim_next", json!({"queue": "c"}), "forbidden")
        .await;

    let page = endpoint.ok("list_todos", json!({"limit": 2})).await;
    let rest = endpoint
        .ok("list_todos", json!({"cursor": page["next_cursor"]}))
        .await;
    assert_eq!(
        [
            texts(&page["todos"], "title"),
            texts(&rest["todos"], "title")
        ]
        .concat(),
        ["3", "2", "1"]
    );
    assert!(rest.get("next_cursor").is_none() && rest["todos"][0].get("payload").is_none());
}

#[tokio::test]
async fn a_todo_keeps_fifty_attempts_and_cuts_long_summaries_between_characters() {
    let (_server, endpoint, id, _) = claimed(json!({})).await;
    for _ in 0..51 {
        endpoint.ok("release", json!({"id": id})).await;
        endpoint.ok("claim", json!({"id": id})).await;
    }
    endpoint
        .refused(
            "complete",
            json!({"id": id, "artifact": "http://example.com"}),
            "invalid",
        )
        .await;
    endpoint
        .refused(
            "complete",
            json!({"id": id, "result": "x".repeat(65_536)}),
            "invalid_argument",
        )
        .await;
    endpoint
        .ok(
            "complete",
            json!({"id": id, "summary": "€".repeat(700), "artifact": "mcp://notes/1"}),
        )
        .await;
    let todo = endpoint
        .ok("get_todo", json!({"id": id, "attempts_limit": 999}))
        .await;
    assert_eq!(
        (
            todo["attempts"].as_array().unwrap().len(),
            &todo["attempts_pruned"]
        ),
        (50, &json!(2))
    );
    assert_eq!(
        (
            &todo["attempts"][0]["summary"],
            &todo["attempts"][0]["summary_truncated"]
        ),
        (&json!("€".repeat(682)), &json!(true))
    );
}

#[tokio::test]
async fn an_endpoint_sets_its_own_default_lease_within_bounds() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    endpoint
        .refused("set_default_lease", json!({}), "invalid_argument")
        .await;
    endpoint
        .refused(
            "set_default_lease",
            json!({"default_lease_ttl_seconds": 59}),
            "invalid_argument",
        )
        .await;
    for (set, effective) in [(json!(60), 60), (Value::Null, 300)] {
        endpoint
            .ok(
                "set_default_lease",
                json!({"default_lease_ttl_seconds": set}),
            )
            .await;
        let lease = endpoint.ok("get_default_lease", json!({})).await;
        assert_eq!(
            (
                &lease["default_lease_ttl_seconds"],
                &lease["effective_lease_ttl_seconds"]
            ),
            (&set, &json!(effective))
        );
    }
}

#[tokio::test]
async fn the_cli_pushes_claims_and_completes() {
    let server = Server::start().await;
    server
        .cli("endpoint vend w --env-file endpoint.env")
        .await
        .ok();
    let push = [
        "todo",
        "push",
        "w",
        "Tidy up",
        "--payload",
        "@-",
        "--key",
        "k",
        "--json",
    ];
    let pushed = run(
        &mut server.command(&push),
        b"\xef\xbb\xbf{\"a\": {\"b\": 1, \"c\": 2}}\r\n",
    )
    .await
    .json();
    let again = run(&mut server.command(&push), b"{}").await.json();
    assert_eq!(
        (&again["id"], &again["created"]),
        (&pushed["id"], &json!(false))
    );

    let next = server
        .cli("todo next --env-file endpoint.env --fence --fields a.b --json")
        .await
        .json();
    assert_eq!(next["todo"]["payload"], json!({"a": {"b": 1}}));
    let (id, token) = (text(&pushed["id"]), text(&next["lease_token"]));
    server
        .cli(&format!("todo complete {id} --env-file endpoint.env"))
        .await
        .fails(1, "conflict");
    server
        .cli(&format!(
            "todo heartbeat {id} --env-file endpoint.env --lease-token {token}"
        ))
        .await
        .ok();
    server
        .cli(&format!(
            "todo complete {id} --env-file endpoint.env --lease-token {token} --summary tidied"
        ))
        .await
        .ok();
    assert!(
        server
            .cli(&format!("todo get {id} --env-file endpoint.env"))
            .await
            .ok()
            .contains("tidied")
    );
    assert_eq!(
        run(&mut server.command(&push), b"{}").await.json()["created"],
        true
    );
}
