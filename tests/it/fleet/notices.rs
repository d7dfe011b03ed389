use axum::{Json, Router, routing::post};
use tokio::sync::mpsc;

use super::*;

/// A chat service, as far as a hook can tell.
pub struct Chat {
    pub url: String,
    notices: mpsc::UnboundedReceiver<Value>,
}

pub const MAY_CALL_LOOPBACK: &[(&str, &str)] = &[("OUTBOUND_ALLOW_CIDRS", "127.0.0.1/32")];

impl Chat {
    pub async fn start() -> Self {
        let (sender, notices) = mpsc::unbounded_channel();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let app = Router::new().route(
            "/",
            post(async move |Json(notice): Json<Value>| _ = sender.send(notice)),
        );
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, notices }
    }

    pub async fn hook(&self, server: &Server, endpoint: &Endpoint, types: &[&str]) {
        server
            .api(
                &format!("POST /endpoints/{}/hooks", endpoint.slug),
                json!({"url": self.url, "types": types}),
            )
            .await
            .ok();
    }

    pub async fn next(&mut self) -> Value {
        tokio::time::timeout(PATIENCE, self.notices.recv())
            .await
            .expect("no notice came")
            .unwrap()
    }
}

#[tokio::test]
async fn a_stall_sends_one_notice_and_backs_off_however_many_nodes_watch() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let mut chat = Chat::start().await;
    let _second = server.another_node().await;
    let endpoint = server.vend(json!({"queues": ["inbox", "later"]})).await;
    chat.hook(&server, &endpoint, &["queue.stalled"]).await;
    push(&server, &endpoint, "unclaimed").await;
    server.advance(121).await;
    let notice = chat.next().await;
    assert_eq!(
        [&notice["type"], &notice["queue"], &notice["reason"]].map(text),
        ["queue.stalled", "inbox", "unclaimed"]
    );
    assert!(
        text(&notice["text"]).contains("1 unfinished todo, and nothing claimed for 2m"),
        "{notice}"
    );

    // By the time that a second stall is told, the first has been looked at again.
    push_to(&server, &endpoint, "later", "unclaimed").await;
    server.advance(121).await;
    assert_eq!(chat.next().await["queue"], "later");
    server.advance(86_400).await;
    let mut reminded = [chat.next().await, chat.next().await].map(|notice| text(&notice["queue"]));
    reminded.sort();
    assert_eq!(reminded, ["inbox", "later"]);
    assert!(chat.notices.is_empty());
}

#[tokio::test]
async fn a_worker_that_hooks_wake_is_called_once_for_a_stall_a_resume_or_a_bulk_retry() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let mut chat = Chat::start().await;
    let endpoint = server.vend(json!({"name": "endpoint"})).await;
    copy(&server, &push(&server, &endpoint, "work").await, 300).await;
    chat.hook(&server, &endpoint, &["todo.ready"]).await;
    server.advance(121).await;
    assert_eq!(chat.next().await["reason"], "stalled");

    server.cli("queue pause inbox").await.ok();
    server.cli("queue resume inbox").await.ok();
    assert_eq!(chat.next().await["reason"], "resumed");

    server
        .cli("todo cancel --endpoint endpoint --pending -y")
        .await
        .ok();
    server
        .cli("todo retry --endpoint endpoint --done-since 1h -y")
        .await
        .ok();
    assert_eq!(chat.next().await["reason"], "requeued");
    push(&server, &endpoint, "newcomer").await;
    assert_eq!(chat.next().await["reason"], "created");
}

#[tokio::test]
async fn a_worker_that_only_releases_does_not_restart_the_back_off() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let mut chat = Chat::start().await;
    let endpoint = server.vend(json!({})).await;
    chat.hook(&server, &endpoint, &["queue.stalled"]).await;
    push(&server, &endpoint, "work").await;
    server.advance(121).await;
    chat.next().await;
    // Each other endpoint's notice shows that the watch has looked at the first endpoint since its last change.
    let [first, second, third] = [(); 3].map(|()| server.vend(json!({})));
    let mut watch_once = async |witness: Endpoint| {
        chat.hook(&server, &witness, &["queue.stalled"]).await;
        push(&server, &witness, "work").await;
        server.advance(121).await;
        assert_eq!(chat.next().await["endpoint"], witness.slug);
    };
    let id = take(&endpoint).await;
    watch_once(first.await).await;
    endpoint.ok("release", json!({"id": id})).await;
    watch_once(second.await).await;
    assert_eq!(status(&server, &endpoint).await, "stalled");
    watch_once(third.await).await;
}
