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

#[tokio::test]
#[ignore = "needs chromium, node"]
async fn every_journey_succeeds_and_every_page_is_accessible_in_chromium() {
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
    let ran = run(&mut suite, described.to_string().as_bytes()).await;
    println!("{}", ran.ok());
}
