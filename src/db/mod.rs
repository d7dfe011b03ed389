//! Transactions, locks, the clock and wake-ups, the same on SQLite and PostgreSQL.
//!
//! Work reaches the database as a *job*: an async closure that is given a handle, and awaits
//! nothing but that handle. A read is given a [`Reader`], and a write a [`Tx`].
//!
//! SQLite runs write jobs one at a time and commits them in groups. PostgreSQL runs them side by
//! side, so a job that reads and then writes must take a lock first.

mod backup;
mod cell;
mod copy;
mod dialect;
mod in_use;
mod location;
mod lock;
mod migrate;
mod outage;
mod postgres;
mod reader;
mod signal;
mod sqlite;
mod tx;

use std::path::Path;

pub use backup::backup;
pub use cell::{Cell, Cells, Decode, Encode};
pub(crate) use cell::{json_columns, record, sql, word_columns};
pub use copy::{Copied, copy};
pub use in_use::{claim_unused, lock_sqlite_file};
pub use location::Location;
pub use lock::Lock;
use outage::Outages;
pub use reader::{Params, Reader};
pub use signal::{OnSignal, Signal};
pub use tx::Tx;

use crate::base::{Result, Time};

/// The check that opens a write job. It takes the job's first locks, and yields its authority.
pub trait Authorize: Send + 'static {
    type Authority;

    fn authorize(self, tx: &Tx) -> impl Future<Output = Result<Self::Authority>> + Send;
}

pub struct Db {
    backend: Backend,
    outages: Outages,
}

enum Backend {
    Sqlite(sqlite::Sqlite),
    Postgres(postgres::Postgres),
}

impl Db {
    /// Connects and migrates. `connections` is the size of a PostgreSQL pool. `on_signal` hears
    /// what the jobs of every node pass to [`Tx::wake`].
    pub async fn open(
        location: &Location,
        connections: usize,
        on_signal: OnSignal,
    ) -> Result<Self> {
        let outages = Outages::default();
        let backend = match location {
            Location::Sqlite(path) => Backend::Sqlite(sqlite::Sqlite::open(path, on_signal)?),
            Location::Postgres(url) => {
                let opened = postgres::Postgres::open(url, connections, on_signal).await;
                Backend::Postgres(outages.watch(opened)?)
            }
        };
        let db = Self { backend, outages };
        db.write_without_authority(migrate::run).await?;
        Ok(db)
    }

    /// Runs `check` and then `job` in one transaction, and returns once that is on disk.
    ///
    /// An error may come from a commit that landed all the same, so every job must be harmless to
    /// repeat.
    pub async fn write<A: Authorize, T: Send + 'static>(
        &self,
        check: A,
        job: impl AsyncFnOnce(&Tx, A::Authority) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let checked_job = async move |tx: &Tx| {
            let authority = check.authorize(tx).await?;
            job(tx, authority).await
        };
        self.write_without_authority(checked_job).await
    }

    /// Like [`Self::write`], for a job that acts for no credential: intake, a background duty,
    /// start-up, or a step of signing in.
    pub async fn write_without_authority<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let result = match &self.backend {
            Backend::Sqlite(db) => db.write(job).await,
            // PostgreSQL's futures hold a whole job and its connection. Unboxed, they would make every
            // caller's future many KB, which is copied several times for each request.
            Backend::Postgres(db) => Box::pin(db.write(job)).await,
        };
        self.outages.watch(result)
    }

    /// Whether write jobs run in the order in which they were queued, so that each sees what
    /// the one before it wrote, and may share its commit.
    pub fn runs_writes_in_order(&self) -> bool {
        matches!(self.backend, Backend::Sqlite(_))
    }

    /// Sends a signal to every node, apart from any change.
    pub async fn broadcast(&self, signal: Signal) -> Result<()> {
        let wake = async move |tx: &Tx| {
            tx.wake(signal);
            Ok(())
        };
        self.write_without_authority(wake).await
    }

    /// Runs a search or a report. There is no transaction: each statement sees the latest commit.
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let result = match &self.backend {
            Backend::Sqlite(db) => db.read(job).await,
            Backend::Postgres(db) => Box::pin(db.read(job)).await,
        };
        self.outages.watch(result)
    }

    /// Reads a few small rows by their keys. It never waits behind a search or a report. SQLite
    /// answers on the calling thread, which is sooner than another thread could be woken.
    pub async fn read_by_key<T>(&self, job: impl AsyncFnOnce(&Reader) -> Result<T>) -> Result<T> {
        let result = match &self.backend {
            Backend::Sqlite(db) => db.read_on_this_thread(job),
            Backend::Postgres(db) => Box::pin(db.read_by_key(job)).await,
        };
        self.outages.watch(result)
    }

    /// [`Self::read_by_key`] for one statement that gives at most one row.
    pub async fn lookup<T: Decode>(
        &self,
        sql: &'static str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        self.read_by_key(async |reader| reader.optional(sql, params).await)
            .await
    }

    pub async fn now(&self) -> Result<Time> {
        self.read_by_key(async |reader| reader.now().await).await
    }

    /// The database's file, if it is on this machine.
    pub fn file(&self) -> Option<&Path> {
        match &self.backend {
            Backend::Sqlite(db) => Some(db.path()),
            Backend::Postgres(_) => None,
        }
    }

    /// Whether a write has just failed because the database's disk is full.
    pub fn is_disk_full(&self) -> bool {
        self.outages.is_disk_full()
    }

    /// Leaves a SQLite database whole in its one file, unless another program is reading it.
    pub fn close(&self) {
        if let Backend::Sqlite(db) = &self.backend {
            db.checkpoint();
        }
    }
}
