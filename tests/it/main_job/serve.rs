use std::{fs, os::unix::fs::PermissionsExt};

use super::doorbell::listening;
use crate::harness::*;

#[tokio::test]
async fn it_starts_with_no_setting_and_keeps_its_files_private() {
    let server = Server::on(None, &[]).await;
    assert_eq!(
        send(server.http.get(format!("{}/healthz", server.url)))
            .await
            .text,
        "ok"
    );
    assert!(server.log().contains("endpoint vend"));
    let mode = |name: &str| {
        server
            .home()
            .join("data")
            .join(name)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!(
        [
            "",
            "local.json",
            "secret.key",
            "switchboard.db",
            "switchboard.db-wal"
        ]
        .map(mode),
        [0o700, 0o600, 0o600, 0o600, 0o600]
    );
    assert_eq!(
        server
            .db
            .count("pragma_journal_mode WHERE journal_mode = 'wal'")
            .await,
        1
    );
}

#[tokio::test]
async fn it_refuses_to_start_wrongly_and_says_why() {
    let server = Server::on(None, &[]).await;
    let start = async |name: &str, value: &str| {
        run(
            server
                .command(&["serve"])
                .env("SWITCHBOARD_ADDR", "127.0.0.1:0")
                .env(format!("SWITCHBOARD_{name}"), value),
            b"",
        )
        .await
    };
    start("LOG_LEVEL", "info")
        .await
        .fails(1, "another `switchboard serve` is using");
    server.stop().await;
    for (name, value) in [
        ("RETENTION", "soon"),
        ("RETENTION", "30"),
        ("RETENTION", "6M"),
        ("BASE_URL", "example.com"),
        ("TRUSTED_PROXIES", "10.0.0/8"),
        ("LOCAL_LOGIN", "maybe"),
    ] {
        start(name, value)
            .await
            .fails(2, &format!("SWITCHBOARD_{name}"));
    }
    start("DATABASE_URL", "mysql://db")
        .await
        .fails(1, "SWITCHBOARD_DATABASE_URL");
    start("SECRET_ENCRYPTION_KEY", "short")
        .await
        .fails(1, "32 bytes");
    start("SECRET_ENCRYPTION_KEY", &"ab".repeat(32))
        .await
        .fails(1, "does not match");
    let key_file = server.home().join("data/secret.key");
    let key = fs::read_to_string(&key_file).unwrap();
    fs::write(
        &key_file,
        format!("\u{feff} {}\r\n", key.trim().to_uppercase()),
    )
    .unwrap();
    server.resume().await;
    server.stop().await;
    for (wrong, cause) in [
        (&key[1..], "restore it"),
        (&"ab".repeat(32), "secret.key: this key does not match"),
    ] {
        fs::write(&key_file, wrong).unwrap();
        start("LOG_LEVEL", "info").await.fails(1, cause);
    }
    fs::remove_file(key_file).unwrap();
    start("LOG_LEVEL", "info").await.fails(1, "needs its key");
    server
        .db
        .execute("UPDATE installation SET format = 999")
        .await;
    start("LOG_LEVEL", "info").await.fails(1, "newer");
}

#[tokio::test]
async fn a_clean_stop_answers_waiting_claims_and_closes_streams() {
    let server = Server::start().await;
    let (endpoint, other) = (server.vend(json!({})).await, server.vend(json!({})).await);
    let mut stream = other.listen().await;
    let stop = async {
        listening(&server, &endpoint).await;
        server.stop().await;
    };
    let (next, ()) = tokio::join!(endpoint.ok("claim_next", json!({"wait_seconds": 50})), stop);
    assert_eq!((next, stream.next().await), (json!({"empty": true}), None));
}

#[tokio::test]
async fn urls_follow_the_settings_and_turning_the_local_login_off_ends_it() {
    let server = Server::with(&[
        ("BASE_URL", "https://board.example/"),
        ("INGEST_BASE_URL", "https://tunnel.example"),
    ])
    .await;
    let endpoint = server.vend(json!({})).await;
    assert!(
        endpoint.url.starts_with("https://board.example/mcp/")
            && endpoint
                .ingest_url
                .starts_with("https://tunnel.example/webhooks/w/")
    );
    server.stop().await;
    server.set("LOCAL_LOGIN", "false");
    server.resume().await;
    assert!(!server.home().join("data/local.json").exists());
    server
        .api("GET /endpoints", Value::Null)
        .await
        .refused(401, "unauthorized");
}
