//! A lane stays narrow after the day on which it was vended.

mod audit;
mod edit;
mod guesses;
mod history;
mod keys;
mod moving;
mod property;
mod races;
mod reach;
mod todo_tokens;

use tokio::task::JoinHandle;

use crate::harness::*;

const DEFAULT_GRANT: [&str; 10] = [
    "list_todos",
    "get_todo",
    "claim",
    "claim_next",
    "complete",
    "fail",
    "release",
    "heartbeat",
    "get_default_lease",
    "set_default_lease",
];

async fn edit(server: &Server, lane: &Lane, changes: Value) -> Reply {
    server
        .api(&format!("PATCH /endpoints/{}", lane.slug), changes)
        .await
}

/// `revoke`, `rotate`, `move` or `todos`.
async fn post(server: &Server, lane: &Lane, action: &str, body: Value) -> Reply {
    server
        .api(&format!("POST /endpoints/{}/{action}", lane.slug), body)
        .await
}

/// The lane with its new key.
async fn rotate(server: &Server, lane: &Lane, grace_seconds: i64) -> Lane {
    lane.with_token(&text(
        &post(
            server,
            lane,
            "rotate",
            json!({"grace_seconds": grace_seconds}),
        )
        .await
        .ok()["token"],
    ))
}

/// Delivers a todo and claims it for a todo token. Gives the token's holder, and arguments that name the todo.
async fn delegate(lane: &Lane, lease_ttl_seconds: i64) -> (Lane, Value) {
    let id = lane.deliver(json!({})).await;
    let claim = lane
        .ok(
            "claim",
            json!({"id": id, "delegate": true, "lease_ttl_seconds": lease_ttl_seconds}),
        )
        .await;
    (
        lane.with_token(&text(&claim["todo_token"])),
        json!({"id": id}),
    )
}

/// A `claim_next` on an empty lane, returned once the server has taken it in.
async fn waiting_claim(server: &Server, lane: &Lane) -> JoinHandle<Result<Value, String>> {
    let calls = async || use_of(server, lane, "claim_next").await["calls"].as_i64();
    let (before, waiter) = (calls().await, lane.clone());
    let claim =
        tokio::spawn(async move { waiter.call("claim_next", json!({"wait_seconds": 50})).await });
    eventually("the claim arriving", async || {
        (calls().await > before).then_some(())
    })
    .await;
    claim
}

async fn usage(server: &Server, lane: &Lane) -> Value {
    server.get(&format!("/audit?endpoint={}", lane.slug)).await["endpoints"][0].take()
}

async fn use_of(server: &Server, lane: &Lane, verb: &str) -> Value {
    let usage = usage(server, lane).await;
    usage["verbs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["verb"] == verb)
        .cloned()
        .unwrap_or_default()
}

#[track_caller]
fn assert_says(output: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(output.contains(phrase), "no {phrase:?} in:\n{output}");
    }
}
