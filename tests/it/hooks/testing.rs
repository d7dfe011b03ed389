//! `hook test`.

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_test_shows_the_status_and_exits_1_unless_it_is_a_success() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    let command = format!("hook test {}", text(&hook["hook_id"]));

    receiver.answer(204);
    let printed = server.cli(&command).await.ok();
    assert!(printed.contains("answered 204"), "{printed}");
    let call = receiver.call(1).await;
    assert!(call.is_signed_by(&hook));
    assert_eq!(call.json()["type"], "hook.test");

    receiver.answer(503);
    let failed = server.cli(&command).await;
    failed.fails(1, "");
    assert!(failed.stdout.contains("answered 503"), "{}", failed.stdout);
    assert!(!failed.stdout.contains("hunter2") && !failed.stdout.contains("private answer"));

    // A test is not retried, and does not count against the hook.
    let listed = first_hook(&server, &endpoint).await;
    assert_eq!(listed["waiting"], 0);
    assert_eq!(listed["last_error"], Value::Null);
    let history = server.get("/history?action=test_notify_hook").await;
    assert_eq!(history["entries"].as_array().unwrap().len(), 2);
    assert!(!history.to_string().contains("hunter2"));
}

#[tokio::test]
async fn a_test_of_a_receiver_that_is_down_says_so() {
    let server = server().await;
    let endpoint = server.vend(json!({})).await;
    let receiver = Receiver::down();
    let hook = create_hook(&server, &endpoint, json!({"url": receiver.url})).await;
    let line = format!("POST /hooks/{}/test", text(&hook["hook_id"]));
    let test = server.api(&line, Value::Null).await.ok();
    assert_eq!(test["delivered"], false);
    assert_eq!(test["response_status"], Value::Null);
    assert!(text(&test["error"]).starts_with(&format!("no answer from {}:", receiver.origin)));
}

#[tokio::test]
async fn tests_are_limited_and_only_for_the_owner_of_a_live_endpoint() {
    let server = server().await;
    let (endpoint, receiver, hook) = hooked(&server, json!({}), &[]).await;
    let line = format!("POST /hooks/{}/test", text(&hook["hook_id"]));
    let stranger = server.another_owner().await;
    stranger
        .api(&line, Value::Null)
        .await
        .refused(404, "not_found");

    let answers = join_all((0..40).map(|_| server.api(&line, Value::Null))).await;
    let limited = answers.iter().filter(|answer| answer.status == 429).count();
    assert!(limited > 0);
    assert_eq!(receiver.calls().len(), 40 - limited);

    let revoke = format!("POST /endpoints/{}/revoke", endpoint.slug);
    server.api(&revoke, Value::Null).await.ok();
    server.api(&line, Value::Null).await.refused(409, "revoked");
}
