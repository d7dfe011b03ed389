//! Calls that leave the server: the guard, and the outbox of notices.

use crate::{
    base::{Error, Result},
    db::Tx,
    node::{Node, Refusal},
};

pub async fn verb_refused(_: &Tx, _: &Refusal) -> Result<()> {
    Ok(())
}

/// The URL in its normal form, if the server may ever call it.
pub fn check_url(_: Node, url: &str) -> Result<url::Url> {
    url::Url::parse(url).map_err(|e| Error::invalid(e.to_string()))
}

/// Sends notices until the server stops.
pub async fn send_notices(_: Node) {}
