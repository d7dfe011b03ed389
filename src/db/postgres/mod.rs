//! PostgreSQL: jobs run side by side on pooled connections, and nodes wake each other with NOTIFY.

mod connect;
mod errors;
mod link;
mod many_rows;
mod pool;
mod relay;
mod tls;
mod types;
mod url;

pub use connect::Connector;
pub use errors::describe;
pub(super) use link::Link;
pub use pool::{Postgres, require_utf8};
pub(super) use types::{DIALECT, TYPES};
