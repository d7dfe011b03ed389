//! Running a fleet: statuses, limits, hand-off, managing todos and the doctor.

mod alerts;
mod doctor;
mod handoff;
mod limits;
mod manage;
mod map;
pub mod notices;
mod queues;
mod schedules;
mod waiting;

use crate::harness::*;

async fn push(operator: &Operator, endpoint: &Endpoint, title: &str) -> String {
    push_to(operator, endpoint, Value::Null, title).await
}

async fn push_to(
    operator: &Operator,
    endpoint: &Endpoint,
    queue: impl Into<Value>,
    title: &str,
) -> String {
    let todo = json!({"title": title, "queue": queue.into()});
    text(
        &operator
            .api(&format!("POST /endpoints/{}/todos", endpoint.slug), todo)
            .await
            .ok()["id"],
    )
}

/// Claims the next todo, which must be there, and gives its id.
async fn take(endpoint: &Endpoint) -> String {
    text(&endpoint.ok("claim_next", json!({})).await["todo"]["id"])
}

/// Takes the next todo and closes it with `verb`.
async fn work(endpoint: &Endpoint, verb: &str) -> String {
    let id = take(endpoint).await;
    endpoint.ok(verb, json!({"id": id})).await;
    id
}

/// The endpoint's first queue, as listed.
async fn queue(operator: &Operator, endpoint: &Endpoint) -> Value {
    operator
        .get(&format!("/queues?endpoint={}", endpoint.slug))
        .await["queues"][0]
        .take()
}

async fn status(operator: &Operator, endpoint: &Endpoint) -> String {
    text(&queue(operator, endpoint).await["status"])
}

/// Starts a claim that waits, and returns once the server has seen it.
async fn waiting_claim(server: &Server, endpoint: &Endpoint) -> tokio::task::JoinHandle<Value> {
    assert_eq!(queue(server, endpoint).await["listening"], false);
    let waiter = endpoint.via(server);
    let claim =
        tokio::spawn(async move { waiter.ok("claim_next", json!({"wait_seconds": 50})).await });
    eventually("the claim waiting", async || {
        (queue(server, endpoint).await["listening"] == true).then_some(())
    })
    .await;
    claim
}

/// Stores `n` copies of a todo, older than any real one, without the time that `n` requests would take.
pub async fn copy(server: &Server, id: &str, n: i64) {
    let columns = "endpoint_id, queue, event_id, about, title, created_at, subject, priority, \
        state, ready_at, ended_at, not_before, place_in_line, attempt, attempts_total, attempts";
    let copies = format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {n})
         INSERT INTO todos (id, {columns}) SELECT 'td_0' || (n + 10000000) || id, {columns} FROM numbers, todos WHERE id = '{id}'"
    );
    server.db.execute(&copies).await;
}
