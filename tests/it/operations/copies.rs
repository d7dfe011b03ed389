//! `db backup` and `db copy`.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use super::*;

/// Every table that the database itself lists, with its number of rows.
async fn counts(db: &Database) -> BTreeMap<String, i64> {
    let list = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    let names: Vec<String> = match db {
        Database::Sqlite(path) => {
            let connection = rusqlite::Connection::open(path).unwrap();
            connection
                .prepare(list)
                .unwrap()
                .query_map([], |row| row.get(0))
                .unwrap()
                .flatten()
                .collect()
        }
        Database::Postgres { .. } => {
            let list = "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = 'public'";
            session(db)
                .await
                .query(list, &[])
                .await
                .unwrap()
                .iter()
                .map(|row| row.get(0))
                .collect()
        }
    };
    let mut counts = BTreeMap::new();
    for name in names {
        counts.insert(name.clone(), db.count(&name).await);
    }
    counts
}

fn key_of(server: &Server) -> String {
    fs::read_to_string(server.home().join("data/secret.key")).unwrap()
}

fn file(path: &Path) -> Arc<Database> {
    Arc::new(Database::Sqlite(path.into()))
}

/// Runs `job` while four senders deliver. Gives the todos that were acknowledged before it began.
async fn under_load(endpoint: &Endpoint, job: impl Future) -> Vec<String> {
    let done = AtomicBool::new(false);
    let acknowledged = std::sync::Mutex::new(Vec::new());
    let sender = async || {
        while !done.load(Ordering::Relaxed) {
            let id = endpoint.deliver(json!({"padding": "x".repeat(4000)})).await;
            acknowledged.lock().unwrap().push(id);
        }
    };
    let job = async {
        let so_far =
            async || Some(acknowledged.lock().unwrap().clone()).filter(|ids| ids.len() >= 40);
        let before = eventually("deliveries", so_far).await;
        job.await;
        done.store(true, Ordering::Relaxed);
        before
    };
    tokio::join!(job, sender(), sender(), sender(), sender()).0
}

async fn assert_whole(restored: &Server, endpoint: &Endpoint, acknowledged: &[String]) {
    let todos = restored.db.count("todos").await;
    assert_eq!(
        [
            restored.db.count("events").await,
            restored.db.count("bodies").await
        ],
        [todos; 2]
    );
    let endpoint = endpoint.via(restored);
    for id in acknowledged {
        assert_eq!(
            text(&endpoint.ok("get_todo", json!({"id": id})).await["payload"]["padding"]).len(),
            4000
        );
    }
}

#[tokio::test]
async fn a_backup_taken_under_load_restores_whole() {
    let server = Server::on(None, &[]).await;
    let endpoint = server.vend(json!({})).await;
    let back_up = async {
        assert!(
            server
                .cli("db backup 'last night.db'")
                .await
                .ok()
                .contains("secret.key")
        )
    };
    let acknowledged = under_load(&endpoint, back_up).await;
    let backup = server.home().join("last night.db");
    assert_eq!(
        fs::metadata(&backup).unwrap().permissions().mode() & 0o777,
        0o600
    );
    let restored = Server::on(
        Some(file(&backup)),
        &[("SECRET_ENCRYPTION_KEY", &key_of(&server))],
    )
    .await;
    assert_whole(&restored, &endpoint, &acknowledged).await;

    server
        .cli("db backup 'last night.db'")
        .await
        .fails(1, "already exists");
    server
        .cli("db backup no/such/folder.db")
        .await
        .fails(1, "cannot write");
    server
        .cli("db backup other.db --data-dir elsewhere")
        .await
        .fails(1, "there is no database at");
    server
        .cli("db backup other.db --database-url postgres://127.0.0.1/x")
        .await
        .fails(1, "pg_dump");
    assert!(!server.home().join("other.db").exists());
}

#[tokio::test]
async fn a_copy_taken_under_load_is_one_snapshot() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let copy = async {
        run(
            &mut server.configured(&["db", "copy", "--to", "sqlite:copy.db"]),
            b"",
        )
        .await
        .ok()
    };
    let acknowledged = under_load(&endpoint, copy).await;
    let key = postgres_url().is_none().then(|| key_of(&server));
    let settings: Vec<_> = key
        .iter()
        .map(|key| ("SECRET_ENCRYPTION_KEY", key.as_str()))
        .collect();
    assert_whole(
        &Server::on(Some(file(&server.home().join("copy.db"))), &settings).await,
        &endpoint,
        &acknowledged,
    )
    .await;
}

#[tokio::test]
async fn after_a_copy_there_and_back_every_table_key_url_and_id_is_as_it_was() {
    let mut server = Server::on(None, &[]).await;
    let first = server.clone();
    let endpoint = server.vend(json!({})).await;
    let key = key_of(&first);
    let odd = b"\0\xff\\N\t\r\n".to_vec();
    send(endpoint.http.post(&endpoint.ingest_url).body(odd.clone()))
        .await
        .ok();
    let kept = text(&post(&endpoint, "kept").await.ok()["id"]);
    let todo_token = text(
        &endpoint
            .ok("claim", json!({"id": kept, "delegate": true}))
            .await["todo_token"],
    );
    // As retention would: the largest id is no longer in the table.
    let mut last_event = post(&endpoint, "forgotten").await.ok()["event_id"]
        .as_i64()
        .unwrap();
    let forget = format!(
        "DELETE FROM todos WHERE event_id = {last_event}; DELETE FROM bodies WHERE event_id = {last_event};
        DELETE FROM events WHERE id = {last_event}"
    );
    server.db.execute(&forget).await;

    let there = postgres()
        .await
        .unwrap_or_else(|| file(&first.home().join("there.db")));
    for target in [there, file(&first.home().join("back.db"))] {
        server.stop().await;
        let copy = format!(
            "db copy --json --database-url {} --to {}",
            server.db.url(),
            target.url()
        );
        let copied = first.cli(&copy).await.json();
        let expected = counts(&server.db).await;
        assert_eq!(counts(&target).await, expected);
        let mut tables = texts(&copied["tables"], "table");
        tables.sort();
        assert_eq!(
            tables,
            Vec::from_iter(expected.into_keys()),
            "a table was left out"
        );
        assert_eq!(
            first.cli(&copy).await.code,
            1,
            "the target is no longer empty"
        );

        server = Server::on(Some(target), &[("SECRET_ENCRYPTION_KEY", &key)]).await;
        let endpoint = endpoint.via(&server);
        Operator {
            token: first.token.clone(),
            ..(*server).clone()
        }
        .vend(json!({}))
        .await;
        assert_eq!(
            endpoint
                .with_token(&todo_token)
                .ok("get_todo", json!({"id": kept}))
                .await["state"],
            "claimed"
        );
        assert_eq!(text(&post(&endpoint, "kept").await.ok()["id"]), kept);
        assert_eq!(
            server
                .db
                .count(&format!("bodies WHERE bytes = {}", server.db.blob(&odd)))
                .await,
            1
        );
        let event = post(&endpoint, &unique()).await.ok()["event_id"]
            .as_i64()
            .unwrap();
        assert!(event > last_event);
        last_event = event;
    }
}

#[tokio::test]
async fn a_copy_that_fails_leaves_nothing_behind() {
    let server = Server::on(None, &[]).await;
    server.vend(json!({})).await.deliver(json!({})).await;
    server.stop().await;
    server.db.execute("UPDATE todos SET created_at = 0.5").await;
    let files = || fs::read_dir(server.home()).unwrap().count();
    let before = files();
    server
        .cli("db copy --to sqlite:copy.db")
        .await
        .fails(1, "the copy failed");
    assert_eq!(files(), before);
    if let Some(target) = postgres().await {
        server
            .cli(&format!("db copy --to {}", target.url()))
            .await
            .fails(1, "the copy failed");
        assert_eq!(counts(&target).await, BTreeMap::new());
    }
    server
        .cli("db copy --to copy.db")
        .await
        .fails(2, "sqlite:PATH");
}
