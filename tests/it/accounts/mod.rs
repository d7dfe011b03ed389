//! Signing in, OAuth and the CLI's logins.

mod browser;
mod client;
mod talk;

mod cli;
mod consent;
mod oidc;
mod outside_clients;
mod parameters;
mod revocation;
mod sessions;
mod tokens;

pub use browser::Browser;
pub use client::{Client, oauth_token};
