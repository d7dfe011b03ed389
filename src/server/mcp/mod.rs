//! MCP over streamable HTTP, at `/mcp/{slug}`.
//!
//! No request depends on an earlier one, so any node serves any of them. Each takes these steps:
//!
//! 1. `origins` refuses what a web page sent on someone's behalf.
//! 2. `request` authenticates it, reads its body, and checks the credential again.
//! 3. A GET opens a `stream`. A POST holds one `message`, which `dispatch` passes on: a call of a
//!    verb to `call`, and anything else to the `rmcp` library, through `handler`.

mod call;
mod dispatch;
mod handler;
mod message;
mod origins;
mod request;
mod revisions;
mod schemas;
mod session;
mod stream;
mod tools;

pub use request::routes;
