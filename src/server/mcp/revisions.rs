//! The revisions of MCP.
//!
//! Those up to 2025-11-25 begin with the `initialize` handshake, and have a GET stream. In
//! 2026-07-28 each request describes its client in headers and in `_meta`.

use axum::http::HeaderMap;
use rmcp::model::ProtocolVersion;

use crate::{
    base::{Code, Error, Result, text::quoted},
    server::http::header_text,
};

pub fn handshake_revisions() -> &'static [ProtocolVersion] {
    ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE)
}

/// The revision that a request's headers name, unless it is one with a handshake.
pub fn without_handshake(headers: &HeaderMap) -> Option<&str> {
    let named = header_text(headers, "mcp-protocol-version")?;
    let mut known = handshake_revisions().iter();
    if known.any(|revision| revision.as_str() == named) {
        return None;
    }
    Some(named)
}

pub fn require_get_stream(headers: &HeaderMap) -> Result<()> {
    let Some(revision) = without_handshake(headers) else {
        return Ok(());
    };
    if revision == ProtocolVersion::V_2026_07_28.as_str() {
        return Err(Code::MethodNotAllowed
            .because("this revision has no GET stream; call claim_next with wait_seconds"));
    }
    Err(Error::invalid(format!(
        "{} is not a revision that this server speaks",
        quoted(revision)
    )))
}
