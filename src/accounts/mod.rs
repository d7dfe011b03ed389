//! Owners, and the ways in which they and their programs sign in.

pub mod local;
pub mod oauth;
pub mod sessions;
pub mod tokens;

pub use oauth::{connected_clients, disconnect_client};

/// Applies the sign-in settings to the owners, before the server takes a request.
pub async fn start(_: crate::node::Node) -> crate::base::Result<()> {
    Ok(())
}
