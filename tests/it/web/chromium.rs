//! The journeys in `tests/outside/pages/journeys`. On PostgreSQL their requests alternate between two nodes.

use std::collections::BTreeMap;

use axum::{
    Router,
    extract::{Path, State},
    routing::post,
};
use tokio::net::TcpListener;

use super::scene::{Scene, routes};
use crate::harness::{forge::ALLOW_LOOPBACK, *};

/// Serves what a journey cannot do through the API, and returns the URL.
async fn serve_controls(server: &Server) -> String {
    let advance =
        async |server: State<Server>, Path(seconds): Path<i64>| server.advance(seconds).await;
    let new_owner = async |server: State<Server>| server.another_owner().await.token;
    let controls = Router::new()
        .route("/advance/{seconds}", post(advance))
        .route("/owner", post(new_owner))
        .with_state(server.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, controls).into_future());
    url
}

/// Runs the journeys whose `FILE/FUNCTION` has this text. `rest` opens every page instead.
async fn travel(journeys: &str) {
    let scene = Scene::on(Server::with(&[ALLOW_LOOPBACK]).await).await;
    let second = scene.server.another_node().await;
    let mut pages = BTreeMap::new();
    for route in routes().iter().filter(|route| route.has_page) {
        pages.insert(route.path, scene.path(route.path));
    }
    let described = json!({
        "nodes": [scene.server.url, second.url],
        "token": scene.server.token,
        "controls": serve_controls(&scene.server).await,
        "pages": pages,
    });

    let mut suite = outside::script("pages/suite.mjs");
    suite.env_remove("SWITCHBOARD_BINARY");
    suite.env("JOURNEYS", journeys);
    let ran = run_within(15 * PATIENCE, &mut suite, described.to_string().as_bytes()).await;
    println!("{}", ran.ok());
}

#[test]
fn every_file_of_journeys_has_a_test() {
    let tests = include_str!("chromium.rs");
    let folder = outside::checkout().join("tests/outside/pages/journeys");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let file = path.file_stem().unwrap().display();
        let call = format!("travel(\"{file}/\")");
        assert!(tests.contains(&call), "add a test that calls {call}");
    }
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn every_page_is_accessible_in_chromium() {
    travel("rest").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn a_person_approves_actions_in_chromium() {
    travel("approvals/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn forms_act_once_on_what_was_shown_in_chromium() {
    travel("forms/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn a_person_manages_the_fleet_in_chromium() {
    travel("manage/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn an_operator_does_the_main_jobs_in_chromium() {
    travel("operator/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn the_picture_shows_the_fleet_in_chromium() {
    travel("picture/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn a_person_reads_and_searches_deliveries_in_chromium() {
    travel("reading/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn a_person_follows_a_subject_in_chromium() {
    travel("story/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn a_person_sets_terms_trust_and_rules_in_chromium() {
    travel("terms/").await;
}

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn a_person_sees_usage_in_chromium() {
    travel("usage/").await;
}
