//! JSON answers, and errors as responses.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;

use super::context::name_request;
use crate::{
    accounts::address,
    base::{Code, Error, Surface},
    node::Node,
};

pub fn status_of(code: Code) -> StatusCode {
    StatusCode::from_u16(code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub fn json_response(status: StatusCode, json: Bytes) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (status, headers, json).into_response()
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        refusal(self, Surface::Api)
    }
}

/// An error as JSON, worded for `surface`.
pub fn refusal(error: Error, surface: Surface) -> Response {
    let code = error.code;
    tracing::debug!(%code, "refused a request");
    let body = name_request(error).body(surface);
    let mut response = (status_of(code), Json(body)).into_response();
    if matches!(code, Code::RateLimited | Code::Unavailable) {
        let one_second = HeaderValue::from_static("1");
        let headers = response.headers_mut();
        headers.insert(header::RETRY_AFTER, one_second);
    }
    response
}

/// A refusal on a route that takes a bearer token. A 401 says where OAuth for `resource`, which
/// is a path, is described.
pub fn challenge(node: Node, host: Option<HeaderValue>, resource: &str, error: Error) -> Response {
    let surface = if resource.starts_with("/mcp/") {
        Surface::Agent
    } else {
        Surface::Api
    };
    let mut response = refusal(error, surface);
    if response.status() != StatusCode::UNAUTHORIZED {
        return response;
    }
    let host = host.as_ref().and_then(|host| host.to_str().ok());
    let base = address::base_url_for(node, host);
    let challenge = format!(
        "Bearer realm=\"switchboard\", \
         resource_metadata=\"{base}/.well-known/oauth-protected-resource{resource}\""
    );
    if let Ok(challenge) = HeaderValue::try_from(challenge) {
        let headers = response.headers_mut();
        headers.insert(header::WWW_AUTHENTICATE, challenge);
    }
    response
}
