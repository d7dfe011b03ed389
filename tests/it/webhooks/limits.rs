//! What intake refuses, whom a refusal counts against, and what it costs.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;

/// A delivery of which only the head has been sent.
struct Withheld(TcpStream);

impl Withheld {
    /// Returns once the server has found the webhook, and so has asked for the body.
    async fn start(webhook: &Webhook) -> Self {
        let mut withheld = Self::connect(webhook, "Expect: 100-continue\r\n").await;
        let mut interim = [0; "HTTP/1.1 100 Continue\r\n\r\n".len()];
        withheld.0.read_exact(&mut interim).await.unwrap();
        assert!(interim.starts_with(b"HTTP/1.1 100"));
        withheld
    }

    /// Announces a body of two bytes.
    async fn connect(webhook: &Webhook, further_headers: &str) -> Self {
        let url = reqwest::Url::parse(&webhook.url).unwrap();
        let host = url.authority();
        let head = format!(
            "POST {} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\
             Content-Length: 2\r\n{further_headers}\r\n",
            url.path()
        );
        let mut stream = TcpStream::connect(host).await.unwrap();
        stream.write_all(head.as_bytes()).await.unwrap();
        Self(stream)
    }

    /// Sends half of the body, and waits until the server has dealt with that.
    async fn cut_short(mut self) {
        // The server may have refused the head already, and hung up.
        let _ = self.0.write_all(b"{").await;
        let _ = self.0.shutdown().await;
        let _ = self.0.read_to_end(&mut Vec::new()).await;
    }

    /// Sends the body, and returns the answer.
    async fn finish(mut self) -> String {
        self.0.write_all(b"{}").await.unwrap();
        let mut answer = String::new();
        self.0.read_to_string(&mut answer).await.unwrap();
        answer
    }
}

#[tokio::test]
async fn a_request_to_a_url_that_was_rotated_away_is_no_refusal_of_the_webhook() {
    let server = Server::start().await;
    let old = Webhook::vended(&server, &server.vend(json!({})).await);
    old.deliver("push", json!({})).await;
    let to_cut_short = Withheld::start(&old).await;
    let to_finish = Withheld::start(&old).await;
    let new = Webhook::of(&server, &old.api("POST /rotate", json!({})).await.ok());

    to_cut_short.cut_short().await;
    Withheld::connect(&old, "").await.cut_short().await;
    let answer = to_finish.finish().await;
    assert!(answer.starts_with("HTTP/1.1 404"), "{answer}");
    assert_eq!(new.get("").await["refusals"], Value::Null);
    assert_eq!(server.db.count("events").await, 1);

    Withheld::start(&new).await.cut_short().await;
    assert_eq!(new.get("").await["refusals"][0]["count"], 1);
}

#[tokio::test]
async fn a_delivery_that_a_change_overtakes_is_routed_anew_and_stored_once() {
    let server = Server::start().await;
    let webhook = Webhook::vended(&server, &server.vend(json!({})).await);
    let withheld = Withheld::start(&webhook).await;
    let drop_all = rule("drop", "true", json!({"drop": true}));
    webhook.set_rules(json!([drop_all])).await;

    let answer = withheld.finish().await;
    assert!(answer.contains(r#""dropped":true"#), "{answer}");
    assert_eq!(server.db.count("events").await, 1);
    assert_eq!(server.db.count("bodies").await, 1);
}

#[tokio::test]
async fn a_delivery_over_the_rate_limit_runs_no_rule_and_tries_no_insert() {
    let server = Server::with(&[("WEBHOOK_RATE_RPS", "1")]).await;
    let webhook = Webhook::vended(&server, &server.vend(json!({})).await);
    let endless = r#".kind == "endless" and last(repeat(1))"#;
    let endless = rule("endless", endless, json!({"drop": true}));
    webhook.set_rules(json!([endless])).await;

    // The allowance grows back, so go on until an endless delivery follows a refusal.
    let mut is_limited = false;
    loop {
        let kind = if is_limited { "endless" } else { "push" };
        #[cfg(target_os = "linux")]
        let workers_before = faults::workers(&server);
        let reply = webhook.signed(&unique(), kind, "{}").await;
        if is_limited && reply.status == 429 {
            // A worker that ran the endless rule would have been killed.
            #[cfg(target_os = "linux")]
            assert_eq!(faults::workers(&server), workers_before);
            break;
        }
        is_limited = reply.status == 429;
    }

    // On PostgreSQL, an insert that was rolled back would have left a gap in the ids.
    let accepted = eventually("an accepted delivery", async || {
        let reply = webhook.signed(&unique(), "push", "{}").await;
        (reply.status == 202).then(|| reply.ok())
    });
    let last_id = accepted.await["event_id"].take();
    assert_eq!(last_id, server.db.count("events").await);
}

#[tokio::test]
async fn a_forger_cannot_spend_a_signed_webhooks_allowance() {
    let server = Server::with(&[("WEBHOOK_RATE_RPS", "1")]).await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    let forger = Webhook {
        secret: "a guess".into(),
        ..webhook.clone()
    };
    for _ in 0..10 {
        assert_eq!(webhook.post(&[], "{}").await.status, 401);
        assert_eq!(forger.signed(&unique(), "push", "{}").await.status, 401);
    }
    // The whole burst is left.
    for _ in 0..5 {
        webhook.deliver("push", json!({})).await;
    }
}

#[tokio::test]
async fn a_probe_of_a_live_url_is_answered_and_stores_nothing() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    let probe = async |method| send(client().request(method, &webhook.url)).await.status;
    assert_eq!(probe(reqwest::Method::HEAD).await, 200);
    assert_eq!(probe(reqwest::Method::GET).await, 200);
    assert_eq!(server.db.count("events").await, 0);
    assert_eq!(webhook.get("").await["refusals"], Value::Null);

    let revoke = format!("POST /endpoints/{}/revoke", endpoint.slug);
    server.api(&revoke, Value::Null).await.ok();
    assert_eq!(probe(reqwest::Method::GET).await, 410);

    webhook.api("POST /rotate", json!({})).await.ok();
    assert_eq!(probe(reqwest::Method::HEAD).await, 404);
    assert_eq!(probe(reqwest::Method::GET).await, 404);
}

#[tokio::test]
async fn one_linear_body_makes_one_todo_whatever_its_delivery_id() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let linear = json!({"source_type": "linear", "signing_secret": "secret"});
    let webhook = Webhook::create(&server, &endpoint, linear).await;
    let sent_at = jiff::Timestamp::now().as_millisecond();
    let body =
        json!({"type": "Issue", "action": "create", "webhookTimestamp": sent_at}).to_string();
    let signature = hmac_hex("secret", &body);
    let post = async |id| {
        let headers = [("linear-signature", &*signature), ("linear-delivery", id)];
        webhook.post(&headers, body.clone()).await.ok()
    };

    let first = post("first").await;
    let id = json!({"id": first["id"]});
    endpoint.ok("claim", id.clone()).await;
    endpoint.ok("complete", id).await;
    server.advance(7 * 3600).await;

    let retry = post("second").await;
    assert_eq!(retry["event_id"], first["event_id"]);
    assert_eq!(retry["created"], 0);
}

#[tokio::test]
async fn an_endpoints_stored_bytes_are_counted_after_gzip_and_after_the_signature() {
    // This allows a burst of 32 MiB.
    let server = Server::with(&[("STORED_MIB_PER_SECOND", "1")]).await;
    let endpoint = server.vend(json!({})).await;
    let unsigned = Webhook::vended(&server, &endpoint);
    let signed = Webhook::github(&server, &endpoint).await;
    let neighbour = Webhook::vended(&server, &server.vend(json!({})).await);

    // One JSON value and then spaces, which is quick to parse. Members of gzip can be joined.
    let mut gzipped = gzip(b"{}");
    gzipped.extend(gzip(&[b' '; 1 << 20]).repeat(24));
    let post = async |webhook: &Webhook| {
        let headers = [("content-encoding", "gzip")];
        webhook.post(&headers, gzipped.clone()).await
    };
    assert_eq!(post(&signed).await.status, 401);
    assert_eq!(post(&unsigned).await.status, 202);
    // On a slow machine, some of the allowance grows back between two deliveries.
    let mut reply = post(&unsigned).await;
    for _ in 0..4 {
        if reply.status == 202 {
            reply = post(&unsigned).await;
        }
    }
    reply.refused(429, "stored for one endpoint");
    neighbour.deliver("push", json!({})).await;
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
