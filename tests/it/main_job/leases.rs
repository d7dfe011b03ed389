use crate::{fleet::copy, harness::*};

/// Delivers a todo and claims it. Returns its id and the lease token.
async fn claim_new(endpoint: &Endpoint, options: Value) -> (String, Value) {
    let id = endpoint.deliver(json!({"title": "one"})).await;
    let token = endpoint.ok("claim_next", options).await["lease_token"].clone();
    (id, token)
}

fn seconds(from: &Value, to: &Value) -> i64 {
    let [from, to] = [from, to].map(|at| text(at).parse::<jiff::Timestamp>().unwrap());
    to.duration_since(from).as_secs()
}

#[tokio::test]
async fn failures_back_off_and_the_fifth_makes_a_dead_letter() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (id, _) = claim_new(&endpoint, json!({})).await;
    for wait in [30, 60, 120, 240] {
        let failed = endpoint
            .ok(
                "fail",
                json!({"id": id, "summary": format!("before {wait}")}),
            )
            .await;
        let ended =
            endpoint.ok("get_todo", json!({"id": id})).await["attempts"][0]["ended_at"].clone();
        assert_eq!(seconds(&ended, &failed["next_retry_at"]), wait);
        assert_eq!(failed["state"], "failed");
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
    assert_eq!(dead["dead_letter"], true);
    assert_eq!(dead["next_retry_at"], Value::Null);
    assert_eq!(dead["attempt"], 5);
    let todo = endpoint
        .ok("get_todo", json!({"id": id, "attempts_limit": 2}))
        .await;
    assert_eq!(todo["result"], json!({"code": 7}));
    assert_eq!(todo["attempts_total"], 5);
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
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (id, token) = claim_new(&endpoint, json!({})).await;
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
    assert_eq!(done["state"], "done");
    assert_eq!(done["dead_letter"], false);
}

#[tokio::test]
async fn a_bare_heartbeat_renews_by_the_claims_length_and_never_shortens() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (id, _) = claim_new(&endpoint, json!({"lease_ttl_seconds": 1000})).await;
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
    let first = endpoint.in_session().await;
    let second = endpoint.in_session().await;
    let id = endpoint.deliver(json!({})).await;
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
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (id, _) = claim_new(&endpoint, json!({})).await;
    for _ in 0..51 {
        endpoint.ok("release", json!({"id": id})).await;
        endpoint.ok("claim", json!({"id": id})).await;
    }
    endpoint
        .refused(
            "complete",
            json!({"id": id, "artifact": "ftp://example.com"}),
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
    assert_eq!(todo["attempts"].as_array().unwrap().len(), 50);
    assert_eq!(todo["attempts_pruned"], 2);
    assert_eq!(todo["attempts"][0]["summary"], json!("€".repeat(682)));
    assert_eq!(todo["attempts"][0]["summary_truncated"], true);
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
        assert_eq!(lease["default_lease_ttl_seconds"], set);
        assert_eq!(lease["effective_lease_ttl_seconds"], json!(effective));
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
    assert_eq!(again["id"], pushed["id"]);
    assert_eq!(again["created"], false);

    let next = server
        .cli("todo next --env-file endpoint.env --fence --fields a.b --json")
        .await
        .json();
    assert_eq!(next["todo"]["payload"], json!({"a": {"b": 1}}));
    let id = text(&pushed["id"]);
    let token = text(&next["lease_token"]);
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

#[tokio::test]
async fn an_empty_lease_token_never_passes_a_fence() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (id, _) = claim_new(&endpoint, json!({"require_fence": true})).await;
    for verb in ["heartbeat", "complete", "fail", "release"] {
        for blank in ["", "  "] {
            let arguments = json!({"id": id, "lease_token": blank});
            endpoint.refused(verb, arguments, "conflict").await;
        }
    }

    let (unfenced, _) = claim_new(&endpoint, json!({})).await;
    let arguments = json!({"id": unfenced, "lease_token": ""});
    assert_eq!(endpoint.ok("complete", arguments).await["state"], "done");
}

#[tokio::test]
async fn an_answer_that_is_cut_short_loses_only_its_payload() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({"body": "x".repeat(100_000)})).await;
    let start_of_answer = async |verb: &str, arguments: Value| {
        let call = json!({"name": verb, "arguments": arguments});
        let answer = endpoint.rpc("tools/call", call).await.ok();
        text(&answer["result"]["content"][0]["text"])[..2000].to_owned()
    };
    let of_lease = &["lease_token", "todo_token", "prior_attempts", "id", "title"][..];
    let of_detail = &["id", "state", "event_id", "attempts_total", "attempts"][..];
    for (verb, arguments, fields) in [
        ("claim_next", json!({"delegate": true}), of_lease),
        ("get_todo", json!({"id": id}), of_detail),
        ("claim", json!({"id": id, "delegate": true}), of_lease),
    ] {
        let start = start_of_answer(verb, arguments).await;
        for field in fields {
            assert!(start.contains(&format!("\"{field}\":")), "{verb} {field}");
        }
        server.advance(300).await;
    }
}

#[tokio::test]
async fn each_attempt_keeps_its_result_and_a_claim_shows_those_that_are_small() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({})).await;
    let large = json!("x".repeat(60_000));
    for result in [&json!({"step": 1}), &large, &Value::Null] {
        endpoint.ok("claim", json!({"id": id})).await;
        endpoint
            .ok("fail", json!({"id": id, "result": result}))
            .await;
        server.advance(900).await;
    }

    let prior = endpoint.ok("claim_next", json!({})).await["prior_attempts"].take();
    assert_eq!(prior[0].get("result"), None);
    assert_eq!(prior[0].get("result_omitted"), None);
    assert_eq!(prior[1].get("result"), None);
    assert_eq!(prior[1]["result_omitted"], true);
    assert_eq!(prior[2]["result"], json!({"step": 1}));

    let link = "http://forge.lan:3000/acme/app/pulls/7";
    let report = json!({"id": id, "result": "merged", "artifact": link});
    endpoint.ok("complete", report).await;
    server.cli(&format!("todo retry {id}")).await.ok();
    let todo = endpoint.ok("get_todo", json!({"id": id})).await;
    let attempts = todo["attempts"].as_array().unwrap();
    let results: Vec<_> = attempts.iter().map(|attempt| &attempt["result"]).collect();
    assert_eq!(json!(results), json!(["merged", null, large, {"step": 1}]));
    assert_eq!(attempts[0]["artifact"], link);
    assert_eq!(todo.get("result"), None);
}

#[tokio::test]
async fn the_results_of_pruned_attempts_are_deleted() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (id, _) = claim_new(&endpoint, json!({})).await;
    endpoint.ok("fail", json!({"id": id, "result": 1})).await;
    let skip_ahead = "UPDATE todos SET attempts_total = 50, state = 'pending'";
    server.db.execute(skip_ahead).await;
    endpoint.ok("claim", json!({"id": id})).await;
    endpoint.ok("fail", json!({"id": id, "result": 2})).await;
    assert_eq!(
        server
            .db
            .number("SELECT min(seq) FROM attempt_results")
            .await,
        51
    );
}

#[tokio::test]
async fn pending_todos_are_counted_rung_and_claimed_after_the_clock_steps_back() {
    let server = Server::start().await;
    let one_queue = server.vend(json!({})).await;
    let two_queues = server.vend(json!({"queues": ["inbox", "other"]})).await;
    let (released, _) = claim_new(&two_queues, json!({})).await;
    two_queues.ok("release", json!({"id": released})).await;
    let fresh = one_queue.deliver(json!({})).await;
    server.advance(-3600).await;

    for (endpoint, id) in [(&one_queue, fresh), (&two_queues, released)] {
        let queues = server
            .get(&format!("/queues?endpoint={}", endpoint.slug))
            .await;
        assert_eq!(queues["queues"][0]["pending"], 1);
        assert_eq!(endpoint.listen().await.ring().await, id);
        assert_eq!(endpoint.ok("claim_next", json!({})).await["todo"]["id"], id);
        assert_eq!(endpoint.ok("claim_next", json!({})).await["empty"], true);
    }
}

#[tokio::test]
async fn a_lapsed_todo_is_claimed_before_one_that_became_ready_later() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let (lapsed, _) = claim_new(&endpoint, json!({})).await;
    endpoint.deliver(json!({})).await;
    let lapse_long_ago = "UPDATE todos SET ready_at = 1 WHERE state = 'claimed'";
    server.db.execute(lapse_long_ago).await;
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["id"],
        lapsed
    );
}

#[tokio::test]
async fn a_page_with_fields_reads_at_most_8_mib_even_when_it_shows_nothing() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint
        .deliver(json!({"padding": "x".repeat(240_000)}))
        .await;
    copy(&server, &id, 39).await;

    let mut arguments = json!({"limit": 200, "payload_fields": ["c[].zz"]});
    let mut first = endpoint.ok("list_todos", arguments.clone()).await;
    arguments["cursor"] = first["next_cursor"].take();
    let rest = endpoint.ok("list_todos", arguments).await;
    assert_eq!(texts(&first["todos"], "id").len(), 34);
    assert_eq!(texts(&rest["todos"], "id").len(), 6);
    assert_eq!(rest.get("next_cursor"), None);
}

#[tokio::test]
async fn a_pushed_payload_keeps_its_long_numbers_and_a_result_is_not_rounded_either() {
    let server = Server::start().await;
    server.cli("endpoint vend w --env-file w.env").await.ok();
    let number = "123456789012345678901234567890";
    let push = format!(r#"todo push w long --payload '{{"n": {number}}}' --json"#);
    let id = text(&server.cli(&push).await.json()["id"]);
    for command in [
        format!("todo get {id}"),
        format!("todo get {id} --json"),
        format!("todo get {id} --json --env-file w.env"),
        "todo next --env-file w.env".into(),
    ] {
        let shown = server.cli(&command).await.ok();
        assert!(shown.contains(number), "{command}: {shown}");
    }
    let complete = format!("todo complete {id} --env-file w.env --result {number}");
    server.cli(&complete).await.fails(2, "--result");
}

#[tokio::test]
async fn hidden_text_is_flagged_in_a_claim_a_get_and_the_cli() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let plain = endpoint.deliver(json!({"body": "fix it"})).await;
    let hiding = endpoint.deliver(json!({"body": "fix it\u{e0041}"})).await;
    for (id, flag) in [(plain, Value::Null), (hiding, json!(true))] {
        for verb in ["claim", "get_todo"] {
            assert_eq!(
                endpoint.ok(verb, json!({"id": id})).await["hidden_text"],
                flag
            );
        }
        let shown = server.cli(&format!("todo get {id}")).await.ok();
        assert_eq!(shown.contains("Hidden text"), flag == true);
    }
}
