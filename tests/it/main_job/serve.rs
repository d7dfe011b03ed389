//! Starting and stopping the server.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use reqwest::Method;

use super::doorbell::listening;
use crate::harness::*;

#[tokio::test]
async fn it_starts_with_no_setting_and_keeps_its_files_private() {
    let server = Server::on(None, &[]).await;
    let health = send(server.http.get(format!("{}/healthz", server.url))).await;
    assert_eq!(health.text, "ok");
    assert!(server.log().contains("endpoint vend"));

    let data_dir = server.home().join("data");
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&data_dir), 0o700);
    for name in [
        "local.json",
        "secret.key",
        "switchboard.db",
        "switchboard.db-wal",
    ] {
        assert_eq!(mode(&data_dir.join(name)), 0o600, "{name}");
    }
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
        let mut serve = server.command(&["serve"]);
        serve.env("SWITCHBOARD_ADDR", "127.0.0.1:0");
        serve.env(format!("SWITCHBOARD_{name}"), value);
        run(&mut serve, b"").await
    };
    start("LOG_LEVEL", "info")
        .await
        .fails(1, "another server is using");
    server.stop().await;
    for (name, value) in [
        ("RETENTION", "soon"),
        ("RETENTION", "30"),
        ("RETENTION", "6M"),
        ("BASE_URL", "example.com"),
        ("TRUSTED_PROXIES", "10.0.0/8"),
        ("LOCAL_LOGIN", "maybe"),
        ("ALLOWED_ORIGINS", "*"),
        ("MAX_CONNECTIONS", "0"),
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
    let endpoint = server.vend(json!({})).await;
    let other = server.vend(json!({})).await;
    let mut stream = other.listen().await;
    let stop = async {
        listening(&server, &endpoint).await;
        server.stop().await;
    };
    let (next, ()) = tokio::join!(endpoint.ok("claim_next", json!({"wait_seconds": 50})), stop);
    assert_eq!(next, json!({"empty": true}));
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn urls_follow_the_settings_and_turning_the_local_login_off_ends_it() {
    let server = Server::with(&[
        ("BASE_URL", "https://board.example/"),
        ("INGEST_BASE_URL", "https://tunnel.example"),
    ])
    .await;
    let endpoint = server.vend(json!({})).await;
    assert!(endpoint.url.starts_with("https://board.example/mcp/"));
    let ingest_url = &endpoint.ingest_url;
    assert!(ingest_url.starts_with("https://tunnel.example/webhooks/w/"));
    server.stop().await;
    server.set("LOCAL_LOGIN", "false");
    server.resume().await;
    assert!(!server.home().join("data/local.json").exists());
    server
        .api("GET /endpoints", Value::Null)
        .await
        .refused(401, "unauthorized");
}

#[tokio::test]
async fn a_sender_that_probes_an_ingest_url_gets_200_while_it_lives() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "probed"})).await;
    let probe = |method| send(server.http.request(method, &endpoint.ingest_url));
    for method in [Method::GET, Method::HEAD] {
        assert_eq!(probe(method).await.status, 200);
    }
    assert_eq!(probe(Method::PUT).await.status, 405);
    assert_eq!(server.db.count("events").await, 0);

    server.cli("endpoint revoke probed -y").await.ok();
    let posted = probe(Method::POST).await;
    assert!(posted.status >= 400);
    for method in [Method::GET, Method::HEAD] {
        assert_eq!(probe(method).await.status, posted.status);
    }
}
