//! A cancel reaches a command that is running.

use super::*;
use crate::harness::gitea::Gitea;

/// The arguments of a heartbeat with the longest wait.
fn waiting_heartbeat(id: &str) -> Value {
    json!({"id": id, "wait_seconds": 50})
}

/// Waits until the attempt has had a heartbeat, which the server is then holding.
async fn wait_for_heartbeat(fixture: &Fixture, id: &str) {
    eventually("a heartbeat", async || {
        let todo = fixture.server.get(&format!("/todos/{id}")).await;
        todo["attempts"][0]["last_heartbeat_at"].as_str().map(drop)
    })
    .await;
}

async fn cancel(server: &Server, id: &str) {
    let line = format!("POST /todos/{id}/cancel");
    server.api(&line, json!({})).await.ok();
}

#[tokio::test]
async fn a_waiting_heartbeat_is_refused_as_soon_as_its_todo_is_canceled_on_any_node() {
    let fixture = Fixture::new().await;
    let other_node = fixture.server.another_node().await;
    let id = fixture.add_todo().await;
    fixture.endpoint.ok("claim", json!({"id": id})).await;

    // A heartbeat that was not woken would succeed, after its wait.
    let heartbeat = fixture
        .endpoint
        .refused("heartbeat", waiting_heartbeat(&id), "conflict");
    let (refusal, ()) = tokio::join!(heartbeat, async {
        wait_for_heartbeat(&fixture, &id).await;
        cancel(&other_node, &id).await;
    });
    assert!(refusal.contains("canceled"), "{refusal}");
}

#[tokio::test]
async fn a_waiting_heartbeat_hears_of_a_revocation() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    fixture.endpoint.ok("claim", json!({"id": id})).await;

    let heartbeat = fixture.endpoint.call("heartbeat", waiting_heartbeat(&id));
    let (answer, ()) = tokio::join!(heartbeat, async {
        wait_for_heartbeat(&fixture, &id).await;
        let line = format!("POST /endpoints/{}/revoke", fixture.endpoint.slug);
        fixture.server.api(&line, json!({})).await.ok();
    });
    assert!(answer.is_err(), "{answer:?}");
}

#[tokio::test]
async fn a_waiting_heartbeat_that_hears_nothing_has_renewed_the_lease() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    let claimed = fixture.endpoint.ok("claim", json!({"id": id})).await;
    fixture.server.advance(60).await;
    let arguments = json!({"id": id, "wait_seconds": 1});
    let renewed = fixture.endpoint.ok("heartbeat", arguments).await;
    let gained = seconds_between(&claimed["lease_expires_at"], &renewed["lease_expires_at"]);
    assert!(gained.unwrap() >= 60.0);
}

#[tokio::test]
async fn a_cancel_ends_the_command_and_is_logged_with_or_without_get_todo() {
    let narrow = ["claim_next", "heartbeat", "complete", "fail", "release"];
    for terms in [json!({}), json!({"verbs": narrow})] {
        let fixture = Fixture::with(terms).await;
        let id = fixture.add_todo().await;
        let work = fixture.start("--once --lease-ttl 1h", HANG);
        let pids = fixture.pids(2).await;
        wait_for_heartbeat(&fixture, &id).await;

        cancel(&fixture.server, &id).await;
        assert_eq!(exit_code(work).await, Some(0));
        assert!(fixture.has_cleaned_up(&pids));
        let stderr = fixture.read("stderr");
        let last_note = stderr.lines().last().unwrap();
        assert!(last_note.contains("canceled"), "{stderr}");
        assert!(last_note.ends_with("its command was ended"), "{stderr}");
    }
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn five_quick_pushes_make_one_review_and_closing_the_pull_request_ends_it() {
    let fixture = Fixture::with(json!({"one_per_subject": true})).await;
    let gitea = Gitea::start().await;
    let server = &fixture.server;
    let create = format!("POST /endpoints/{}/webhooks", fixture.endpoint.slug);
    let source = json!({"source_type": "gitea", "trusted_actors": {"logins": ["ada"]}});
    let webhook = server.api(&create, source).await.ok();
    let webhook_id = text(&webhook["webhook_id"]);
    // The delay is long, and the test moves the clock past it.
    let rules = json!({
        "rules": [
            {"expr": r#".forge.event == "pull.closed""#, "action": {"cancel": true}},
            {
                "expr": r#".forge.event | IN("pull.opened", "pull.updated")"#,
                "action": {"queue": "inbox", "delay": "10m", "supersede": "running"},
            },
        ],
        "default_action": {"drop": true},
    });
    server
        .api(&format!("PUT /webhooks/{webhook_id}/rules"), rules)
        .await
        .ok();
    let secret = text(&webhook["signing_secret"]);
    gitea
        .add_webhook(&text(&webhook["ingest_url"]), &secret, "json")
        .await;

    let review = format!("cat >> reviews; {HANG}");
    let _work = fixture.start("--concurrency 2 --lease-ttl 1h --view full", &review);
    let branch = json!({"new_branch_name": "fix"});
    gitea.api("POST /repos/ada/app/branches", branch).await;
    gitea.commit("fix", "start").await;
    let pull = json!({"title": "Fix the totals", "head": "fix", "base": "main"});
    gitea.api("POST /repos/ada/app/pulls", pull).await;
    let mut last_commit = String::new();
    for number in 1..=5 {
        last_commit = gitea.commit("fix", &format!("file-{number}")).await;
    }

    // Gitea sends its deliveries some time later, and may send one for several pushes. It has
    // finished once the review that waits is of the last commit, and every push has arrived.
    eventually("a waiting review of the last commit", async || {
        let pushes = server.get("/events?event_type=push").await;
        let arguments = json!({"state": "pending", "payload_fields": ["pull_request.head.sha"]});
        let waiting = fixture.endpoint.ok("list_todos", arguments).await;
        let [todo] = waiting["todos"].as_array()?.as_slice() else {
            return None;
        };
        let is_of_last = todo["payload"]["pull_request"]["head"]["sha"] == last_commit;
        (is_of_last && pushes["events"].as_array()?.len() >= 6).then_some(())
    })
    .await;
    wait_until_events_stop(server).await;
    server.advance(600).await;
    let pids = fixture.pids(2).await;
    let review: Value = serde_json::from_str(&fixture.read("reviews")).unwrap();
    assert_eq!(review["todo"]["subject"], "ada/app#1");
    assert_eq!(
        review["todo"]["payload"]["pull_request"]["head"]["sha"],
        last_commit
    );

    gitea
        .api("PATCH /repos/ada/app/pulls/1", json!({"state": "closed"}))
        .await;
    fixture
        .wait_for_stderr("was canceled; its command was ended")
        .await;
    assert!(fixture.has_cleaned_up(&pids));
    assert_eq!(fixture.read("reviews").lines().count(), 1);
    let todos = fixture.endpoint.ok("list_todos", json!({})).await;
    let todos = todos["todos"].as_array().unwrap();
    assert!(todos.len() > 1);
    assert!(
        todos.iter().all(|todo| todo["canceled"] == true),
        "{todos:?}"
    );
}

/// Gitea says nothing when its queue of deliveries is empty, so this waits for a lull.
async fn wait_until_events_stop(server: &Server) {
    let mut newest = Value::Null;
    loop {
        let events = server.get("/events?limit=1").await;
        if events["events"][0]["id"] == newest {
            return;
        }
        newest = events["events"][0]["id"].clone();
        tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    }
}
