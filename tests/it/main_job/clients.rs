//! The main loop, as the official SDKs and the conformance suite run it.

use crate::harness::*;

#[tokio::test]
async fn a_narrow_endpoint_hears_the_doorbell_claims_and_completes() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await.in_session().await;
    let mut stream = endpoint.listen().await;
    let id = endpoint.deliver(json!({"title": "Disk full"})).await;
    assert_eq!(stream.ring().await, id);
    let claimed = endpoint.ok("claim", json!({"id": id})).await;
    assert_eq!(claimed["payload"], json!({"title": "Disk full"}));
    let lease = json!({"id": id, "lease_token": claimed["lease_token"]});
    assert_eq!(endpoint.ok("complete", lease).await["state"], "done");
}

async fn loop_closes(script: &str, mode: &str, revision: &str) {
    let mut client = outside::script(script);
    let server = Server::start().await;
    let vended = server.cli("endpoint vend worker --json").await.json();
    assert_eq!(vended["webhook_max"], 0);
    let endpoint = Endpoint::of(&vended, server.http.clone());
    client
        .arg(mode)
        .env("SWITCHBOARD_MCP_URL", &endpoint.url)
        .env("SWITCHBOARD_ENDPOINT_TOKEN", &endpoint.token);
    let seen = run(client.env("INGEST_URL", &endpoint.ingest_url), b"")
        .await
        .json();
    assert_eq!(seen["protocol"], revision);
    assert_eq!(seen["tools"], vended["verbs"]);
    if mode == "doorbell" {
        assert_eq!(seen["ring"]["meta"]["todo_id"], seen["claimed"]["id"]);
    }
    assert_eq!(
        endpoint
            .ok("get_todo", json!({"id": seen["claimed"]["id"]}))
            .await["state"],
        "done"
    );
}

#[tokio::test]
#[ignore = "needs node"]
async fn the_typescript_sdk_closes_the_loop_in_both_revisions() {
    loop_closes("loop.mjs", "doorbell", "2025-11-25").await;
    loop_closes("loop.mjs", "wait", "2026-07-28").await;
}

#[tokio::test]
#[ignore = "needs python"]
async fn the_python_sdk_closes_the_loop_in_both_revisions() {
    loop_closes("loop.py", "doorbell", "2025-11-25").await;
    loop_closes("loop.py", "wait", "2026-07-28").await;
}

#[tokio::test]
#[ignore = "needs node"]
async fn the_conformance_suite_passes() {
    let mut suite = outside::script("conformance.mjs");
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    suite
        .env("SWITCHBOARD_MCP_URL", &endpoint.url)
        .env("SWITCHBOARD_ENDPOINT_TOKEN", &endpoint.token);
    run(&mut suite, b"").await.ok();
}
