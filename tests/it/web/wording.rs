//! How pages word refusals, findings and failures.

use super::{
    between,
    scene::{Scene, routes},
};
use crate::{accounts::Browser, harness::*};

#[track_caller]
fn assert_names_no_command(path: &str, page: &Reply) {
    for sign in ["switchboard ", " --", ">--", "(--"] {
        if let Some(at) = page.text.find(sign) {
            let advice: String = page.text[at..].chars().take(80).collect();
            panic!("{path} names a command or a flag: {advice}");
        }
    }
}

#[tokio::test]
async fn no_page_of_a_new_installation_names_a_command() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    for route in routes() {
        if route.has_page {
            let path = route.path.replace(['{', '}'], "");
            assert_names_no_command(&path, &browser.get(&path).await);
        }
    }
}

#[tokio::test]
async fn no_finding_question_or_refusal_names_a_command() {
    let scene = Scene::set().await;
    // Three more findings, and two webhooks with warnings.
    scene.endpoint.deliver(json!({})).await;
    scene.server.vend(json!({"ttl": "2h"})).await;
    let create = format!("POST /endpoints/{}/webhooks", scene.endpoint.slug);
    for source in ["github", "stripe"] {
        scene
            .server
            .api(&create, json!({"source_type": source}))
            .await
            .ok();
    }
    scene.server.advance(3600).await;
    for path in scene.pages() {
        assert_names_no_command(&path, &scene.browser.get(&path).await);
    }

    let bad_form = [
        ("name", "new"),
        ("verb", "claim"),
        ("drop", "list_webhooks"),
        ("queue", "nowhere"),
        ("queues", "elsewhere"),
        ("kind", "stalled"),
        ("target", "nobody"),
        ("do", "save"),
        ("0.action", "queue nowhere"),
        ("0.expr", "true"),
    ];
    let mut refusals = 0;
    for route in routes() {
        if route.has_form {
            let path = scene.path(route.path);
            let answer = scene.browser.post(&path, &bad_form).await;
            assert_names_no_command(&path, &answer);
            if answer.status >= 400 {
                refusals += 1;
            }
        }
    }
    assert!(refusals >= 5, "only {refusals} forms were refused");
}

#[tokio::test]
async fn a_refusal_links_to_the_page_of_its_fix() {
    let scene = Scene::set().await;
    let release = scene.path("/quarantine/{id}/release");
    scene.browser.post(&release, &[]).await;
    let refusal = scene.browser.post(&release, &[]).await;
    let fix = format!("see where it went. <a href=\"/events/{}\">", scene.held);
    assert!(refusal.text.contains(&fix), "{}", refusal.text);
    assert_names_no_command(&release, &refusal);
}

#[tokio::test]
async fn a_failure_shows_the_request_id_that_the_log_has() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    server.vend(json!({})).await;
    server
        .db
        .execute("UPDATE endpoints SET terms = 'damaged'")
        .await;
    let page = browser.get("/endpoints").await;
    page.refused(500, "Something went wrong");
    let id = between(&page.text, "(request ", ")")[0];
    assert!(server.log().contains(id));
    // The harness fails a test whose server has logged a fault.
    server.stop().await;
    std::fs::remove_file(server.home().join("log")).unwrap();
}

#[tokio::test]
async fn the_board_names_a_disk_that_is_too_full_for_deliveries() {
    // Only SQLite's disk can be measured. No disk has this reserve free.
    let server = Server::on(None, &[]).await;
    server.vend(json!({})).await;
    let browser = Browser::signed_in(&server).await;
    server.stop().await;
    server.set("DISK_RESERVE_MIB", "1000000000");
    server.resume().await;
    let board = browser.get("/").await;
    assert_eq!(board.status, 200);
    let headline = between(&board.text, "<h1", "</h1>")[0];
    assert!(headline.to_lowercase().contains("disk"), "{headline}");
    assert_names_no_command("/", &board);
}
