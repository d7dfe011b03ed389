//! What an operator needs to run it.

mod connecting;
mod copies;
mod disk_faults;
mod link_faults;
mod nginx;
mod nodes;
mod rekey;
mod retention;
mod serve;
mod tokens;
mod watching;

use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};

use crate::harness::*;

/// A new database, for a test that is marked as needing PostgreSQL.
async fn new_postgres() -> Arc<Database> {
    postgres().await.expect("TEST_DATABASE_URL is not set")
}

/// A new database, if this run is on PostgreSQL.
async fn postgres() -> Option<Arc<Database>> {
    Database::postgres().await.map(Arc::new)
}

/// A connection to PostgreSQL that the test keeps, as for a transaction.
async fn session(db: &Database) -> tokio_postgres::Client {
    let (client, connection) = tokio_postgres::connect(&db.url(), tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    client
}

/// Sends the delivery with this id, which may have been sent before.
async fn post(endpoint: &Endpoint, id: &str) -> Reply {
    send(
        endpoint
            .http
            .post(&endpoint.ingest_url)
            .header("x-delivery-id", id)
            .json(&json!({"title": id})),
    )
    .await
}

async fn finish(endpoint: &Endpoint, id: &str, verb: &str) {
    let claimed = endpoint.ok("claim", json!({"id": id})).await;
    endpoint
        .ok(
            verb,
            json!({"id": id, "lease_token": claimed["lease_token"]}),
        )
        .await;
}

/// A `serve` on this database that is expected to refuse.
async fn try_to_serve(url: &str) -> Ran {
    let home = tempfile::tempdir().unwrap();
    let mut serve = binary(home.path());
    serve.args([
        "serve",
        "--addr",
        "127.0.0.1:0",
        "--database-url",
        url,
        "--secret-encryption-key",
        &"ab".repeat(32),
    ]);
    run(&mut serve, b"").await
}

/// The same database through a loopback port of the test's own, without TLS.
fn through(db: &Database, port: u16) -> String {
    let mut url = url::Url::parse(&db.url()).unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(port)).unwrap();
    url.set_query(Some("sslmode=disable"));
    url.into()
}

/// For a program that cannot pick its own.
async fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .await
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

async fn wait_for_port(port: u16) {
    eventually("the port opening", async || {
        TcpStream::connect(("127.0.0.1", port)).await.ok()
    })
    .await;
}

fn doc(name: &str) -> String {
    std::fs::read_to_string(outside::checkout().join("docs").join(name)).unwrap()
}
