//! A preview of rules does what a save does, short of storing them.

use super::*;

async fn github() -> (Server, Webhook) {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    (server, webhook)
}

async fn preview(webhook: &Webhook, rules: &Value) -> Reply {
    webhook
        .api("POST /rules/preview", json!({"rules": rules}))
        .await
}

fn dispositions(preview: &Value) -> Vec<&str> {
    let deliveries = preview["deliveries"].as_array().unwrap().iter();
    deliveries
        .map(|tried| tried["after"]["decision"]["disposition"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn bad_syntax_is_refused_with_no_delivery_to_try() {
    let (_server, webhook) = github().await;
    let rules = json!([rule("a", ".kind == (", json!({"drop": true}))]);
    preview(&webhook, &rules).await.refused(400, "column");
}

#[tokio::test]
async fn a_preview_plays_once_through_and_takes_no_key() {
    let (_server, webhook) = github().await;
    for number in [1, 1, 2] {
        webhook
            .deliver("issues", issue("opened", number, "ada", &[]))
            .await;
    }
    let rules = json!([rule("a", "true", json!({"queue": "inbox", "once": true}))]);
    let tried = preview(&webhook, &rules).await.ok();
    assert_eq!(dispositions(&tried), ["routed", "dropped", "routed"]);
    assert_eq!(tried["dry_run"]["changed"], 1);
    assert_eq!(webhook.get("/rules").await["rules"], json!([]));

    assert_eq!(webhook.set_rules(rules).await["dry_run"], tried["dry_run"]);
    let next = webhook
        .deliver("issues", issue("opened", 1, "ada", &[]))
        .await;
    assert_eq!(webhook.event(&next).await["disposition"], "routed");
}

#[tokio::test]
async fn a_preview_and_a_save_agree_on_which_rules_matched_nothing() {
    let (_server, webhook) = github().await;
    webhook
        .deliver("issues", issue("opened", 1, "ada", &[]))
        .await;
    webhook
        .deliver("issues", issue("opened", 2, "bot", &[]))
        .await;
    let rules = json!([
        rule("bots", r#".actor.sender == "bot""#, json!({"drop": true})),
        rule("never", "false", json!({"drop": true})),
    ]);
    let tried = preview(&webhook, &rules).await.ok();
    assert_eq!(tried["from_strangers"][0]["changed"], true);
    assert_eq!(
        tried["dry_run"]["warning"],
        "These rules matched no recent delivery: never."
    );
    assert_eq!(webhook.set_rules(rules).await["dry_run"], tried["dry_run"]);
}

#[tokio::test]
async fn the_cli_previews_a_file_and_saves_nothing() {
    let (server, webhook) = github().await;
    webhook
        .deliver("issues", issue("opened", 1, "ada", &[]))
        .await;
    let file = json!({"rules": [rule("a", "true", json!({"drop": true}))]});
    let mut command = server.command(&[
        "webhook",
        "rules",
        "set",
        &webhook.id,
        "-f",
        "-",
        "--dry-run",
    ]);
    let printed = run(&mut command, file.to_string().as_bytes()).await.ok();
    assert!(printed.contains("1 would go elsewhere"), "{printed}");
    assert_eq!(webhook.get("/rules").await["rules"], json!([]));
}
