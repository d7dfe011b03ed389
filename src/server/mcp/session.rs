//! Session ids: a nonce with a MAC that binds it to an endpoint. Nothing is stored, so one works
//! after a restart and on every node.

use axum::http::HeaderMap;
use subtle::ConstantTimeEq;

use crate::{
    base::{EndpointId, Error, Result, random_hex},
    node::Node,
};

pub const HEADER: &str = "mcp-session-id";

pub fn mint(node: Node, endpoint_id: &EndpointId) -> String {
    sign(node, endpoint_id, &random_hex::<16>())
}

/// The session that a request names, if it names one.
pub fn of_request(
    node: Node,
    endpoint_id: &EndpointId,
    headers: &HeaderMap,
) -> Result<Option<String>> {
    let Some(sent) = headers.get(HEADER) else {
        return Ok(None);
    };
    let sent = sent.to_str().unwrap_or_default();
    let (nonce, _mac) = sent.split_once('.').unwrap_or_default();
    let genuine = sign(node, endpoint_id, nonce);
    if !bool::from(genuine.as_bytes().ct_eq(sent.as_bytes())) {
        return Err(Error::not_found(
            "this session is not one of this endpoint's; initialize again",
        ));
    }
    Ok(Some(genuine))
}

fn sign(node: Node, endpoint_id: &EndpointId, nonce: &str) -> String {
    let signed = format!("{endpoint_id} {nonce}");
    let mac = node.vault.mac("mcp session", signed.as_bytes());
    format!("{nonce}.{}", hex::encode(&mac[..16]))
}
