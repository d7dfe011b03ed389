//! The documents from which a client that has only an MCP URL finds the rest.

use axum::{
    Json,
    extract::Request,
    response::{IntoResponse, Response},
};
use serde_json::json;

use crate::{
    accounts::{
        address,
        oauth::{DEVICE_GRANT, Refusal, Resource},
    },
    base::Error,
    node::Node,
    server::http::{ClientIp, header_text},
};

pub const GRANT_TYPES: [&str; 3] = ["authorization_code", "refresh_token", DEVICE_GRANT];

const RESOURCE_PREFIX: &str = "/.well-known/oauth-protected-resource";

/// Describes the OAuth server (RFC 8414).
pub async fn server(node: Node, _: ClientIp, _: Request) -> Result<Response, Refusal> {
    address::require_root(node)?;
    let base = node.base_url();
    let document = json!({
        "issuer": base,
        "authorization_endpoint": format!("{base}/oauth/authorize"),
        "token_endpoint": format!("{base}/oauth/token"),
        "registration_endpoint": format!("{base}/oauth/register"),
        "revocation_endpoint": format!("{base}/oauth/revoke"),
        "device_authorization_endpoint": format!("{base}/oauth/device_authorization"),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
    });
    Ok(Json(document).into_response())
}

/// Describes an MCP URL or the API, and names its OAuth server (RFC 9728).
pub async fn resource(node: Node, _: ClientIp, request: Request) -> Result<Response, Refusal> {
    let path = request.uri().path();
    let resource_path = path.strip_prefix(RESOURCE_PREFIX).unwrap_or_default();
    if Resource::at(resource_path).is_none() {
        return Ok(Error::not_found("no such route").into_response());
    }
    address::require_root(node)?;
    // A client compares `resource` with the URL that it was given, letter for letter.
    let base_url = address::base_url_for(node, header_text(request.headers(), "host"));
    let document = json!({
        "resource": format!("{base_url}{resource_path}"),
        "resource_name": "Switchboard",
        "authorization_servers": [node.base_url()],
        "bearer_methods_supported": ["header"],
    });
    Ok(Json(document).into_response())
}
