//! A claim among other jobs that hold todos. SQLite runs one job at a time, so it has none of this.

use tokio_postgres::{Client, NoTls};

use crate::harness::*;

/// Opens a transaction that holds a todo's row.
async fn hold(server: &Server, todo: &str) -> Client {
    let connecting = tokio_postgres::connect(&server.db.url(), NoTls).await;
    let (holder, connection) = connecting.unwrap();
    tokio::spawn(connection);
    let lock = format!("BEGIN; SELECT 1 FROM todos WHERE id = '{todo}' FOR UPDATE");
    holder.batch_execute(&lock).await.unwrap();
    holder
}

async fn wait_until_blocking(server: &Server, holder: &Client) {
    let own_id = holder.query_one("SELECT pg_backend_pid()", &[]).await;
    let own_id: i32 = own_id.unwrap().get(0);
    let blocked = format!("pg_stat_activity WHERE {own_id} = ANY (pg_blocking_pids(pid))");
    let look = async || (server.db.count(&blocked).await > 0).then_some(());
    eventually("a claim that waits", look).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_claim_holds_no_todo_while_it_waits_for_another_on_postgres() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let first = endpoint.deliver(json!({"n": 1})).await;
    let second = endpoint.deliver(json!({"n": 2})).await;
    let first_holder = hold(&server, &first).await;
    let second_holder = hold(&server, &second).await;

    let other_jobs = async {
        wait_until_blocking(&server, &first_holder).await;
        let take_first = format!(
            "UPDATE todos SET state = 'delayed', ready_at = ready_at + 3600000 WHERE id = '{first}';
             COMMIT"
        );
        first_holder.batch_execute(&take_first).await.unwrap();

        wait_until_blocking(&server, &second_holder).await;
        let lock_first = format!("SELECT 1 FROM todos WHERE id = '{first}' FOR UPDATE NOWAIT");
        second_holder.batch_execute(&lock_first).await.unwrap();
        second_holder.batch_execute("COMMIT").await.unwrap();
    };
    let (next, ()) = tokio::join!(endpoint.ok("claim_next", json!({})), other_jobs);
    assert_eq!(next["todo"]["id"], second);
}
