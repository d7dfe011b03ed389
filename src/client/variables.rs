//! The names of the environment variables that clients read.

/// An endpoint's MCP URL.
pub const MCP_URL: &str = "SWITCHBOARD_MCP_URL";
/// An endpoint's key, or a todo token.
pub const ENDPOINT_TOKEN: &str = "SWITCHBOARD_ENDPOINT_TOKEN";
/// The server's URL. A worker's command also takes it for [`MCP_URL`].
pub const URL: &str = "SWITCHBOARD_URL";
/// Another name for [`ENDPOINT_TOKEN`].
pub const API_KEY: &str = "SWITCHBOARD_API_KEY";
/// The todo that a command under `work` was started for.
pub const TODO_ID: &str = "SWITCHBOARD_TODO_ID";
