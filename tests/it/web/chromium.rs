use super::scene::Scene;
use crate::harness::*;

#[tokio::test]
#[ignore = "needs chromium"]
async fn an_operator_vends_watches_releases_edits_rules_and_narrows_in_chromium() {
    let mut journeys = outside::script("pages/journeys.mjs");
    let scene = Scene::set().await;
    let keys = run(&mut journeys, &scene.described()).await.json();

    let ticked = [
        "list_todos",
        "get_todo",
        "claim",
        "claim_next",
        "complete",
        "fail",
        "heartbeat",
        "list_webhooks",
    ];
    // One key was vended with JavaScript, and one without.
    for key in [&keys[0], &keys[1]] {
        let vended = Endpoint {
            url: text(&key["url"]),
            ..scene.endpoint.with_token(&text(&key["token"]))
        };
        assert_eq!(vended.tools().await, ticked);
    }
    let released = scene.server.get(&format!("/events/{}", scene.held)).await;
    assert_eq!(texts(&released["todos"], "state"), ["pending"]);
    assert_eq!(
        scene.endpoint.tools().await,
        texts(&scene.server.get("/verbs").await["default"], "")
    );
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn axe_finds_nothing_serious_on_any_page_in_either_theme() {
    let mut inspection = outside::script("pages/accessibility.mjs");
    let scene = Scene::set().await;
    run(&mut inspection, &scene.described()).await.ok();
}
