//! The OAuth routes, and how their refusals are answered.

use axum::{
    Extension, Json, Router,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, get, on},
};

use super::{authorize, device, metadata, programs};
use crate::{
    accounts::oauth::{Reason, Refusal},
    node::Node,
    server::http::{self, ClientIp},
};

/// The routes for programs read no cookie, so a client that runs in any web page may call them.
const PUBLIC_HEADERS: [(&str, &str); 3] = [
    ("access-control-allow-origin", "*"),
    // The wildcard does not cover `Authorization`, in which a client may send its id.
    ("access-control-allow-headers", "authorization, *"),
    ("cache-control", "no-store"),
];

pub fn routes() -> Router<Node> {
    const GET: MethodFilter = MethodFilter::GET;
    const POST: MethodFilter = MethodFilter::POST;
    Router::new()
        .route(
            "/.well-known/oauth-authorization-server",
            public(GET, metadata::server),
        )
        .route(
            "/.well-known/oauth-protected-resource/{*path}",
            public(GET, metadata::resource),
        )
        .route("/oauth/register", public(POST, programs::register))
        .route("/oauth/token", public(POST, programs::token))
        .route("/oauth/revoke", public(POST, programs::revoke))
        .route(
            "/oauth/device_authorization",
            public(POST, programs::device_authorization),
        )
        .route(
            "/oauth/authorize",
            get(authorize::ask).post(authorize::decide),
        )
        .route("/oauth/device", get(device::ask).post(device::decide))
}

/// A route that anyone may call, within the rate limit of their address.
fn public<Answer>(
    method: MethodFilter,
    handler: fn(Node, ClientIp, Request) -> Answer,
) -> MethodRouter<Node>
where
    Answer: Future<Output = Result<Response, Refusal>> + Send + 'static,
{
    let answer = async move |State(node): State<Node>,
                             Extension(from): Extension<ClientIp>,
                             request: Request| {
        let answer = match from.admit(node) {
            Ok(()) => handler(node, from, request).await,
            Err(error) => Err(error.into()),
        };
        (PUBLIC_HEADERS, answer)
    };
    let preflight = async || (StatusCode::NO_CONTENT, PUBLIC_HEADERS);
    on(method, answer).options(preflight)
}

impl IntoResponse for Refusal {
    fn into_response(mut self) -> Response {
        if self.error == Reason::ServerError {
            self = http::name_request(self.into()).into();
        }
        let status = match self.code {
            Some(code) => http::status_of(code),
            None => StatusCode::BAD_REQUEST,
        };
        let mut response = (status, Json(&self)).into_response();
        if self.error == Reason::TemporarilyUnavailable {
            let seconds = HeaderValue::from_static("1");
            response.headers_mut().insert(header::RETRY_AFTER, seconds);
        }
        response
    }
}
