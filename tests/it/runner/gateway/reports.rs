//! The server's side of a run's reports: who may send them, their sums, and the token budget.

use super::*;

const DAY: i64 = 86_400;

/// Makes a todo and claims it. Returns the start of a report on that attempt, and its todo token.
async fn begin_run(server: &Server, endpoint: &Endpoint, subject: Option<&str>) -> (Value, String) {
    let route = format!("POST /endpoints/{}/todos", endpoint.slug);
    let todo = json!({"title": "Disk full", "subject": subject});
    let id = server.api(&route, todo).await.ok()["id"].take();
    let claim = json!({"id": id, "delegate": true});
    let claim = endpoint.ok("claim", claim).await;
    let report = json!({"id": id, "attempt_seq": 1, "lease_token": claim["lease_token"]});
    (report, text(&claim["todo_token"]))
}

/// Adds usage of which `tokens` count towards a limit.
fn using(report: &Value, tokens: i64) -> Value {
    let mut report = report.clone();
    report["usage"] = json!({
        "model": "scripted", "requests": 1, "input_tokens": tokens - 30, "output_tokens": 20,
        "cache_read_tokens": 1_000_000, "cache_write_tokens": 10,
    });
    report
}

async fn complete(endpoint: &Endpoint, report: &Value) {
    let lease = json!({"id": report["id"], "lease_token": report["lease_token"]});
    endpoint.ok("complete", lease).await;
}

async fn post(endpoint: &Endpoint, report: &Value) -> Reply {
    let request = endpoint.http.post(format!("{}/runs", endpoint.url));
    send(request.bearer_auth(&endpoint.token).json(report)).await
}

#[tokio::test]
async fn only_the_holder_of_the_key_and_the_lease_token_may_report() {
    let Rig {
        server, endpoint, ..
    } = &Rig::new().await;
    let other = server.vend(json!({})).await;
    let (report, todo_token) = begin_run(server, endpoint, None).await;
    let mut report = using(&report, 100);
    report["log"] = json!({"offset": 0, "text": "forged"});

    let reply = post(&endpoint.with_token(&todo_token), &report).await;
    reply.refused(403, "todo token");
    post(&other, &report).await.refused(404, "no todo");
    let reply = post(&endpoint.with_token(&other.token), &report).await;
    reply.refused(403, "another endpoint");
    for (field, value, status) in [
        ("lease_token", json!("lt_0"), 409),
        ("attempt_seq", json!(2), 409),
        ("log", json!({"offset": i64::MAX, "text": "a"}), 400),
    ] {
        let mut wrong = report.clone();
        wrong[field] = value;
        assert_eq!(post(endpoint, &wrong).await.status, status, "{field}");
    }
    assert_eq!(server.get("/usage").await["groups"], json!([]));
    assert_eq!(server.db.count("log_pieces").await, 0);
}

#[tokio::test]
async fn a_report_that_is_sent_again_counts_once() {
    let rig = Rig::new().await;
    let (report, _) = begin_run(&rig.server, &rig.endpoint, None).await;
    let mut report = using(&report, 100);
    report["blocked"] = json!(["a.test:443"]);
    for log in ["one\0", "one\0€", "one\0€", "one"] {
        report["log"] = json!({"offset": 0, "text": log});
        post(&rig.endpoint, &report).await.ok();
    }
    assert_eq!(rig.log(&text(&report["id"])).await, "one\0€");
    let history = rig.server.get("/history?action=refused").await;
    assert_eq!(history["entries"][0]["count"], 1);

    let scrape = client().get(format!("{}/metrics", rig.server.url));
    let metrics = send(scrape.bearer_auth("metrics-secret")).await.text;
    for line in [
        "switchboard_model_requests_total 1\n",
        "switchboard_model_tokens_total{kind=\"input\"} 70\n",
        "switchboard_verbs_refused_total{verb=\"gateway\"} 1\n",
    ] {
        assert!(metrics.contains(line), "{line}");
    }
}

#[tokio::test]
async fn a_budget_is_shown_over_its_own_window_and_the_page_over_its_period() {
    let server = Server::start().await;
    let budget = json!({"tokens": 1000, "window_seconds": DAY});
    let endpoint = server.vend(json!({"token_budget": budget})).await;
    let work = async |tokens| {
        let (report, _) = begin_run(&server, &endpoint, None).await;
        post(&endpoint, &using(&report, tokens)).await.ok();
        complete(&endpoint, &report).await;
    };
    work(5000).await;
    let spent = server.get("/usage").await["budgets"][0].take();
    assert!(spent["used"] == 5000 && spent["retry_after_seconds"].is_i64());
    server.advance(10 * DAY).await;
    work(250).await;
    let printed = server.cli("usage").await.ok();
    assert!(printed.contains("250 (25%)"), "{printed}");

    let browser = crate::accounts::Browser::signed_in(&server).await;
    for (path, total) in [("/usage", "<b>250</b>"), ("/usage?days=30", "<b>5,250</b>")] {
        assert!(browser.get(path).await.text.contains(total), "{path}");
    }
}

#[tokio::test]
async fn usage_is_summed_by_endpoint_subject_and_day_and_outlasts_its_todos() {
    let server = Server::start().await;
    let small = server.vend(json!({"name": "small"})).await;
    let large = server.vend(json!({"name": "large"})).await;
    let work = async |endpoint: &Endpoint, subject, tokens| {
        let (report, _) = begin_run(&server, endpoint, subject).await;
        post(endpoint, &using(&report, tokens)).await.ok();
        complete(endpoint, &report).await;
    };
    work(&small, Some("acme/app#1"), 130).await;
    server.advance(100 * DAY).await;
    let no_todos = async || (server.db.count("todos").await == 0).then_some(());
    eventually("the todo forgotten", no_todos).await;
    work(&large, Some("acme/app#1"), 2030).await;
    work(&large, None, 1030).await;

    let inputs = async |query: &str| {
        let sums = server.get(&format!("/usage?{query}")).await;
        let groups = sums["groups"].as_array().unwrap().iter();
        groups
            .map(|group| group["input_tokens"].as_i64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(inputs("").await, [3000, 100]);
    assert_eq!(inputs("by=subject").await, [2100, 1000]);
    assert_eq!(inputs("by=day").await, [100, 3000]);
    assert_eq!(inputs("since=7d").await, [3000]);
    assert_eq!(inputs("endpoint=small").await, [100]);
    let stranger = server.another_owner().await;
    assert_eq!(stranger.get("/usage").await["groups"], json!([]));

    let table = server.cli("usage --by Subject --since 1y").await.ok();
    let words: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(words, ["Total", "3", "3100", "60", "3000000", "30"]);
    server
        .cli("usage --endpoint nobody")
        .await
        .fails(1, "nobody");

    server.advance(301 * DAY).await;
    let is_forgotten = async || (inputs("").await == [3000]).then_some(());
    eventually("the oldest usage forgotten", is_forgotten).await;
}

#[tokio::test]
async fn a_spent_token_budget_stops_claims_until_enough_has_left_its_window() {
    let rig = Rig::new().await;
    let Rig {
        server, endpoint, ..
    } = &rig;
    let edit = format!("endpoint edit {} --token-budget 1000/1d", endpoint.slug);
    server.cli(&edit).await.ok();
    let (first, _) = begin_run(server, endpoint, None).await;
    post(endpoint, &using(&first, 600)).await.ok();
    complete(endpoint, &first).await;

    server.advance(DAY / 2).await;
    let (second, _) = begin_run(server, endpoint, None).await;
    post(endpoint, &using(&second, 400)).await.ok();
    complete(endpoint, &second).await;

    let id = rig.add_todo().await;
    let next = endpoint.ok("claim_next", json!({})).await;
    assert_eq!(next["reason"], "budget");
    let wait = next["retry_after_seconds"].as_i64().unwrap();
    assert!((DAY / 2 - 60..=DAY / 2 + 1).contains(&wait), "{wait}");
    let refusal = endpoint
        .refused("claim", json!({"id": id}), "conflict")
        .await;
    assert!(refusal.contains("token budget is spent"));
    assert_eq!(
        server.get("/queues").await["queues"][0]["status"],
        "limited"
    );

    // The hours that the todo waited for the budget are no stall.
    server.advance(wait).await;
    assert_eq!(
        server.get("/queues").await["queues"][0]["status"],
        "waiting"
    );
    assert_eq!(endpoint.ok("claim_next", json!({})).await["todo"]["id"], id);
}
