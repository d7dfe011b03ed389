//! Metrics and logs.

use super::*;

async fn scrape(server: &Server, token: &str) -> Reply {
    let request = server.http.get(format!("{}/metrics", server.url));
    send(request.bearer_auth(token)).await
}

#[track_caller]
fn sample(metrics: &str, series: &str) -> f64 {
    let value = metrics
        .lines()
        .find_map(|line| line.strip_prefix(&format!("switchboard_{series} ")));
    value
        .unwrap_or_else(|| panic!("no {series} in\n{metrics}"))
        .parse()
        .unwrap()
}

#[tokio::test]
async fn metrics_are_off_without_a_token() {
    for settings in [&[][..], &[("METRICS_TOKEN", " ")]] {
        scrape(&Server::with(settings).await, "")
            .await
            .refused(404, "no such route");
    }
}

#[tokio::test]
async fn metrics_count_what_happened_and_name_no_secret_or_id() {
    let server = Server::with(&[("METRICS_TOKEN", "scraper")]).await;
    let endpoint = server.vend(json!({})).await;
    let twin = server.vend(json!({})).await;
    finish(&endpoint, &endpoint.deliver(json!({})).await, "complete").await;
    for id in ["waiting", "waiting"] {
        post(&endpoint, id).await.ok();
    }
    server.advance(1000).await;
    twin.deliver(json!({})).await;
    twin.ok("claim", json!({"id": twin.deliver(json!({})).await}))
        .await;
    endpoint
        .refused("list_webhooks", json!({}), "forbidden")
        .await;
    send(server.http.request(
        "MADE-UP".parse().unwrap(),
        format!("{}/made-up", server.url),
    ))
    .await;

    for wrong in ["", "scraper2", &server.token] {
        scrape(&server, wrong)
            .await
            .refused(401, "SWITCHBOARD_METRICS_TOKEN");
    }
    let metrics = scrape(&server, "scraper").await.text;
    for (series, value) in [
        ("database_up", 1),
        ("disk_has_room", 1),
        (r#"queue_todos{queue="inbox",state="pending"}"#, 2),
        (r#"queue_todos{queue="inbox",state="claimed"}"#, 1),
        (r#"todos_created_total{queue="inbox"}"#, 4),
        (r#"todos_claimed_total{queue="inbox"}"#, 2),
        (r#"todos_completed_total{queue="inbox"}"#, 1),
        (r#"deliveries_total{verdict="duplicate"}"#, 1),
        (r#"verbs_refused_total{verb="list_webhooks"}"#, 1),
        (
            r#"http_request_duration_seconds_count{route="/webhooks/w/{token}",method="POST",status="2xx"}"#,
            5,
        ),
    ] {
        assert_eq!(sample(&metrics, series), f64::from(value), "{series}");
    }
    assert!(sample(&metrics, r#"queue_oldest_pending_seconds{queue="inbox"}"#) >= 1000.0);
    for word in [
        &endpoint.slug,
        &endpoint.id,
        &endpoint.webhook_id,
        endpoint.ingest_url.rsplit('/').next().unwrap(),
        "made-up",
        "MADE-UP",
    ] {
        assert!(!metrics.contains(word), "{word}");
    }
    let page = doc("metrics.md");
    for name in metrics
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE switchboard_")?.split(' ').next())
    {
        assert!(
            page.contains(&format!("`{name}`")),
            "{name} is not documented"
        );
    }
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_accepts_the_metrics() {
    let server = Server::with(&[("METRICS_TOKEN", "scraper")]).await;
    let endpoint = server.vend(json!({})).await;
    finish(&endpoint, &endpoint.deliver(json!({})).await, "complete").await;
    let metrics = scrape(&server, "scraper").await.text;
    let mut promtool = tokio::process::Command::new(outside::program("promtool"));
    promtool.args(["check", "metrics"]);
    run(&mut promtool, metrics.as_bytes()).await.ok();
}

#[tokio::test]
async fn the_metrics_say_when_only_the_disks_reserve_is_left() {
    let settings = [
        ("METRICS_TOKEN", "scraper"),
        ("DISK_RESERVE_MIB", "1000000000"),
    ];
    let server = Server::on(None, &settings).await;
    let metrics = scrape(&server, "scraper").await.text;
    assert_eq!(sample(&metrics, "disk_has_room"), 0.0);
    assert!(sample(&metrics, "disk_free_bytes") > 0.0);
}

#[tokio::test]
async fn past_200_names_queues_share_a_label() {
    let server = Server::with(&[("METRICS_TOKEN", "scraper")]).await;
    for endpoint in 0..21 {
        let queues: Vec<_> = (0..10).map(|n| format!("q{endpoint}-{n}")).collect();
        let push = format!(
            "POST /endpoints/{}/todos",
            server.vend(json!({"queues": queues})).await.slug
        );
        let pushes = queues
            .iter()
            .map(|queue| server.api(&push, json!({"title": "one", "queue": queue})));
        for pushed in futures_util::future::join_all(pushes).await {
            pushed.ok();
        }
    }
    let metrics = scrape(&server, "scraper").await.text;
    assert_eq!(
        metrics
            .matches("\nswitchboard_todos_created_total{")
            .count(),
        201
    );
    assert_eq!(
        sample(&metrics, r#"todos_created_total{queue="(other)"}"#),
        10.0
    );
    assert_eq!(
        sample(&metrics, r#"queue_todos{queue="(other)",state="pending"}"#),
        10.0
    );
}

#[tokio::test]
async fn json_logs_are_one_object_a_line_and_hold_no_secret_or_payload() {
    let server = Server::with(&[("LOG_FORMAT", "json"), ("LOG_LEVEL", "trace")]).await;
    let endpoint = server.vend(json!({})).await;
    finish(
        &endpoint,
        &endpoint.deliver(json!({"title": "a private matter"})).await,
        "complete",
    )
    .await;
    endpoint
        .with_token("sbk_mistaken")
        .refused("claim_next", json!({}), "401")
        .await;
    server.stop().await;

    let log = server.log();
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    assert!(lines.iter().all(|line| {
        ["timestamp", "level", "message"]
            .iter()
            .all(|field| line[field].is_string())
    }));
    assert!(
        lines
            .iter()
            .any(|line| line["route"] == "/webhooks/w/{token}" && line["status"] == 202)
    );
    for secret in [
        &endpoint.token,
        &server.token,
        endpoint.ingest_url.rsplit('/').next().unwrap(),
        "private matter",
        "mistaken",
    ] {
        assert!(!log.contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn a_failure_names_its_request_on_every_surface_and_in_the_log() {
    let server = Server::with(&[("LOG_FORMAT", "json")]).await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({})).await;
    let good = send(server.http.get(format!("{}/healthz", server.url))).await;
    assert!(good.header("x-request-id").starts_with("req_"));

    let break_events = "ALTER TABLE events RENAME TO lost_events";
    server.db.execute(break_events).await;
    let get_todo = json!({"name": "get_todo", "arguments": {"id": id}});
    let failures = [
        post(&endpoint, "new").await,
        endpoint.rpc("tools/call", get_todo).await,
        server.api(&format!("GET /todos/{id}"), Value::Null).await,
    ];
    server.stop().await;

    let log = server.log();
    for failure in failures {
        let request_id = failure.header("x-request-id");
        let named = format!("(request {request_id})");
        assert!(failure.text.contains(&named), "{failure:?}");
        assert!(log.contains(&format!(r#""id":"{request_id}""#)), "{log}");
    }
    assert!(!log.contains(endpoint.ingest_url.rsplit('/').next().unwrap()));
    // The harness fails a test whose server has logged a fault, and these were meant.
    std::fs::remove_file(server.home().join("log")).unwrap();
}
