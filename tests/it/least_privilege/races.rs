use std::cell::Cell;

use futures_util::future::join_all;

use super::*;

const ROUNDS: usize = 3;

/// Runs `change` while senders and workers keep the endpoint busy, and gives how many deliveries
/// were accepted.
async fn under_load(endpoint: &Endpoint, change: impl Future<Output = ()>) -> i64 {
    let accepted = Cell::new(0);
    let over = Cell::new(false);
    let sender = async |_| {
        while !over.get() {
            let reply = send(
                endpoint
                    .http
                    .post(&endpoint.ingest_url)
                    .header("x-delivery-id", unique())
                    .json(&json!({})),
            )
            .await;
            if reply.status != 410 {
                assert_eq!(reply.ok()["created"], 1);
                accepted.set(accepted.get() + 1);
            }
        }
    };
    let worker = async |_| {
        while !over.get() {
            if let Err(refusal) = endpoint.call("claim_next", json!({"delegate": true})).await {
                assert_says(&refusal, &["rotated or revoked"]);
            }
        }
    };
    let operator = async {
        eventually("deliveries flowing", async || {
            (accepted.get() >= 10).then_some(())
        })
        .await;
        change.await;
        over.set(true);
    };
    tokio::join!(
        join_all((0..4).map(sender)),
        join_all((0..3).map(worker)),
        operator
    );
    accepted.get()
}

#[tokio::test]
async fn nothing_is_claimed_or_accepted_once_a_revocation_has_answered() {
    let server = Server::start().await;
    let other = server.another_node().await;
    for _ in 0..ROUNDS {
        let endpoint = server.vend(json!({})).await.via(&other);
        let at_answer = Cell::new(0);
        let todos = format!("todos WHERE endpoint_id = '{}'", endpoint.id);
        let accepted = under_load(&endpoint, async {
            post(&server, &endpoint, "revoke", Value::Null).await.ok();
            at_answer.set(server.db.count(&todos).await);
        })
        .await;
        assert_eq!(at_answer.get(), accepted);
        assert_eq!(
            server
                .db
                .count(&format!("{todos} AND state = 'pending' AND attempt = 0"))
                .await,
            accepted
        );
    }
}

#[tokio::test]
async fn a_move_under_load_strands_no_delivery_and_carries_no_lease_over() {
    let server = Server::start().await;
    let other = server.another_node().await;
    for _ in 0..ROUNDS {
        let old = server.vend(json!({})).await.via(&other);
        let new = server.vend(json!({})).await;
        let accepted = under_load(&old, async {
            post(&server, &old, "move", json!({"to": new.slug}))
                .await
                .ok();
        })
        .await;
        assert_eq!(
            server
                .db
                .count(&format!(
                    "todos WHERE endpoint_id = '{}' AND state = 'pending'",
                    new.id
                ))
                .await,
            accepted
        );
    }
}
