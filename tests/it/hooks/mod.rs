//! Notify hooks, event history and replay. Every call goes to a listener of the test's own.

mod events;
mod formats;
mod guard;
mod managing;
mod notices;
mod outbox;
mod receiver;
mod replay;
mod testing;

use receiver::Receiver;

use crate::harness::*;

const HOOK_VERBS: [&str; 4] = [
    "create_notify_hook",
    "list_notify_hooks",
    "rotate_notify_hook",
    "delete_notify_hook",
];

/// A server that may call loopback.
async fn server() -> Server {
    Server::with(&[("OUTBOUND_ALLOW_CIDRS", "127.0.0.1")]).await
}

async fn create_hook(operator: &Operator, endpoint: &Endpoint, body: Value) -> Value {
    operator
        .api(&format!("POST /endpoints/{}/hooks", endpoint.slug), body)
        .await
        .ok()
}

/// An endpoint with one hook for these types, and that hook's receiver.
async fn hooked(server: &Server, vend: Value, types: &[&str]) -> (Endpoint, Receiver, Value) {
    let endpoint = server.vend(vend).await;
    let receiver = Receiver::start();
    let hook = create_hook(
        server,
        &endpoint,
        json!({"url": receiver.url, "types": types}),
    )
    .await;
    (endpoint, receiver, hook)
}

async fn first_hook(server: &Server, endpoint: &Endpoint) -> Value {
    server
        .get(&format!("/endpoints/{}/hooks", endpoint.slug))
        .await["hooks"][0]
        .take()
}

/// Waits until the outbox is empty. A receiver then has all that it will get, so a test can tell
/// what was not sent.
async fn drained(server: &Server) {
    eventually("an empty outbox", async || {
        (server.db.count("outbox").await == 0).then_some(())
    })
    .await;
}

async fn push(server: &Server, endpoint: &Endpoint, body: Value) -> Value {
    server
        .api(&format!("POST /endpoints/{}/todos", endpoint.slug), body)
        .await
        .ok()
}
