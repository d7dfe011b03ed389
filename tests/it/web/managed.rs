//! What a fleet file manages says so wherever it can be edited.

use super::scene::{Scene, routes};
use crate::harness::*;

const NOTICE: &str = "A fleet file manages this";
const SECTIONS: [&str; 5] = ["endpoints", "webhooks", "connections", "hooks", "schedules"];

/// The paths of the pages that are about one object of a kind that a fleet file can have.
fn pages_of_objects(scene: &Scene) -> Vec<String> {
    let mut paths = Vec::new();
    for route in routes() {
        let section = route.path.split('/').nth(1).unwrap();
        if route.has_page && route.path.contains('{') && SECTIONS.contains(&section) {
            paths.push(scene.path(route.path));
        }
    }
    paths
}

/// Has a fleet file adopt all that the scene has made by hand.
async fn adopt(scene: &Scene) {
    let exported = scene.server.get("/fleet").await;
    let secrets = json!({"connections.forge": "a-token", "hooks.chat": scene.hook_url});
    let apply = json!({"file": exported["file"], "secrets": secrets});
    scene.server.api("POST /fleet/apply", apply).await.ok();
}

#[tokio::test]
async fn every_page_and_question_about_a_managed_object_says_so() {
    let scene = Scene::set().await;
    let pages = pages_of_objects(&scene);
    for path in &pages {
        let page = scene.browser.get(path).await;
        assert!(!page.text.contains(NOTICE), "{path}");
    }

    adopt(&scene).await;
    for path in &pages {
        let page = scene.browser.get(path).await;
        assert!(page.text.contains(NOTICE), "{path}");
    }
    for route in [
        "/endpoints/{slug}/revoke",
        "/webhooks/{id}/delete",
        "/connections/{name}/remove",
        "/hooks/{id}/delete",
        "/schedules/{id}/delete",
        "/quarantine/{id}/trust",
    ] {
        let question = scene.browser.post(&scene.path(route), &[]).await;
        assert!(question.text.contains(NOTICE), "{route}");
    }
}

#[tokio::test]
async fn a_connection_that_was_replaced_by_hand_is_no_longer_managed() {
    let scene = Scene::set().await;
    adopt(&scene).await;
    let server = &scene.server;
    let url = server.get("/connections").await["connections"][0]["url"].take();
    server
        .api("DELETE /connections/forge", json!({}))
        .await
        .ok();
    let again = json!({"name": "forge", "kind": "gitea", "url": url, "token": "a-token"});
    server.api("POST /connections", again).await.ok();
    let page = scene.browser.get("/connections/forge").await;
    assert_eq!(page.status, 200);
    assert!(!page.text.contains(NOTICE));
}
