//! Real OAuth clients and a real browser.

use super::{
    browser::{Browser, parameter},
    client::*,
    talk::Talk,
};
use crate::harness::*;

async fn connects_by_itself(sdk: &str, host: &str) {
    let mut script = outside::script("oauth.mjs");
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let browser = Browser::signed_in(&server).await;
    let todo = endpoint.deliver(json!({"title": "Disk full"})).await;
    let mut client = Talk::script(script.arg(sdk).env(
        "SWITCHBOARD_MCP_URL",
        endpoint.url.replace("127.0.0.1", host),
    ));
    let screen = text(&client.hear_json().await["authorize"]);
    let ticked = ["claim_next", "complete"];
    assert_eq!(browser.get(&screen).await.status, 200);
    client.say(&browser.approve(&screen, &ticked).await).await;
    assert_eq!(
        client.hear_json().await,
        json!({"tools": ticked, "completed": todo, "tokens": 1})
    );

    server
        .api(
            &format!("PATCH /endpoints/{}", endpoint.slug),
            json!({"verbs": ["all"]}),
        )
        .await
        .ok();
    server.advance(3601).await;
    client.say("go on").await;
    assert_eq!(
        client.hear_json().await,
        json!({"tools": ticked, "refreshed": true})
    );
}

#[tokio::test]
#[ignore = "needs node"]
async fn the_typescript_sdk_needs_only_the_url_and_keeps_to_the_ticked_verbs() {
    tokio::join!(
        connects_by_itself("1", "127.0.0.1"),
        connects_by_itself("2", "localhost")
    );
}

#[tokio::test]
#[ignore = "needs node, chromium"]
async fn a_person_signs_in_and_approves_in_chromium() {
    let mut script = outside::script("consent.mjs");
    let chromium = outside::program("chromium");
    let server = Server::start().await;
    let verbs = [
        "todo",
        "get_default_lease",
        "set_default_lease",
        "list_webhooks",
        "list_webhook_events",
    ];
    let endpoint = server
        .vend(json!({"name": "reviewer", "queues": ["reviews", "flaky-tests"], "verbs": verbs}))
        .await;
    let client = Client::described(
        &server.url,
        json!({"client_name": "<b>Editor</b>", "redirect_uris": [REDIRECT]}),
    )
    .await;
    script
        .env("CHROMIUM", chromium)
        .env("LOGIN_LINK", server.cli("open --print").await.ok().trim());
    script.env(
        "AUTHORIZE_URL",
        server.url.replace("127.0.0.1", "localhost") + &client.authorize(&endpoint.url),
    );
    script.env(
        "DEVICE_CODE",
        text(&client.post("device_authorization", &[]).await.ok()["user_code"]),
    );
    let answer = text(&run(&mut script, b"").await.json()["answer"]);
    let tokens = client.redeem(&parameter(&answer, "code")).await.ok();
    assert_eq!(
        holding(&endpoint, &tokens).tools().await,
        server.vend(json!({})).await.tools().await
    );
}
