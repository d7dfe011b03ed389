//! Which web pages may reach MCP.
//!
//! A page can have a visitor's browser call a server on a private network, from its own origin or
//! by DNS rebinding. So a request's `Host` and `Origin` must be this server's, unless the operator
//! has allowed that origin. Only an allowed origin gets the CORS headers that let it read answers.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use url::Url;

use crate::{
    accounts::address,
    base::{Error, Fix, Result, Surface, text::quoted},
    node::Node,
    server::http::refusal,
};

const EXPOSED_HEADERS: &str = "mcp-session-id, retry-after, www-authenticate, x-request-id";
const PREFLIGHT_SECONDS: &str = "3600";

pub async fn guard(State(node): State<Node>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let allowed_origin = match headers.get(header::ORIGIN) {
        Some(origin) if is_allowed_origin(node, origin) => Some(origin.clone()),
        _ => None,
    };
    let mut response = if let Err(error) = check(node, headers) {
        refusal(error, Surface::Agent)
    } else if !is_preflight(&request) {
        next.run(request).await
    } else if allowed_origin.is_some() {
        allow_preflight(headers)
    } else {
        let error = Error::forbidden("pages of this origin may not call MCP");
        refusal(error.with_fix(allow_origin()), Surface::Agent)
    };
    if let Some(origin) = allowed_origin {
        let exposed = HeaderValue::from_static(EXPOSED_HEADERS);
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
        headers.append(header::VARY, HeaderValue::from_static("origin"));
    }
    response
}

fn check(node: Node, headers: &HeaderMap) -> Result<()> {
    for host in headers.get_all(header::HOST) {
        let host = String::from_utf8_lossy(host.as_bytes());
        if !is_this_server(node, &format!("http://{host}")) {
            let fix = Fix::new("add it to SWITCHBOARD_ALLOWED_HOSTS");
            return Err(foreign("host", &host).with_fix(fix));
        }
    }
    for origin in headers.get_all(header::ORIGIN) {
        let text = String::from_utf8_lossy(origin.as_bytes());
        if !is_allowed_origin(node, origin) && !is_this_server(node, &text) {
            return Err(foreign("origin", &text).with_fix(allow_origin()));
        }
    }
    Ok(())
}

fn foreign(header: &str, value: &str) -> Error {
    let value = quoted(value);
    Error::forbidden(format!("the {header} {value} is not this server's"))
}

fn allow_origin() -> Fix {
    Fix::new("add it to SWITCHBOARD_ALLOWED_ORIGINS")
}

fn is_allowed_origin(node: Node, origin: &HeaderValue) -> bool {
    let allowed = &node.settings.allowed_origins;
    allowed.iter().any(|allowed| allowed == origin)
}

fn is_this_server(node: Node, url: &str) -> bool {
    let Ok(url) = Url::parse(url) else {
        return false;
    };
    let Some(host) = url.host_str() else {
        return false;
    };
    address::is_loopback(&url)
        || node.settings.allowed_hosts.iter().any(|name| name == host)
        || Url::parse(&node.base_url()).is_ok_and(|base| base.host_str() == Some(host))
}

fn is_preflight(request: &Request) -> bool {
    request.method() == Method::OPTIONS && request.headers().contains_key(header::ORIGIN)
}

/// Allows whichever headers the page asks to send, since each revision of MCP adds some.
fn allow_preflight(headers: &HeaderMap) -> Response {
    let allowed = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
        (header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_SECONDS),
    ];
    let mut response = (StatusCode::NO_CONTENT, allowed).into_response();
    for asked in headers.get_all(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        let headers = response.headers_mut();
        headers.append(header::ACCESS_CONTROL_ALLOW_HEADERS, asked.clone());
    }
    response
}
