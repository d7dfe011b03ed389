//! The ways in which real clients write their OAuth requests.

use super::{browser::parameter, client::*};
use crate::harness::*;

const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

#[tokio::test]
async fn a_resource_may_be_repeated_on_every_route_but_not_with_another_value() {
    let stage = Stage::new().await;
    let client = &stage.client;
    let ours = stage.endpoint.url.as_str();
    let api = format!("{}/api", stage.server.url);
    let twice = [("resource", ours), ("resource", ours)];
    let differing = [("resource", ours), ("resource", &api)];

    let screen = format!("{}&resource={ours}", client.authorize(ours));
    assert_eq!(stage.browser.get(&screen).await.status, 200);
    let answer = stage.browser.approve(&screen, &["claim"]).await;
    let two_resources = format!("{}&resource={api}", client.authorize(ours));
    let refused = stage.browser.get(&two_resources).await;
    refused.refused(400, "different values");
    let two_states = format!("{}&state=a+b%26c", client.authorize(ours));
    let refused = stage.browser.get(&two_states).await;
    refused.refused(400, "repeated");

    let post = async |route: &str, form: &[(&str, &str)]| {
        let refused = client.post(route, &[form, &differing].concat()).await;
        refused.refused(400, "invalid_target");
        client.post(route, &[form, &twice].concat()).await.ok()
    };
    let code = parameter(&answer, "code");
    let redeem = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("code_verifier", VERIFIER),
    ];
    let tokens = post("token", &redeem).await;
    let refresh = [
        ("grant_type", "refresh_token"),
        ("refresh_token", &text(&tokens["refresh_token"])),
    ];
    let tokens = post("token", &refresh).await;
    assert!(works(&stage.endpoint, &tokens).await);
    let device = post("device_authorization", &[]).await;
    assert!(device["device_code"].is_string());
}

/// Posts a form with `user` in HTTP Basic.
async fn post_as(client: &Client, user: &str, route: &str, form: &[(&str, &str)]) -> Reply {
    let request = client.http.post(format!("{}/oauth/{route}", client.url));
    send(request.basic_auth(user, Some("")).form(form)).await
}

#[tokio::test]
async fn a_clients_id_may_come_in_http_basic_alone() {
    let stage = Stage::new().await;
    let client = &stage.client;
    let endpoint = &stage.endpoint;
    let code = client.code(&stage.browser, &endpoint.url, &["claim"]).await;
    let redeem = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("code_verifier", VERIFIER),
    ];
    let tokens = post_as(client, &client.id, "token", &redeem).await.ok();

    let encoded_id = client.id.replace('_', "%5F");
    let refresh = [
        ("grant_type", "refresh_token"),
        ("refresh_token", &text(&tokens["refresh_token"])),
    ];
    let tokens = post_as(client, &encoded_id, "token", &refresh).await.ok();
    assert!(works(endpoint, &tokens).await);

    let device = post_as(client, &client.id, "device_authorization", &[]).await;
    let poll = [
        ("grant_type", DEVICE_GRANT),
        ("device_code", &text(&device.ok()["device_code"])),
    ];
    let waiting = post_as(client, &client.id, "token", &poll).await;
    waiting.refused(400, "authorization_pending");

    let other = Client::register(&client.url).await;
    let revoke = [("token", tokens["access_token"].as_str().unwrap())];
    let refused = post_as(client, &other.id, "revoke", &revoke).await;
    refused.refused(400, "another client");
    post_as(client, &client.id, "revoke", &revoke).await.ok();
    assert!(!works(endpoint, &tokens).await);
}

#[tokio::test]
async fn http_basic_must_be_well_formed_and_agree_with_the_form() {
    let server = Server::start().await;
    let client = Client::register(&server.url).await;
    let other = Client::register(&server.url).await;
    let form = [("client_id", client.id.as_str())];
    for route in ["token", "device_authorization", "revoke"] {
        let refused = post_as(&client, &other.id, route, &form).await;
        refused.refused(400, "differs");
    }
    let route = "device_authorization";
    post_as(&client, &client.id, route, &form).await.ok();
    let with_suffix = format!("{}&more", client.id);
    let refused = post_as(&client, &with_suffix, route, &[]).await;
    refused.refused(400, "invalid_client");

    let url = format!("{}/oauth/{route}", server.url);
    let garbled = server.http.post(&url).header("authorization", "Basic !");
    send(garbled.form(&form)).await.refused(400, "base64");
    let bearer = server.http.post(&url).bearer_auth("an old token");
    send(bearer.form(&form)).await.ok();
    let preflight = send(server.http.request(reqwest::Method::OPTIONS, &url)).await;
    let allowed = preflight.header("access-control-allow-headers");
    assert!(allowed.contains("authorization"));
}
