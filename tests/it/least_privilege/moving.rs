use super::*;

#[tokio::test]
async fn a_move_takes_webhooks_routes_and_all_unfinished_work_and_reports_the_rest() {
    let server = Server::start().await;
    let old = server.vend(json!({"max_attempts": 2})).await;
    let (new, feeder) = (
        server.vend(json!({})).await,
        server.vend(json!({"handoff_to": [old.slug]})).await,
    );
    server
        .api(
            &format!("POST /webhooks/{}/routes", feeder.webhook_id),
            json!({"target_endpoint_id": old.id}),
        )
        .await
        .ok();
    let claimed = async |seconds: i64| {
        let claim = old
            .ok(
                "claim",
                json!({"id": old.deliver(json!({})).await, "lease_ttl_seconds": seconds}),
            )
            .await;
        json!({"id": claim["id"], "lease_token": claim["lease_token"]})
    };
    let (done, dead, lapsed, open) = (
        claimed(600).await,
        claimed(10).await,
        claimed(10).await,
        claimed(600).await,
    );
    old.ok("complete", done.clone()).await;
    server.advance(10).await;
    old.ok("claim", json!({"id": dead["id"]})).await;
    old.ok("fail", json!({"id": dead["id"]})).await;
    let retrying = claimed(600).await;
    old.ok("fail", retrying.clone()).await;

    let output = server
        .cli(&format!("endpoint move {} --to {}", old.slug, new.slug))
        .await
        .ok();
    let handoff = format!(
        "switchboard endpoint edit {} --handoff-to {}",
        feeder.slug, new.slug
    );
    assert_says(
        &output,
        &[
            "1 webhook and 4 todos (1 dead letter",
            "1 lease released",
            &handoff,
        ],
    );
    for late in [&lapsed, &open] {
        old.refused("complete", late.clone(), "not_found").await;
        new.refused("complete", late.clone(), "conflict").await;
    }
    let there = async |todo: &Value| new.ok("get_todo", json!({"id": todo["id"]})).await;
    assert_eq!(there(&dead).await["dead_letter"], true);
    assert_eq!(there(&open).await["attempt"], 0);
    assert!(there(&retrying).await["next_retry_at"].is_string());

    new.ok("claim", json!({"id": old.deliver(json!({})).await}))
        .await;
    feeder.deliver(json!({})).await;
    assert_eq!(
        server
            .db
            .count(&format!("todos WHERE endpoint_id = '{}'", new.id))
            .await,
        6
    );
    assert_eq!(
        texts(&old.ok("list_todos", json!({})).await["todos"], "id"),
        [text(&done["id"])]
    );
    assert_eq!(server.db.count("history WHERE action = 'move'").await, 2);
}

#[tokio::test]
async fn a_backlog_of_many_batches_leaves_a_revoked_or_expired_endpoint_and_wakes_its_new_worker() {
    let server = Server::start().await;
    for revoked in [true, false] {
        let (old, new) = (
            server.vend(json!({"ttl": "1h"})).await,
            server.vend(json!({})).await,
        );
        let first = old.deliver(json!({})).await;
        let columns = "endpoint_id, queue, event_id, about, title, created_at, state, ready_at, attempt, attempts_total, attempts";
        let copies = format!(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
             INSERT INTO todos (id, {columns}) SELECT id || i, {columns} FROM todos, n WHERE id = '{first}'"
        );
        server.db.execute(&copies).await;
        match revoked {
            true => drop(post(&server, &old, "revoke", Value::Null).await.ok()),
            false => server.advance(3600).await,
        }
        let waiting = waiting_claim(&server, &new).await;
        assert_eq!(
            post(&server, &old, "move", json!({"to": new.slug}))
                .await
                .ok()["todos"],
            1201
        );
        assert_eq!(waiting.await.unwrap().unwrap()["todo"]["id"], first);
        assert_eq!(
            server
                .db
                .count(&format!("todos WHERE endpoint_id = '{}'", old.id))
                .await,
            0
        );
        new.ok("claim", json!({"id": old.deliver(json!({})).await}))
            .await;
        assert_eq!(
            post(&server, &old, "move", json!({"to": new.slug}))
                .await
                .ok()["todos"],
            0
        );
    }
}

#[tokio::test]
async fn a_move_that_would_strand_anything_moves_nothing() {
    let server = Server::start().await;
    let old = server
        .vend(json!({"queues": ["inbox", "later", "unused"]}))
        .await;
    post(
        &server,
        &old,
        "todos",
        json!({"title": "work", "queue": "later"}),
    )
    .await
    .ok();
    let (new, ended) = (
        server.vend(json!({"queue": "other"})).await,
        server.vend(json!({})).await,
    );
    post(&server, &ended, "revoke", Value::Null).await.ok();
    let foreign = server
        .another_owner()
        .await
        .vend(json!({"queues": ["inbox", "later"]}))
        .await;
    for (to, status, words) in [
        (&new, 409, "--add-queue=inbox,later`"),
        (&ended, 409, "revoked"),
        (&foreign, 404, "no endpoint"),
        (&old, 400, "both ends"),
    ] {
        post(&server, &old, "move", json!({"to": to.slug}))
            .await
            .refused(status, words);
    }
    old.deliver(json!({})).await;
    assert_eq!(
        server
            .db
            .count(&format!("todos WHERE endpoint_id = '{}'", old.id))
            .await,
        2
    );
    server
        .cli(&format!(
            "endpoint edit {} --add-queue=inbox,later",
            new.slug
        ))
        .await
        .ok();
    assert_eq!(
        post(&server, &old, "move", json!({"to": new.slug}))
            .await
            .ok()["todos"],
        2
    );
}
