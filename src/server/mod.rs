//! The server: start-up, background duties, and the thin transports over the operations.

mod api;
mod arguments;
mod duties;
mod fields;
mod http;
mod ingest;
mod listener;
mod mcp;
mod metrics;
mod oauth;
mod operation;
mod signin;
mod startup;
mod web;

use axum::{
    Router,
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use tokio::signal::unix::{SignalKind, signal};

pub use self::mcp::handshake_revisions;
use crate::{
    accounts::{self, local::LocalLogin},
    audit,
    base::{Code, Error, Result},
    node::{Node, Settings},
};

/// Serves until SIGTERM or SIGINT. `ready` is called once requests are being taken.
pub async fn serve(settings: Settings, ready: impl FnOnce(Node)) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::internal)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::internal)?;
    let mut told_to_stop = Box::pin(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    });
    // Start-up can wait long for another node's migration.
    let started = tokio::select! { started = startup::start(settings) => started?, () = &mut told_to_stop => return Ok(()) };
    let node = started.node;
    accounts::start(node).await?;
    LocalLogin::set_up(node, &started.data_dir).await?;
    duties::start(node);
    tokio::spawn(async move {
        told_to_stop.await;
        node.stop();
    });
    let router = router(node);
    ready(node);
    listener::run(node, started.listener, router).await;
    let _ = tokio::time::timeout(std::time::Duration::from_millis(800), audit::flush(node)).await;
    node.db.close();
    Ok(())
}

fn router(node: Node) -> Router {
    let routes = Router::new()
        .route(
            "/healthz",
            get(async |State(node): State<Node>| node.db.now().await.map(|_| "ok")),
        )
        .route("/webhooks/w/{token}", post(ingest::receive))
        .route("/webhooks/w/{token}/", post(ingest::receive))
        .merge(mcp::routes())
        .merge(api::routes())
        .merge(signin::routes())
        .merge(oauth::routes())
        .merge(web::routes())
        .method_not_allowed_fallback(async |headers: HeaderMap| {
            astray(
                &headers,
                Code::MethodNotAllowed
                    .because("this route takes another method; see the Allow header"),
            )
        })
        .fallback(async |headers: HeaderMap| astray(&headers, Error::not_found("no such route")));
    metrics::attach(node, routes).with_state(node)
}

/// A page for a browser, and JSON for anything else.
fn astray(headers: &HeaderMap, error: Error) -> Response {
    match http::header_text(headers, "accept").is_some_and(|kinds| kinds.contains("text/html")) {
        true => web::PageError(error).into_response(),
        false => error.into_response(),
    }
}
