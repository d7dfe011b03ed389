//! Switchboard turns webhooks into durable todos that AI agents drain over MCP.

pub mod base;
pub mod rules;
pub mod sources;
