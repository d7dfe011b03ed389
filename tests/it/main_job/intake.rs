use std::io::Write;

use crate::harness::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_delivery_id_holds_for_good_and_a_body_only_while_its_todo_is_live() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let other = server.vend(json!({})).await;
    let with_id = async |endpoint: &Endpoint| {
        send(
            endpoint
                .http
                .post(&endpoint.ingest_url)
                .header("x-github-delivery", "7")
                .body("a"),
        )
        .await
    };
    let without = async || {
        send(endpoint.http.post(&endpoint.ingest_url).body("b"))
            .await
            .ok()
    };

    let first = with_id(&endpoint).await;
    let id = &first.json["id"];
    let todos = json!([{"id": id, "endpoint_id": endpoint.id, "queue": "inbox", "created": true}]);
    let answer = json!({"event_id": 1, "verified": false, "trust_mode": "token", "id": id, "queue": "inbox", "created": 1, "todos": todos});
    assert_eq!(first.status, 202);
    assert_eq!(first.json, answer);
    let at_once = futures_util::future::join_all((0..8).map(|_| without())).await;
    assert_eq!(
        at_once
            .iter()
            .filter(|answer| answer["created"] == 1)
            .count(),
        1
    );

    while let Some(id) = endpoint.ok("claim_next", json!({})).await["todo"].get("id") {
        endpoint.ok("complete", json!({"id": id})).await;
    }
    let late = with_id(&endpoint).await.ok();
    assert_eq!(&late["id"], id);
    assert_eq!(late["created"], json!(0));
    assert_eq!(late["todos"][0]["created"], json!(false));
    let at_once = futures_util::future::join_all((0..8).map(|_| without())).await;
    assert_eq!(
        at_once
            .iter()
            .filter(|answer| answer["created"] == 1)
            .count(),
        1
    );
    assert_eq!(with_id(&other).await.ok()["created"], 1);
}

#[tokio::test]
async fn any_bytes_are_stored_exactly_and_reach_the_claimant() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let deep = "[".repeat(100_000);
    for (body, payload, title) in [
        (
            &b"\x00\xff\xfe binary"[..],
            json!("\0\u{fffd}\u{fffd} binary"),
            "generic delivery",
        ),
        (
            br#"{"title": "a\u0000b\nc"}"#,
            json!({"title": "a\0b\nc"}),
            "a b c",
        ),
        (
            b"summary=Disk+full",
            json!({"summary": "Disk full"}),
            "Disk full",
        ),
        (deep.as_bytes(), json!(deep), "generic delivery"),
        (b"", json!(""), "generic delivery"),
    ] {
        let request = endpoint
            .http
            .post(&endpoint.ingest_url)
            .header("content-type", "application/x-www-form-urlencoded");
        let answer = send(
            request
                .header("x-odd", &b"caf\xe9"[..])
                .header("content-encoding", "GZIP")
                .body(gzip(body)),
        )
        .await
        .ok();
        let todo = endpoint.ok("claim", json!({"id": answer["id"]})).await;
        assert_eq!(todo["payload"], payload);
        assert_eq!(todo["title"], json!(title));
        assert_eq!(todo["payload_size"], json!(body.len()));
        assert_eq!(
            server
                .db
                .count(&format!("bodies WHERE bytes = {}", server.db.blob(body)))
                .await,
            1
        );
    }
}

#[tokio::test]
async fn a_refusal_stores_nothing_and_does_not_use_up_the_delivery_id() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let post = || {
        endpoint
            .http
            .post(&endpoint.ingest_url)
            .header("x-delivery-id", "1")
    };
    let over = vec![b'x'; (25 << 20) + 1];
    let chunked =
        reqwest::Body::wrap_stream(futures_util::stream::iter([Ok::<_, std::io::Error>(
            over.clone(),
        )]));
    let bomb = gzip(&[0; 1 << 20]).repeat(26);
    send(post().body(over)).await.refused(413, "25 MiB");
    send(post().body(chunked)).await.refused(413, "25 MiB");
    send(post().header("content-encoding", "gzip").body(bomb))
        .await
        .refused(413, "25 MiB");
    send(post().header("content-encoding", "gzip").body("plain"))
        .await
        .refused(400, "not gzip");
    send(post().header("content-encoding", "br").body("x"))
        .await
        .refused(415, "gzip");
    send(endpoint.http.post(format!("{}0", endpoint.ingest_url)))
        .await
        .refused(404, "no webhook");
    send(endpoint.http.put(&endpoint.ingest_url))
        .await
        .refused(405, "method");
    assert_eq!(server.db.count("events").await, 0);
    assert_eq!(send(post().body("x")).await.ok()["created"], 1);

    server
        .api(
            &format!("POST /endpoints/{}/revoke", endpoint.slug),
            Value::Null,
        )
        .await
        .ok();
    send(endpoint.http.post(&endpoint.ingest_url).body("y"))
        .await
        .refused(410, "gone");
}

#[tokio::test]
async fn wrong_urls_never_use_up_a_valid_senders_rate() {
    let server = Server::with(&[("WEBHOOK_RATE_RPS", "1")]).await;
    let loud = server.vend(json!({})).await;
    let quiet = server.vend(json!({})).await;
    let post = async |url: String| send(loud.http.post(url).body("x")).await;
    let limited = eventually("a 429", async || {
        Some(post(loud.ingest_url.clone()).await).filter(|reply| reply.status == 429)
    })
    .await;
    assert_eq!(limited.header("retry-after"), "1");
    let flood = async || {
        futures_util::future::join_all(
            (0..100).map(|_| post(format!("{}/webhooks/w/{}", server.url, unique()))),
        )
        .await
    };
    eventually("a 429 for wrong URLs", async || {
        flood().await.into_iter().find(|reply| reply.status == 429)
    })
    .await;
    quiet.deliver(json!({})).await;
}
