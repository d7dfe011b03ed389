//! The storage seam: transactions, locks, the clock and wake-ups, the same on SQLite and PostgreSQL.
//!
//! A job is an async closure over a [`Tx`]. SQLite runs jobs one at a time and commits them in
//! groups; PostgreSQL runs them side by side, so a job that reads and then writes takes a lock
//! first. A job awaits nothing but its `Tx`.

mod backup;
mod cell;
mod copy;
mod migrate;
mod postgres;
mod signal;
mod sqlite;
mod tx;

use std::{
    fmt,
    path::{self, PathBuf},
    str::FromStr,
    sync::atomic::{AtomicI64, Ordering},
};

pub use backup::backup;
pub use cell::{Cell, Cells, Decode, Encode, Undecoded};
pub(crate) use cell::{json_columns, record, sql, word_columns};
pub use copy::{Copied, copy};
pub use signal::{OnSignal, Signal};
pub use tx::{Lock, Params, Tx};

use crate::base::{Code, Error, Result, Secret, Time};

#[derive(Debug, Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// The URL may hold a password.
    Postgres(Secret),
}

impl Location {
    /// What the URL names; without one, the usual file in the data folder.
    pub fn chosen(
        url: Option<&Secret>,
        data_dir: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Self> {
        match url {
            Some(url) => url
                .expose()
                .parse()
                .map_err(|e: Error| e.about("SWITCHBOARD_DATABASE_URL")),
            None => Ok(Self::Sqlite(data_dir()?.join("switchboard.db"))),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(_) => f.write_str("PostgreSQL"),
        }
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        match url.trim().split_once(':') {
            Some(("postgres" | "postgresql", _)) => {
                Ok(Self::Postgres(url.trim().to_owned().into()))
            }
            Some(("sqlite", path)) if !path.is_empty() => {
                // Absolute, so that SQLite takes no name for a URI or for `:memory:`.
                let path = path::absolute(path.strip_prefix("//").unwrap_or(path));
                path.map(Self::Sqlite)
                    .map_err(|e| Error::invalid(format!("the database's path is wrong: {e}")))
            }
            _ => Err(Error::invalid(
                "a database URL is postgres://USER:PASSWORD@HOST/NAME or sqlite:PATH",
            )),
        }
    }
}

pub enum Db {
    Sqlite(sqlite::Sqlite),
    Postgres(postgres::Postgres),
}

impl Db {
    /// Connects and migrates. `connections` is the size of a PostgreSQL pool.
    /// `on_signal` hears what every node's jobs pass to [`Tx::wake`].
    pub async fn open(
        location: &Location,
        connections: usize,
        on_signal: OnSignal,
    ) -> Result<Self> {
        let db = match location {
            Location::Sqlite(path) => Self::Sqlite(sqlite::Sqlite::open(path, on_signal)?),
            Location::Postgres(url) => {
                Self::Postgres(postgres::Postgres::open(url, connections, on_signal).await?)
            }
        };
        db.write(migrate::run).await?;
        Ok(db)
    }

    /// Runs `job` in a transaction, and returns once that is on disk. An error may come from a
    /// commit that landed all the same, so every operation must be harmless to repeat.
    pub async fn write<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Sqlite(db) => db.write(sqlite::erase(job)).await.map(sqlite::restore),
            Self::Postgres(db) => {
                let tx = db.begin().await?;
                let result = job(&tx).await;
                db.finish(tx, result.is_ok()).await?;
                result
            }
        }
    }

    /// Runs `job` outside a transaction: each statement sees the latest commit.
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Sqlite(db) => db.read(sqlite::erase(job)).await.map(sqlite::restore),
            Self::Postgres(db) => db.read(job).await,
        }
    }

    /// Like [`Self::read`], for a few small rows by their keys. It never waits behind a search or a report, and SQLite
    /// answers it sooner than another thread could be woken.
    pub async fn probe<T>(&self, job: impl AsyncFnOnce(&Tx) -> Result<T>) -> Result<T> {
        match self {
            Self::Sqlite(db) => db.with_reader(|tx| sqlite::ready(job(tx))),
            Self::Postgres(db) => job(&db.reader().await?).await,
        }
    }

    /// A [`Self::probe`] for one row.
    pub async fn lookup<T: Decode>(
        &self,
        sql: &'static str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        self.probe(async |tx| tx.optional(sql, params).await).await
    }

    /// Whether a job sees the work of every job that was started before it, even while that is still to be committed.
    pub fn keeps_order(&self) -> bool {
        matches!(self, Self::Sqlite(_))
    }

    pub async fn now(&self) -> Result<Time> {
        self.lookup("SELECT now_ms()", &[])
            .await?
            .ok_or_else(|| Error::internal("the clock gave no row"))
    }

    /// Leaves a SQLite database whole in its one file, unless another program is reading it.
    pub fn close(&self) {
        if let Self::Sqlite(db) = self {
            db.checkpoint();
        }
    }
}

/// Trouble that passes, which a caller should retry. Every request meets it, so it is a warning only once a second.
fn unavailable(cause: impl fmt::Display) -> Error {
    static WARNED_AT: AtomicI64 = AtomicI64::new(0);
    let second = jiff::Timestamp::now().as_second();
    match WARNED_AT.swap(second, Ordering::Relaxed) == second {
        true => tracing::debug!("database unavailable: {cause}"),
        false => tracing::warn!("database unavailable: {cause}"),
    }
    Code::Unavailable.because("the database is unavailable; try again shortly")
}
