//! The example rules, on the same story from each forge: an issue is opened, labeled and commented
//! on, and then a pull request is opened, pushed to and closed.

use std::fs;

use super::*;
use crate::harness::gitea::Gitea;

const FORGE_RULES: &str = include_str!("../../../examples/forge-rules.json");
const GITHUB_RULES: &str = include_str!("../../../examples/github-rules.json");
const BUILD_LABEL: &str = "agent:build";

/// One endpoint with the example's three queues, and a webhook that has the example's rules.
struct Team {
    endpoint: Endpoint,
    webhook: Webhook,
}

impl Team {
    async fn new(server: &Server, source: &str, maintainer: &str, rules: &str) -> Self {
        let endpoint = server
            .vend(json!({"queues": ["triage", "build", "review"]}))
            .await;
        let trust = json!({"logins": [maintainer], "match": "both"});
        let settings = json!({"source_type": source, "trusted_actors": trust});
        let webhook = Webhook::create(server, &endpoint, settings).await;
        webhook
            .api("PUT /rules", serde_json::from_str(rules).unwrap())
            .await
            .ok();
        Self { endpoint, webhook }
    }

    /// Each todo's queue and subject, and whether it was canceled, oldest first.
    async fn work(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for todo in todos(&self.endpoint).await.iter().rev() {
            let mut line = format!("{} {}", text(&todo["queue"]), text(&todo["subject"]));
            if todo["canceled"] == true {
                line.push_str(" canceled");
            }
            lines.push(line);
        }
        lines
    }

    async fn wait_for(&self, expected: &[String]) {
        let arrived = async || (self.work().await == expected).then_some(());
        eventually(&format!("the todos {expected:?}"), arrived).await;
    }
}

fn expected_work(issue: &str, pull: &str) -> Vec<String> {
    vec![
        format!("triage {issue}"),
        format!("build {issue}"),
        format!("triage {issue}"),
        format!("review {pull} canceled"),
        format!("review {pull} canceled"),
    ]
}

async fn tell_from_github_samples(webhook: &Webhook) {
    for name in [
        "issues.opened",
        "issues.labeled",
        "issue_comment.created",
        "pull_request.opened",
        "push.with-new-branch",
        "pull_request.synchronize",
        "status",
        "pull_request.closed",
    ] {
        let file = outside::sample(&format!("github/{name}.json"));
        let mut payload: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        if name == "issues.labeled" {
            payload["label"]["name"] = BUILD_LABEL.into();
            payload["issue"]["labels"][0]["name"] = BUILD_LABEL.into();
        }
        let kind = name.split('.').next().unwrap();
        let answer = webhook.deliver(kind, payload).await;
        assert_eq!(answer.get("quarantined"), None, "{name}");
    }
}

#[tokio::test]
#[ignore = "needs samples"]
async fn the_forge_rules_route_the_story_from_githubs_samples() {
    let server = Server::start().await;
    let team = Team::new(&server, "github", "Codertocat", FORGE_RULES).await;
    tell_from_github_samples(&team.webhook).await;
    let expected = expected_work("Codertocat/Hello-World#1", "Codertocat/Hello-World#2");
    assert_eq!(team.work().await, expected);
}

#[tokio::test]
#[ignore = "needs samples"]
async fn the_github_rules_make_a_review_for_each_push_and_cancel_nothing() {
    let server = Server::start().await;
    let team = Team::new(&server, "github", "Codertocat", GITHUB_RULES).await;
    tell_from_github_samples(&team.webhook).await;
    let mut expected = expected_work("Codertocat/Hello-World#1", "Codertocat/Hello-World#2");
    expected[3..].fill("review Codertocat/Hello-World#2".into());
    assert_eq!(team.work().await, expected);
}

/// The payloads have the fields that GitLab documents for these events.
#[tokio::test]
async fn the_forge_rules_route_the_story_from_gitlab() {
    let server = Server::start().await;
    let team = Team::new(&server, "gitlab", "ada", FORGE_RULES).await;
    let issue = json!({"iid": 1, "author_id": 5, "title": "Sums", "state": "opened"});
    let merge_request = json!({
        "iid": 2, "author_id": 5, "title": "Fix sums", "state": "opened", "draft": false,
        "source_branch": "fix", "target_branch": "main", "updated_at": "2026-03-02 10:00:00 UTC",
    });
    let change = |kind: &str, object: &Value, action: &str| {
        let mut payload = json!({"object_kind": kind, "object_attributes": object, "labels": []});
        payload["object_attributes"]["action"] = action.into();
        payload
    };
    let mut labeled = change("issue", &issue, "update");
    labeled["labels"] = json!([{"title": BUILD_LABEL}]);
    labeled["changes"] = json!({"labels": {"previous": [], "current": labeled["labels"]}});
    let mut commented = change(
        "note",
        &json!({"author_id": 5, "note": "Still so"}),
        "create",
    );
    commented["issue"] = issue.clone();
    let mut pushed = change("merge_request", &merge_request, "update");
    pushed["object_attributes"]["oldrev"] = "0123abc".into();

    for mut payload in [
        change("issue", &issue, "open"),
        labeled,
        commented,
        change("merge_request", &merge_request, "open"),
        pushed,
        change("merge_request", &merge_request, "close"),
    ] {
        payload["user"] = json!({"id": 5, "username": "ada"});
        payload["project"] = json!({"id": 1, "path_with_namespace": "ada/app"});
        let token = [("x-gitlab-token", team.webhook.secret.as_str())];
        team.webhook.post(&token, payload.to_string()).await.ok();
    }
    assert_eq!(team.work().await, expected_work("ada/app#1", "ada/app!2"));
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn the_forge_rules_route_the_story_from_a_real_gitea() {
    let gitea = Gitea::start().await;
    gitea
        .api(
            "POST /repos/ada/app/branches",
            json!({"new_branch_name": "fix"}),
        )
        .await;
    gitea.commit("fix", "first").await;
    let server = Server::start().await;
    let team = Team::new(&server, "gitea", "ada", FORGE_RULES).await;
    gitea
        .add_webhook(&team.webhook.url, &team.webhook.secret, "json")
        .await;
    let expected = expected_work("ada/app#1", "ada/app#2");
    let open_review = ["review ada/app#2".to_owned()];

    // Gitea sends in the background, so each step waits for its todo.
    gitea
        .api("POST /repos/ada/app/issues", json!({"title": "Sums"}))
        .await;
    team.wait_for(&expected[..1]).await;
    let label = json!({"name": BUILD_LABEL, "color": "#00aabb"});
    let label = gitea.api("POST /repos/ada/app/labels", label).await;
    gitea
        .api(
            "POST /repos/ada/app/issues/1/labels",
            json!({"labels": [label["id"]]}),
        )
        .await;
    team.wait_for(&expected[..2]).await;
    gitea
        .api(
            "POST /repos/ada/app/issues/1/comments",
            json!({"body": "Still so"}),
        )
        .await;
    team.wait_for(&expected[..3]).await;

    let draft = json!({"title": "WIP: Fix sums", "head": "fix", "base": "main"});
    gitea.api("POST /repos/ada/app/pulls", draft).await;
    gitea
        .api("PATCH /repos/ada/app/pulls/2", json!({"title": "Fix sums"}))
        .await;
    team.wait_for(&[&expected[..3], &open_review].concat())
        .await;
    gitea.commit("fix", "second").await;
    team.wait_for(&[&expected[..4], &open_review].concat())
        .await;
    gitea
        .api("PATCH /repos/ada/app/pulls/2", json!({"state": "closed"}))
        .await;
    team.wait_for(&expected).await;
}
