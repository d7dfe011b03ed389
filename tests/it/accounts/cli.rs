//! `login` and `logout`, and the file that they share.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use futures_util::future::join_all;

use super::{browser::Browser, talk::Talk};
use crate::harness::*;

fn file(server: &Server) -> PathBuf {
    server.home().join(".config/switchboard/credentials.json")
}

fn stored(server: &Server) -> Value {
    serde_json::from_slice(&fs::read(file(server)).unwrap()).unwrap()
}

fn make_due(server: &Server) {
    let mut login = stored(server);
    login["expires_at"] = "2001-01-01T00:00:00Z".into();
    fs::write(file(server), login.to_string()).unwrap();
}

async fn log_in(server: &Server, browser: &Browser) {
    let mut login = Talk::cli(&mut server.command(&["login", &browser.url, "--no-browser"]));
    let answer = browser
        .approve(&login.hear("/oauth/authorize").await, &[])
        .await;
    assert_eq!(
        browser
            .get(&answer.replace("state=", "state=0"))
            .await
            .status,
        400
    );
    assert_eq!(browser.get(&answer).await.status, 200);
    assert_eq!(login.exit_code().await, 0);
}

#[tokio::test]
async fn login_stores_a_private_file_that_refreshes_once_for_many_processes_until_logout() {
    let server = Server::start().await;
    let owner = server.another_owner().await;
    let endpoint = owner.vend(json!({})).await;
    let browser = Browser::signed_in(&owner).await;
    log_in(&server, &browser).await;
    log_in(&server, &browser).await;
    assert_eq!(
        server.db.count("consents").await,
        1,
        "a new login revokes the one that it replaces"
    );
    assert_eq!(
        fs::metadata(file(&server)).unwrap().permissions().mode() & 0o777,
        0o600
    );
    let keys: Vec<_> = stored(&server)
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect();
    assert_eq!(
        keys,
        [
            "base_url",
            "client_id",
            "access_token",
            "refresh_token",
            "expires_at"
        ]
    );
    assert_eq!(
        server.cli("endpoint list --json --local").await.json(),
        json!([])
    );

    server.advance(3601).await;
    make_due(&server);
    for ran in join_all((0..5).map(|_| server.cli("endpoint list --json"))).await {
        assert_eq!(texts(&ran.json(), "slug"), [&*endpoint.slug]);
    }
    assert_eq!(server.db.count("refresh_tokens").await, 2);

    let held = Operator {
        token: text(&stored(&server)["access_token"]),
        ..owner
    };
    assert!(server.cli("logout").await.ok().contains("Logged out"));
    assert!(!file(&server).exists());
    assert_eq!(held.api("GET /endpoints", Value::Null).await.status, 401);
    assert!(server.cli("logout").await.ok().contains("no stored login"));
}

#[tokio::test]
async fn a_device_logs_in_by_its_code_across_a_restart_and_a_denial_stores_nothing() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let mut denied = Talk::cli(&mut server.command(&["login", "--no-browser"]));
    let answer = browser
        .post(
            &denied.hear("/oauth/authorize").await,
            &[("decision", "deny")],
        )
        .await;
    assert_eq!(browser.get(answer.header("location")).await.status, 200);
    denied.hear("denied").await;
    assert!(denied.exit_code().await == 1 && !file(&server).exists());

    let mut login = Talk::cli(&mut server.command(&["login", "--device"]));
    let line = login.hear("/oauth/device").await;
    assert_eq!(
        fs::read_dir(file(&server).parent().unwrap())
            .unwrap()
            .count(),
        0,
        "Ctrl-C would leave it behind"
    );
    server.stop().await;
    login.hear("Trying again").await;
    server.resume().await;
    browser
        .post(
            "/oauth/device",
            &[
                ("user_code", line.rsplit(' ').next().unwrap()),
                ("decision", "approve"),
            ],
        )
        .await
        .ok();
    assert_eq!(login.exit_code().await, 0);
    assert!(text(&server.cli("status --json").await.json()["login"]).starts_with("stored login"));
}

#[tokio::test]
async fn a_login_for_a_dead_server_goes_nowhere_else_and_names_the_way_out() {
    let (server, far) = tokio::join!(Server::start(), Server::start());
    log_in(&server, &Browser::signed_in(&far).await).await;
    far.stop().await;
    server.cli("endpoint list").await.fails(4, "--local");
    make_due(&server);
    server.cli("endpoint list").await.fails(4, "--local");
    server.cli("endpoint list --local").await.ok();
    let status = run(
        server
            .command(&["status", "--json"])
            .env("SWITCHBOARD_URL", &server.url),
        b"",
    )
    .await
    .json();
    assert!(text(&status["login"]).starts_with("local login"));

    server.cli("logout").await.fails(4, "--force");
    assert!(file(&server).exists());
    server.cli("logout --force").await.ok();
    server.cli("endpoint list").await.ok();
}

#[tokio::test]
async fn login_refuses_a_page_and_a_server_that_gives_another_name() {
    let server = Server::with(&[("BASE_URL", "https://switchboard.example")]).await;
    server
        .cli(&format!("login {} --no-browser", server.url))
        .await
        .fails(1, "calls itself");
    server
        .cli(&format!("login {}/todos --no-browser", server.url))
        .await
        .fails(2, &format!("login {}`", server.url));
}
