//! Signing out, and signing in again in the same browser.

use std::sync::Arc;

use reqwest::Method;
use sha2::{Digest, Sha256};

use crate::{
    accounts::{provider::*, *},
    harness::*,
};

async fn follow_link(server: &Server, browser: &Browser) {
    let link = server.api("POST /login-links", Value::Null).await.ok();
    assert_eq!(browser.get(&text(&link["url"])).await.status, 303);
}

#[tokio::test]
async fn a_form_survives_signing_in_again_and_no_session_survives_signing_out() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let browser = Browser::signed_in(&server).await;
    let elsewhere = Browser::signed_in(&server).await;
    let rotate = format!("/endpoints/{}/rotate", endpoint.slug);
    browser.post(&rotate, &[("once", "yes")]).await.ok();

    let with_first_cookie = browser.request(Method::GET, PAGE);
    follow_link(&server, &browser).await;
    assert_eq!(send(with_first_cookie).await.status, 303);
    browser
        .post(&rotate, &[("once", "yes")])
        .await
        .refused(409, "sent before");

    server.advance(13 * 3600).await;
    follow_link(&server, &elsewhere).await;
    // Two tabs sign in side by side, so neither knows of the other's session.
    let link = server.api("POST /login-links", Value::Null).await.ok();
    let other_tab = browser.request(Method::GET, &text(&link["url"]));
    follow_link(&server, &browser).await;
    let other_cookie = send(other_tab).await.header("set-cookie").to_owned();
    let other_cookie = other_cookie.split(';').next().unwrap();
    let in_other_tab = async || {
        let request = server.http.get(format!("{}{PAGE}", server.url));
        send(request.header("cookie", other_cookie)).await.status
    };
    assert_eq!(in_other_tab().await, 200);

    assert_eq!(browser.post("/auth/logout", &[]).await.status, 303);
    assert_eq!(in_other_tab().await, 303);
    assert_eq!(elsewhere.get(PAGE).await.status, 200);
}

#[tokio::test]
#[ignore = "needs node"]
async fn signed_out_stays_signed_out_until_a_click() {
    let (server, _provider) = team("@one.example").await;
    let (browser, _) = person(&server, "ada@one.example").await;
    browser.post("/auth/logout", &[]).await;
    let (url, page) = browser.follow("/todos").await;
    assert!(
        url.starts_with(&server.url) && page.text.contains("You are signed out"),
        "{url}"
    );

    let another = browser
        .get("/auth/login?return_to=%2Ftodos&account=another")
        .await;
    assert_eq!(parameter(another.header("location"), "prompt"), "login");
    let (_, at_provider) = browser.follow(another.header("location")).await;
    assert!(at_provider.text.contains("name=\"password\""));

    let (url, page) = browser
        .follow("/auth/login?return_to=%2Ftodos&account=current")
        .await;
    assert!(
        url.ends_with("/todos") && page.text.contains("ada@one.example"),
        "{url}"
    );
}

#[tokio::test]
#[ignore = "needs node"]
async fn signing_out_of_a_session_that_has_ended_stays_signed_out_too() {
    let (server, _provider) = team("@one.example").await;
    let (browser, _) = person(&server, "ada@one.example").await;
    server.advance(13 * 3600).await;
    let too_late = send(browser.request(Method::POST, "/auth/logout")).await;
    browser.get(too_late.header("location")).await;
    let (url, page) = browser.follow("/todos").await;
    assert!(
        url.starts_with(&server.url) && page.text.contains("You are signed out"),
        "{url}"
    );
}

#[tokio::test]
#[ignore = "needs node, chromium"]
async fn back_after_signing_out_shows_nothing_and_another_account_can_be_chosen_in_chromium() {
    let (server, _provider) = team("@one.example").await;
    super::add_member(&server, "bob@one.example", "maintainer").await;
    let mut script = outside::script("pages/sign-in.mjs");
    run(script.env("SERVER_URL", &server.url), b"").await.ok();
}

#[tokio::test]
async fn the_sessions_and_tokens_of_format_4_are_admins_on_sqlite() {
    let dump = include_str!("../../data/format-4.sql");
    let known = dump.lines().next().unwrap().trim_start_matches("-- ");
    let known: Value = serde_json::from_str(known).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let db = Database::Sqlite(folder.path().join("old.db"));
    db.execute(dump).await;
    // A session from the issuer for the local owner, and one for the dump's other owner.
    let other = "(SELECT id FROM owners WHERE id <> 'own_local')";
    for (name, owner) in [
        ("boss@home.example", "'own_local'"),
        ("ada@one.example", other),
    ] {
        let hash = db.blob(&Sha256::digest(name));
        db.execute(&format!(
            "INSERT INTO credentials (id, hash, kind, owner_id, name, created_at, expires_at)
             VALUES ('cr_{name}', {hash}, 'browser', {owner}, '{name}', 0, 4102444800000)"
        ))
        .await;
    }
    let key = text(&known["key"]);
    let settings = [
        ("SECRET_ENCRYPTION_KEY", &*key),
        // Nobody signs in, so the issuer is never called.
        ("OIDC_ISSUER", "https://issuer.example"),
        ("OIDC_CLIENT_ID", "switchboard"),
        ("ALLOWED_USERS", "@one.example"),
        ("OWNER_EMAIL", "boss@home.example"),
    ];
    let server = Server::on(Some(Arc::new(db)), &settings).await;

    let operator = operator_with(&server, &known["operator_token"]);
    assert_eq!(operator.get("/whoami").await["role"], "admin");
    for name in ["boss@home.example", "ada@one.example"] {
        let cookie = format!("sb_session={name}");
        let url = format!("{}/members", server.url);
        let page = send(server.http.get(&url).header("cookie", &cookie)).await;
        let csrf = fields(&page.text, "csrf").remove(0);
        let form = [
            ("csrf", &*csrf),
            ("email", "grace@example.com"),
            ("role", "viewer"),
        ];
        let added = send(server.http.post(&url).header("cookie", &cookie).form(&form)).await;
        let location = added.header("location");
        assert!(location.starts_with("/members?done="), "{name}: {location}");
    }
    let members = operator.get("/members").await;
    assert_eq!(texts(&members["members"], "added_by"), ["ada@one.example"]);
}
