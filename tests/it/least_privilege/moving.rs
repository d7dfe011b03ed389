use std::cell::Cell;

use futures_util::future::join_all;

use super::*;

async fn count_todos(server: &Server, endpoint: &Endpoint) -> i64 {
    let todos = format!("todos WHERE endpoint_id = '{}'", endpoint.id);
    server.db.count(&todos).await
}

async fn move_to(server: &Server, from: &Endpoint, to: &Endpoint) -> Value {
    post(server, from, "move", json!({"to": to.slug}))
        .await
        .ok()
}

#[tokio::test]
async fn a_move_takes_webhooks_routes_and_all_unfinished_work_and_reports_the_rest() {
    let server = Server::start().await;
    let old = server.vend(json!({"max_attempts": 2})).await;
    let new = server.vend(json!({})).await;
    let feeder = server.vend(json!({"handoff_to": [old.slug]})).await;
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
    let done = claimed(600).await;
    let dead = claimed(10).await;
    let lapsed = claimed(10).await;
    let open = claimed(600).await;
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
    assert_eq!(count_todos(&server, &new).await, 6);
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
        let old = server.vend(json!({"ttl": "1h"})).await;
        let new = server.vend(json!({})).await;
        let first = old.deliver(json!({})).await;
        crate::fleet::copy(&server, &first, 1200).await;
        if revoked {
            post(&server, &old, "revoke", Value::Null).await.ok();
        } else {
            server.advance(3600).await;
        }
        let waiting = waiting_claim(&server, &new).await;
        assert_eq!(move_to(&server, &old, &new).await["todos"], 1201);
        assert_eq!(waiting.await.unwrap().unwrap()["empty"], false);
        assert_eq!(count_todos(&server, &old).await, 0);
        new.ok("claim", json!({"id": old.deliver(json!({})).await}))
            .await;
        assert_eq!(move_to(&server, &old, &new).await["todos"], 0);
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
    let new = server.vend(json!({"queue": "other"})).await;
    let ended = server.vend(json!({})).await;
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
    assert_eq!(count_todos(&server, &old).await, 2);
    server
        .cli(&format!(
            "endpoint edit {} --add-queue=inbox,later",
            new.slug
        ))
        .await
        .ok();
    assert_eq!(move_to(&server, &old, &new).await["todos"], 2);
}

#[tokio::test]
async fn two_moves_in_opposite_directions_both_end_and_lose_nothing() {
    let server = Server::start().await;
    let left = server.vend(json!({})).await;
    let right = server.vend(json!({})).await;
    for endpoint in [&left, &right] {
        let first = endpoint.deliver(json!({})).await;
        crate::fleet::copy(&server, &first, 1499).await;
    }

    let (there, back) = tokio::join!(
        move_to(&server, &left, &right),
        move_to(&server, &right, &left)
    );
    for moved in [there, back] {
        let todos = moved["todos"].as_i64().unwrap();
        assert!(todos <= 3000, "a todo was moved twice by one move: {moved}");
    }
    assert_eq!(
        count_todos(&server, &left).await + count_todos(&server, &right).await,
        3000
    );
}

#[tokio::test]
async fn a_webhook_takes_every_delivery_and_answers_the_operator_while_it_is_moved_to_and_fro() {
    let server = Server::start().await;
    let other_node = server.another_node().await;
    let left = server.vend(json!({})).await.via(&other_node);
    let right = server.vend(json!({})).await;
    let is_moving = Cell::new(true);

    let sender = async |_| {
        let mut accepted = 0;
        while is_moving.get() {
            left.deliver(json!({})).await;
            accepted += 1;
        }
        accepted
    };
    let operator = async {
        let rules = format!("/webhooks/{}/rules", left.webhook_id);
        while is_moving.get() {
            server.get(&format!("/webhooks/{}", left.webhook_id)).await;
            server
                .api(&format!("PUT {rules}"), json!({"rules": []}))
                .await
                .ok();
        }
    };
    let mover = async {
        for _ in 0..10 {
            move_to(&server, &left, &right).await;
            move_to(&server, &right, &left).await;
        }
        is_moving.set(false);
    };
    let (accepted, (), ()) = tokio::join!(join_all((0..3).map(sender)), operator, mover);
    assert_eq!(
        count_todos(&server, &left).await,
        accepted.iter().sum::<i64>()
    );
}
