//! The main path costs the same whatever the backlog, because each of its statements has an index.

use std::collections::BTreeSet;

use regex::Regex;

use crate::{fleet::copy, harness::*};

/// A pattern that finds some statements, and the indexes of which each must use one, with no sort.
const HOT_STATEMENTS: &[(&str, Option<&str>)] = &[
    ("token_hash =", None),
    ("credentials.hash =", None),
    (r"FROM todos\s+WHERE id = ", None),
    (r"UPDATE todos\s+SET state", None),
    ("JOIN bodies|FROM bodies", None),
    (r"queue = .2 AND state = 'pending'", Some("todos_pending")),
    ("state <> 'pending' AND ready_at <=", Some("todos_due")),
    (
        "endpoint_id = .1 AND state = .2\\s+AND id",
        Some("todos_by_endpoint"),
    ),
    ("endpoint_id = .1 AND queue = .6", Some("todos_by_queue")),
    ("subject = .6", Some("todos_by_subject")),
    ("state = 'waiting' AND subject = .2", Some("todos_in_line")),
];

/// The plan of a statement whose parameters are not known, a line for each step.
async fn plan(db: &Database, sql: &str) -> Vec<String> {
    match db {
        Database::Sqlite(path) => sqlite_plan(path, sql),
        Database::Postgres { .. } => postgres_plan(&db.url(), sql).await,
    }
}

fn sqlite_plan(path: &std::path::Path, sql: &str) -> Vec<String> {
    let connection = rusqlite::Connection::open(path).unwrap();
    let explain = format!("EXPLAIN QUERY PLAN {sql}");
    let mut statement = connection.prepare(&explain).unwrap();
    let steps = statement.raw_query().mapped(|row| row.get(3));
    steps.map(Result::unwrap).collect()
}

async fn postgres_plan(url: &str, sql: &str) -> Vec<String> {
    let parameters: BTreeSet<_> = super::captures(r"\$(\d+)", sql).into_iter().collect();
    let mut arguments = String::new();
    if !parameters.is_empty() {
        arguments = format!("({})", vec!["NULL"; parameters.len()].join(","));
    }
    let explain = format!(
        "SET plan_cache_mode = force_generic_plan; PREPARE s AS {sql}; EXPLAIN EXECUTE s{arguments}"
    );
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    let mut steps = Vec::new();
    for message in client.simple_query(&explain).await.unwrap() {
        if let tokio_postgres::SimpleQueryMessage::Row(row) = message {
            steps.extend(row.get(0).map(str::to_owned));
        }
    }
    steps
}

/// Gives each table on the main path about 5,000 rows. All the todos are in one queue.
async fn fill(server: &Server, endpoint: &Endpoint) {
    copy(server, &endpoint.deliver(json!({})).await, 5000).await;
    let columns = "owner_id, source, title, trust_mode, payload_size, received_at, disposition";
    let is_sqlite = matches!(*server.db, Database::Sqlite(_));
    let key = if is_sqlite {
        "CAST(id AS BLOB)"
    } else {
        "CAST(id AS BYTEA)"
    };
    let more = format!(
        "INSERT INTO events ({columns})
            SELECT {columns}
            FROM (SELECT {columns} FROM events) AS one, (SELECT 1 FROM todos) AS many;
         INSERT INTO bodies (event_id, headers, bytes)
            SELECT id, headers, bytes FROM events, bodies WHERE id <> event_id;
         INSERT INTO credentials (id, hash, kind, owner_id, created_at)
            SELECT id, {key}, 'form', 'own_local', 0 FROM todos;
         INSERT INTO ingest_keys (token_hash, webhook_id, sealed_token)
            SELECT {key}, '{}', {key} FROM todos",
        endpoint.webhook_id
    );
    server.db.execute(&more).await;
}

/// Autovacuum does this for PostgreSQL. SQLite runs without statistics.
async fn analyze(server: &Server) {
    if matches!(*server.db, Database::Postgres { .. }) {
        server.db.execute("ANALYZE").await;
    }
}

/// The statement that a line of the log says was used for the first time.
fn logged_statement(line: &str) -> Option<String> {
    let entry: Value = serde_json::from_str(line).ok()?;
    entry["sql"].as_str().map(str::to_owned)
}

fn any_matches(steps: &[String], pattern: &str) -> bool {
    let pattern = Regex::new(pattern).unwrap();
    steps.iter().any(|step| pattern.is_match(step))
}

#[tokio::test]
async fn the_hot_statements_use_their_indexes() {
    let server = Server::with(&[("LOG_LEVEL", "trace"), ("LOG_FORMAT", "json")]).await;
    let endpoint = server
        .vend(json!({"queues": ["inbox", "other"], "one_per_subject": true}))
        .await;
    fill(&server, &endpoint).await;
    let id = endpoint.ok("claim_next", json!({})).await["todo"]["id"].take();
    for verb in ["heartbeat", "get_todo", "complete"] {
        endpoint.ok(verb, json!({"id": id})).await;
    }
    endpoint.ok("list_todos", json!({})).await;
    endpoint.ok("list_todos", json!({"queue": "other"})).await;

    let route = format!("POST /endpoints/{}/todos", endpoint.slug);
    let todo = json!({"title": "t", "subject": "s", "priority": "high"});
    server.api(&route, todo.clone()).await.ok();
    let waiting = server.api(&route, todo).await.ok();
    copy(&server, &text(&waiting["id"]), 5000).await;
    analyze(&server).await;
    let id = endpoint.ok("claim_next", json!({})).await["todo"]["id"].take();
    endpoint.ok("complete", json!({"id": id})).await;
    endpoint.ok("list_todos", json!({"subject": "s"})).await;

    let statements: Vec<_> = server.log().lines().filter_map(logged_statement).collect();
    let reads_a_whole_table =
        r"(Seq Scan on|^SCAN) (todos|events|bodies|credentials|ingest_keys)\b";
    let mut faults = Vec::new();
    for (pattern, indexes) in HOT_STATEMENTS {
        assert!(
            any_matches(&statements, pattern),
            "no statement has {pattern}"
        );
        let pattern = Regex::new(pattern).unwrap();
        for sql in statements.iter().filter(|sql| pattern.is_match(sql)) {
            let steps = plan(&server.db, sql).await;
            let sorts = sql.contains("ORDER BY") && any_matches(&steps, "Sort|TEMP B-TREE");
            let misses_its_index =
                indexes.is_some_and(|indexes| sorts || !any_matches(&steps, indexes));
            if misses_its_index || any_matches(&steps, reads_a_whole_table) {
                faults.push(format!("{sql}\n{steps:#?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
