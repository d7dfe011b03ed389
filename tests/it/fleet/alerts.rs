//! The example alerts for Prometheus.

use super::*;
use crate::harness::outside::{checkout, program};

const METRICS_TOKEN: &str = "a-token-for-the-scraper";

async fn scrape(server: &Server) -> String {
    let request = client().get(format!("{}/metrics", server.url));
    send(request.bearer_auth(METRICS_TOKEN)).await.text
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn the_example_alerts_fire_when_they_should_and_only_then() {
    for arguments in [
        ["check", "rules", "examples/prometheus-alerts.yml"],
        ["test", "rules", "tests/it/fleet/alert-cases.yml"],
    ] {
        let mut promtool = tokio::process::Command::new(program("promtool"));
        promtool.args(arguments).current_dir(checkout());
        run(&mut promtool, b"").await.ok();
    }
}

#[tokio::test]
async fn every_metric_of_the_example_alerts_is_one_that_the_server_has() {
    let server = Server::with(&[("METRICS_TOKEN", METRICS_TOKEN)]).await;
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
    let scraped = scrape(&server).await;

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
    let server = Server::with(&[("METRICS_TOKEN", METRICS_TOKEN)]).await;
    let working = server.vend(json!({})).await;
    let forgotten = server.vend(json!({})).await;
    for endpoint in [&working, &working, &forgotten] {
        push(&server, endpoint, "work").await;
    }
    let stalled = |count: u32| format!("switchboard_queue_stalled{{queue=\"inbox\"}} {count}\n");
    assert!(scrape(&server).await.contains(&stalled(0)));
    server.advance(121).await;
    work(&working, "complete").await;
    assert!(scrape(&server).await.contains(&stalled(1)));
}
