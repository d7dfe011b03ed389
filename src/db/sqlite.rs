//! SQLite: one writer thread that commits jobs in groups, and readers on their own connections.
//!
//! Syncing the disk costs far more than a job does. So the writer runs every job that is waiting,
//! each in a savepoint of its own, and commits them all with one sync. No job is answered before
//! that commit.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures_util::FutureExt;
use rusqlite::{
    ErrorCode,
    config::DbConfig,
    types::{Assign, ValueRef},
};
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::{
    Cell, OnSignal, Reader, Tx,
    dialect::Dialect,
    outage::{disk_full, unavailable},
    reader::{Connection, Output},
    tx::{Effects, Ending},
};
use crate::base::{Code, Error, Result};

const LARGEST_GROUP: usize = 128;
const QUEUED_JOBS: usize = 1024;
const READER_THREADS: usize = 4;

const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA cache_size = -8000;
    PRAGMA wal_autocheckpoint = 4000;
    PRAGMA journal_size_limit = 33554432;";

pub static DIALECT: Dialect = Dialect::new(&[
    ("IN numbers($1)", "IN (SELECT value FROM json_each($1))"),
    // SQLite numbers `$n` by first appearance, and `?n` by n.
    ("$", "?"),
    (" SKIP LOCKED", ""),
    ("FOR UPDATE", ""),
    (
        "now_ms()",
        "(SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER) + clock_shift FROM installation)",
    ),
]);

/// A job's result with its type erased, so that jobs of every type can share the writer's queue.
type AnyValue = Box<dyn Any + Send>;
type Job = Box<dyn FnOnce(&Tx) -> Result<AnyValue> + Send>;

struct QueuedJob {
    job: Job,
    reply: oneshot::Sender<Result<AnyValue>>,
}

/// A job that has succeeded, and waits for its group's commit.
struct Uncommitted {
    value: AnyValue,
    effects: Effects,
}

#[derive(Clone)]
pub struct Sqlite {
    path: Arc<PathBuf>,
    jobs: mpsc::Sender<QueuedJob>,
    idle_readers: Arc<Mutex<Vec<Reader>>>,
    reader_threads: Arc<Semaphore>,
}

impl Sqlite {
    pub fn open(path: &Path, on_signal: OnSignal) -> Result<Self> {
        let connection = connect(path, WRITER_SETTINGS).map_err(|error| {
            Code::Unavailable.because(format!("cannot open {}: {error}", path.display()))
        })?;
        let writer = Writer {
            tx: Tx::new(Connection::Sqlite(Mutex::new(connection))),
            on_signal,
        };
        let (jobs, queue) = mpsc::channel(QUEUED_JOBS);
        std::thread::spawn(move || writer.run(queue));
        Ok(Self {
            path: Arc::new(path.into()),
            jobs,
            idle_readers: Arc::default(),
            reader_threads: Arc::new(Semaphore::new(READER_THREADS)),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Hands `job` to the writer thread, and waits for its commit.
    pub async fn write<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let span = tracing::Span::current();
        let job: Job = Box::new(move |tx| {
            let value = span.in_scope(|| run_to_end(job(tx)))?;
            Ok(Box::new(value))
        });
        let value = self.submit(job).await?;
        Ok(*value.downcast().expect("a job returns its own type"))
    }

    async fn submit(&self, job: Job) -> Result<AnyValue> {
        let (reply, answer) = oneshot::channel();
        let queued = QueuedJob { job, reply };
        self.jobs.send(queued).await.map_err(unavailable)?;
        answer.await.map_err(unavailable)?
    }

    /// Runs `job` on one of the reader threads.
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl AsyncFnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let thread = self.reader_threads.clone().acquire_owned().await;
        let db = self.clone();
        let span = tracing::Span::current();
        let reading = tokio::task::spawn_blocking(move || {
            let _thread = thread;
            span.in_scope(|| db.read_on_this_thread(job))
        });
        reading.await.map_err(Error::internal)?
    }

    pub fn read_on_this_thread<T>(&self, job: impl AsyncFnOnce(&Reader) -> Result<T>) -> Result<T> {
        let idle = self.idle_readers.lock().unwrap().pop();
        let reader = match idle {
            Some(reader) => reader,
            None => {
                let connection = connect(&self.path, "PRAGMA query_only = ON").map_err(failure)?;
                Reader::new(Connection::Sqlite(Mutex::new(connection)))
            }
        };
        let result = run_to_end(job(&reader));
        self.idle_readers.lock().unwrap().push(reader);
        result
    }

    /// Moves the write-ahead log into the database file.
    pub fn checkpoint(&self) {
        let settings = "PRAGMA busy_timeout = 500; PRAGMA fullfsync = ON";
        let was_blocked = connect(&self.path, settings).and_then(|connection| {
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        });
        if was_blocked.unwrap_or(true) {
            tracing::warn!(
                "the write-ahead log stays until the next start; keep it with the database file"
            );
        }
    }
}

/// SQLite's statements never wait, so one poll finishes a job.
fn run_to_end<T>(job: impl Future<Output = Result<T>>) -> Result<T> {
    match job.now_or_never() {
        Some(result) => result,
        None => Err(Error::internal(
            "a job awaited something other than its transaction",
        )),
    }
}

fn connect(path: &Path, settings: &str) -> rusqlite::Result<rusqlite::Connection> {
    let connection = rusqlite::Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(256);
    // Without stable plans, a statement whose plan depends on a parameter is compiled on each call.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    connection.execute_batch(settings)?;
    Ok(connection)
}

struct Writer {
    tx: Tx,
    on_signal: OnSignal,
}

impl Writer {
    fn run(self, mut queue: mpsc::Receiver<QueuedJob>) {
        while let Some(first) = queue.blocking_recv() {
            let others = std::iter::from_fn(|| queue.try_recv().ok());
            let group = std::iter::once(first).chain(others).take(LARGEST_GROUP);
            // A job whose caller has hung up is skipped.
            self.write_group(group.filter(|queued| !queued.reply.is_closed()));
        }
    }

    fn write_group(&self, group: impl Iterator<Item = QueuedJob>) {
        let mut transaction = self.control("BEGIN IMMEDIATE");
        let mut finished = Vec::new();
        for QueuedJob { job, reply } in group {
            let outcome = transaction.and_then(|()| self.run_in_savepoint(job));
            match outcome {
                Ok(result) => {
                    transaction = Ok(());
                    finished.push((result, reply));
                }
                Err(error) => {
                    transaction = Err(error.clone());
                    finished.push((Err(error), reply));
                    break;
                }
            }
        }

        let committed = transaction.and_then(|()| self.control("COMMIT"));
        if committed.is_err() && self.is_in_transaction() {
            let _ = self.control("ROLLBACK");
        }

        for (result, reply) in finished {
            let answer = committed.clone().and(result).map(|job| {
                job.effects.run(&*self.on_signal);
                job.value
            });
            let _ = reply.send(answer);
        }
    }

    /// The inner error fails the job alone. The outer one fails its whole group.
    fn run_in_savepoint(&self, job: Job) -> Result<Result<Uncommitted>> {
        self.control("SAVEPOINT job")?;
        let result = catch_unwind(AssertUnwindSafe(|| job(&self.tx)))
            .unwrap_or_else(|_| Err(Error::internal("a job panicked")));
        let result = match self.tx.finish(result) {
            Ok((value, Ending::Commit(effects))) => Ok(Uncommitted { value, effects }),
            Ok((value, Ending::RollBack)) => {
                self.control("ROLLBACK TO job")?;
                let effects = Effects::default();
                Ok(Uncommitted { value, effects })
            }
            // Some errors, such as a full disk, make SQLite roll back the whole transaction.
            Err(error) if !self.is_in_transaction() => {
                return Err(error.with_code(Code::Unavailable));
            }
            Err(error) => {
                self.control("ROLLBACK TO job")?;
                Err(error)
            }
        };
        self.control("RELEASE job")?;
        Ok(result)
    }

    fn connection(&self) -> MutexGuard<'_, rusqlite::Connection> {
        let Connection::Sqlite(connection) = &self.tx.connection else {
            unreachable!("the writer was given a SQLite connection")
        };
        connection.lock().unwrap()
    }

    fn control(&self, sql: &str) -> Result<()> {
        run(&self.connection(), sql, &[]).map(drop)
    }

    fn is_in_transaction(&self) -> bool {
        !self.connection().is_autocommit()
    }
}

pub(super) fn script(connection: &rusqlite::Connection, sql: &str) -> Result<()> {
    connection.execute_batch(sql).map_err(failure)
}

pub(super) fn run(connection: &rusqlite::Connection, sql: &str, params: &[Cell]) -> Result<Output> {
    let rows = query(connection, sql, params).map_err(failure)?;
    Ok(Output {
        rows,
        changed: connection.changes(),
    })
}

fn query(
    connection: &rusqlite::Connection,
    sql: &str,
    params: &[Cell],
) -> rusqlite::Result<Vec<Vec<Cell<'static>>>> {
    let mut statement = connection.prepare_cached(sql)?;
    let width = statement.column_count();
    let cells_of = |row: &rusqlite::Row| (0..width).map(|column| row.get(column)).collect();
    let rows = statement.query_map(rusqlite::params_from_iter(params), cells_of)?;
    rows.collect()
}

fn failure(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => disk_full(error),
        Some(
            ErrorCode::CannotOpen
            | ErrorCode::DatabaseBusy
            | ErrorCode::DatabaseLocked
            | ErrorCode::FileLockingProtocolFailed
            | ErrorCode::OutOfMemory
            | ErrorCode::ReadOnly
            | ErrorCode::SystemIoFailure,
        ) => unavailable(error),
        _ => Error::internal(error),
    }
}

impl rusqlite::ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Cell::Null => parameter.assign_null(),
            Cell::Int(number) => parameter.assign_int(*number),
            Cell::Text(text) => parameter.assign_transient_text(text),
            Cell::Bytes(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}

impl rusqlite::types::FromSql for Cell<'static> {
    fn column_result(value: ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        Ok(match value {
            ValueRef::Null => Cell::Null,
            ValueRef::Text(_) => Cell::Text(value.as_str()?.to_owned().into()),
            ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec().into()),
            ValueRef::Integer(_) | ValueRef::Real(_) => Cell::Int(value.as_i64()?),
        })
    }
}
