//! Calls that overlap share a transaction. Each must still get the answer that it would get alone.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use crate::harness::*;

/// More than one batch holds.
const CALLS: usize = 40;

/// Delivers the payloads `{"number": 0}` and so on, all at once.
async fn deliver_all(endpoint: &Endpoint) -> Vec<String> {
    join_all((0..CALLS).map(|number| endpoint.deliver(json!({"number": number})))).await
}

#[tokio::test]
async fn a_burst_of_deliveries_and_their_repeats_makes_each_todo_once() {
    let server = Server::start().await;
    let other = server.another_node().await;
    let endpoint = server.vend(json!({})).await;
    let deliver = async |endpoint: &Endpoint, number: usize| {
        let request = endpoint.http.post(&endpoint.ingest_url);
        let request = request.header("x-delivery-id", number);
        send(request.json(&json!({"number": number}))).await.ok()
    };

    // The second node gets the same deliveries in the opposite order.
    let via_other = endpoint.via(&other);
    let (twice, reversed) = tokio::join!(
        join_all((0..2 * CALLS).map(|call| deliver(&endpoint, call / 2))),
        join_all((0..CALLS).rev().map(|number| deliver(&via_other, number))),
    );

    for (number, (pair, third)) in twice.chunks(2).zip(reversed.iter().rev()).enumerate() {
        let answers = [&pair[0], &pair[1], third];
        let created = answers.iter().filter(|answer| answer["created"] == 1);
        assert_eq!(created.count(), 1, "{answers:?}");
        assert!(answers.iter().all(|answer| answer["id"] == third["id"]));
        let todo = endpoint.ok("get_todo", json!({"id": third["id"]})).await;
        assert_eq!(todo["payload"], json!({"number": number}));
    }
    assert_eq!(server.db.count("todos").await, CALLS as i64);
}

#[tokio::test]
async fn each_claim_of_a_burst_gets_its_own_todo_and_its_own_lease() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let ids = deliver_all(&endpoint).await;
    let workers = join_all((0..CALLS + 3).map(|_| endpoint.in_session())).await;

    let claim = async |(number, worker): (usize, &Endpoint)| {
        let options = json!({"lease_ttl_seconds": 100 + number});
        worker.ok("claim_next", options).await
    };
    let claims = join_all(workers.iter().enumerate().map(claim)).await;

    let mut claimed = BTreeSet::new();
    for (number, (claim, worker)) in claims.iter().zip(&workers).enumerate() {
        if claim["empty"] == true {
            continue;
        }
        let id = text(&claim["todo"]["id"]);
        let delivered_as = ids.iter().position(|delivered| *delivered == id);
        assert_eq!(claim["todo"]["payload"], json!({"number": delivered_as}));
        assert_eq!(claim["lease_ttl_seconds"], 100 + number);
        // With no lease token, only the session that claimed may go on.
        worker.ok("heartbeat", json!({"id": id})).await;
        assert!(claimed.insert(id));
    }
    assert_eq!(claimed.len(), CALLS);
}

#[tokio::test]
async fn an_id_with_a_nul_is_the_callers_mistake() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for verb in ["complete", "fail", "release"] {
        let answer = endpoint.call(verb, json!({"id": "td_\0"})).await;
        let refusal = answer.unwrap_err();
        assert!(refusal.starts_with("invalid_argument"), "{verb}: {refusal}");
    }
}

#[tokio::test]
async fn a_completion_that_is_refused_or_repeated_spoils_no_other_of_its_burst() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let stranger = server.vend(json!({})).await;
    stranger.deliver(json!({})).await;
    let foreign_claim = stranger.ok("claim_next", json!({})).await;
    deliver_all(&endpoint).await;
    let claims = join_all((0..CALLS).map(|_| endpoint.ok("claim_next", json!({})))).await;

    let complete = async |claim: &Value| {
        let todo = &claim["todo"];
        let mut report = json!({"id": todo["id"], "lease_token": claim["lease_token"]});
        if todo["payload"]["number"].as_u64() >= Some(CALLS as u64 / 2) {
            report["result"] = todo["payload"].clone();
        }
        endpoint.call("complete", report).await
    };
    let (held_back, rest) = claims.split_first().unwrap();
    let mut forged = held_back.clone();
    forged["lease_token"] = rest[0]["lease_token"].clone();
    let (completions, with_foreign_todo, with_wrong_token, repeats) = tokio::join!(
        join_all(rest.iter().map(complete)),
        complete(&foreign_claim),
        complete(&forged),
        join_all(rest.iter().rev().map(complete)),
    );

    assert!(with_foreign_todo.unwrap_err().starts_with("not_found"));
    assert!(with_wrong_token.unwrap_err().starts_with("conflict"));
    let answers = completions.into_iter().zip(repeats.into_iter().rev());
    for (claim, (completion, repeat)) in rest.iter().zip(answers) {
        let id = &claim["todo"]["id"];
        assert_eq!(completion, repeat);
        assert_eq!(completion.unwrap()["id"], *id);
        let todo = endpoint.ok("get_todo", json!({"id": id})).await;
        assert_eq!(todo["state"], "done");
        let has_result = todo["payload"]["number"].as_u64() >= Some(CALLS as u64 / 2);
        assert_eq!(todo["result"] == todo["payload"], has_result, "{todo}");
    }
    assert_eq!(server.db.count("todos WHERE state = 'claimed'").await, 2);
}
