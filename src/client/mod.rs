//! The clients of a server: the operator's, over the API, and an agent's, over MCP.
//!
//! Nothing here prints or reads a flag. The CLI and the runner are built on these.

mod agent;
mod environment;
mod error;
pub mod http;
pub mod login;
mod operator;
pub mod variables;

pub use agent::AgentClient;
pub use environment::{expand_home, path_variable, variable};
pub use error::{ClientError, ClientResult};
pub use operator::{OperatorClient, Reply};
