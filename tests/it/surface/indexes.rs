//! The main path costs the same whatever the backlog, because each of its statements has an index.

use std::collections::BTreeSet;

use crate::{fleet::copy, harness::*};

/// The plan of a statement whose parameters are not known, a line for each step.
async fn plan(db: &Database, sql: &str) -> Vec<String> {
    let Database::Sqlite(path) = db else {
        let parameters: BTreeSet<_> = super::captures(r"\$(\d+)", sql).into_iter().collect();
        let nulls =
            Some(vec!["NULL"; parameters.len()].join(",")).filter(|nulls| !nulls.is_empty());
        let arguments = nulls.map(|nulls| format!("({nulls})")).unwrap_or_default();
        let explain = format!(
            "SET plan_cache_mode = force_generic_plan; PREPARE s AS {sql}; EXPLAIN EXECUTE s{arguments}"
        );
        let (client, connection) = tokio_postgres::connect(&db.url(), tokio_postgres::NoTls)
            .await
            .unwrap();
        tokio::spawn(connection);
        let step = |message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        };
        return client
            .simple_query(&explain)
            .await
            .unwrap()
            .into_iter()
            .filter_map(step)
            .collect();
    };
    let connection = rusqlite::Connection::open(path).unwrap();
    let mut statement = connection
        .prepare(&format!("EXPLAIN QUERY PLAN {sql}"))
        .unwrap();
    statement
        .raw_query()
        .mapped(|row| row.get(3))
        .map(Result::unwrap)
        .collect()
}

#[tokio::test]
async fn the_hot_statements_use_their_indexes() {
    let server = Server::with(&[("LOG_LEVEL", "trace"), ("LOG_FORMAT", "json")]).await;
    let endpoint = server.vend(json!({"queues": ["inbox", "other"]})).await;
    copy(&server, &endpoint.deliver(json!({})).await, 5000).await;
    let columns = "owner_id, source, title, trust_mode, payload_size, received_at, disposition";
    let key = if let Database::Sqlite(_) = *server.db {
        "CAST(id AS BLOB)"
    } else {
        "CAST(id AS BYTEA)"
    };
    let more = format!(
        "INSERT INTO events ({columns}) SELECT {columns} FROM (SELECT {columns} FROM events) AS one, (SELECT 1 FROM todos) AS many;
         INSERT INTO bodies (event_id, headers, bytes) SELECT id, headers, bytes FROM events, bodies WHERE id <> event_id;
         INSERT INTO credentials (id, hash, kind, owner_id, created_at) SELECT id, {key}, 'form', 'own_local', 0 FROM todos;
         INSERT INTO ingest_keys (token_hash, webhook_id, sealed_token) SELECT {key}, '{}', {key} FROM todos",
        endpoint.webhook_id
    );
    server.db.execute(&more).await;
    // Autovacuum does this for PostgreSQL. SQLite runs without statistics.
    if matches!(*server.db, Database::Postgres { .. }) {
        server.db.execute("ANALYZE").await;
    }
    let id = endpoint.ok("claim_next", json!({})).await["todo"]["id"].take();
    for verb in ["heartbeat", "get_todo", "complete"] {
        endpoint.ok(verb, json!({"id": id})).await;
    }
    endpoint.ok("list_todos", json!({})).await;

    let logged = |line: &str| {
        serde_json::from_str::<Value>(line).ok()?["sql"]
            .as_str()
            .map(str::to_owned)
    };
    let statements: Vec<_> = server.log().lines().filter_map(logged).collect();
    let reads_it_all =
        regex::Regex::new(r"(Seq Scan on|^SCAN) (todos|events|bodies|credentials|ingest_keys)\b")
            .unwrap();
    for (words, index) in [
        ("token_hash =", None),
        ("credentials.hash =", None),
        (
            "ORDER BY ready_at, id LIMIT 1 FOR|ORDER BY ready_at, id LIMIT 1 *\\)",
            Some("todos_ready"),
        ),
        ("SELECT ready_at, id FROM todos", Some("todos_ready")),
        ("FROM todos WHERE id = ", None),
        ("UPDATE todos SET state", None),
        ("JOIN bodies|FROM bodies", None),
        (
            "state IN \\('claimed', 'retrying'\\) AND ready_at <=",
            Some("todos_due"),
        ),
        (
            "ORDER BY id DESC LIMIT .6",
            Some("todos_by_endpoint|todos_pkey"),
        ),
    ] {
        let words = regex::Regex::new(words).unwrap();
        assert!(
            statements.iter().any(|sql| words.is_match(sql)),
            "no statement has {words}"
        );
        for sql in statements.iter().filter(|sql| words.is_match(sql)) {
            let steps = plan(&server.db, sql).await;
            let has = |pattern| {
                steps
                    .iter()
                    .any(|step| regex::Regex::new(pattern).unwrap().is_match(step))
            };
            assert!(
                !steps.iter().any(|step| reads_it_all.is_match(step)),
                "{sql}\n{steps:#?}"
            );
            let sorts = sql.contains("ORDER BY") && has("Sort|TEMP B-TREE");
            assert!(
                index.is_none_or(|index| has(index) && !sorts),
                "{sql}\n{steps:#?}"
            );
        }
    }
}
