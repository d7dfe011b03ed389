//! Login links and browser sessions.

use super::browser::Browser;
use crate::harness::*;

/// A page that needs a session and nothing else.
const PAGE: &str = "/oauth/device";

async fn link(operator: &Operator) -> String {
    text(&operator.api("POST /login-links", Value::Null).await.ok()["url"])
}

#[tokio::test]
async fn a_link_signs_one_browser_in_within_five_minutes_for_twelve_hours() {
    let server = Server::start().await;
    let url = server.cli("open --print").await.ok();
    let late = link(&server).await;
    let first = Browser::new(&server.url);
    let second = Browser::new(&server.url);
    assert_eq!(
        send(server.http.head(url.trim()))
            .await
            .header("set-cookie"),
        ""
    );
    let (one, other) = tokio::join!(first.get(url.trim()), second.get(url.trim()));
    let (browser, entered, refused) = if one.status == 303 {
        (first, one, other)
    } else {
        (second, other, one)
    };
    refused.refused(401, "has been used");
    assert!(refused.text.contains("href=\"/auth/login\""));
    assert!(
        entered
            .header("set-cookie")
            .ends_with("; Path=/; Max-Age=43200; HttpOnly; SameSite=Lax")
    );
    assert_eq!(browser.get(PAGE).await.status, 200);
    let as_token = Operator {
        token: browser.cookie("sb_session"),
        ..(*server).clone()
    };
    assert_eq!(
        as_token.api("GET /endpoints", Value::Null).await.status,
        401
    );

    server.advance(301).await;
    Browser::new(&server.url)
        .get(&late)
        .await
        .refused(401, "expired");
    assert_eq!(browser.get(PAGE).await.status, 200);
    server.advance(12 * 3600).await;
    assert_eq!(
        browser.get(PAGE).await.header("location"),
        "/auth/login?return_to=%2Foauth%2Fdevice"
    );
}

#[tokio::test]
async fn the_cookie_is_secure_under_https() {
    let server = Server::with(&[("BASE_URL", "https://switchboard.example")]).await;
    let url = link(&server)
        .await
        .replace("https://switchboard.example", &server.url);
    assert!(
        Browser::new(&server.url)
            .get(&url)
            .await
            .header("set-cookie")
            .ends_with("; Secure")
    );
}

#[tokio::test]
async fn a_form_needs_its_own_sessions_csrf_token_and_logout_ends_the_session() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let other = Browser::signed_in(&server).await;
    browser
        .post_bare("/auth/logout", &[])
        .await
        .refused(403, "CSRF");
    browser
        .post_bare("/auth/logout", &[("csrf", &other.csrf)])
        .await
        .refused(403, "CSRF");
    browser
        .post("/auth/logout", &[("padding", &"x".repeat(64 << 10))])
        .await
        .refused(413, "64 KiB");
    assert_eq!(browser.get(PAGE).await.status, 200);

    let with_old_cookie = browser.request(reqwest::Method::GET, PAGE);
    assert_eq!(browser.post("/auth/logout", &[]).await.status, 303);
    assert_eq!(send(with_old_cookie).await.status, 303);
    assert_eq!(other.get(PAGE).await.status, 200);
}

#[tokio::test]
async fn return_to_survives_the_link_and_never_leaves_the_server() {
    let server = Server::start().await;
    let browser = Browser::new(&server.url);
    for foreign in [
        "https://evil.example/",
        "//evil.example",
        "/%5Cevil.example",
        "/%09/evil.example",
        "javascript:1",
    ] {
        browser
            .get(&format!("/auth/login?return_to={foreign}"))
            .await
            .refused(400, "must be a path on this server");
    }
    let wanted = format!("{PAGE}?user_code=A%26B");
    assert!(
        browser
            .follow(&wanted)
            .await
            .1
            .text
            .contains("switchboard open")
    );
    assert_eq!(
        browser.get(&link(&server).await).await.header("location"),
        wanted
    );

    let planted = server
        .http
        .get(link(&server).await)
        .header("cookie", "sb_return_to=//evil.example");
    assert_eq!(send(planted).await.header("location"), "/");
}

#[tokio::test]
async fn a_session_and_a_link_end_with_the_token_that_asked_for_them() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let unused = link(&server).await;
    server.stop().await;
    server.set("LOCAL_LOGIN", "false");
    server.resume().await;
    let fresh = Browser::new(&server.url);
    assert_eq!(browser.get(PAGE).await.status, 303);
    assert_eq!(fresh.get(&unused).await.status, 401);
}

#[tokio::test]
async fn under_a_base_url_with_a_path_keys_are_vended_and_every_way_of_signing_in_says_why_not() {
    let server = Server::with(&[("BASE_URL", "https://tools.example/switchboard")]).await;
    assert!(
        server
            .vend(json!({}))
            .await
            .url
            .starts_with("https://tools.example/switchboard/mcp/")
    );
    let why = "cannot work under the path /switchboard";
    server.cli("open --print").await.fails(1, why);
    for path in [
        PAGE,
        "/auth/login",
        "/.well-known/oauth-authorization-server",
        "/.well-known/oauth-protected-resource/api",
    ] {
        Browser::new(&server.url).get(path).await.refused(400, why);
    }
    server.stop().await;
    for (name, value) in [
        ("OIDC_ISSUER", &*server.url),
        ("OIDC_CLIENT_ID", "switchboard"),
        ("ALLOWED_USERS", "*"),
    ] {
        server.set(name, value);
    }
    run(&mut server.configured(&["serve"]), b"")
        .await
        .fails(1, why);
}
