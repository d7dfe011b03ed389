//! Searching todos and events, with and without the index.

use super::{admin, rule};
use crate::{accounts::Browser, harness::*};

/// More than a search compares without asking the index.
const STORED: i64 = 2500;

async fn titles(operator: &Operator, list: &str, query: &str) -> Vec<String> {
    let found = operator.get(&format!("/{list}?{query}")).await;
    texts(&found[list], "title")
}

/// Follows the cursor to the end of a list.
async fn all_titles(operator: &Operator, list: &str, query: &str) -> Vec<String> {
    let mut titles = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = operator
            .get(&format!("/{list}?{query}&limit=100{cursor}"))
            .await;
        titles.extend(texts(&page[list], "title"));
        match page["next_cursor"].as_str() {
            Some(next) => cursor = format!("&cursor={next}"),
            None => return titles,
        }
    }
}

/// Stores events and todos titled `Stored 1` and so on, as an earlier release would have left them.
/// Their ids span three segments, and the next event starts a fourth.
async fn store_many(server: &Server, endpoint: &Endpoint) {
    let numbers = format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {STORED})"
    );
    let now = jiff::Timestamp::now().as_millisecond();
    let about = json!({"source": "operator", "kind": "task", "payload_size": 2});
    let next_id = match *server.db {
        Database::Sqlite(_) => "UPDATE sqlite_sequence SET seq = 30000 WHERE name = 'events'",
        Database::Postgres { .. } => "SELECT setval(pg_get_serial_sequence('events', 'id'), 30000)",
    };
    let script = format!(
        "{numbers}
         INSERT INTO events
            (id, owner_id, source, title, trust_mode, payload_size, received_at, disposition)
         SELECT 100 + 8 * n, 'own_local', 'operator', 'Stored ' || n, 'internal', 2, {now}, 'routed'
         FROM numbers;
         {numbers}
         INSERT INTO todos
            (id, endpoint_id, queue, event_id, about, title, created_at,
             state, ended_at, attempt, attempts_total, attempts)
         SELECT 'td_0' || (100000 + n), '{}', 'inbox', 100 + 8 * n, '{about}', 'Stored ' || n, {now},
            'done', {now}, 0, 0, '[]'
         FROM numbers;
         {next_id}",
        endpoint.id
    );
    server.db.execute(&script).await;
}

async fn wait_for_count(server: &Server, rows: &str, count: i64) {
    let has_count = async || (server.db.count(rows).await == count).then_some(());
    eventually(&format!("{count} of {rows}"), has_count).await;
}

#[tokio::test]
async fn every_surface_finds_words_in_any_order_and_letter_case() {
    let server = Server::start().await;
    let endpoint = admin(&server, &["inbox"]).await;
    let id = endpoint.deliver(json!({"title": "Ärger beim Login"})).await;
    endpoint.deliver(json!({"title": "Login: 100% ok"})).await;
    let browser = Browser::signed_in(&server).await;

    for (list, noun) in [("todos", "todo"), ("events", "event")] {
        assert_eq!(
            titles(&server, list, "q=LOGIN+ärg").await,
            ["Ärger beim Login"]
        );
        assert_eq!(titles(&server, list, "q=0%25+o").await, ["Login: 100% ok"]);
        assert_eq!(titles(&server, list, "q=+").await.len(), 2);
        assert!(titles(&server, list, "q=ärger+ok").await.is_empty());
        assert!(titles(&server, list, "q=L_gin").await.is_empty());

        let printed = server.cli(&format!("{noun} list --search ärger")).await;
        let page = browser.get(&format!("/{list}?q=login+ärger")).await;
        for shown in [printed.ok(), page.text] {
            assert!(shown.contains("Ärger beim Login"), "{shown}");
            assert!(!shown.contains("100%"), "{shown}");
        }
    }
    let by_id = titles(&server, "todos", &format!("q={}", &id[8..])).await;
    assert_eq!(by_id, ["Ärger beim Login"]);
    let listed = endpoint
        .ok("list_webhook_events", json!({"q": "ärger"}))
        .await;
    assert_eq!(texts(&listed["events"], "title"), ["Ärger beim Login"]);
}

#[tokio::test]
async fn the_index_changes_no_answer_and_follows_what_is_added_and_forgotten() {
    let server = Server::start().await;
    let endpoint = admin(&server, &["inbox"]).await;
    let confined = json!({"verbs": ["list_webhook_events"], "admin_scope": []});
    let confined = server.vend(confined).await;
    let stranger = server.another_owner().await;
    let hold = rule(
        "hold",
        r#".payload.title == "Held""#,
        json!({"quarantine": true}),
    );
    let put_rules = format!("PUT /webhooks/{}/rules", endpoint.webhook_id);
    server.api(&put_rules, json!({"rules": [hold]})).await.ok();
    let first = endpoint.deliver(json!({"title": "Alter Ärger"})).await;
    let held = server.http.post(&endpoint.ingest_url);
    let held = send(held.json(&json!({"title": "Held"}))).await.ok();
    store_many(&server, &endpoint).await;
    endpoint.deliver(json!({"title": "Neuer Ärger"})).await;

    let check_answers = async || {
        let newest_first = (1..=STORED).rev().map(|n| format!("Stored {n}"));
        let with_77: Vec<_> = newest_first.clone().filter(|t| t.contains("77")).collect();
        let with_9: Vec<_> = newest_first.filter(|t| t.contains('9')).collect();
        for list in ["todos", "events"] {
            let both = ["Neuer Ärger", "Alter Ärger"];
            assert_eq!(titles(&server, list, "q=ärger").await, both);
            assert_eq!(all_titles(&server, list, "q=77+stor").await, with_77);
            assert_eq!(all_titles(&server, list, "q=stored+9").await, with_9);
            assert!(titles(&server, list, "q=stored+ärger").await.is_empty());
            assert!(titles(&stranger, list, "q=ärger").await.is_empty());
        }
        let by_id = titles(&server, "todos", &format!("q={first}")).await;
        assert_eq!(by_id, ["Alter Ärger"]);
        assert!(
            titles(&server, "todos", "q=ärger&state=done")
                .await
                .is_empty()
        );
        let pushed = titles(&server, "events", "q=ärger&provider=operator").await;
        assert!(pushed.is_empty());
        let out_of_scope = confined
            .ok("list_webhook_events", json!({"q": "ärger"}))
            .await;
        assert_eq!(out_of_scope["events"], json!([]));
    };
    check_answers().await;
    server.advance(60).await;
    wait_for_count(&server, "search_segments", 3).await;
    check_answers().await;

    // A title that changes behind the index's back is not found, so a miss does not read that row.
    let retitle = "UPDATE todos SET title = 'Quiz' WHERE event_id = 108;
                   UPDATE events SET title = 'Quiz' WHERE id = 108";
    server.db.execute(retitle).await;
    assert!(titles(&server, "todos", "q=quiz").await.is_empty());
    assert!(titles(&server, "events", "q=quiz").await.is_empty());

    // A release adds a todo to a segment that has been built.
    let release = format!("POST /quarantine/{}/release", held["event_id"]);
    let released = server.api(&release, json!({"queue": "inbox"})).await.ok();
    let by_id = format!("q={}", text(&released["todos"][0]["id"]));
    assert_eq!(titles(&server, "todos", &by_id).await, ["Held"]);
    wait_for_count(&server, "late_todos", 0).await;
    assert_eq!(titles(&server, "todos", &by_id).await, ["Held"]);

    let forget = "DELETE FROM todos WHERE event_id BETWEEN 8192 AND 16383;
                  DELETE FROM events WHERE id BETWEEN 8192 AND 16383";
    let slices = server.db.count("search_slices").await;
    server.db.execute(forget).await;
    wait_for_count(&server, "search_segments", 2).await;
    assert!(server.db.count("search_slices").await < slices);
}
