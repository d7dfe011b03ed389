//! The OAuth server over HTTP: JSON routes for programs, and two pages for people.

mod authorize;
mod consent;
mod device;
mod metadata;
mod programs;

use axum::{
    Extension, Json, Router,
    extract::{Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, get, on},
};

use super::http::ClientIp;
use crate::{
    accounts::oauth::{Reason, Refusal},
    node::Node,
};

pub fn routes() -> Router<Node> {
    Router::new()
        .route(
            "/.well-known/oauth-authorization-server",
            open(MethodFilter::GET, metadata::server),
        )
        .route(
            "/.well-known/oauth-protected-resource/{*path}",
            open(MethodFilter::GET, metadata::resource),
        )
        .route(
            "/oauth/register",
            open(MethodFilter::POST, programs::register),
        )
        .route("/oauth/token", open(MethodFilter::POST, programs::token))
        .route("/oauth/revoke", open(MethodFilter::POST, programs::revoke))
        .route(
            "/oauth/device_authorization",
            open(MethodFilter::POST, programs::device_authorization),
        )
        .route(
            "/oauth/authorize",
            get(authorize::ask).post(authorize::decide),
        )
        .route("/oauth/device", get(device::ask).post(device::decide))
}

/// A route that anyone may call. It reads no cookie, so a client that runs in a web page may call it too.
fn open<Answer>(method: MethodFilter, handler: fn(Node, Request) -> Answer) -> MethodRouter<Node>
where
    Answer: Future<Output = Result<Response, Refusal>> + Send + 'static,
{
    const HEADERS: [(&str, &str); 3] = [
        ("access-control-allow-origin", "*"),
        ("access-control-allow-headers", "*"),
        ("cache-control", "no-store"),
    ];
    let answer = async move |State(node): State<Node>,
                             Extension(client): Extension<ClientIp>,
                             request: Request| {
        let answer = match client.admit(node) {
            Ok(()) => handler(node, request).await,
            Err(e) => Err(e.into()),
        };
        (HEADERS, answer)
    };
    on(method, answer).options(async || (StatusCode::NO_CONTENT, HEADERS))
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = self.cause.map(super::http::status_of);
        let retry =
            (self.error == Reason::TemporarilyUnavailable).then_some([(header::RETRY_AFTER, "1")]);
        (status.unwrap_or(StatusCode::BAD_REQUEST), retry, Json(self)).into_response()
    }
}
