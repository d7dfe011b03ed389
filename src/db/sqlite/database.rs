//! An open database file, and the ways to run a job on it.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::FutureExt;
use rusqlite::config::DbConfig;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::{
    statement::failure,
    writer::{AnyValue, Job, QueuedJob, Writer},
};
use crate::{
    base::{Code, Error, Result},
    db::{
        outage::unavailable,
        reader::{Connection, Reader},
        signal::OnSignal,
        tx::Tx,
    },
};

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
