use std::{fs, path::Path};

use super::{Source::*, *};

fn forge(header: &str, kind: &str, mut payload: Value) -> Request {
    payload["repository"] = json!({"full_name": "acme/app"});
    Request::json(payload).with(header, kind)
}

/// Deliveries of every source, each with the title it should get.
#[rustfmt::skip]
pub fn examples() -> Vec<(Source, Request, &'static str)> {
    let github = |kind, payload| forge("X-GitHub-Event", kind, payload);
    let gitea = |kind, payload| forge("X-Gitea-Event", kind, payload);
    let gitlab = |kind: &str, mut payload: Value| {
        payload["object_kind"] = kind.into();
        payload["project"] = json!({"path_with_namespace": "acme/app"});
        Request::json(payload)
    };
    let pr = json!({"number": 7, "title": "Tidy the parser", "merged": true});
    let mr = json!({"iid": 7, "title": "Tidy the parser", "action": "open"});
    let plain = Request::json;
    vec![
        (Github, github("pull_request", json!({"action": "opened", "pull_request": pr})),
            "PR #7 opened in acme/app — Tidy the parser"),
        (Github, github("pull_request", json!({"action": "closed", "pull_request": pr})),
            "PR #7 merged in acme/app — Tidy the parser"),
        (Github, github("issues", json!({"action": "labeled", "issue": {"number": 41, "title": "Slow\nstart"}})),
            "Issue #41 labeled in acme/app — Slow start"),
        (Github, github("issue_comment", json!({"action": "created", "issue": {"number": 7, "pull_request": {}}})),
            "Comment created on PR #7 in acme/app"),
        (Github, github("pull_request_review",
            json!({"action": "submitted", "review": {"state": "approved"}, "pull_request": pr})),
            "Review approved on PR #7 in acme/app — Tidy the parser"),
        (Github, github("push", json!({"ref": "refs/heads/main", "head_commit": {"message": "Fix it\n\nWhy."}})),
            "Push to main in acme/app — Fix it"),
        (Github, github("push", json!({"ref": "refs/tags/v1", "after": "0000000"})), "Tag v1 deleted in acme/app"),
        (Github, github("workflow_run",
            json!({"workflow_run": {"name": "CI", "conclusion": "failure", "head_branch": "main"}})),
            "Workflow CI failure on main in acme/app"),
        (Github, github("status", json!({"sha": "0123456789", "context": "lint", "state": "error"})),
            "Status lint error on 0123456 in acme/app"),
        (Github, github("star", json!({})), "github star in acme/app"),
        (Gitea, gitea("pull_request_rejected", json!({"action": "reviewed", "pull_request": pr})),
            "Review changes_requested on PR #7 in acme/app — Tidy the parser"),
        (Gitlab, gitlab("merge_request", json!({"object_attributes": mr})),
            "MR !7 opened in acme/app — Tidy the parser"),
        (Gitlab, gitlab("issue", json!({"object_attributes": {"iid": 41, "action": "close"}})),
            "Issue #41 closed in acme/app"),
        (Gitlab, gitlab("note", json!({"merge_request": mr})), "Comment on MR !7 in acme/app — Tidy the parser"),
        (Gitlab, gitlab("push",
            json!({"ref": "refs/heads/main", "after": "b", "commits": [{"id": "a"}, {"id": "b", "message": "Fix"}]})),
            "Push to main in acme/app — Fix"),
        (Gitlab, gitlab("pipeline", json!({"object_attributes": {"id": 9, "status": "failed", "ref": "main"}})),
            "Pipeline #9 failed on main in acme/app"),
        (Stripe, plain(json!({"type": "charge.failed", "livemode": false,
            "data": {"object": {"id": "ch_1", "failure_message": "Card expired"}}})),
            "stripe charge.failed for ch_1 in test mode — Card expired"),
        (Slack, plain(json!({"event": {"type": "app_mention", "user": "U1", "channel": "C1", "text": "ship it"}})),
            "slack app_mention from U1 in C1 — ship it"),
        (Slack, plain(json!({"command": "/deploy", "user_name": "ada", "channel_name": "ops", "text": "api"})),
            "slack /deploy from ada in ops — api"),
        (Standard, plain(json!({"type": "user.created", "data": {"id": "u_1"}})), "standard user.created — u_1"),
        (Linear, plain(json!({"type": "Issue", "action": "create", "data": {"identifier": "ENG-4", "title": "Slow"}})),
            "Issue ENG-4 created — Slow"),
        (Linear, plain(json!({"type": "Comment", "action": "create",
            "data": {"issue": {"identifier": "ENG-4", "title": "Slow"}}})),
            "Comment created on ENG-4 — Slow"),
        (Sentry, plain(json!({"action": "created",
            "data": {"issue": {"shortId": "API-3", "title": "KeyError", "project": {"slug": "api"}}}}))
            .with("Sentry-Hook-Resource", "issue"),
            "sentry issue API-3 created in api — KeyError"),
        (Cairn, plain(json!({"kind": "artifact.created", "data": {"title": "Port it"}})),
            "cairn artifact.created — Port it"),
        (Generic, github("pull_request", json!({"action": "opened", "pull_request": pr})),
            "PR #7 opened in acme/app — Tidy the parser"),
        (Generic, plain(json!({"title": " \u{0}", "summary": 4, "message": "Disk\u{1b}full"})), "Disk full"),
        (Telemetry, plain(json!({"status": "firing", "commonLabels": {"alertname": "HighLatency"},
            "commonAnnotations": {"summary": "p99 over 2 s"}})),
            "Alert HighLatency firing — p99 over 2 s"),
        (Generic, plain(json!({"title": "Fix\u{e0072}\u{e006d} th\u{200b}is"})), "Fix this"),
        (Generic, plain(json!({"title": "\u{200b}", "text": "Disk full"})), "Disk full"),
        (Hmac, plain(json!({"event": {"event_type": "incident.triggered",
            "data": {"title": "Disk full", "service": {"summary": "API"}}}})),
            "incident.triggered in API — Disk full"),
        (Generic, plain(json!({"event": {"data": {"title": "Disk full"}}})), "Disk full"),
        (Hmac, plain(json!({"webhookEvent": "jira:issue_created", "issue": {"key": "OPS-1", "fields": {"summary": "Slow"}}})),
            "jira:issue_created OPS-1 — Slow"),
        (Linear, plain(json!({"type": "AgentSessionEvent", "action": "created",
            "agentSession": {"issue": {"identifier": "ENG-4", "title": "Slow", "team": {"name": "Platform"}}}})),
            "Agent session created on ENG-4 in Platform — Slow"),
        (Generic, plain(json!([1, 2])), "generic delivery"),
    ]
}

#[test]
fn titles_say_what_happened_and_where() {
    for (source, request, title) in examples() {
        assert_eq!(request.identify(source).title, title);
    }
}

#[test]
fn a_long_title_loses_only_its_free_text() {
    let issue = json!({"action": "opened", "issue": {"number": 1, "title": "é".repeat(500)}});
    let title = forge("X-GitHub-Event", "issues", issue)
        .identify(Github)
        .title;
    assert!(
        title.starts_with("Issue #1 opened in acme/app — é") && title.ends_with("é…"),
        "{title}"
    );
    assert_eq!(title.chars().count(), 200);
}

#[test]
fn each_source_finds_its_delivery_id_and_kind() {
    let payload = json!({"id": "i", "event_id": "e", "type": "t", "kind": "k", "object_kind": "o"});
    let long = "x".repeat(257);
    for (source, headers, id, kind) in [
        (
            Github,
            vec![("X-GitHub-Delivery", "d"), ("X-GitHub-Event", "push")],
            Some("d"),
            Some("push"),
        ),
        (
            Gitea,
            vec![("X-Forgejo-Delivery", "d"), ("X-Forgejo-Event", "push")],
            Some("d"),
            Some("push"),
        ),
        (Gitlab, vec![("Idempotency-Key", "d")], Some("d"), Some("o")),
        (Gitlab, vec![("X-Gitlab-Event-UUID", "d")], None, Some("o")),
        (Stripe, vec![], Some("i"), Some("t")),
        (Slack, vec![], Some("e"), Some("t")),
        (Standard, vec![("svix-id", "d")], Some("d"), Some("t")),
        (Linear, vec![("Linear-Delivery", "d")], Some("d"), Some("t")),
        (
            Sentry,
            vec![("Request-ID", "d"), ("Sentry-Hook-Resource", "error")],
            None,
            Some("error"),
        ),
        (Cairn, vec![], Some("e"), Some("k")),
        (Generic, vec![], None, None),
        (
            Generic,
            vec![("X-Shopify-Webhook-Id", "d")],
            Some("d"),
            None,
        ),
        (
            Generic,
            vec![("x-amz-sns-message-id", "d")],
            Some("d"),
            None,
        ),
        (Generic, vec![("svix-id", "d")], Some("d"), None),
        (
            Generic,
            vec![("Ce-Source", "/jobs"), ("Ce-Id", "1")],
            Some("/jobs 1"),
            None,
        ),
        (Generic, vec![("Ce-Id", "1")], None, None),
        (
            Hmac,
            vec![("X-Atlassian-Webhook-Identifier", "d")],
            Some("d"),
            None,
        ),
        (
            Generic,
            vec![
                ("X-Webhook-Id", "d"),
                ("User-Agent", "PagerDuty-Webhook/V3.0"),
            ],
            Some("d"),
            None,
        ),
        (
            Generic,
            vec![("X-Webhook-Id", "the subscription")],
            None,
            None,
        ),
        (
            Generic,
            vec![("X-GitHub-Delivery", "d"), ("X-GitHub-Event", "push")],
            Some("d"),
            Some("push"),
        ),
        (
            Generic,
            vec![("X-Delivery-Id", "d"), ("X-Gitlab-Event", "Push Hook")],
            Some("d"),
            Some("o"),
        ),
        (
            Telemetry,
            vec![("X-Delivery-Id", &long), ("Idempotency-Key", "d")],
            Some("d"),
            None,
        ),
    ] {
        let mut request = Request::json(payload.clone());
        for (name, value) in &headers {
            request = request.with(name, value);
        }
        let found = request.identify(source);
        assert_eq!(
            (found.delivery_id.as_deref(), found.kind.as_deref()),
            (id, kind),
            "{source} {headers:?}"
        );
    }
}

#[test]
fn duplicates_go_by_id_where_there_is_one_but_by_body_for_linear() {
    let bare = Request::json(json!({}));
    let with_id = bare.clone().with("Linear-Delivery", "d");
    assert_eq!(
        with_id.identify(Generic).duplicates,
        DuplicateRule::DeliveryId
    );
    assert_eq!(
        bare.identify(Generic).duplicates,
        DuplicateRule::BodyWhileLive
    );
    assert_eq!(with_id.identify(Linear).duplicates, DuplicateRule::Body);
    assert_eq!(bare.identify(Linear).duplicates, DuplicateRule::Body);
}

#[test]
fn a_handshake_counts_only_on_its_own_source() {
    for (own, request, handshake) in [
        (
            Slack,
            Request::json(json!({"type": "url_verification", "challenge": "c"})),
            Handshake::Challenge("c".into()),
        ),
        (
            Slack,
            Request::json(json!({"ssl_check": "1"})),
            Handshake::Empty,
        ),
        (
            Github,
            forge("X-GitHub-Event", "ping", json!({})),
            Handshake::Ping,
        ),
    ] {
        for &source in Source::VARIANTS {
            assert_eq!(
                source.handshake(&request.delivery()),
                (source == own).then(|| handshake.clone())
            );
        }
    }
}

#[test]
fn an_issue_reads_the_same_from_every_forge() {
    let mut expected = json!({
        "provider": "gitea", "action": "label_updated", "event_type": "issue_label", "repo": "acme/app", "number": 41,
        "title": "Slow", "url": "https://forge.example/41", "state": "open", "author": "sam", "sender": "sam",
        "labels": ["bug"], "label": null, "body_size": 2, "label_event": true, "key": "gitea:acme/app#41",
    });
    let payload = json!({"action": "label_updated", "sender": {"login": "sam"}, "issue": {
        "number": 41, "title": "Slow", "html_url": "https://forge.example/41", "state": "open", "body": "é",
        "user": {"login": "sam"}, "labels": [{"name": "bug"}], "pull_request": null,
    }});
    let mut request = forge("X-Gitea-Event", "issues", payload)
        .with("X-GitHub-Event", "issues")
        .with("X-Gitea-Event-Type", "issue_label")
        .with("X-Gitea-Signature", "«redacted»");
    for source in [Gitea, Generic] {
        assert_eq!(json!(source.issue(&request.delivery())), expected);
    }
    assert_eq!(Stripe.issue(&request.delivery()), None);
    assert_eq!(
        Gitea.issue(
            &request
                .clone()
                .with("X-Gitea-Event", "issue_comment")
                .delivery()
        ),
        None
    );
    let mut pull_request = Value::clone(&request.payload);
    pull_request["issue"]["pull_request"] = json!({});
    request.payload = pull_request.into();
    assert_eq!(Gitea.issue(&request.delivery()), None);

    let request = Request::json(json!({
        "object_kind": "issue", "user": {"id": 3, "username": "sam"}, "project": {"path_with_namespace": "acme/app"},
        "labels": [{"title": "bug"}], "changes": {"labels": {}}, "object_attributes": {
            "iid": 41, "title": "Slow", "url": "https://forge.example/41", "state": "opened", "description": "é",
            "author_id": 3, "action": "update",
        },
    }));
    for (key, value) in [
        ("provider", "gitlab"),
        ("event_type", "issues"),
        ("key", "gitlab:acme/app#41"),
    ] {
        expected[key] = value.into();
    }
    assert_eq!(json!(Gitlab.issue(&request.delivery())), expected);
}

#[test]
fn a_gitlab_work_item_is_an_issue_with_all_that_its_payload_gives() {
    let request = Request::json(json!({
        "object_kind": "work_item",
        "user": {"id": 3, "username": "sam"},
        "assignees": [{"id": 7, "username": "ada"}],
        "changes": {"labels": {"previous": [{"title": "old"}], "current": [{"title": "old"}, {"title": "bug"}]}},
        "object_attributes": {
            "iid": 5, "author_id": 7, "action": "update", "labels": [{"title": "old"}, {"title": "bug"}],
            "url": "https://forge.example/groups/acme/web/-/epics/5",
        },
    }));
    let issue = Gitlab.issue(&request.delivery()).unwrap();
    assert_eq!(issue.author, "ada");
    assert_eq!(issue.label.as_deref(), Some("bug"));
    assert_eq!(issue.labels, ["old", "bug"]);
    assert_eq!(issue.key, "gitlab:acme/web#5");
}

#[test]
fn only_cairn_has_an_artifact_and_what_is_missing_is_null() {
    let request =
        Request::json(json!({"event_id": "e", "data": {"id": "a7", "tags": ["handoff"]}}));
    let artifact = json!(Cairn.artifact(&request.delivery()));
    assert_eq!(
        (&artifact["handle"], &artifact["tags"]),
        (&json!("mcp://cairn/a7"), &json!(["handoff"]))
    );
    assert_eq!(artifact.get("model"), Some(&Value::Null));
    assert_eq!(Generic.artifact(&request.delivery()), None);
}

#[test]
#[ignore = "needs samples"]
fn real_github_payloads_are_titled_and_understood() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/samples/github");
    let folder = fs::read_dir(folder).unwrap();
    let mut samples = 0;
    for path in folder.map(|entry| entry.unwrap().path()).filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    }) {
        let kind = path.file_prefix().unwrap().to_str().unwrap();
        let payload: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let request = Request::json(payload.clone()).with("X-GitHub-Event", kind);
        let identity = request.identify(Github);
        let title = &identity.title;
        assert_eq!(request.identify(Generic), identity);
        assert!(
            payload["repository"]["full_name"]
                .as_str()
                .is_none_or(|repo| title.contains(repo)),
            "{title}"
        );
        assert_eq!(
            title.starts_with("github "),
            ["ping", "star", "installation"].contains(&kind),
            "{title}"
        );
        assert_eq!(
            Github.issue(&request.delivery()).is_some(),
            kind == "issues"
        );
        let authorship = Github.authorship(&request.payload).unwrap();
        assert_eq!(json!(authorship.sender), payload["sender"]["login"]);
        assert_eq!(authorship.doubt, None, "{title}");
        samples += 1;
    }
    assert!(samples > 0);
}
