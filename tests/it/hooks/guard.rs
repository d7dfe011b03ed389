//! The guard on real connections. Its ranges are tested as a pure function, beside it.

use super::*;

const SETTING: &str = "SWITCHBOARD_OUTBOUND_ALLOW_CIDRS";

/// Asserts that `url` is refused as a hook, as a replay's URL and as a replay target.
async fn refused_everywhere(server: &Server, endpoint: &Endpoint, url: &str, words: &str) {
    let event = &push(server, endpoint, json!({"title": "t"})).await["event_id"];
    for (line, body) in [
        (
            format!("POST /endpoints/{}/hooks", endpoint.slug),
            json!({"url": url}),
        ),
        (
            format!("POST /events/{event}/replay"),
            json!({"target_url": url}),
        ),
        (
            format!("PATCH /endpoints/{}", endpoint.slug),
            json!({"replay_targets": [url]}),
        ),
    ] {
        let reply = server.api(&line, body).await;
        for expected in ["invalid_argument", SETTING, words] {
            reply.refused(400, expected);
        }
        assert!(!reply.text.contains("hunter2"));
    }
}

#[tokio::test]
async fn loopback_is_refused_unless_allowed() {
    let server = Server::start().await;
    let receiver = Receiver::start();
    let endpoint = server.vend(json!({})).await;
    for host in [
        "http://127.0.0.1",
        "https://localhost",
        "https://[::ffff:127.0.0.1]",
    ] {
        refused_everywhere(
            &server,
            &endpoint,
            &receiver.url.replace("http://127.0.0.1", host),
            "not at a public",
        )
        .await;
    }
    assert!(receiver.calls().is_empty());
}

#[tokio::test]
async fn the_server_never_calls_itself() {
    let server = server().await;
    let endpoint = server.vend(json!({})).await;
    refused_everywhere(&server, &endpoint, &endpoint.ingest_url, "is this server").await;
    refused_everywhere(
        &server,
        &endpoint,
        &endpoint.ingest_url.replace("127.0.0.1", "localhost"),
        "is this server",
    )
    .await;
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let server = server().await;
    let elsewhere = Receiver::start();
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    receiver.redirect_to(&elsewhere.url);
    let event = &push(&server, &endpoint, json!({"title": "t"})).await["event_id"];
    let by_name = receiver.url.replace("127.0.0.1", "localhost");
    let replayed = server
        .api(
            &format!("POST /events/{event}/replay"),
            json!({"target_url": by_name}),
        )
        .await
        .ok();
    drained(&server).await;
    assert_eq!(replayed["response_status"], json!(307));
    assert_eq!(
        first_hook(&server, &endpoint).await["last_status"],
        json!(307)
    );
    assert_eq!(receiver.calls().len(), 2);
    assert_eq!(elsewhere.calls().len(), 0);
}

#[tokio::test]
async fn a_hook_is_checked_again_at_each_call() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    server.stop().await;
    server.set("OUTBOUND_ALLOW_CIDRS", "127.0.0.2");
    server.resume().await;
    endpoint.deliver(json!({})).await;
    let error = eventually("a refusal", async || {
        first_hook(&server, &endpoint).await["last_error"]
            .as_str()
            .map(String::from)
    });
    assert!(error.await.contains(SETTING) && receiver.calls().is_empty());
}
