//! The source `hmac`, set up as its senders' documents say.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

const SECRET: &str = "the-senders-secret";
const BODY: &str = r#"{"title": "Checkout is down"}"#;

/// Makes a webhook with `webhook create` and these flags.
async fn create(server: &Server, flags: &str) -> Webhook {
    server.vend(json!({"name": "a", "webhook": false})).await;
    std::fs::write(server.home().join("secret"), SECRET).unwrap();
    let line = format!("webhook create a --source hmac --secret-file secret --json {flags}");
    Webhook::of(server, &server.cli(&line).await.json())
}

/// The signed body is taken once for each id, and no other body is taken.
async fn assert_scheme(webhook: &Webhook, signature: (&str, &str), id_header: &str) {
    let post =
        async |id, body: &'static str| webhook.post(&[signature, (id_header, id)], body).await;
    let first = post("1", BODY).await.ok();
    assert_eq!(first["verified"], true);
    assert_eq!(post("1", BODY).await.ok()["created"], 0);
    assert_eq!(post("2", BODY).await.ok()["created"], 1);
    assert_eq!(post("3", "{}").await.status, 401);
    assert_eq!(webhook.post(&[], BODY).await.status, 401);

    let stored = webhook.event(&first).await;
    assert_eq!(stored["headers"][signature.0], "«redacted»");
}

#[tokio::test]
async fn shopify_signs_in_base64() {
    let server = Server::start().await;
    let flags = "--hmac-header X-Shopify-Hmac-Sha256 --hmac-encoding base64 \
                 --hmac-id-header X-Shopify-Webhook-Id";
    let webhook = create(&server, flags).await;
    let signature = BASE64_STANDARD.encode(hex::decode(hmac_hex(SECRET, BODY)).unwrap());
    let header = ("x-shopify-hmac-sha256", &*signature);
    assert_scheme(&webhook, header, "x-shopify-webhook-id").await;

    let shown = server.cli("webhook show a").await.ok();
    assert!(shown.contains("X-Shopify-Hmac-Sha256"), "{shown}");
}

#[tokio::test]
async fn pagerduty_sends_a_signature_for_each_of_its_secrets() {
    let server = Server::start().await;
    let flags =
        "--hmac-header X-PagerDuty-Signature --hmac-prefix v1= --hmac-id-header X-Webhook-Id";
    let webhook = create(&server, flags).await;
    let by_another_secret = hmac_hex("another", BODY);
    let signatures = format!("v1={by_another_secret},v1={}", hmac_hex(SECRET, BODY));
    let header = ("x-pagerduty-signature", &*signatures);
    assert_scheme(&webhook, header, "x-webhook-id").await;
}

#[tokio::test]
async fn jira_can_be_set_up_by_an_agent() {
    let server = Server::start().await;
    let terms = json!({"verbs": ["all"], "source_types": ["hmac"]});
    let endpoint = server.vend(terms).await;
    let settings = json!({
        "header": "X-Hub-Signature",
        "prefix": "sha256=",
        "hash": "sha256",
        "encoding": "hex",
        "id_header": "X-Atlassian-Webhook-Identifier",
    });
    let arguments = json!({"source_type": "hmac", "hmac": settings});
    let made = endpoint.ok("create_webhook", arguments).await;
    assert_eq!(made["hmac"], settings);

    let webhook = Webhook::of(&server, &made);
    let signature = format!("sha256={}", hmac_hex(&webhook.secret, BODY));
    let header = ("x-hub-signature", &*signature);
    assert_scheme(&webhook, header, "x-atlassian-webhook-identifier").await;
}

#[tokio::test]
async fn settings_that_cannot_work_are_refused_by_their_field() {
    let server = Server::start().await;
    create(&server, "--hmac-header X-Proof").await;
    let cases = [
        ("--source hmac", "hmac: an hmac webhook needs"),
        (
            "--source github --hmac-header X-Proof",
            "only the source hmac",
        ),
        ("--source hmac --hmac-header 'X Proof'", "hmac.header"),
        (
            "--source hmac --hmac-header X-Proof --hmac-signed text",
            "hmac.signed",
        ),
        (
            "--source hmac --hmac-header X-Other --if-absent",
            "other hmac settings",
        ),
    ];
    for (flags, words) in cases {
        let ran = server.cli(&format!("webhook create a {flags}")).await;
        ran.fails(1, words);
    }
    assert_eq!(server.db.count("webhooks").await, 1);
}
