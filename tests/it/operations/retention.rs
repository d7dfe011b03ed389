use super::*;

const DAY: i64 = 86_400;

async fn until(server: &Server, rows: &str, count: i64) {
    eventually(&format!("{count} of {rows}"), async || {
        (server.db.count(rows).await == count).then_some(())
    })
    .await;
}

/// `count` events from 1970, numbered from `first`.
async fn old_events(server: &Server, first: i64, count: i64) {
    let insert = format!(
        "WITH RECURSIVE n (id) AS (SELECT {first} UNION ALL SELECT id + 1 FROM n WHERE id < {first} + {count} - 1)
        INSERT INTO events (id, owner_id, source, title, trust_mode, payload_size, received_at, disposition)
        SELECT id, 'own_local', 'generic', 'old', 'token', 2, 0, 'dropped' FROM n"
    );
    server.db.execute(&insert).await;
}

#[tokio::test]
async fn what_is_finished_goes_and_what_is_owed_stays() {
    let server = Server::start().await;
    let _other = server.another_node().await;
    let endpoint = server.vend(json!({})).await;
    let mut todos = Vec::new();
    for id in [
        "done",
        "pending",
        "claimed",
        "retrying",
        "dead",
        "done late",
    ] {
        todos.push(text(&post(&endpoint, id).await.ok()["id"]));
    }
    let [done, _, claimed, retrying, dead, done_late] = &todos[..] else {
        unreachable!()
    };
    finish(&endpoint, done, "complete").await;
    let bury = format!(
        "UPDATE todos SET state = 'dead', ready_at = NULL, ended_at = 1 WHERE id = '{dead}'"
    );
    server.db.execute(&bury).await;
    server
        .api("POST /tokens", json!({"name": "short", "ttl": "1h"}))
        .await
        .ok();
    server
        .api("POST /tokens", json!({"name": "long", "ttl": "90d"}))
        .await
        .ok();
    let history = server.db.count("history").await;

    server.advance(30 * DAY - 20).await;
    finish(&endpoint, done_late, "complete").await;
    finish(&endpoint, retrying, "fail").await;
    endpoint
        .ok("claim", json!({"id": claimed, "lease_ttl_seconds": 600}))
        .await;
    assert_eq!(post(&endpoint, "done").await.ok()["created"], 0);
    server.advance(21).await;

    until(&server, "events", 5).await;
    assert_eq!(
        [
            server.db.count("todos").await,
            server.db.count("bodies").await
        ],
        [5, 5]
    );
    endpoint
        .refused("get_todo", json!({"id": done}), "not_found")
        .await;
    assert_eq!(
        post(&endpoint, "done").await.ok()["created"],
        1,
        "its duplicate key went with it"
    );
    assert_eq!(post(&endpoint, "done late").await.ok()["created"], 0);
    until(&server, "credentials WHERE name IN ('short', 'long')", 1).await;
    assert_eq!(server.db.count("history").await, history);
}

#[tokio::test]
async fn only_a_strangers_held_delivery_is_forgotten_and_the_others_once_they_are_let_go() {
    let server = Server::with(&[("RETENTION", "5200w")]).await;
    let endpoint = server.vend(json!({})).await;
    old_events(&server, 1, 5).await;
    for (event, reason) in (1..).zip(["rule_fault", "rule_action", "unroutable", "untrusted_actor"])
    {
        let hold = format!(
            "(event_id, webhook_id, reason) VALUES ({event}, '{}', '{reason}')",
            endpoint.webhook_id
        );
        server
            .db
            .execute(&format!("INSERT INTO holds {hold}"))
            .await;
    }
    server.advance(5200 * 7 * DAY).await;
    until(&server, "events WHERE id > 3", 0).await;
    assert_eq!(
        [
            server.db.count("events").await,
            server.db.count("holds").await
        ],
        [3, 3]
    );
    server
        .db
        .execute("DELETE FROM holds WHERE event_id = 1")
        .await;
    until(&server, "events", 2).await;
}

#[tokio::test]
async fn a_backlog_of_many_batches_goes_from_behind_many_that_are_kept() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    server.stop().await;
    old_events(&server, 1, 4000).await;
    let todos = format!(
        "INSERT INTO todos (id, endpoint_id, queue, event_id, about, title, created_at, state, ended_at, attempt, attempts_total, attempts)
        SELECT 'td_' || id, '{}', 'inbox', id, '{{}}', 'old', 0, CASE WHEN id <= 1200 THEN 'dead' ELSE 'done' END, 1, 0, 0, '[]'
        FROM events WHERE id <= 2800",
        endpoint.id
    );
    server.db.execute(&todos).await;
    server.resume().await;
    until(&server, "events", 1200).await;
    assert_eq!(
        [
            server.db.count("todos").await,
            server.db.count("todos WHERE state = 'dead'").await
        ],
        [1200, 1200]
    );
}

#[tokio::test]
async fn an_audits_counts_outlive_a_short_retention() {
    let server = Server::with(&[("RETENTION", "1h")]).await;
    let endpoint = server.vend(json!({})).await;
    finish(&endpoint, &endpoint.deliver(json!({})).await, "complete").await;
    until(&server, "counters WHERE stat = 'completed'", 1).await;
    server.advance(40 * DAY).await;
    until(&server, "counters WHERE stat = 'completed'", 0).await;
    assert_eq!(server.db.count("counters WHERE stat = 'called'").await, 2);
    server.advance(400 * DAY).await;
    until(&server, "counters WHERE stat = 'called'", 0).await;
    assert_eq!(server.db.count("counters WHERE stat = 'seen'").await, 1);
}

#[tokio::test]
async fn an_agents_history_goes_after_400_days_and_the_operators_stays() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let lease = json!({"default_lease_ttl_seconds": 60});
    endpoint.ok("set_default_lease", lease).await;
    let by_agent = "history WHERE action = 'set_default_lease'";
    assert_eq!(server.db.count(by_agent).await, 1);
    server.advance(401 * DAY).await;
    until(&server, by_agent, 0).await;
    assert_eq!(server.db.count("history WHERE action = 'vend'").await, 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_todo_that_is_being_retried_as_it_grows_old_is_kept_on_postgres() {
    let db = postgres().await.expect("TEST_DATABASE_URL is set");
    let server = Server::on(Some(db.clone()), &[]).await;
    let endpoint = server.vend(json!({})).await;
    let retried = endpoint.deliver(json!({})).await;
    let other = endpoint.deliver(json!({})).await;
    finish(&endpoint, &retried, "complete").await;
    finish(&endpoint, &other, "complete").await;

    // A retry, held open between its change and its commit.
    let retry = session(&db).await;
    let change = format!(
        "BEGIN; UPDATE todos SET state = 'pending', ready_at = 1, ended_at = NULL WHERE id = '{retried}'"
    );
    retry.batch_execute(&change).await.unwrap();
    server.advance(31 * DAY).await;
    until(&server, "events", 1).await;
    retry.batch_execute("COMMIT").await.unwrap();
    assert_eq!(
        text(&endpoint.ok("claim_next", json!({})).await["todo"]["id"]),
        retried
    );
}

#[tokio::test]
async fn under_steady_load_the_file_levels_off() {
    let server = Server::on(None, &[("RETENTION", "1h")]).await;
    let endpoint = server.vend(json!({})).await;
    let mut pages = Vec::new();
    for _ in 0..3 {
        for _ in 0..10 {
            finish(
                &endpoint,
                &endpoint
                    .deliver(json!({"padding": "x".repeat(100_000)}))
                    .await,
                "complete",
            )
            .await;
        }
        pages.push(server.db.number("PRAGMA page_count").await);
        server.advance(3601).await;
        until(&server, "events", 0).await;
    }
    // One round's bodies take 250 pages.
    assert!(pages[2] < pages[0] + 25, "{pages:?}");
}
