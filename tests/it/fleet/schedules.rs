//! Todos that the clock makes.

use crate::harness::*;

const HOUR: i64 = 3600;

async fn create(server: &Server, endpoint: &Endpoint, body: Value) -> Reply {
    server
        .api(
            &format!("POST /endpoints/{}/schedules", endpoint.slug),
            body,
        )
        .await
}

async fn hourly(server: &Server, endpoint: &Endpoint) -> Value {
    let body = json!({"name": "sweep", "every_seconds": HOUR, "title": "Sweep"});
    create(server, endpoint, body).await.ok()
}

/// Moves the clock on, and returns the schedule once a node has served its tick.
async fn tick(server: &Server, seconds: i64) -> Value {
    let before = server.get("/schedules").await["schedules"][0].take();
    server.advance(seconds).await;
    eventually("a tick", async || {
        let now = server.get("/schedules").await["schedules"][0].take();
        (now["next_at"] != before["next_at"]).then_some(now)
    })
    .await
}

async fn finish_next(endpoint: &Endpoint) -> Value {
    let todo = endpoint.ok("claim_next", json!({})).await["todo"].take();
    endpoint.ok("complete", json!({"id": todo["id"]})).await;
    todo
}

#[tokio::test]
async fn each_tick_makes_one_todo_on_any_number_of_nodes_and_waits_for_the_last() {
    let server = Server::start().await;
    let _other_node = server.another_node().await;
    let endpoint = server.vend(json!({})).await;
    hourly(&server, &endpoint).await;
    assert_eq!(server.db.count("todos").await, 0);

    let after_first = tick(&server, HOUR).await;
    assert_eq!(after_first["skipped"], 0);
    let after_second = tick(&server, HOUR).await;
    assert_eq!(after_second["skipped"], 1);
    assert_eq!(after_second["last_at"], after_first["last_at"]);
    assert_eq!(server.db.count("todos").await, 1);

    let todo = finish_next(&endpoint).await;
    assert_eq!(todo["source"], "schedule");
    assert_eq!(todo["subject"], "schedule:sweep");
    assert_eq!(todo["title"], "Sweep");

    // Ten ticks are missed, as in an outage.
    assert_eq!(tick(&server, 10 * HOUR).await["skipped"], 1);
    assert_eq!(server.db.count("todos").await, 2);
}

#[tokio::test]
async fn the_operator_creates_runs_lists_and_deletes_one_and_history_says_so() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "triage", "queues": ["inbox", "chores"]}))
        .await;
    let payload = r#"{"id":123456789012345678901234567890}"#;
    let create = format!(
        "schedule create triage sweep --cron '0 9 1 1 *' --tz Europe/Paris --title Sweep -q chores --payload '{payload}'"
    );
    let printed = server.cli(&create).await.ok();
    assert_eq!(printed.matches("-01-01 09:00").count(), 3, "{printed}");
    server.cli(&create).await.fails(1, "has a schedule named");

    let id = text(&server.cli("schedule list --json").await.json()["schedules"][0]["id"]);
    assert!(
        server
            .cli("schedule list")
            .await
            .ok()
            .contains("0 9 1 1 * (Europe/Paris)")
    );
    let ran = server
        .cli(&format!("schedule run {id} --json"))
        .await
        .json();
    assert_eq!(ran["queue"], "chores");
    let again = server
        .cli(&format!("schedule run {id} --json"))
        .await
        .json();
    assert_eq!(again["id"], ran["id"]);
    assert_eq!(again["created"], false);
    let read = json!({"name": "get_todo", "arguments": {"id": ran["id"]}});
    assert!(
        endpoint
            .rpc("tools/call", read)
            .await
            .text
            .contains(payload)
    );

    server
        .cli("endpoint edit triage --drop-queue chores")
        .await
        .fails(1, "sweep");
    server.cli(&format!("schedule delete {id} -y")).await.ok();
    server
        .cli(&format!("schedule run {id}"))
        .await
        .fails(1, "no schedule");
    let history = server.get("/history?limit=3").await;
    assert_eq!(
        texts(&history["entries"], "action"),
        ["delete_schedule", "run_schedule", "create_schedule"]
    );
}

#[tokio::test]
async fn a_bad_schedule_is_refused_with_the_fix_and_nothing_is_made() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for (mut body, words) in [
        (json!({"cron": "every day"}), "0 9 * * 1-5"),
        (json!({"cron": "0 0 31 2 *"}), "cron"),
        (
            json!({"cron": "0 9 * * *", "timezone": "Paris"}),
            "Europe/Paris",
        ),
        (json!({"every_seconds": 0}), "from 1 to"),
        (
            json!({"every_seconds": 60, "cron": "* * * * *"}),
            "exactly one",
        ),
        (json!({}), "exactly one"),
    ] {
        body["name"] = json!("bad");
        body["title"] = json!("Bad");
        create(&server, &endpoint, body).await.refused(400, words);
    }
    assert_eq!(server.db.count("schedules").await, 0);

    let numbered =
        |n: usize| json!({"name": n.to_string(), "every_seconds": HOUR, "title": "Tick"});
    for n in 0..100 {
        create(&server, &endpoint, numbered(n)).await.ok();
    }
    create(&server, &endpoint, numbered(100))
        .await
        .refused(403, "100 schedules");
}

#[tokio::test]
async fn an_expired_endpoints_ticks_are_skipped_and_a_move_takes_its_schedule_along() {
    let server = Server::start().await;
    let old = server.vend(json!({"ttl": "10m"})).await;
    let new = server.vend(json!({})).await;
    hourly(&server, &old).await;
    assert_eq!(tick(&server, HOUR).await["skipped"], 1);
    assert_eq!(server.db.count("todos").await, 0);

    let move_it = format!("POST /endpoints/{}/move", old.slug);
    let moved = server.api(&move_it, json!({"to": new.slug})).await.ok();
    assert_eq!(moved["schedules"], 1);
    tick(&server, HOUR).await;
    assert_eq!(finish_next(&new).await["title"], "Sweep");
}

#[tokio::test]
async fn a_revocation_and_a_move_name_the_schedule_that_they_leave_idle() {
    let server = Server::start().await;
    let old = server.vend(json!({})).await;
    let new = server.vend(json!({})).await;
    hourly(&server, &old).await;
    hourly(&server, &new).await;

    let revoke = format!("endpoint revoke {} -y", old.slug);
    let said = server.cli(&revoke).await.ok();
    assert!(said.contains("schedule sweep, which no longer"), "{said}");
    let listed = server.get("/schedules").await;
    assert!(listed["schedules"][0]["next_at"].is_null());
    assert!(listed["schedules"][1]["next_at"].is_string());

    let move_it = format!("POST /endpoints/{}/move", old.slug);
    let moved = server.api(&move_it, json!({"to": new.slug})).await.ok();
    assert_eq!(moved["schedules"], 0);
    assert!(moved.to_string().contains("has one of that name"));
}
