//! The driver's errors, as ours.

use tokio_postgres::error::{DbError, SqlState};

use crate::{
    base::{Error, root_cause},
    db::outage::{disk_full, unavailable},
};

pub type BoxError = Box<dyn std::error::Error + Sync + Send>;

/// The starts of the SQLSTATE codes of trouble that passes.
const TRANSIENT: [&str; 8] = [
    "08",    // connection
    "25006", // read-only, as after a failover
    "25P03", // idle in a transaction for too long
    "40",    // deadlock
    "53",    // out of resources
    "55",    // lock not available
    "57",    // shutdown, or a statement's time-out
    "58",    // input and output
];

/// The innermost cause in words, since the driver's own message is only "db error". A server's
/// detail is left out, because it quotes the row.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let cause = root_cause(error);
    match cause.downcast_ref::<DbError>() {
        Some(from_server) => from_server.message().into(),
        None => cause.to_string(),
    }
}

pub fn failure(error: tokio_postgres::Error) -> Error {
    let Some(from_server) = error.as_db_error() else {
        return unavailable(format_args!("{error}: {}", describe(&error)));
    };
    let state = from_server.code();
    if *state == SqlState::DISK_FULL {
        return disk_full(from_server.message());
    }
    if TRANSIENT
        .iter()
        .any(|start| state.code().starts_with(start))
    {
        return unavailable(from_server.message());
    }
    Error::internal(from_server.message())
}
