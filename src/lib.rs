//! Switchboard turns webhooks into durable todos that AI agents drain over MCP.
//!
//! The product is the `switchboard` binary; `docs/architecture.md` maps these modules, and gives
//! the order in which they may import each other.

mod access;
mod accounts;
mod actions;
mod api;
mod audit;
mod base;
mod cli;
mod client;
mod connections;
mod db;
mod encryption;
mod endpoints;
mod events;
mod fleet;
mod forge;
mod hooks;
mod indexing;
mod links;
mod node;
mod outbound;
mod polling;
mod retention;
mod rules;
mod runner;
mod schedules;
mod server;
mod sources;
mod story;
mod todos;
mod webhooks;
mod work_options;

#[doc(hidden)]
pub mod compile_fail;

pub use cli::main;
