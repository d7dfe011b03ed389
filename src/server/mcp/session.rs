//! Session ids: a nonce with a MAC that binds it to an endpoint. Nothing is stored, so one works
//! after a restart and on every node.

use axum::http::HeaderMap;
use subtle::ConstantTimeEq;

use crate::{
    base::{EndpointId, Error, Result, random_hex},
    node::Node,
};

pub const HEADER: &str = "mcp-session-id";

pub fn mint(node: Node, endpoint: &EndpointId) -> String {
    signed(node, endpoint, &random_hex::<16>())
}

fn signed(node: Node, endpoint: &EndpointId, nonce: &str) -> String {
    format!(
        "{nonce}.{}",
        hex::encode(
            &node
                .vault
                .mac("mcp session", format!("{endpoint} {nonce}").as_bytes())[..16]
        )
    )
}

pub fn of_request(
    node: Node,
    endpoint: &EndpointId,
    headers: &HeaderMap,
) -> Result<Option<String>> {
    let Some(sent) = headers.get(HEADER) else {
        return Ok(None);
    };
    let nonce = sent
        .to_str()
        .unwrap_or_default()
        .split('.')
        .next()
        .unwrap_or_default();
    match signed(node, endpoint, nonce) {
        id if id.as_bytes().ct_eq(sent.as_bytes()).into() => Ok(Some(id)),
        _ => Err(Error::not_found(
            "this session is not one of this endpoint's; initialize again",
        )),
    }
}
