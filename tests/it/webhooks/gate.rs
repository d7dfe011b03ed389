//! The trust gate fails closed, and says why.

use super::*;

/// Why the newest quarantined delivery is held.
async fn why_held(server: &Server) -> String {
    text(&server.get("/quarantine").await["items"][0]["why"])
}

async fn github_matching(server: &Server, matching: &str) -> Webhook {
    let list = json!({"logins": ["ada"], "match": matching});
    let body = json!({"source_type": "github", "trusted_actors": list});
    Webhook::create(server, &server.vend(json!({})).await, body).await
}

#[tokio::test]
async fn a_strangers_text_is_held_wherever_it_is() {
    let server = Server::start().await;
    let webhook = github_matching(&server, "both").await;
    let answered = json!({
        "action": "answered",
        "discussion": {"number": 1, "title": "How?", "user": {"login": "ada"}},
        "answer": {"body": "Like this", "user": {"login": "eve"}},
        "sender": {"login": "ada"},
    });
    let answer = webhook.deliver("discussion", answered).await;
    assert_eq!(answer["quarantined"], true);
    let why = "it has text by eve, who is not trusted";
    assert_eq!(why_held(&server).await, why);
    assert!(server.cli("quarantine list").await.ok().contains(why));

    let mut by_deleted_account = issue("labeled", 1, "ada", &["bug"]);
    by_deleted_account["issue"]["user"] = Value::Null;
    let answer = webhook.deliver("issues", by_deleted_account).await;
    assert_eq!(answer["quarantined"], true);

    let star = json!({"action": "created", "sender": {"login": "ada"}});
    assert_eq!(webhook.deliver("star", star).await["created"], 1);
}

#[tokio::test]
async fn under_author_a_stranger_may_label_a_trusted_issue_but_not_edit_it() {
    let server = Server::start().await;
    let webhook = github_matching(&server, "author").await;
    let by_eve = async |action| {
        let mut payload = issue(action, 1, "ada", &["bug"]);
        payload["sender"]["login"] = "eve".into();
        webhook.deliver("issues", payload).await
    };
    assert_eq!(by_eve("labeled").await["created"], 1);

    let edit = by_eve("edited").await;
    assert_eq!(edit["quarantined"], true);
    let why = "it was changed by eve, who is not trusted";
    assert_eq!(why_held(&server).await, why);

    let line = format!("POST /quarantine/{}/trust", edit["event_id"]);
    let released = server.api(&line, json!({})).await.ok();
    assert_eq!(released["trusted"], json!(["eve"]));
    assert_eq!(by_eve("edited").await["created"], 1);
}

#[tokio::test]
async fn a_gitlab_event_that_names_nobody_passes_only_once_the_operator_allows_it() {
    let server = Server::start().await;
    server.vend(json!({"name": "a", "webhook": false})).await;
    let made = server.cli("webhook create a --source gitlab --trust ada --json");
    let webhook = Webhook::of(&server, &made.await.json());
    let deliver = async |payload: Value| {
        let id = unique();
        let headers = [
            ("x-gitlab-token", &*webhook.secret),
            ("idempotency-key", &id),
        ];
        webhook.post(&headers, payload.to_string()).await.ok()
    };
    let release = json!({"object_kind": "release", "action": "create", "name": "v1"});
    let strangers_push = json!({"object_kind": "push", "user_username": "eve"});

    let held = deliver(release.clone()).await;
    assert_eq!(held["quarantined"], true);
    assert!(why_held(&server).await.contains("names nobody"));
    let trust = format!("quarantine trust {}", held["event_id"]);
    server.cli(&trust).await.fails(1, "--allow-unnamed");

    server.cli("webhook trust a --allow-unnamed").await.ok();
    // A new list of names keeps the setting.
    server.cli("webhook trust a ada,bob").await.ok();
    assert_eq!(deliver(release.clone()).await["created"], 1);
    assert_eq!(deliver(strangers_push).await["quarantined"], true);

    server.cli("webhook trust a --no-allow-unnamed").await.ok();
    assert_eq!(deliver(release).await["quarantined"], true);

    let cairn = server.cli("webhook create a --source cairn --allow-unnamed");
    cairn.await.fails(1, "only a forge's webhook");
}

#[tokio::test]
async fn a_github_advisory_which_names_nobody_can_be_allowed_too() {
    let server = Server::start().await;
    let trust = json!({"logins": ["ada"], "allow_unnamed": true});
    let settings = json!({"source_type": "github", "trusted_actors": trust});
    let webhook = Webhook::create(&server, &server.vend(json!({})).await, settings).await;
    let mut advisory = json!({"action": "published", "security_advisory": {"summary": "A bug"}});
    assert_eq!(
        webhook.deliver("security_advisory", advisory.clone()).await["created"],
        1
    );
    advisory["sender"] = json!({"id": 7});
    assert_eq!(
        webhook.deliver("security_advisory", advisory).await["quarantined"],
        true
    );
}
