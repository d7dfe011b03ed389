use super::*;
use crate::harness::outside::{checkout, program};

#[tokio::test]
async fn the_example_alerts_fire_when_they_should_and_only_then() {
    let promtool = program("promtool");
    for arguments in [
        ["check", "rules", "examples/prometheus-alerts.yml"],
        ["test", "rules", "tests/it/fleet/alert-cases.yml"],
    ] {
        run(
            tokio::process::Command::new(&promtool)
                .args(arguments)
                .current_dir(checkout()),
            b"",
        )
        .await
        .ok();
    }
}

#[tokio::test]
async fn every_metric_of_the_example_alerts_is_one_that_the_server_has() {
    let server = Server::with(&[("METRICS_TOKEN", "a-token-for-the-scraper")]).await;
    let endpoint = server.vend(json!({})).await;
    endpoint.deliver(json!({})).await;
    work(&endpoint, "complete").await;
    endpoint.deliver(json!({})).await;
    endpoint
        .refused("list_webhooks", json!({}), "forbidden")
        .await;
    send(
        client()
            .post(&endpoint.ingest_url)
            .header("content-encoding", "unheard-of")
            .body("{}"),
    )
    .await;
    let scraped = send(
        client()
            .get(format!("{}/metrics", server.url))
            .bearer_auth("a-token-for-the-scraper"),
    )
    .await
    .text;

    let rules = std::fs::read_to_string(checkout().join("examples/prometheus-alerts.yml")).unwrap();
    let used = regex::Regex::new(r#"(switchboard_\w+)(?:\{(\w+=")(\w+"))?"#).unwrap();
    assert!(used.find_iter(&rules).count() >= 7);
    for series in used.captures_iter(&rules) {
        let label = series
            .get(2)
            .map(|name| format!("{}{}", name.as_str(), &series[3]))
            .unwrap_or_default();
        let is_it =
            |line: &str| line.split(['{', ' ']).next() == Some(&series[1]) && line.contains(&label);
        assert!(
            scraped.lines().any(is_it),
            "no {} in\n{scraped}",
            &series[0]
        );
    }
}

#[tokio::test]
async fn a_working_endpoint_does_not_hide_a_stalled_one_with_the_same_queue_name() {
    let server = Server::with(&[("METRICS_TOKEN", "a-token-for-the-scraper")]).await;
    let (working, forgotten) = (server.vend(json!({})).await, server.vend(json!({})).await);
    for endpoint in [&working, &working, &forgotten] {
        push(&server, endpoint, "work").await;
    }
    let scrape = async || {
        send(
            client()
                .get(format!("{}/metrics", server.url))
                .bearer_auth("a-token-for-the-scraper"),
        )
        .await
        .text
    };
    assert!(
        scrape()
            .await
            .contains("switchboard_queue_stalled{queue=\"inbox\"} 0\n")
    );
    server.advance(121).await;
    work(&working, "complete").await;
    assert!(
        scrape()
            .await
            .contains("switchboard_queue_stalled{queue=\"inbox\"} 1\n")
    );
}
