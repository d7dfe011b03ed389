//! Deciding about an action on its page.

use super::{between, scene::Scene};
use crate::harness::*;

#[tokio::test]
async fn a_decision_counts_only_for_the_state_that_was_shown() {
    let scene = Scene::set().await;
    let path = scene.path("/actions/{id}");
    let state = async || text(&scene.server.get(&path).await["state"]);
    let page = scene.browser.get(&path).await.text;
    assert!(page.contains("data-live>1</span>"), "{page}");
    let shown = between(&page, "name=\"changed_at\" value=\"", "\"")[0];

    let approve = format!("{path}/approve");
    let unnamed = scene.browser.post(&approve, &[]).await;
    unnamed.refused(400, "which state of the action");
    let stale = [("changed_at", "2020-01-01T00:00:00Z")];
    let refused = scene.browser.post(&approve, &stale).await;
    refused.refused(409, "has changed since it was shown");
    assert_eq!(state().await, "awaiting_approval");

    let reject = format!("{path}/reject");
    let rejected = scene.browser.post(&reject, &[("changed_at", shown)]).await;
    assert!(rejected.header("location").starts_with(&path));
    assert_eq!(state().await, "rejected");
    let inbox = scene.browser.get("/approvals").await.text;
    assert!(inbox.contains("Nothing awaits approval") && inbox.contains("data-live></span>"));
}
