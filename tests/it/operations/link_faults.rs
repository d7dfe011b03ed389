//! The link to PostgreSQL, broken by a proxy of the test's own.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::watch,
};

use super::*;

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Sound,
    Cut,
    Stalled,
    /// A connection that has carried these words gets its next COMMIT through, and is closed in place of the answer.
    LosesCommitAfter(&'static str),
}

/// Carries one connection between a node and the database, until either closes it or `link` is cut.
async fn carry(
    mut node: TcpStream,
    database: String,
    mut link: watch::Receiver<Link>,
) -> Option<()> {
    let mut database = TcpStream::connect(database).await.ok()?;
    node.set_nodelay(true).ok()?;
    database.set_nodelay(true).ok()?;
    let mut from_node = [0; 16384];
    let mut from_database = [0; 16384];
    let mut has_seen_the_words = false;
    let mut loses_next_answer = false;
    loop {
        let state = *link.wait_for(|link| *link != Link::Stalled).await.ok()?;
        if state == Link::Cut {
            return None;
        }
        tokio::select! {
            biased;
            changed = link.changed() => changed.ok()?,
            read = node.read(&mut from_node) => {
                let sent = &from_node[..read.ok()?];
                if sent.is_empty() {
                    return None;
                }
                if let Link::LosesCommitAfter(words) = state {
                    let text = String::from_utf8_lossy(sent);
                    has_seen_the_words |= text.contains(words);
                    loses_next_answer = has_seen_the_words && text.contains("COMMIT\0");
                }
                database.write_all(sent).await.ok()?;
            }
            read = database.read(&mut from_database) => {
                let answer = &from_database[..read.ok()?];
                if answer.is_empty() || loses_next_answer {
                    return None;
                }
                node.write_all(answer).await.ok()?;
            }
        }
    }
}

async fn behind_a_proxy() -> (Server, Endpoint, watch::Sender<Link>) {
    let db = new_postgres().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = url::Url::parse(&db.url()).unwrap();
    let database = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
    let (link, watched) = watch::channel(Link::Sound);
    let url = through(&db, listener.local_addr().unwrap().port());
    tokio::spawn(async move {
        while let Ok((node, _)) = listener.accept().await {
            tokio::spawn(carry(node, database.clone(), watched.clone()));
        }
    });
    let server = Server::on(
        Some(db),
        &[("DATABASE_URL", &url), ("METRICS_TOKEN", "scraper")],
    )
    .await;
    let endpoint = server.vend(json!({})).await;
    (server, endpoint, link)
}

async fn health(server: &Server) -> u16 {
    send(server.http.get(format!("{}/healthz", server.url)))
        .await
        .status
}

async fn refuses_and_recovers(fault: Link) {
    let (server, endpoint, link) = behind_a_proxy().await;
    let mut stream = endpoint.listen().await;
    link.send_replace(fault);
    let (delivery, health_then, _, metrics) = tokio::join!(
        post(&endpoint, "during"),
        health(&server),
        endpoint.refused("claim_next", json!({}), "503"),
        send(
            server
                .http
                .get(format!("{}/metrics", server.url))
                .bearer_auth("scraper")
        ),
    );
    delivery.refused(503, "unavailable");
    assert_eq!((delivery.header("retry-after"), health_then), ("1", 503));
    assert!(metrics.text.contains("switchboard_database_up 0"));

    link.send_replace(Link::Sound);
    let retried = eventually("recovery", async || {
        Some(post(&endpoint, "during").await).filter(|r| r.status != 503)
    })
    .await;
    assert_eq!(
        stream.ring().await,
        text(&retried.ok()["id"]),
        "the stream lived through it"
    );
    assert_eq!(
        (health(&server).await, server.db.count("todos").await),
        (200, 1)
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_cut_database_is_a_503_and_the_node_recovers_on_postgres() {
    refuses_and_recovers(Link::Cut).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_stalled_database_is_a_503_and_the_node_recovers_on_postgres() {
    refuses_and_recovers(Link::Stalled).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_commit_whose_answer_is_lost_is_a_503_and_its_retry_makes_no_second_todo_on_postgres() {
    let (server, endpoint, link) = behind_a_proxy().await;
    let mut stream = endpoint.listen().await;
    link.send_replace(Link::LosesCommitAfter("unanswered"));
    post(&endpoint, "unanswered")
        .await
        .refused(503, "unavailable");
    link.send_replace(Link::Sound);
    // The node never learnt of the commit, so it sent no wake-up. The poll finds the todo.
    let rung = stream.ring().await;
    let retried = post(&endpoint, "unanswered").await.ok();
    assert_eq!(
        (text(&retried["id"]), &retried["todos"][0]["created"]),
        (rung, &json!(false))
    );
    assert_eq!(server.db.count("todos").await, 1);
}

#[tokio::test]
async fn a_database_without_tls_is_refused_when_tls_is_required() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!(
        "postgres://user:password@{}/name?sslmode=require",
        listener.local_addr().unwrap()
    );
    let database = async {
        let (mut socket, _) = listener.accept().await.unwrap();
        socket.read_exact(&mut [0; 8]).await.unwrap();
        socket.write_all(b"N").await.unwrap();
        socket.read(&mut [0]).await.unwrap()
    };
    let (refused, sent_in_the_clear) = tokio::join!(try_to_serve(&url), database);
    refused.fails(1, "does not support TLS");
    assert_eq!(sent_in_the_clear, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_wait_for_a_lock_that_the_node_gives_up_ends_in_the_database_too_on_postgres() {
    let db = new_postgres().await;
    let server = Server::on(Some(db.clone()), &[]).await;
    let endpoint = server.vend(json!({})).await;
    let maintenance = session(&db).await;
    maintenance
        .batch_execute("BEGIN; LOCK TABLE bodies")
        .await
        .unwrap();
    post(&endpoint, "blocked").await.refused(503, "unavailable");
    let waiting =
        "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    eventually("no backend waiting", async || {
        (db.count(waiting).await == 0).then_some(())
    })
    .await;
    maintenance.batch_execute("COMMIT").await.unwrap();
    assert_eq!(post(&endpoint, "blocked").await.ok()["created"], 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_recovers_from_a_database_that_was_read_only_on_postgres() {
    let db = new_postgres().await;
    let Database::Postgres { name, .. } = &*db else {
        unreachable!()
    };
    let server = Server::on(Some(db.clone()), &[]).await;
    let endpoint = server.vend(json!({})).await;
    let admin = session(&db).await;
    admin
        .batch_execute(&format!(
            "ALTER DATABASE {name} SET default_transaction_read_only = on"
        ))
        .await
        .unwrap();
    let others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    admin
        .batch_execute(&format!(
            "SELECT pg_terminate_backend(pid, 10000) FROM {others}"
        ))
        .await
        .unwrap();
    eventually("new sessions", async || {
        (health(&server).await == 200).then_some(())
    })
    .await;
    post(&endpoint, "read-only")
        .await
        .refused(503, "unavailable");
    admin
        .batch_execute(&format!(
            "ALTER DATABASE {name} RESET default_transaction_read_only"
        ))
        .await
        .unwrap();
    eventually("recovery", async || {
        (post(&endpoint, "read-only").await.status == 202).then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_count_is_not_doubled_when_the_answer_to_its_flush_is_lost_on_postgres() {
    let (server, endpoint, link) = behind_a_proxy().await;
    // The verb's name reaches the database only in the flush that counts its call.
    link.send_replace(Link::LosesCommitAfter("get_default_lease"));
    endpoint.ok("get_default_lease", json!({})).await;
    let stored = "counters WHERE stat = 'called' AND name = 'get_default_lease'";
    eventually("the flush landing", async || {
        (server.db.count(stored).await == 1).then_some(())
    })
    .await;

    link.send_replace(Link::Sound);
    // A later count is stored only after the batch that was in doubt has been sent again.
    endpoint.ok("list_todos", json!({})).await;
    let later = "counters WHERE stat = 'called' AND name = 'list_todos'";
    eventually("the next flush", async || {
        (server.db.count(later).await == 1).then_some(())
    })
    .await;
    assert_eq!(
        server
            .db
            .number(&format!("SELECT count FROM {stored}"))
            .await,
        1
    );
}
