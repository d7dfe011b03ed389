//! SQLite: one writer thread that commits jobs in groups, and readers on their own connections.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::FutureExt;
use rusqlite::{
    Connection, ErrorCode,
    types::{Assign, ValueRef},
};
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::{
    Cell, OnSignal, Tx,
    tx::{Dialect, Effects, Link, Output},
    unavailable,
};
use crate::base::{Code, Error, Result};

const LARGEST_GROUP: usize = 128;
const READER_THREADS: usize = 4;

// rusqlite numbers `$n` by first appearance, and `?n` by n.
pub static DIALECT: Dialect = Dialect::new(&[
    ("IN numbers($1)", "IN (SELECT value FROM json_each($1))"),
    ("$", "?"),
    (" SKIP LOCKED", ""),
    ("FOR UPDATE", ""),
    (
        "now_ms()",
        "(SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER) + clock_shift FROM installation)",
    ),
]);

type Answer = Box<dyn Any + Send>;
type Job = Box<dyn FnOnce(&Tx) -> Result<Answer> + Send>;
type Reply = oneshot::Sender<Result<Answer>>;

pub fn erase<T: Send + 'static>(job: impl AsyncFnOnce(&Tx) -> Result<T> + Send + 'static) -> Job {
    Box::new(|tx| Ok(Box::new(ready(job(tx))?)))
}

pub fn restore<T: 'static>(answer: Answer) -> T {
    *answer.downcast().expect("an answer has its job's type")
}

/// Statements here never wait, so one poll finishes a job.
pub fn ready<T>(job: impl Future<Output = Result<T>>) -> Result<T> {
    job.now_or_never().unwrap_or_else(|| {
        Err(Error::internal(
            "a job awaited something other than its transaction",
        ))
    })
}

#[derive(Clone)]
pub struct Sqlite {
    path: Arc<PathBuf>,
    jobs: mpsc::Sender<(Job, Reply)>,
    idle_readers: Arc<Mutex<Vec<Tx>>>,
    reader_threads: Arc<Semaphore>,
}

impl Sqlite {
    pub fn open(path: &Path, on_signal: OnSignal) -> Result<Self> {
        let settings =
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
            PRAGMA foreign_keys = ON; PRAGMA cache_size = -8000;
            PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432;";
        let writer = connect(path, settings).map_err(|e| {
            Code::Unavailable.because(format!("cannot open {}: {e}", path.display()))
        })?;
        let (jobs, queue) = mpsc::channel(1024);
        std::thread::spawn(move || write_groups(&writer, queue, &on_signal));
        let reader_threads = Arc::new(Semaphore::new(READER_THREADS));
        Ok(Self {
            path: Arc::new(path.into()),
            jobs,
            idle_readers: Arc::default(),
            reader_threads,
        })
    }

    pub async fn write(&self, job: Job) -> Result<Answer> {
        let (reply, answer) = oneshot::channel();
        self.jobs.send((job, reply)).await.map_err(unavailable)?;
        answer.await.map_err(unavailable)?
    }

    pub async fn read(&self, job: Job) -> Result<Answer> {
        let thread = self
            .reader_threads
            .clone()
            .acquire_owned()
            .await
            .map_err(Error::internal)?;
        let db = self.clone();
        let read = tokio::task::spawn_blocking(move || {
            let _thread = thread;
            db.with_reader(job)
        });
        read.await.map_err(Error::internal)?
    }

    pub fn with_reader<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let idle = self.idle_readers.lock().unwrap().pop();
        let tx = match idle {
            Some(tx) => tx,
            None => connect(&self.path, "PRAGMA query_only = ON").map_err(failure)?,
        };
        let result = read(&tx);
        self.idle_readers.lock().unwrap().push(tx);
        result
    }

    pub fn checkpoint(&self) {
        let tx = connect(
            &self.path,
            "PRAGMA busy_timeout = 500; PRAGMA fullfsync = ON",
        )
        .map_err(failure);
        // The row's first column says whether a reader stood in the way.
        if !matches!(
            tx.and_then(|tx| ready(tx.one("PRAGMA wal_checkpoint(TRUNCATE)", &[]))),
            Ok(false)
        ) {
            tracing::warn!(
                "the write-ahead log stays until the next start; keep it with the database file"
            );
        }
    }
}

fn connect(path: &Path, settings: &str) -> rusqlite::Result<Tx> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(256);
    // Without it, a statement whose plan depends on a parameter is compiled again on every call.
    connection.set_db_config(
        rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
        true,
    )?;
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    connection.execute_batch(settings)?;
    Ok(Tx::new(Link::Sqlite(Mutex::new(connection))))
}

/// One sync serves every job that arrived during the last. Nobody is answered before it.
fn write_groups(tx: &Tx, mut queue: mpsc::Receiver<(Job, Reply)>, on_signal: &OnSignal) {
    while let Some(first) = queue.blocking_recv() {
        let group = std::iter::once(first)
            .chain(std::iter::from_fn(|| queue.try_recv().ok()))
            .take(LARGEST_GROUP);
        let mut outcome = control(tx, "BEGIN IMMEDIATE");
        let mut finished = Vec::new();
        for (job, reply) in group.filter(|(_, reply)| !reply.is_closed()) {
            let result = outcome.clone().and_then(|()| run_in_savepoint(tx, job));
            outcome = result.as_ref().map(drop).map_err(Error::clone);
            finished.push((result.flatten(), reply));
            if outcome.is_err() {
                break;
            }
        }
        let outcome = outcome.and_then(|()| control(tx, "COMMIT"));
        if outcome.is_err() && in_transaction(tx) {
            let _ = control(tx, "ROLLBACK");
        }
        for (result, reply) in finished {
            let answer = outcome.clone().and(result).map(|(answer, effects)| {
                effects.run(&**on_signal);
                answer
            });
            let _ = reply.send(answer);
        }
    }
}

/// The inner error fails the job alone; the outer one, its whole group.
fn run_in_savepoint(tx: &Tx, job: Job) -> Result<Result<(Answer, Effects)>> {
    control(tx, "SAVEPOINT job")?;
    let result = catch_unwind(AssertUnwindSafe(|| job(tx)))
        .unwrap_or_else(|_| Err(Error::internal("a job panicked")))
        .and_then(|answer| Ok((answer, tx.take_effects()?)));
    if result.is_err() {
        tx.discard_effects();
        if !in_transaction(tx) {
            return Err(unavailable("SQLite rolled a transaction back"));
        }
        control(tx, "ROLLBACK TO job")?;
    }
    control(tx, "RELEASE job")?;
    Ok(result)
}

fn connection(tx: &Tx) -> std::sync::MutexGuard<'_, Connection> {
    let Link::Sqlite(connection) = &tx.link else {
        unreachable!("this module makes only SQLite links")
    };
    connection.lock().unwrap()
}

fn control(tx: &Tx, sql: &str) -> Result<()> {
    run(&connection(tx), sql, &[]).map(drop)
}

fn in_transaction(tx: &Tx) -> bool {
    !connection(tx).is_autocommit()
}

pub(super) fn script(connection: &Connection, sql: &str) -> Result<()> {
    connection.execute_batch(sql).map_err(failure)
}

pub(super) fn run(connection: &Connection, sql: &str, params: &[Cell]) -> Result<Output> {
    let query = || {
        let mut statement = connection.prepare_cached(sql)?;
        let width = statement.column_count();
        let rows = statement.query_map(rusqlite::params_from_iter(params), |row| {
            (0..width).map(|i| row.get(i)).collect()
        })?;
        rows.collect::<rusqlite::Result<_>>()
    };
    Ok(Output {
        rows: query().map_err(failure)?,
        changed: connection.changes(),
    })
}

fn failure(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(
            ErrorCode::CannotOpen
            | ErrorCode::DatabaseBusy
            | ErrorCode::DatabaseLocked
            | ErrorCode::DiskFull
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
            Cell::Int(n) => parameter.assign_int(*n),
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
