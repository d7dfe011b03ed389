//! `switchboard bridge`: an endpoint as an MCP server on standard input and output.
//!
//! The MCP client's lines are read by [`stdio`]. Each of its [`requests`] is posted on its own, as
//! it was written, in the session that [`upstream`] keeps with the server. Beside that,
//! [`notifications`] holds the server's stream open, and passes on the doorbell.

mod notifications;
mod requests;
mod run;
mod stdio;
mod upstream;

pub use run::bridge;
