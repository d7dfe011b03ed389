use futures_util::future::join_all;

use super::*;

/// Waits until an attempt has been written down as failed.
async fn failing(server: &Server, endpoint: &Endpoint) -> Value {
    eventually("a failed attempt", async || {
        Some(first_hook(server, endpoint).await).filter(|hook| hook["last_error"].is_string())
    })
    .await
}

/// Makes one notice. A todo left waiting would make more, by stalling when the clock moves.
async fn deliver_and_finish(endpoint: &Endpoint, payload: Value) -> String {
    let id = endpoint.deliver(payload).await;
    endpoint.ok("claim", json!({"id": id})).await;
    endpoint.ok("complete", json!({"id": id})).await;
    id
}

#[tokio::test]
async fn a_notice_survives_kill_9_and_a_receiver_that_was_down() {
    let server = server().await;
    let receiver = Receiver::down();
    let endpoint = server.vend(json!({})).await;
    create_hook(&server, &endpoint, json!({"url": receiver.url})).await;
    let id = deliver_and_finish(&endpoint, json!({"title": "Disk full ☃"})).await;
    let row = failing(&server, &endpoint).await;
    assert_eq!(row["waiting"], json!(1));
    assert_eq!(row["last_status"], Value::Null);
    assert!(
        text(&row["last_error"]).contains(&receiver.origin)
            && !text(&row["last_error"]).contains("hunter2")
    );

    server.kill().await;
    receiver.come_up();
    server.advance(3600).await;
    server.resume().await;
    let call = receiver.call(1).await;
    assert_eq!(call.json()["todo_id"], json!(id));
    assert_eq!(&*call.path, "/hunter2");
    drained(&server).await;
    assert_eq!(
        first_hook(&server, &endpoint).await["last_error"],
        Value::Null
    );
}

#[tokio::test]
#[ignore = "needs node"]
async fn the_standard_webhooks_library_verifies_a_notice() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    endpoint.deliver(json!({"title": "Disk full ☃"})).await;
    let call = receiver.call(1).await;

    let mut library = outside::script("verify-notice.mjs");
    library.env("SIGNING_SECRET", text(&hook["signing_secret"]));
    let notice =
        json!({"headers": call.headers, "body": str::from_utf8(&call.body).unwrap()}).to_string();
    assert_eq!(
        run(&mut library, notice.as_bytes()).await.json(),
        call.json()
    );
    run(&mut library, notice.replace("Disk", "Desk").as_bytes())
        .await
        .fails(1, "No matching signature");
}

#[tokio::test]
async fn a_notice_whose_node_died_in_the_call_is_sent_again() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    receiver.hang();
    endpoint.deliver(json!({})).await;
    let first = receiver.call(1).await;
    server.kill().await;
    receiver.answer(200);
    server.advance(30).await;
    server.resume().await;
    assert_eq!(receiver.call(2).await.id(), first.id());
}

#[tokio::test]
async fn two_nodes_send_each_notice_once() {
    let server = server().await;
    let other = server.another_node().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    let endpoints = [endpoint.via(&other), endpoint];
    let mut ids = join_all((0..60).map(|n| endpoints[n % 2].deliver(json!({"n": n})))).await;
    ids.sort();
    drained(&server).await;
    assert_eq!(receiver.heard("todo_id"), ids);
}

#[tokio::test]
async fn retries_keep_their_id_and_body_and_end_after_a_day() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    receiver.answer(503);
    deliver_and_finish(&endpoint, json!({})).await;
    assert_eq!(failing(&server, &endpoint).await["last_status"], 503);
    server.advance(23 * 3600).await;
    let first = receiver.call(1).await;
    let second = receiver.call(2).await;
    assert_eq!(second.id(), first.id());
    assert_eq!(second.body, first.body);
    assert!(second.is_signed_by(&hook));
    assert_eq!(
        first_hook(&server, &endpoint).await["consecutive_failures"],
        0
    );

    // However long the pause that was being set, it is over.
    eventually("the notice given up", async || {
        server.advance(3600).await;
        (server.db.count("outbox").await == 0).then_some(())
    })
    .await;
    assert_eq!(
        first_hook(&server, &endpoint).await["consecutive_failures"],
        1
    );
    server.get("/history").await;
    assert!(
        server
            .db
            .count("counters WHERE stat = 'notified' AND name = 'retried' AND count >= 2")
            .await
            == 1
    );
    assert!(
        server
            .db
            .count("counters WHERE stat = 'notified' AND name = 'given_up' AND count >= 1")
            .await
            == 1
    );
}

#[tokio::test]
async fn a_slow_hook_delays_no_other() {
    let server = server().await;
    let (endpoint, slow, _) = hooked(&server, json!({}), &[]).await;
    let quick = Receiver::start();
    create_hook(&server, &endpoint, json!({"url": quick.url})).await;
    slow.hang();
    join_all((0..30).map(|n| endpoint.deliver(json!({"n": n})))).await;
    quick.call(30).await;
    slow.call(8).await;
    assert_eq!(slow.calls().len(), 8);
    assert_eq!(
        first_hook(&server, &endpoint).await["last_attempt_at"],
        Value::Null
    );
    slow.answer(200);
    drained(&server).await;
    assert_eq!(slow.heard("todo_id"), quick.heard("todo_id"));
}

#[tokio::test]
async fn ten_given_up_in_a_row_disable_a_hook_until_it_is_rotated() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    let after = async |status, notices| {
        receiver.answer(status);
        join_all((0..notices).map(|_| endpoint.deliver(json!({})))).await;
        drained(&server).await;
        let row = first_hook(&server, &endpoint).await;
        (
            row["consecutive_failures"].as_i64().unwrap(),
            row["enabled"] == true,
        )
    };
    assert_eq!(after(404, 9).await, (9, true));
    assert_eq!(after(200, 1).await, (0, true));
    assert_eq!(after(404, 10).await, (10, false));
    assert_eq!(after(200, 1).await, (10, false));
    assert_eq!(receiver.calls().len(), 20);

    let id = text(&hook["hook_id"]);
    let list = server.cli("hook list").await.ok();
    assert!(
        list.contains("answered 404") && list.contains(&format!("switchboard hook rotate {id}")),
        "{list}"
    );
    assert!(!list.contains("hunter2") && !server.log().contains("hunter2"));
    server.cli(&format!("hook rotate {id}")).await.ok();
    assert_eq!(after(200, 1).await, (0, true));
    assert_eq!(receiver.calls().len(), 21);
}

#[tokio::test]
async fn for_a_day_after_rotation_both_secrets_sign() {
    let server = server().await;
    let (endpoint, receiver, old) = hooked(&server, json!({}), &[]).await;
    let new = server
        .api(
            &format!("POST /hooks/{}/rotate", text(&old["hook_id"])),
            Value::Null,
        )
        .await
        .ok();
    assert_ne!(old["signing_secret"], new["signing_secret"]);
    for (n, wait, old_signs) in [(1, 24 * 3600 - 300, true), (2, 300, false)] {
        server.advance(wait).await;
        deliver_and_finish(&endpoint, json!({})).await;
        let call = receiver.call(n).await;
        assert!(call.is_signed_by(&new));
        assert_eq!(call.is_signed_by(&old), old_signs);
        drained(&server).await;
    }
}

#[tokio::test]
async fn deleting_a_hook_under_load_drops_its_notices_and_no_delivery() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    receiver.answer(500);
    let delete = async {
        receiver.call(1).await;
        server
            .api(
                &format!("DELETE /hooks/{}", text(&hook["hook_id"])),
                Value::Null,
            )
            .await
            .ok()
    };
    tokio::join!(
        join_all((0..60).map(|n| endpoint.deliver(json!({"n": n})))),
        delete
    );
    assert_eq!(server.db.count("todos").await, 60);
    assert_eq!(server.db.count("outbox").await, 0);
}
