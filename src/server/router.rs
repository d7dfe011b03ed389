//! Joins the transports' routes, and gives each request its span.

use std::time::Instant;

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, Method},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use tracing::Instrument;

use super::{api, git, http, ingest, mcp, metrics, oauth, run_reports, signin, web};
use crate::{
    base::{Code, Error, Result},
    node::Node,
};

pub fn router(node: Node) -> Router {
    let carry_out_once = middleware::from_fn_with_state(node, web::carry_out_once);
    Router::new()
        .route("/healthz", get(health))
        .merge(ingest::routes())
        .merge(mcp::routes(node))
        .merge(run_reports::routes())
        .merge(git::routes())
        .merge(api::routes())
        .merge(signin::routes())
        .merge(oauth::routes())
        .merge(web::routes().route_layer(carry_out_once))
        .merge(metrics::routes(node))
        .method_not_allowed_fallback(wrong_method)
        .fallback(no_route)
        .layer(middleware::from_fn_with_state(node, observe))
        .with_state(node)
}

async fn health(State(node): State<Node>) -> Result<&'static str> {
    node.db.now().await?;
    Ok("ok")
}

async fn wrong_method(headers: HeaderMap) -> Response {
    let cause = "this route takes another method; see the Allow header";
    page_or_json(&headers, Code::MethodNotAllowed.because(cause))
}

async fn no_route(headers: HeaderMap) -> Response {
    page_or_json(&headers, Error::not_found("no such route"))
}

fn page_or_json(headers: &HeaderMap, error: Error) -> Response {
    let accepted = http::header_text(headers, "accept").unwrap_or_default();
    if accepted.contains("text/html") {
        web::PageError::from(error).into_response()
    } else {
        error.into_response()
    }
}

/// Logs and times a request by its route's pattern, since its path may hold a secret.
async fn observe(State(node): State<Node>, request: Request, next: Next) -> Response {
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("(unmatched)", MatchedPath::as_str);
    let method = method_name(request.method());
    // A span of this level is on whenever anything is logged.
    let span = tracing::error_span!("request", id = http::request_id(), method, route);

    let began = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    let seconds = began.elapsed().as_secs_f64();

    let status = response.status().as_u16();
    span.in_scope(|| tracing::debug!(method, route, status, seconds, "answered"));
    metrics::record_request(node, route, method, status, seconds);
    response
}

/// A client can make up any method, and such words must not reach the log or a metric's labels.
fn method_name(method: &Method) -> &'static str {
    let usual = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    let found = usual.into_iter().find(|name| method == *name);
    found.unwrap_or("(other)")
}
