//! Deliveries as their providers make them.

use std::{fs, process::Stdio};

use tokio::process::Command;

use super::*;
use crate::harness::gitea::{Gitea, free_port};

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

async fn with_secret(server: &Server, endpoint: &Endpoint, source: &str, secret: &str) -> Webhook {
    let made = Webhook::create(
        server,
        endpoint,
        json!({"source_type": source, "signing_secret": secret}),
    )
    .await;
    Webhook {
        secret: secret.into(),
        ..made
    }
}

#[tokio::test]
#[ignore = "needs node, python"]
async fn what_the_providers_sdks_sign_verifies_and_anything_else_is_refused_and_counted() {
    let node = outside::script("sign.mjs");
    let python = outside::script("sign.py");
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let secret = "whsec_c2lnbmluZyBzZWNyZXQgZm9yIHRlc3Rz";
    let wrong = "whsec_YW5vdGhlciBzZWNyZXQgZW50aXJlbHk=";
    let body = r#"{"id": "evt_1", "event_id": "Ev1", "type": "invoice.paid", "note": "naïve ☃"}"#;
    let asked =
        json!({"body": body, "signings": [[secret, now()], [wrong, now()], [secret, now() - 400]]})
            .to_string();
    let mut signed = serde_json::Map::new();
    for mut signer in [node, python] {
        signed.extend(
            run(&mut signer, asked.as_bytes())
                .await
                .json()
                .as_object()
                .unwrap()
                .clone(),
        );
    }
    assert_eq!(
        signed.keys().collect::<Vec<_>>(),
        ["github", "stripe", "standard", "slack"]
    );

    for (source, headers) in &signed {
        let webhook = with_secret(&server, &endpoint, source, secret).await;
        let post = async |signing: usize, body: &str| {
            let headers = headers[signing]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, value)| (&**name, value.as_str().unwrap()));
            webhook
                .post(&headers.collect::<Vec<_>>(), body.to_owned())
                .await
        };
        let mut refused = vec![
            post(0, &body.replace("paid", "laid")).await,
            post(1, body).await,
            webhook.post(&[], body).await,
        ];
        // GitHub signs no time.
        if source != "github" {
            refused.push(post(2, body).await);
        }
        for reply in &refused {
            reply.refused(401, "unauthorized");
        }
        let row = webhook.get("").await;
        assert_eq!(
            (&row["refusals"][0]["reason"], &row["refusals"][0]["count"]),
            (&json!("unauthorized"), &json!(refused.len()))
        );
        assert!(row.get("last_delivery_at").is_none());

        assert_eq!(
            post(0, body).await.status,
            if source == "slack" { 200 } else { 202 }
        );
        let event = server.get("/events?limit=1").await["events"][0].take();
        assert_eq!(
            (&event["provider"], &event["verified"]),
            (&json!(source), &json!(true))
        );
    }
}

#[tokio::test]
async fn handshakes_make_no_todo_and_each_sender_gets_the_answer_it_wants() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let slack = with_secret(&server, &endpoint, "slack", "s3cret").await;
    let from_slack = async |body: &str| {
        let time = now().to_string();
        let signature = format!("v0={}", hmac_hex("s3cret", format!("v0:{time}:{body}")));
        slack
            .post(
                &[
                    ("x-slack-request-timestamp", &time),
                    ("x-slack-signature", &signature),
                ],
                body.to_owned(),
            )
            .await
    };
    let challenge = r#"{"type":"url_verification","challenge":"say this"}"#;
    slack
        .post(&[], challenge)
        .await
        .refused(401, "unauthorized");
    assert_eq!(
        from_slack(challenge).await.ok(),
        json!({"challenge": "say this"})
    );
    let check = slack
        .post(
            &[("content-type", "application/x-www-form-urlencoded")],
            "ssl_check=1&token=t",
        )
        .await;
    assert_eq!(
        (
            check.status,
            check.text.as_str(),
            server.db.count("events").await
        ),
        (200, "", 0)
    );

    let github = Webhook::github(&server, &endpoint).await;
    github
        .post(&[("x-github-event", "ping")], "{}")
        .await
        .refused(401, "unauthorized");
    assert_eq!(
        github
            .deliver("ping", json!({"sender": {"login": "eve"}}))
            .await["dropped"],
        true
    );
    assert!(todos(&endpoint).await.is_empty());

    let event = from_slack(r#"{"event_id":"Ev1","event":{"type":"app_mention"}}"#).await;
    assert_eq!((event.status, event.text.as_str()), (200, ""));
    let body = json!({"type": "Issue", "webhookTimestamp": now() * 1000}).to_string();
    let linear = with_secret(&server, &endpoint, "linear", "s3cret").await;
    let answer = linear
        .post(&[("linear-signature", &hmac_hex("s3cret", &body))], body)
        .await;
    assert_eq!(
        (
            answer.status,
            &answer.json["created"],
            todos(&endpoint).await.len()
        ),
        (200, &json!(1), 2)
    );
}

#[tokio::test]
async fn linears_retries_verify_for_eight_hours_and_one_body_makes_one_todo() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let linear = with_secret(&server, &endpoint, "linear", "s3cret").await;
    let body = json!({"type": "Issue", "webhookTimestamp": now() * 1000}).to_string();
    let signature = hmac_hex("s3cret", &body);
    let send_as = async |id: &str| {
        let headers = [("linear-signature", &*signature), ("linear-delivery", id)];
        linear.post(&headers, body.clone()).await
    };
    assert_eq!(send_as("first").await.ok()["created"], 1);
    let claim = endpoint.ok("claim_next", json!({})).await;
    endpoint
        .ok("complete", json!({"id": claim["todo"]["id"]}))
        .await;

    server.advance(7 * 3600 + 60).await;
    assert_eq!(send_as("second").await.ok()["created"], 0);
    server.advance(3600).await;
    send_as("third").await.refused(401, "unauthorized");
}

#[tokio::test]
async fn a_well_known_senders_retry_makes_no_second_todo_on_a_generic_webhook() {
    let server = Server::start().await;
    let webhook = Webhook::vended(&server, &server.vend(json!({})).await);
    for header in ["x-shopify-webhook-id", "x-amz-sns-message-id", "svix-id"] {
        for (attempt, created) in [(1, 1), (2, 0)] {
            let body = json!({"attempt": attempt}).to_string();
            let answer = webhook.post(&[(header, header)], body).await.ok();
            assert_eq!(answer["created"], created, "{header}");
        }
    }
}

#[tokio::test]
async fn an_issues_invisible_text_is_not_in_its_work_order() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::github(&server, &endpoint).await;
    let action = json!({"queue": "inbox", "work_order": true});
    webhook
        .set_rules(json!([rule("all", "true", action)]))
        .await;
    let mut opened = issue("opened", 1, "ada", &[]);
    opened["issue"]["title"] = "Fix\u{e0072}\u{e006d} it".into();
    webhook.deliver("issues", opened).await;
    let claim = endpoint.ok("claim_next", json!({})).await;
    assert_eq!(claim["todo"]["work_order"]["subject"]["title"], "Fix it");
}

#[tokio::test]
async fn gitlab_and_cairn_deliveries_meet_the_gate_by_their_own_fields() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let create = |source, trust| {
        Webhook::create(
            &server,
            &endpoint,
            json!({"source_type": source, "trusted_actors": trust}),
        )
    };
    let gitlab = create("gitlab", json!({"logins": ["ada"]})).await;
    let cairn = create("cairn", json!({"actor_ids": ["ada"]})).await;
    for (actor, by_login, by_id) in [("ada", 1, 1), ("ADA", 1, 0), ("eve", 0, 0)] {
        let push = json!({"object_kind": "push", "user_username": actor}).to_string();
        let answer = gitlab
            .post(&[("x-gitlab-token", &gitlab.secret)], push)
            .await
            .ok();
        assert_eq!(answer["created"], by_login, "{actor}");
        assert!(
            !gitlab
                .event(&answer)
                .await
                .to_string()
                .contains(&gitlab.secret)
        );

        let body =
            json!({"event_id": actor, "created_at": jiff::Timestamp::now(), "data": {"actor_id": actor}}).to_string();
        let signature = format!("sha256={}", hmac_hex(&cairn.secret, &body));
        assert_eq!(
            cairn
                .post(&[("x-cairn-signature", &signature)], body)
                .await
                .ok()["created"],
            by_id,
            "{actor}"
        );
    }
}

#[tokio::test]
async fn forged_deliveries_use_up_neither_the_senders_rate_nor_its_delivery_id() {
    let server = Server::with(&[("WEBHOOK_RATE_RPS", "1")]).await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    let forger = Webhook {
        secret: "guess".into(),
        ..webhook.clone()
    };
    let body = issue("opened", 1, "ada", &[]).to_string();
    for _ in 0..20 {
        forger
            .signed("d", "issues", &body)
            .await
            .refused(401, "unauthorized");
    }
    assert_eq!(
        webhook.signed("d", "issues", &body).await.ok()["created"],
        1
    );
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn a_real_gitea_delivers_an_issue_as_json_and_as_a_form() {
    let gitea = Gitea::start().await;
    let server = Server::start().await;
    let mut endpoints = Vec::new();
    for content_type in ["json", "form"] {
        let endpoint = server.vend(json!({})).await;
        let settings =
            json!({"source_type": "gitea", "trusted_actors": {"logins": ["ada"], "match": "both"}});
        let webhook = Webhook::create(&server, &endpoint, settings).await;
        let rules = json!({
            "rules": [rule("issues", ".issue", json!({"queue": "inbox"}))],
            "default_action": {"drop": true},
        });
        webhook.api("PUT /rules", rules).await.ok();
        gitea
            .add_webhook(&webhook.url, &webhook.secret, content_type)
            .await;
        endpoints.push(endpoint);
    }
    let issue = json!({"title": "Sums & totals are 1% off", "body": "a+b = c"});
    gitea.api("POST /repos/ada/app/issues", issue).await;
    for endpoint in endpoints {
        let todo = endpoint.ok("claim_next", json!({"wait_seconds": 30})).await["todo"].take();
        assert_eq!(
            todo["title"],
            "Issue #1 opened in ada/app — Sums & totals are 1% off"
        );
        assert_eq!(todo["payload"]["issue"]["body"], "a+b = c");
    }
    let forms =
        "events WHERE event_type = 'issues' AND content_type = 'application/x-www-form-urlencoded'";
    assert_eq!(server.db.count(forms).await, 1);
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn the_strictest_gate_holds_none_of_a_maintainers_work_on_a_real_gitea() {
    let gitea = Gitea::start().await;
    let server = Server::start().await;
    let settings =
        json!({"source_type": "gitea", "trusted_actors": {"logins": ["ada"], "match": "both"}});
    let webhook = Webhook::create(&server, &server.vend(json!({})).await, settings).await;
    gitea
        .add_webhook(&webhook.url, &webhook.secret, "json")
        .await;
    let post = async |path: &str, body: Value| {
        gitea
            .api(&format!("POST /repos/ada/app/{path}"), body)
            .await
    };

    let milestone = post("milestones", json!({"title": "v1"})).await;
    post(
        "issues",
        json!({"title": "Sums", "assignees": ["ada"], "milestone": milestone["id"]}),
    )
    .await;
    post("issues/1/comments", json!({"body": "Still so"})).await;
    post("branches", json!({"new_branch_name": "fix"})).await;
    let commit = gitea.commit("fix", "first").await;
    post(
        "pulls",
        json!({"title": "Fix sums", "head": "fix", "base": "main"}),
    )
    .await;
    post(
        "pulls/2/reviews",
        json!({"event": "COMMENT", "body": "Fine"}),
    )
    .await;
    post(
        &format!("statuses/{commit}"),
        json!({"state": "success", "context": "ci"}),
    )
    .await;
    post("releases", json!({"tag_name": "v1", "body": "Notes"})).await;

    for kind in [
        "issues",
        "issue_comment",
        "push",
        "pull_request",
        "pull_request_comment",
        "status",
        "release",
    ] {
        let events = format!("events WHERE event_type = '{kind}'");
        let arrived = async || (server.db.count(&events).await > 0).then_some(());
        eventually(kind, arrived).await;
    }
    assert_eq!(
        server
            .db
            .count("events WHERE disposition <> 'routed'")
            .await,
        0
    );
}

#[tokio::test]
#[ignore = "needs prometheus-alertmanager"]
async fn a_real_alertmanager_delivers_an_alert() {
    let program = outside::program("prometheus-alertmanager");
    let server = Server::start().await;
    let port = free_port();
    let endpoint = server.vend(json!({})).await;
    let config = json!({
        "route": {"receiver": "switchboard", "group_wait": "0s"},
        "receivers": [{"name": "switchboard", "webhook_configs": [{"url": endpoint.ingest_url}]}],
    });
    fs::write(server.home().join("alerts.yml"), config.to_string()).unwrap();
    let mut command = Command::new(program);
    command.args([
        "--config.file=alerts.yml",
        "--storage.path=alerts",
        "--cluster.listen-address=",
    ]);
    command
        .arg(format!("--web.listen-address=127.0.0.1:{port}"))
        .env_clear()
        .current_dir(server.home());
    let mut running = command
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let alerts = json!([{"labels": {"alertname": "DiskFull"}, "annotations": {"summary": "db-1 has 2% left"}}]);
    let fire = async || {
        server
            .http
            .post(format!("http://127.0.0.1:{port}/api/v2/alerts"))
            .json(&alerts)
            .send()
            .await
            .ok()
    };
    assert_eq!(
        eventually("Alertmanager listening", fire).await.status(),
        200
    );
    assert_eq!(
        endpoint.ok("claim_next", json!({"wait_seconds": 30})).await["todo"]["title"],
        "Alert DiskFull firing — db-1 has 2% left"
    );
    running.kill().await.unwrap();
}
