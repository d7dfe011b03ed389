//! MCP over streamable HTTP at `/mcp/{slug}`. No request depends on an earlier one, so any node serves any of them.

mod hosts;
mod protocol;
mod session;
mod stream;
mod tools;

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::{Method, request::Parts},
    response::Response,
    routing::get,
};

pub use self::protocol::handshake_revisions;
use super::http::{self, ClientIp, LARGEST_CALL, Upload};
use crate::{
    access::{Caller, credential::Kind},
    base::{Code, Result},
    node::Node,
};

pub fn routes() -> Router<Node> {
    let handler = get(answer).post(answer).delete(answer);
    Router::new()
        .route("/mcp/{slug}", handler.clone())
        .route("/mcp/{slug}/", handler)
}

async fn answer(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let (upload, resource) = (
        Upload::new(body),
        parts.uri.path().trim_end_matches('/').to_owned(),
    );
    let host = parts.headers.get("host").cloned();
    let answer = async {
        hosts::check(node, &parts.headers)?;
        let token = http::bearer(&parts.headers).map_err(|e| client.failed(node, e))?;
        let caller = Caller::authenticate(node, &token)
            .await
            .map_err(|e| client.failed(node, e))?;
        node.rates.calls.check(&caller.root_id)?;
        let caller = admit(node, caller, &parts, &resource)?;
        caller.note_request(node);
        match parts.method {
            Method::POST => {
                protocol::post(node, &caller, &parts, &upload.whole(LARGEST_CALL).await?).await
            }
            Method::GET => {
                protocol::require_stream(&parts)?;
                stream::open(node, caller).await
            }
            _ => Err(Code::MethodNotAllowed
                .because("use POST or GET; a session holds nothing that could be deleted")),
        }
    };
    answer
        .await
        .unwrap_or_else(|e| http::challenge(node, host, &resource, e))
}

fn admit(node: Node, mut caller: Caller, parts: &Parts, resource: &str) -> Result<Caller> {
    let endpoint = caller.endpoint();
    if resource.strip_prefix("/mcp/") != Some(&endpoint.slug) {
        // A 401 has an OAuth client ask for a token for this URL.
        let code = if caller.kind == Kind::Oauth {
            Code::Unauthorized
        } else {
            Code::Forbidden
        };
        return Err(code.because(format!(
            "this credential is for another endpoint; its URL is {}",
            node.mcp_url(&endpoint.slug)
        )));
    }
    caller.session = session::of_request(node, &endpoint.id, &parts.headers)?;
    Ok(caller)
}
