use super::*;

#[tokio::test]
async fn a_queue_goes_from_idle_through_waiting_and_working_back_to_idle() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"max_attempts": 2})).await;
    server.advance(86_400).await;
    let idle = json!({"endpoint": endpoint.slug, "queue": "inbox", "pending": 0, "claimed": 0, "retrying": 0, "dead": 0,
        "listening": false, "status": "idle", "paused": false});
    assert_eq!(queue(&server, &endpoint).await, idle);

    let id = push(&server, &endpoint, "one").await;
    server.advance(100).await;
    let row = queue(&server, &endpoint).await;
    assert_eq!(row["status"], "waiting");
    assert_eq!(row["pending"], 1);
    assert!(row["oldest_pending_seconds"].as_i64().unwrap() >= 100);

    let counts = async || {
        let row = queue(&server, &endpoint).await;
        (
            text(&row["status"]),
            ["pending", "claimed", "retrying", "dead"].map(|state| row[state].as_i64().unwrap()),
        )
    };
    take(&endpoint).await;
    assert_eq!(counts().await, ("working".into(), [0, 1, 0, 0]));
    endpoint.ok("fail", json!({"id": id})).await;
    assert_eq!(counts().await, ("waiting".into(), [0, 0, 1, 0]));
    server.advance(30).await;
    assert_eq!(counts().await, ("waiting".into(), [1, 0, 0, 0]));
    work(&endpoint, "fail").await;
    assert_eq!(counts().await, ("idle".into(), [0, 0, 0, 1]));

    let listed = server.cli("queue list").await.ok();
    let words: Vec<_> = listed.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(
        words,
        [&endpoint.slug, "inbox", "idle", "0", "0", "0", "1", "no"]
    );
}

#[tokio::test]
async fn a_todo_that_nobody_claims_stalls_its_queue_even_if_a_client_listens() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"queues": ["inbox", "other"]})).await;
    push(&server, &endpoint, "one").await;
    push(&server, &endpoint, "two").await;
    server.advance(121).await;
    endpoint.listen().await.ring().await;
    let rows = server.get("/queues").await["queues"].take();
    assert_eq!(texts(&rows, "status"), ["stalled", "idle"]);
    assert_eq!(rows[0]["listening"], true);
    assert_eq!(rows[0]["reason"], "nothing claimed for 2m");

    work(&endpoint, "complete").await;
    assert_eq!(status(&server, &endpoint).await, "waiting");
}

#[tokio::test]
async fn a_worker_that_only_fails_only_releases_or_hangs_is_stalled_and_a_slow_one_is_not() {
    let server = Server::start().await;
    let terms = || json!({"stall_after_seconds": 600, "default_lease_ttl_seconds": 86_400, "max_attempts": 1});
    let mut endpoints = Vec::new();
    for _ in 0..4 {
        endpoints.push(server.vend(terms()).await);
        push(&server, endpoints.last().unwrap(), "first").await;
    }
    let [fails, releases, hangs, slow] = &endpoints[..] else {
        unreachable!()
    };
    take(hangs).await;
    let statuses = async || texts(&server.get("/queues").await["queues"], "status");
    for _ in 0..6 {
        assert!(!statuses().await.contains(&"stalled".into()));
        server.advance(101).await;
        // No todo of the failing worker's grows old: each is dead before the next has waited long.
        for (endpoint, verb) in [(fails, "fail"), (releases, "release"), (slow, "complete")] {
            push(&server, endpoint, "next").await;
            work(endpoint, verb).await;
        }
    }
    assert_eq!(
        statuses().await,
        ["stalled", "stalled", "stalled", "waiting"]
    );
    assert_eq!(
        queue(&server, hangs).await["reason"],
        "nothing completed for 10m"
    );

    work(releases, "complete").await;
    assert_eq!(status(&server, releases).await, "waiting");
}

#[tokio::test]
async fn time_spent_paused_out_of_budget_or_dead_does_not_count_towards_a_stall() {
    let server = Server::start().await;
    let paused = server.vend(json!({"queue": "held"})).await;
    let frugal = server
        .vend(json!({"claim_budget": {"claims": 1, "window_seconds": 86_400}}))
        .await;
    let revived = server.vend(json!({"max_attempts": 1})).await;
    server.cli("queue pause held").await.ok();
    for endpoint in [&paused, &frugal, &frugal, &revived] {
        push(&server, endpoint, "old").await;
    }
    work(&frugal, "complete").await;
    let dead = work(&revived, "fail").await;
    let statuses = async || texts(&server.get("/queues").await["queues"], "status");
    server.advance(86_000).await;
    assert_eq!(statuses().await, ["paused", "limited", "idle"]);

    server.advance(401).await;
    server.cli("queue resume held").await.ok();
    server.cli(&format!("todo retry {dead}")).await.ok();
    assert_eq!(statuses().await, ["waiting"; 3]);
    server.advance(121).await;
    assert_eq!(statuses().await, ["stalled"; 3]);
}

#[tokio::test]
async fn pausing_loses_no_delivery_and_leaves_another_owners_queue_alone() {
    let server = Server::start().await;
    let other = server.another_owner().await;
    let body = || json!({"queue": "ci/main"});
    let first = server.vend(body()).await;
    let second = server.vend(body()).await;
    let theirs = other.vend(body()).await;
    assert!(
        server
            .cli("queue pause ci/main --reason 'quota spent'")
            .await
            .ok()
            .contains("on 2 endpoints")
    );
    assert_eq!(
        texts(&server.get("/queues").await["queues"], "reason"),
        ["quota spent"; 2]
    );
    assert_eq!(
        texts(&other.get("/queues").await["queues"], "status"),
        ["idle"]
    );
    other
        .api(
            "POST /queues/ci%2Fmain/resume",
            json!({"endpoint": first.slug}),
        )
        .await
        .refused(404, "no endpoint");
    other
        .api("POST /queues/ci%2Fmain/resume", Value::Null)
        .await
        .ok();

    let mut delivered = Vec::new();
    for n in 0..5 {
        delivered.push(first.deliver(json!({"n": n})).await);
    }
    assert_eq!(
        first.ok("claim_next", json!({})).await,
        json!({"empty": true, "reason": "paused"})
    );
    first
        .refused("claim", json!({"id": delivered[0]}), "conflict")
        .await;
    assert_eq!(theirs.deliver(json!({})).await, take(&theirs).await);

    server
        .cli(&format!("queue resume ci/main --endpoint {}", first.slug))
        .await
        .ok();
    for id in delivered {
        assert_eq!(work(&first, "complete").await, id);
    }
    assert_eq!(status(&server, &second).await, "paused");
    let history = server
        .get(&format!("/history?endpoint={}", first.slug))
        .await;
    assert_eq!(
        texts(&history["entries"], "action")[..2],
        ["resume", "pause"]
    );

    server
        .cli("queue pause ci/mian")
        .await
        .fails(1, "no queue \"ci/mian\"");
    server
        .api(
            "POST /queues/ci%2Fmain/pause",
            json!({"reason": "x".repeat(201)}),
        )
        .await
        .refused(400, "reason");
}

#[tokio::test]
async fn a_paused_queue_is_silent_and_rings_again_when_resumed() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"queues": ["inbox", "other"]})).await;
    let mut stream = endpoint.listen().await;
    let rung = push(&server, &endpoint, "rung before").await;
    assert_eq!(stream.ring().await, rung);

    server.cli("queue pause inbox").await.ok();
    let unheard = push(&server, &endpoint, "while paused").await;
    let elsewhere = push_to(&server, &endpoint, "other", "not paused").await;
    assert_eq!(stream.ring().await, elsewhere);
    server.cli("queue resume inbox").await.ok();
    assert_eq!([stream.ring().await, stream.ring().await], [rung, unheard]);
}

#[tokio::test]
async fn a_large_backlog_is_counted_rightly_and_from_memory() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    copy(
        &server,
        &push(&server, &endpoint, "one of many").await,
        9_998,
    )
    .await;
    for expected in [10_000, 10_001] {
        push(&server, &endpoint, "another").await;
        assert_eq!(queue(&server, &endpoint).await["pending"], expected);
    }
    // The next count is seconds away, so some claim falls between two of them.
    let mut claims = 0;
    copy(&server, &push(&server, &endpoint, "more").await, 5_000).await;
    eventually("a count that was not made for this request", async || {
        take(&endpoint).await;
        claims += 1;
        (queue(&server, &endpoint).await["claimed"] != claims).then_some(())
    })
    .await;
}

#[tokio::test]
async fn activity_counts_an_owners_arrivals_and_completions_by_the_hour() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let other = server.another_owner().await;
    push(&other, &other.vend(json!({})).await, "not ours").await;
    push(&server, &endpoint, "one").await;
    server.advance(7200).await;
    work(&endpoint, "complete").await;

    let hours = server.get("/activity?hours=6").await["hours"].take();
    let counts = |field: &str| {
        hours
            .as_array()
            .unwrap()
            .iter()
            .map(|hour| hour[field].as_i64().unwrap())
            .collect()
    };
    let (created, completed): (Vec<_>, Vec<_>) = (counts("created"), counts("completed"));
    assert_eq!(created.len(), 6);
    assert_eq!(created[..4].iter().sum::<i64>(), 1);
    assert_eq!(&created[4..], &[0, 0][..]);
    assert_eq!(&completed[..4], &[0; 4][..]);
    assert_eq!(completed[4..].iter().sum::<i64>(), 1);
    server
        .api("GET /activity?hours=0", Value::Null)
        .await
        .refused(400, "hours");
}

#[tokio::test]
async fn one_slow_worker_on_two_queues_stalls_neither() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"queues": ["a", "b"], "default_lease_ttl_seconds": 3600}))
        .await;
    for queue in ["a", "a", "b"] {
        push_to(&server, &endpoint, queue, "slow").await;
    }
    let id = take(&endpoint).await;
    server.advance(600).await;
    assert_eq!(
        texts(&server.get("/queues").await["queues"], "status"),
        ["working", "waiting"]
    );
    endpoint.ok("complete", json!({"id": id})).await;
    assert_eq!(status(&server, &endpoint).await, "waiting");
}

#[tokio::test]
async fn a_budget_that_goes_on_failures_is_a_stall() {
    let server = Server::start().await;
    let terms =
        json!({"claim_budget": {"claims": 1, "window_seconds": 3600}, "stall_after_seconds": 600});
    let failing = server.vend(terms.clone()).await;
    let sound = server.vend(terms).await;
    for endpoint in [&failing, &sound].repeat(4) {
        push(&server, endpoint, "work").await;
    }
    for stalled in [0, 0, 1] {
        work(&failing, "fail").await;
        work(&sound, "complete").await;
        assert_eq!(
            texts(&server.get("/doctor").await["findings"], "endpoint"),
            vec![failing.slug.clone(); stalled]
        );
        server.advance(3601).await;
    }
}
