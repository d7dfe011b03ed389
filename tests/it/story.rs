//! A subject's story, through the API and the CLI.

use crate::{
    forges::stub::{Sender, connected_server, issue_opened},
    harness::*,
};

const STORY: &str = "/story?subject=acme/app%231";

fn issue_event(action: &str, sender: &str) -> Value {
    let mut payload = issue_opened("acme/app", 1);
    payload["action"] = json!(action);
    payload["sender"]["login"] = json!(sender);
    payload
}

async fn push(server: &Server, endpoint: &Endpoint, subject: &str) -> String {
    let line = format!("POST /endpoints/{}/todos", endpoint.slug);
    let todo = json!({"title": unique(), "subject": subject});
    text(&server.api(&line, todo).await.ok()["id"])
}

#[tokio::test]
async fn a_story_tells_what_was_dropped_held_superseded_refused_and_staged() {
    let server = connected_server().await;
    let terms = json!({"verbs": ["todo", "add_comment"], "needs_approval": ["add_comment"]});
    let endpoint = server.vend(terms).await;
    let sender = Sender::create(&server, &endpoint).await;
    sender.link(&server, &["acme/app"]).await.ok();
    let rules = json!({"rules": [
        {"id": "quiet", "expr": r#".payload.action == "edited""#, "action": {"drop": true}},
        {"id": "work", "expr": "true", "action": {"queue": "inbox", "supersede": "waiting"}},
    ]});
    server
        .api(&format!("PUT /webhooks/{}/rules", sender.id), rules)
        .await
        .ok();

    sender.open_issue("acme/app", 1).await;
    sender.open_issue("acme/app", 2).await;
    sender
        .deliver("issues", &issue_event("edited", "ada"))
        .await;
    sender
        .deliver("issues", &issue_event("reopened", "mallory"))
        .await;
    let id = sender
        .deliver("issues", &issue_event("reopened", "ada"))
        .await["id"]
        .take();
    let claimed = endpoint
        .ok("claim", json!({"id": id, "delegate": true}))
        .await;
    let run = endpoint.with_token(&text(&claimed["todo_token"]));
    run.refused("list_webhooks", json!({}), "forbidden").await;
    run.ok("add_comment", json!({"id": id, "body": "Hello"}))
        .await;
    run.ok("complete", json!({"id": id})).await;

    let story = eventually("the refusal in the story", async || {
        let story = server.get(STORY).await;
        let has_refusal = story["chapters"][3]["todos"][0]["refusals"][0].is_object();
        has_refusal.then_some(story)
    })
    .await;
    let chapters = &story["chapters"];
    assert_eq!(
        texts(chapters, "fate"),
        ["routed", "dropped", "held", "routed"]
    );
    assert_eq!(chapters[0]["todos"][0]["superseded_by"], id);
    assert!(text(&chapters[1]["decision"]).contains("quiet"));
    assert!(text(&chapters[2]["decision"]).contains("mallory"));
    let worked = &chapters[3]["todos"][0];
    assert_eq!(worked["refusals"][0]["verb"], "list_webhooks");
    assert_eq!(worked["attempts"][0]["outcome"], "completed");
    assert_eq!(worked["actions"][0]["state"], "awaiting_approval");

    let printed = server
        .cli("story https://git.example.com/Acme/App/issues/1")
        .await
        .ok();
    for words in [
        "superseded",
        "dropped",
        "held",
        "Refused: list_webhooks",
        "awaiting_approval",
    ] {
        assert!(printed.contains(words), "{words} is not in {printed}");
    }
    let recent = server.get("/subjects").await;
    assert_eq!(
        texts(&recent["subjects"], "subject"),
        ["acme/app#1", "acme/app#2"]
    );
    let stranger = server.another_owner().await;
    assert_eq!(stranger.get(STORY).await["chapters"], json!([]));
}

#[tokio::test]
async fn a_story_says_why_a_ready_todo_is_not_claimed() {
    let server = Server::start().await;
    let endpoint = server
        .cli("endpoint vend frugal --budget 1/1h --json")
        .await
        .json();
    let endpoint = Endpoint::of(&endpoint, client());
    let standing = async || text(&server.get(STORY).await["chapters"][0]["todos"][0]["standing"]);
    let other = push(&server, &endpoint, "another").await;
    push(&server, &endpoint, "acme/app#1").await;
    assert!(standing().await.contains("no agent is listening"));

    endpoint.ok("claim", json!({"id": other})).await;
    endpoint.ok("complete", json!({"id": other})).await;
    assert!(standing().await.contains("has spent its budget"));

    server
        .api("POST /queues/inbox/pause", json!({"reason": "a release"}))
        .await
        .ok();
    assert!(standing().await.contains("is paused: a release"));
}

#[tokio::test]
async fn a_long_story_is_told_from_its_end_and_a_blank_subject_is_refused() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(push(&server, &endpoint, "acme/app#1").await);
    }
    let first_todo = |story: &Value| text(&story["chapters"][0]["todos"][0]["id"]);
    let end = server.get(&format!("{STORY}&limit=2")).await;
    assert_eq!(first_todo(&end), ids[1]);
    let cursor = text(&end["next_cursor"]);
    let start = server
        .get(&format!("{STORY}&limit=2&cursor={cursor}"))
        .await;
    assert_eq!(first_todo(&start), ids[0]);
    assert!(start["next_cursor"].is_null());

    let blank = server.api("GET /story?subject=", Value::Null).await;
    blank.refused(400, "subject");
}

#[tokio::test]
async fn a_story_counts_the_duplicates_that_were_ignored() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let rules = json!({"rules": [
        {"expr": "true", "action": {"queue": "inbox", "subject": ".payload.about"}},
    ]});
    let line = format!("PUT /webhooks/{}/rules", endpoint.webhook_id);
    server.api(&line, rules).await.ok();
    for _ in 0..3 {
        let delivery = client()
            .post(&endpoint.ingest_url)
            .header("x-delivery-id", "one");
        send(delivery.json(&json!({"about": "acme/app#1"})))
            .await
            .ok();
    }
    let chapters = server.get(STORY).await["chapters"].take();
    assert_eq!(texts(&chapters, "fate"), ["routed"]);
    assert_eq!(chapters[0]["duplicates"], 2);
}
