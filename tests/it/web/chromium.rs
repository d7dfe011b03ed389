use super::scene::Scene;
use crate::harness::*;

fn script(name: &str) -> Option<tokio::process::Command> {
    Some(outside::script(name))
}

#[tokio::test]
async fn an_operator_vends_watches_releases_edits_rules_and_narrows_in_chromium() {
    let Some(mut journeys) = script("pages/journeys.mjs") else {
        return;
    };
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
    let [scripted, unscripted] = [&keys[0], &keys[1]];
    for key in [scripted, unscripted] {
        assert_eq!(
            Endpoint {
                url: text(&key["url"]),
                ..scene.endpoint.with_token(&text(&key["token"]))
            }
            .tools()
            .await,
            ticked
        );
    }
    let released = scene.server.get(&format!("/events/{}", scene.held)).await;
    assert_eq!(texts(&released["todos"], "state"), ["pending"]);
    assert_eq!(
        scene.endpoint.tools().await,
        texts(&scene.server.get("/verbs").await["default"], "")
    );
}

#[tokio::test]
async fn axe_finds_nothing_serious_on_any_page_in_either_theme() {
    let Some(mut inspection) = script("pages/accessibility.mjs") else {
        return;
    };
    let scene = Scene::set().await;
    run(&mut inspection, &scene.described()).await.ok();
}
