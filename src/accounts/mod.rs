//! Owners, and the ways in which they and their programs sign in.

pub mod address;
mod allow_list;
pub mod local;
pub mod oauth;
pub mod oidc;
mod people;
pub mod sessions;
pub mod tokens;

pub use oauth::{connected_clients, disconnect_client};
pub use people::start;
