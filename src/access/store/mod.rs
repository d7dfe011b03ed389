//! The SQL on endpoints, agents, credentials and owners.

mod authentication;
pub mod credentials;
mod endpoints;

pub(super) use authentication::{AgentCredential, OperatorCredential};
pub(super) use endpoints::Belonging;
