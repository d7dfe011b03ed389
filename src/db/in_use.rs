//! Telling whether a server is using a database.

use std::{fs::File, fs::TryLockError, os::unix::fs::OpenOptionsExt, path::Path, time::Duration};

use tokio::time::sleep;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::{
    backup::open_existing,
    location::Location,
    postgres::{Connector, describe},
};
use crate::base::{Code, Error, Result, Secret, files};

/// The connections of nodes. The database URL can give them another application name, so the one
/// that listens for signals is also known by its statement.
const NODE_CONNECTIONS: &str = "
    SELECT pid
    FROM pg_stat_activity
    WHERE datname = current_database()
      AND pid <> pg_backend_pid()
      AND (application_name = 'switchboard' OR query LIKE 'LISTEN switchboard%')";

const INSTALLED: &str = "SELECT 1 WHERE to_regclass('installation') IS NOT NULL";

/// PostgreSQL takes a moment to end the connections of a server that has just stopped.
const LOOKS: usize = 10;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// Makes this process the only user of a SQLite database, until the returned file is dropped.
/// Returns `None` if another process is. A database that does not exist is created, and private.
pub fn lock_sqlite_file(path: &Path) -> Result<Option<File>> {
    open_private(path)?;
    // Every name of the database must lead to the same lock.
    let target = path
        .canonicalize()
        .map_err(|error| files::failure("find", path, error))?;
    let lock_path = target.with_added_extension("lock");
    let lock = open_private(&lock_path)?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(files::failure("lock", &lock_path, error)),
    }
}

fn open_private(path: &Path) -> Result<File> {
    File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .map_err(|error| files::failure("open", path, error))
}

/// Keeps servers off a SQLite database until it is dropped. On PostgreSQL it holds nothing.
pub struct SoleUse {
    _lock: Option<File>,
}

/// Refuses unless the database exists and no server is using it.
pub async fn claim_unused(location: &Location) -> Result<SoleUse> {
    match location {
        Location::Sqlite(path) => {
            drop(open_existing(path)?);
            match lock_sqlite_file(path)? {
                Some(lock) => Ok(SoleUse { _lock: Some(lock) }),
                None => Err(Error::conflict(format!(
                    "a server is using {}; stop it first",
                    path.display()
                ))),
            }
        }
        Location::Postgres(url) => {
            require_no_node(url).await?;
            Ok(SoleUse { _lock: None })
        }
    }
}

async fn require_no_node(url: &Secret) -> Result<()> {
    let client = Connector::new(url)?.client().await?;
    if !has_rows(&client, INSTALLED).await? {
        return Err(Error::invalid(
            "this is not a Switchboard database; set SWITCHBOARD_DATABASE_URL as for `serve`",
        ));
    }
    for _ in 0..LOOKS {
        if !has_rows(&client, NODE_CONNECTIONS).await? {
            return Ok(());
        }
        sleep(BETWEEN_LOOKS).await;
    }
    Err(Error::conflict(
        "a server is using this database; stop every node first",
    ))
}

async fn has_rows(client: &Client, sql: &str) -> Result<bool> {
    let messages = client.simple_query(sql).await.map_err(|error| {
        Code::Unavailable.because(format!("cannot query PostgreSQL: {}", describe(&error)))
    })?;
    let is_row = |message: &SimpleQueryMessage| matches!(message, SimpleQueryMessage::Row(_));
    Ok(messages.iter().any(is_row))
}
