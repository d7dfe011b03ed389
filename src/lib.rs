//! Switchboard turns webhooks into durable todos that AI agents drain over MCP.
//!
//! The product is the `switchboard` binary; `docs/architecture.md` maps these modules. Each imports
//! only from those listed before it.

mod base;

mod db;

mod rules;
mod sources;

mod node;

mod encryption;

mod access;

mod outbound;

mod audit;

mod events;

mod todos;

mod webhooks;

mod hooks;

mod endpoints;

mod accounts;

mod retention;

mod api;

mod client;

mod runner;

mod server;

mod cli;

#[doc(hidden)]
pub mod compile_fail;

pub use cli::main;
