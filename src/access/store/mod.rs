//! The SQL on endpoints, agents, credentials and owners.

mod authentication;
pub mod consent_credentials;
pub mod credentials;
mod endpoints;
pub mod live_credentials;
pub mod operator_tokens;
pub mod owners;
pub mod sessions;

pub(super) use authentication::{AgentCredential, OperatorCredential};
pub(super) use endpoints::Belonging;
