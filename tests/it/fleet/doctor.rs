use super::{notices::MAY_CALL_LOOPBACK, *};
use crate::accounts::{Browser, Client};

const DAY: i64 = 86_400;

async fn kinds(operator: &Operator) -> Vec<String> {
    texts(&operator.get("/doctor").await["findings"], "kind")
}

async fn healthy(server: &Server) {
    assert_eq!(server.get("/doctor").await["findings"], json!([]));
}

/// Sees `doctor` name one fault, pastes its fix into a shell, and sees it gone.
async fn mend(server: &Server, kind: &str, words: &str) {
    let ran = server.cli("doctor").await;
    assert!(
        ran.code == 1 && ran.stdout.starts_with(kind) && ran.stdout.contains(words),
        "{ran:?}"
    );
    let findings = server.get("/doctor").await["findings"].take();
    assert_eq!(texts(&findings, "kind"), [kind]);
    let for_pages = text(&findings[0]["summary"]) + &text(&findings[0]["advice"]);
    assert!(
        !for_pages.contains("switchboard ") && !for_pages.contains("--"),
        "{for_pages}"
    );

    let fix = ran
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix("Fix: "))
        .unwrap();
    let script = format!("switchboard() {{ \"$0\" \"$@\"; }}; {fix}");
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_switchboard")])
        .env_clear()
        .current_dir(server.home());
    run(
        shell
            .env("HOME", server.home())
            .env("SWITCHBOARD_DATA_DIR", server.home().join("data")),
        b"",
    )
    .await
    .ok();
    healthy(server).await;
}

#[tokio::test]
async fn a_new_or_healthy_installation_has_no_finding_and_sees_none_of_anothers() {
    let server = Server::start().await;
    assert_eq!(
        server.cli("doctor").await.ok(),
        "Nothing needs attention.\n"
    );
    server.vend(json!({"verbs": ["all"], "ttl": "7d"})).await;
    let endpoint = server.vend(json!({})).await;
    server
        .cli(&format!("webhook create {} --source github", endpoint.slug))
        .await
        .ok();
    endpoint.deliver(json!({})).await;
    healthy(&server).await;
    work(&endpoint, "complete").await;

    let other = server.another_owner().await;
    let theirs = other.vend(json!({})).await;
    push(&other, &theirs, "forgotten").await;
    theirs
        .refused("list_webhooks", json!({}), "forbidden")
        .await;
    server.advance(DAY).await;
    assert_eq!(kinds(&other).await, ["nobody_listening", "refused_verbs"]);
    assert_eq!(
        server.cli("doctor --json").await.json()["findings"],
        json!([])
    );
    server
        .cli(&format!("doctor {}", theirs.slug))
        .await
        .fails(1, "no endpoint");
    server
        .cli(&format!("doctor {} --dismiss refused_verbs", theirs.slug))
        .await
        .fails(1, "no endpoint");
    server
        .api(
            &format!("POST /endpoints/{}/dismiss", endpoint.slug),
            json!({"kind": "stalled"}),
        )
        .await
        .refused(400, "cannot");
}

#[tokio::test]
async fn each_way_of_stalling_has_its_own_advice_and_fix() {
    // Each case has a server of its own, so that an earlier case's pause is not a finding.
    let busy = async |terms: Value| {
        let server = Server::start().await;
        let endpoint = server.vend(terms).await;
        push(&server, &endpoint, "one").await;
        push(&server, &endpoint, "two").await;
        (server, endpoint)
    };
    let (server, _) = busy(json!({"queue": "-odd"})).await;
    server.advance(121).await;
    mend(
        &server,
        "nobody_listening",
        "2 unfinished todos, and nothing claimed for 2m",
    )
    .await;

    let (server, deaf) = busy(json!({})).await;
    server.advance(121).await;
    deaf.listen().await.ring().await;
    mend(&server, "stalled", "connected but takes nothing").await;

    let (server, spent) = busy(json!({"stall_after_seconds": 60})).await;
    server.advance(61).await;
    work(&spent, "release").await;
    mend(&server, "stalled", "quota").await;

    let (server, resting) = busy(json!({})).await;
    work(&resting, "release").await;
    server.advance(600).await;
    mend(&server, "stalled", "quota").await;

    // A cap that a hung worker fills would otherwise hide it for ever.
    let (server, hung) = busy(json!({"max_in_flight": 1, "default_lease_ttl_seconds": DAY})).await;
    take(&hung).await;
    server.advance(7201).await;
    assert_eq!(status(&server, &hung).await, "limited");
    mend(&server, "stalled", "seems to hang").await;
    take(&hung).await;
}

#[tokio::test]
async fn dead_letters_are_retried_even_from_a_queue_that_was_dropped() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "endpoint", "queues": ["inbox", "old"], "max_attempts": 1}))
        .await;
    let id = push_to(&server, &endpoint, "old", "work").await;
    work(&endpoint, "fail").await;
    server.advance(DAY).await;
    mend(&server, "dead_letters", "1 dead letter").await;
    work(&endpoint, "fail").await;
    server
        .cli("endpoint edit endpoint --drop-queue old")
        .await
        .ok();
    mend(&server, "dead_letters", "dropped").await;
    assert_eq!(take(&endpoint).await, id);
}

#[tokio::test]
async fn todos_stranded_on_an_endpoint_that_has_ended_are_moved_and_not_lost() {
    let server = Server::start().await;
    let revoked = server.vend(json!({"name": "endpoint"})).await;
    let id = push(&server, &revoked, "work").await;
    server.cli("endpoint revoke endpoint -y").await.ok();
    let successor = server.vend(json!({"name": "endpoint"})).await;
    mend(&server, "stranded_todos", "revoked").await;
    assert_eq!(work(&successor, "complete").await, id);

    let terms = json!({
        "verbs": ["claim_next", "complete"],
        "handoff_to": [successor.slug],
        "default_lease_ttl_seconds": 90,
        "claim_budget": {"claims": 10, "window_seconds": DAY},
        "max_in_flight": 1,
        "payload_view": "brief",
        "max_attempts": 2,
        "stall_after_seconds": 3 * DAY,
    });
    let mut request = terms.clone();
    request["ttl"] = "1d".into();
    request["queues"] = json!(["a", "b"]);
    let expired = server.vend(request).await;
    push_to(&server, &expired, "b", "work").await;
    server.advance(DAY).await;
    mend(&server, "stranded_todos", "expired").await;
    let successor_path = format!("/endpoints/{}-2", expired.slug);
    let vended = server.get(&successor_path).await;
    for (term, value) in terms.as_object().unwrap() {
        assert_eq!(&vended[term], value, "{term}");
    }
    assert!(vended["expires_at"].is_string());
    assert_eq!(
        texts(
            &server.get(&format!("{successor_path}/todos")).await["todos"],
            "state"
        ),
        ["pending"]
    );
}

#[tokio::test]
async fn a_refused_verb_is_reported_until_dismissed_granted_or_old_and_no_fix_grants_it() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "endpoint"})).await;
    let refuse = async |verb: &str| {
        server.advance(1).await;
        endpoint.refused(verb, json!({}), "forbidden").await;
        assert_eq!(kinds(&server).await, ["refused_verbs"]);
    };
    refuse("list_webhooks").await;
    mend(&server, "refused_verbs", "refused list_webhooks").await;
    refuse("list_webhooks").await;
    server.advance(8 * DAY).await;
    healthy(&server).await;

    refuse("list_webhooks").await;
    server
        .cli("endpoint edit endpoint --add-verbs list_webhooks")
        .await
        .ok();
    healthy(&server).await;
}

#[tokio::test]
async fn admin_verbs_that_go_unused_for_a_week_are_dropped_and_those_in_use_stay() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"verbs": ["all", "list_notify_hooks"]}))
        .await;
    endpoint.ok("list_webhooks", json!({})).await;
    server.advance(6 * DAY).await;
    healthy(&server).await;
    server.advance(DAY).await;
    mend(
        &server,
        "unused_admin_verbs",
        "create_webhook, rotate_webhook",
    )
    .await;
    let tools = endpoint.tools().await;
    assert!(
        tools.len() == 11 && tools.contains(&"list_webhooks".into()),
        "{tools:?}"
    );

    server
        .api(
            &format!("POST /endpoints/{}/revoke", endpoint.slug),
            Value::Null,
        )
        .await
        .ok();
    server.vend(json!({"verbs": ["webhook-admin"]})).await;
    server.advance(7 * DAY).await;
    mend(
        &server,
        "unused_admin_verbs",
        "could: webhook-admin. They are all it has",
    )
    .await;
}

#[tokio::test]
async fn a_key_near_its_end_is_renewed() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"ttl": "90d"})).await;
    server.advance(82 * DAY).await;
    healthy(&server).await;
    server.advance(2 * DAY - 60).await;
    mend(&server, "expiring_key", "expires in 6d").await;
    server.advance(7 * DAY).await;
    endpoint.ok("list_todos", json!({})).await;

    server.vend(json!({"ttl": "1h"})).await;
    mend(&server, "expiring_key", "expires in ").await;
}

/// Makes a GitLab webhook, whose secret is sent as it is, and gives its id and a way to deliver.
async fn gitlab(server: &Server) -> (String, impl AsyncFn(&str) -> u16) {
    let endpoint = server.vend(json!({})).await;
    let body =
        json!({"source_type": "gitlab", "signing_secret": "the-right-secret-of-some-length"});
    let made = server
        .api(&format!("POST /endpoints/{}/webhooks", endpoint.slug), body)
        .await
        .ok();
    let url = text(&made["ingest_url"]);
    let deliver = async move |which: &str| {
        let request = client().post(&url).header(
            "x-gitlab-token",
            format!("the-{which}-secret-of-some-length"),
        );
        let issue =
            json!({"object_kind": "issue", "user": {"username": "stranger"}, "n": unique()});
        send(request.header("x-gitlab-event", "Issue Hook").json(&issue))
            .await
            .status
    };
    (text(&made["webhook_id"]), deliver)
}

#[tokio::test]
async fn refused_deliveries_are_reported_until_dismissed_or_one_gets_through() {
    let server = Server::start().await;
    let (id, deliver) = gitlab(&server).await;
    server
        .api(
            &format!("PUT /webhooks/{id}/trusted-actors"),
            json!({"allow_all": true}),
        )
        .await
        .ok();
    assert_eq!(deliver("wrong").await, 401);
    mend(&server, "refused_deliveries", "signatures are wrong").await;

    server.advance(1).await;
    deliver("wrong").await;
    assert_eq!(kinds(&server).await, ["refused_deliveries"]);
    server.advance(1).await;
    assert_eq!(deliver("right").await, 202);
    healthy(&server).await;
}

#[tokio::test]
async fn held_deliveries_are_reported_and_no_fix_lets_a_stranger_in() {
    let server = Server::start().await;
    let (id, deliver) = gitlab(&server).await;
    deliver("right").await;
    mend(
        &server,
        "held_deliveries",
        "holds 1 delivery as untrusted_actor",
    )
    .await;
    assert_eq!(
        (
            server.db.count("todos").await,
            server.db.count("holds").await
        ),
        (0, 1)
    );

    server.advance(1).await;
    deliver("right").await;
    server
        .api(&format!("DELETE /webhooks/{id}"), Value::Null)
        .await
        .ok();
    assert_eq!(kinds(&server).await, ["held_deliveries"]);
    for item in server.get("/quarantine").await["items"].as_array().unwrap() {
        server
            .api(
                &format!("POST /quarantine/{}/discard", item["event_id"]),
                Value::Null,
            )
            .await
            .ok();
    }
    healthy(&server).await;
}

#[tokio::test]
async fn a_rule_is_said_never_to_match_only_after_a_week_and_twenty_deliveries() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let save = async |expr: &str| {
        let rule = |id: &str, expr: &str| json!({"id": id, "expr": expr, "action": {"drop": true}});
        let rules = json!({"rules": [rule("typo", expr), rule("noise", "true")]});
        server
            .api(
                &format!("PUT /webhooks/{}/rules", endpoint.webhook_id),
                rules,
            )
            .await
            .ok();
    };
    let deliver = async |n| {
        for _ in 0..n {
            send(
                client()
                    .post(&endpoint.ingest_url)
                    .json(&json!({"n": unique()})),
            )
            .await
            .ok();
        }
    };
    save(".payload.acton == 1").await;
    deliver(19).await;
    server.advance(7 * DAY).await;
    healthy(&server).await;
    deliver(1).await;
    mend(
        &server,
        "unmatched_rules",
        "1 rule that no delivery has matched in 7d: rule typo.",
    )
    .await;

    server.advance(1).await;
    save(".payload.actoin == 1").await;
    deliver(20).await;
    healthy(&server).await;
    server.advance(7 * DAY).await;
    assert_eq!(kinds(&server).await, ["unmatched_rules"]);
}

#[tokio::test]
async fn a_hook_that_was_disabled_is_enabled_again() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let endpoint = server.vend(json!({})).await;
    // With no route, it answers 404 to everything.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new()).into_future());
    server
        .api(
            &format!("POST /endpoints/{}/hooks", endpoint.slug),
            json!({"url": url}),
        )
        .await
        .ok();
    for _ in 0..10 {
        push(&server, &endpoint, "work").await;
    }
    eventually("the hook disabled", async || kinds(&server).await.pop()).await;
    mend(&server, "disabled_hook", "is disabled").await;
}

#[tokio::test]
async fn a_forgotten_pause_is_reported_once_its_backlog_has_waited_and_its_fix_resumes() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot", "queue": "-odd"})).await;
    server.cli("queue pause -- -odd").await.ok();
    server.advance(DAY).await;
    healthy(&server).await;

    let id = push(&server, &endpoint, "work").await;
    server.advance(7100).await;
    healthy(&server).await;
    server.advance(200).await;
    assert_eq!(kinds(&server).await, ["paused_backlog"]);

    server.cli("doctor bot --dismiss paused_backlog").await.ok();
    server.advance(6 * DAY).await;
    healthy(&server).await;
    server.advance(2 * DAY).await;
    mend(&server, "paused_backlog", "1 todo waiting").await;
    assert_eq!(take(&endpoint).await, id);
}

#[tokio::test]
async fn a_hand_off_target_that_has_ended_is_replaced_by_its_successor_or_dropped() {
    let server = Server::start().await;
    server.vend(json!({"name": "review"})).await;
    server
        .vend(json!({"name": "build", "handoff_to": ["review"]}))
        .await;
    let targets = async || server.get("/endpoints/build").await["handoff_to"].take();

    server.cli("endpoint revoke review -y").await.ok();
    let successor = server.vend(json!({"name": "review", "ttl": "7d"})).await;
    mend(&server, "ended_handoff", "which is revoked").await;
    assert_eq!(targets().await, json!([successor.slug]));

    server.advance(7 * DAY).await;
    mend(&server, "ended_handoff", "which is expired").await;
    assert_eq!(targets().await, json!([]));
}

#[tokio::test]
async fn an_operator_token_near_its_end_is_reported_until_it_has_a_replacement() {
    let server = Server::start().await;
    let request = json!({"name": "-nightly job's", "ttl": "30d"});
    server.api("POST /tokens", request).await.ok();
    server.advance(23 * DAY).await;
    healthy(&server).await;
    server.advance(2 * DAY - 60).await;
    assert_eq!(kinds(&server.another_owner().await).await, [""; 0]);
    mend(&server, "expiring_token", "expires in 5d").await;
    let names = texts(&server.get("/tokens").await, "name");
    assert_eq!(
        names
            .iter()
            .filter(|name| *name == "-nightly job's")
            .count(),
        2
    );
}

#[tokio::test]
async fn an_oauth_login_that_lies_unused_is_reported_until_it_is_used() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let client = Client::register(&server.url).await;
    let api = format!("{}/api", server.url);
    let tokens = client.connect(&browser, &api, &[]).await;
    // An approval whose code has not been redeemed ends in minutes, and is no login.
    client.code(&browser, &api, &[]).await;
    healthy(&server).await;

    server.advance(25 * DAY).await;
    assert_eq!(kinds(&server).await, ["expiring_token"]);
    client.refresh(&tokens).await.ok();
    healthy(&server).await;
}

#[tokio::test]
async fn a_sender_that_an_ended_endpoint_refuses_is_given_one_that_works() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot"})).await;
    server.cli("endpoint revoke bot -y").await.ok();
    let refused = send(client().post(&endpoint.ingest_url).json(&json!({}))).await;
    assert_eq!(refused.status, 410);
    mend(&server, "refused_deliveries", "Its endpoint has ended").await;
    endpoint.deliver(json!({})).await;
}

#[tokio::test]
async fn deliveries_that_a_rule_faulted_on_are_released_once_the_rules_have_changed() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let save = async |rules: Value| {
        let route = format!("PUT /webhooks/{}/rules", endpoint.webhook_id);
        server.api(&route, json!({"rules": rules})).await.ok();
    };
    save(json!([{"id": "faulty", "expr": ".payload.text + 1", "action": {"drop": true}}])).await;
    send(
        client()
            .post(&endpoint.ingest_url)
            .json(&json!({"text": "a"})),
    )
    .await
    .ok();
    let fix = text(&server.get("/doctor").await["findings"][0]["fix"]);
    assert!(fix.contains("--dismiss"), "{fix}");

    server.advance(1).await;
    save(json!([])).await;
    mend(&server, "held_deliveries", "rules have been changed").await;
    take(&endpoint).await;
}

#[tokio::test]
async fn a_low_disk_is_the_first_finding_and_concerns_no_one_endpoint() {
    // No disk has this much room. A node can see only SQLite's disk, so this runs on SQLite always.
    let server = Server::on(None, &[("DISK_RESERVE_MIB", "1000000000")]).await;
    let finding = &server.get("/doctor").await["findings"][0];
    assert_eq!(
        json!([finding["kind"], finding["endpoint"]]),
        json!(["disk_low", ""])
    );
    let ran = server.cli("doctor").await;
    assert!(
        ran.code == 1 && ran.stdout.contains("disk is nearly full"),
        "{ran:?}"
    );
}
