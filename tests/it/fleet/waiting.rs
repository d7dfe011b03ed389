//! Waiting and canceled todos, as metrics and `doctor` tell of them.

use crate::harness::*;

async fn push(server: &Server, endpoint: &Endpoint, todo: Value) -> String {
    let line = format!("POST /endpoints/{}/todos", endpoint.slug);
    text(&server.api(&line, todo).await.ok()["id"])
}

async fn findings(server: &Server) -> Vec<String> {
    texts(&server.get("/doctor").await["findings"], "summary")
}

#[tokio::test]
async fn metrics_count_waiting_todos_and_keep_canceled_ones_apart_from_completed() {
    let server = Server::with(&[("METRICS_TOKEN", "scraper")]).await;
    let endpoint = server.vend(json!({"one_per_subject": true})).await;
    for _ in 0..3 {
        push(
            &server,
            &endpoint,
            json!({"title": "Review", "subject": "a"}),
        )
        .await;
    }
    push(
        &server,
        &endpoint,
        json!({"title": "Later", "delay_seconds": 600}),
    )
    .await;
    let unwanted = push(&server, &endpoint, json!({"title": "Unwanted"})).await;
    server
        .api(&format!("POST /todos/{unwanted}/cancel"), json!({}))
        .await
        .ok();

    let scrape = server.http.get(format!("{}/metrics", server.url));
    let metrics = send(scrape.bearer_auth("scraper")).await.text;
    for sample in [
        r#"queue_todos{queue="inbox",state="pending"} 4"#,
        r#"queue_waiting_todos{queue="inbox",waiting_for="subject"} 2"#,
        r#"queue_waiting_todos{queue="inbox",waiting_for="time"} 1"#,
        r#"todos_canceled_total{queue="inbox"} 1"#,
    ] {
        assert!(
            metrics.contains(&format!("switchboard_{sample}\n")),
            "{sample}: {metrics}"
        );
    }
    assert!(!metrics.contains("todos_completed_total{"));
}

#[tokio::test]
async fn doctor_sees_no_stall_in_a_delay_and_says_how_much_of_a_stall_is_waiting() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"one_per_subject": true})).await;
    push(
        &server,
        &endpoint,
        json!({"title": "Later", "delay_seconds": 86_400}),
    )
    .await;
    server.advance(3 * 3600).await;
    assert_eq!(findings(&server).await, [""; 0]);

    for _ in 0..3 {
        push(
            &server,
            &endpoint,
            json!({"title": "Review", "subject": "a"}),
        )
        .await;
    }
    server.advance(3 * 3600).await;
    let found = findings(&server).await.join("\n");
    let counts = "4 unfinished todos (2 behind others of the same subject, 1 delayed)";
    assert!(found.contains(counts), "{found}");
}
