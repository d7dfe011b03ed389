//! `event reroute` brings back work that a wrong rule dropped.

use futures_util::future::join_all;

use super::*;

async fn reroute(server: &Server, delivered: &Value) -> Reply {
    let line = format!("POST /events/{}/reroute", delivered["event_id"]);
    server.api(&line, json!({})).await
}

async fn set_action(webhook: &Webhook, action: Value) {
    webhook.set_rules(json!([rule("r", "true", action)])).await;
}

async fn opened(webhook: &Webhook, number: i64, sender: &str) -> Value {
    let payload = issue("opened", number, sender, &[]);
    webhook.deliver("issues", payload).await
}

#[tokio::test]
async fn a_reroute_makes_only_the_todos_that_the_event_lacks() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    set_action(&webhook, json!({"drop": true})).await;
    let dropped = opened(&webhook, 1, "ada").await;
    let unchanged = reroute(&server, &dropped).await.ok();
    assert_eq!(unchanged["created"], 0);
    assert_eq!(unchanged["dropped"], true);

    set_action(&webhook, json!({"queue": "inbox", "once": "subject"})).await;
    let at_once = join_all((0..6).map(|_| reroute(&server, &dropped))).await;
    let created = at_once
        .into_iter()
        .map(|reply| reply.ok()["created"].as_i64().unwrap());
    assert_eq!(created.sum::<i64>(), 1);
    assert_eq!(todos(&endpoint).await[0]["subject"], "acme/app#1");
    assert_eq!(webhook.event(&dropped).await["disposition"], "routed");
    let history = server.get("/history?action=reroute_event").await;
    assert_eq!(history["entries"].as_array().unwrap().len(), 1);

    let later_target = server.vend(json!({})).await;
    webhook.route(&later_target).await;
    let widened = reroute(&server, &dropped).await.ok();
    assert_eq!(widened["created"], 1);
    assert_eq!(widened["todos"][0]["endpoint_id"], later_target.id);
    assert_eq!(server.db.count("todos").await, 2);
}

#[tokio::test]
async fn a_reroute_passes_no_gate_and_undoes_no_discard() {
    let server = Server::start().await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    set_action(&webhook, json!({"drop": true})).await;
    let strangers = opened(&webhook, 1, "eve").await;

    set_action(&webhook, json!({"queue": "inbox"})).await;
    assert_eq!(reroute(&server, &strangers).await.ok()["quarantined"], true);
    reroute(&server, &strangers).await.refused(409, "is held");
    let discard = format!("POST /quarantine/{}/discard", strangers["event_id"]);
    server.api(&discard, json!({})).await.ok();
    reroute(&server, &strangers).await.refused(409, "discarded");
    assert_eq!(server.db.count("todos").await, 0);

    let line = format!("POST /events/{}/reroute", strangers["event_id"]);
    let another_owner = server.another_owner().await;
    another_owner
        .api(&line, json!({}))
        .await
        .refused(404, "no event");
}

#[tokio::test]
async fn a_reroute_cancels_nothing() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    let superseding = json!({"queue": "inbox", "supersede": "running"});
    set_action(&webhook, superseding.clone()).await;
    opened(&webhook, 1, "ada").await;
    set_action(&webhook, json!({"drop": true})).await;
    let dropped = opened(&webhook, 1, "ada").await;

    set_action(&webhook, json!({"cancel": true})).await;
    assert_eq!(
        reroute(&server, &dropped).await.ok()["canceled"],
        Value::Null
    );
    set_action(&webhook, superseding).await;
    assert_eq!(reroute(&server, &dropped).await.ok()["created"], 1);
    let states = texts(&json!(todos(&endpoint).await), "state");
    assert_eq!(states, ["pending", "pending"]);
}

#[tokio::test]
async fn the_command_reroutes_a_webhooks_recent_deliveries() {
    let server = Server::start().await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    opened(&webhook, 1, "eve").await;
    set_action(&webhook, json!({"drop": true})).await;
    opened(&webhook, 2, "ada").await;
    opened(&webhook, 3, "ada").await;
    set_action(&webhook, json!({"queue": "inbox"})).await;

    let command = format!("event reroute --webhook {} --since 1h", webhook.id);
    let planned = server.cli(&format!("{command} --dry-run")).await.ok();
    assert_eq!(planned.matches("would make a todo on inbox").count(), 2);
    server.cli(&command).await.fails(2, "add -y");
    assert_eq!(server.db.count("todos").await, 0);

    server.cli(&format!("{command} -y")).await.ok();
    assert_eq!(server.db.count("todos").await, 2);
    let repeated = server.cli("event reroute 2 3").await.ok();
    assert_eq!(repeated.matches("nothing new").count(), 2);
    server
        .cli("event reroute 1")
        .await
        .fails(1, "quarantine release 1");
}
