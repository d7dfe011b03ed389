use std::io::Write;

use futures_util::future::join_all;

use super::*;

const VERBS: [&str; 1] = ["replay_webhook_event"];

async fn event(endpoint: &Endpoint) -> Value {
    send(endpoint.http.post(&endpoint.ingest_url).body(unique()))
        .await
        .ok()["event_id"]
        .take()
}

#[tokio::test]
async fn a_replay_sends_the_stored_bytes_and_headers_without_secrets_or_hops() {
    let server = server().await;
    let receiver = Receiver::start();
    let endpoint = server.vend(json!({"verbs": VERBS})).await;
    let bytes = b"\xef\xbb\xbf{ \"a\": 1 }\r\n\0\xff";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    let headers = [
        ("content-type", "application/x-odd"),
        ("user-agent", "sender/1"),
        ("x-event", "ping"),
        ("x-forwarded-for", "192.0.2.1"),
        ("authorization", "Bearer abc"),
        ("x-hub-signature-256", "sha256=abc"),
        ("x-original-url", &endpoint.ingest_url),
        ("content-encoding", "gzip"),
        ("connection", "keep-alive, X-Hop"),
        ("x-hop", "1"),
    ];
    let request = headers.iter().fold(
        endpoint.http.post(&endpoint.ingest_url),
        |request, (name, value)| request.header(*name, *value),
    );
    let id = send(request.body(gzip.finish().unwrap())).await.ok()["event_id"].take();

    receiver.answer(500);
    let mut replayed = endpoint
        .ok(
            "replay_webhook_event",
            json!({"id": id, "target_url": receiver.url}),
        )
        .await;
    assert!(replayed["response_ms"].take().is_u64());
    let expected = json!({"id": id, "target_url": receiver.url, "delivered": true, "response_status": 500, "response_ms": null});
    assert_eq!(replayed, expected);
    let call = receiver.call(1).await;
    assert_eq!(call.body, bytes[..]);
    let expected = json!({
        "accept": "*/*", "content-length": bytes.len().to_string(), "content-type": "application/x-odd",
        "host": receiver.origin.trim_start_matches("http://"), "user-agent": "sender/1", "x-event": "ping",
        "x-forwarded-for": "192.0.2.1",
    });
    assert_eq!(json!(call.headers), expected);
    let entry = &server.get("/history").await["entries"][0];
    assert_eq!(entry["action"], "replay_webhook_event");
    assert_eq!(
        entry["after"],
        json!({"event_id": id, "origin": receiver.origin})
    );
}

#[tokio::test]
async fn replay_targets_are_the_default_and_the_limit() {
    let server = server().await;
    let receiver = Receiver::start();
    let url = |path| format!("{}/{path}", receiver.origin);
    let bound = server
        .vend(json!({"verbs": VERBS, "replay_targets": [url("first"), url("second")]}))
        .await;
    let free = server.vend(json!({"verbs": VERBS})).await;
    let of_bound = event(&bound).await;
    let of_free = event(&free).await;

    // An endpoint's own targets count, whichever endpoint the event came to.
    bound
        .ok("replay_webhook_event", json!({"id": of_free}))
        .await;
    bound
        .ok(
            "replay_webhook_event",
            json!({"id": of_free, "target_url": url("second").replace("http", "HTTP")}),
        )
        .await;
    for other in ["third", "first/more", "first?x=1"] {
        bound
            .refused(
                "replay_webhook_event",
                json!({"id": of_free, "target_url": url(other)}),
                "forbidden",
            )
            .await;
    }
    let without_url = json!({"id": of_bound});
    let refusal = free
        .refused(
            "replay_webhook_event",
            without_url,
            "replay_target_required",
        )
        .await;
    assert!(refusal.contains("may use any URL"), "{refusal}");

    // The operator's are those of the event's endpoint.
    assert!(
        server
            .cli(&format!("event replay {of_bound}"))
            .await
            .ok()
            .contains("answered 200")
    );
    server
        .cli(&format!("event replay {of_bound} --to {}", url("third")))
        .await
        .fails(1, "--replay-target");
    server
        .cli(&format!("event replay {of_free}"))
        .await
        .fails(1, "--to URL");
    server
        .cli(&format!("event replay {of_free} --to {}", url("third")))
        .await
        .ok();
    let paths: Vec<_> = receiver.calls().into_iter().map(|call| call.path).collect();
    assert_eq!(paths, ["/first", "/second", "/first", "/third"]);
}

#[tokio::test]
async fn a_replay_that_gets_no_answer_fails_and_names_only_the_origin() {
    let server = server().await;
    let down = Receiver::down();
    let plain = Receiver::start();
    let endpoint = server.vend(json!({"verbs": VERBS})).await;
    let id = event(&endpoint).await;
    for url in [down.url.clone(), plain.url.replace("http", "https")] {
        let why = endpoint
            .refused(
                "replay_webhook_event",
                json!({"id": id, "target_url": url}),
                "replay_failed",
            )
            .await;
        assert!(
            why.contains(url.trim_end_matches("/hunter2")) && !why.contains("hunter2"),
            "{why}"
        );
    }
}

#[tokio::test]
async fn replays_are_limited_for_each_endpoint() {
    let server = server().await;
    let receiver = Receiver::start();
    let vend = json!({"verbs": VERBS, "replay_targets": [receiver.url]});
    let endpoint = server.vend(vend.clone()).await;
    let other = server.vend(vend).await;
    let id = json!({"id": event(&endpoint).await});
    let answers =
        join_all((0..40).map(|_| endpoint.call("replay_webhook_event", id.clone()))).await;
    let refusals: Vec<_> = answers.into_iter().filter_map(Result::err).collect();
    assert!((1..=35).contains(&refusals.len()), "{refusals:?}");
    assert!(
        refusals.iter().all(|why| why.starts_with("rate_limited")),
        "{refusals:?}"
    );
    assert_eq!(receiver.calls().len(), 40 - refusals.len());
    other.ok("replay_webhook_event", id).await;
}
