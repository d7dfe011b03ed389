//! Owners and members, and the ways in which they and their programs sign in.
//!
//! Whatever ends a credential here first takes, exclusively, the lock that its holder's writes
//! share: the endpoint's for an endpoint's credential, and the owner's for an operator's. So once it
//! has answered, no write by that credential can still commit.

pub mod address;
mod allow_list;
pub mod fleets;
pub mod forms;
mod issuer;
pub mod local;
pub mod members;
pub mod oauth;
pub mod oidc;
mod people;
pub mod sessions;
mod store;
mod suspension;
pub mod tokens;

pub use suspension::start;
