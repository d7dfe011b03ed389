//! One job's use of a pooled connection.
//!
//! A round trip costs more than most statements do. So a request that needs no answer (`BEGIN`, a
//! lock, a deferred statement) is queued, and is sent with the next one that does, or with the
//! commit. A connection goes back to the pool only if it is known to be idle.

use std::{
    mem,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use deadpool_postgres::{Object, Pool};
use futures_util::{
    TryStreamExt,
    future::{try_join, try_join_all},
};
use tokio::{sync::Notify, time::timeout};
use tokio_postgres::{Statement, error::SqlState, types::ToSql};

use super::{
    connect::DEADLINE,
    errors::{describe, failure},
    many_rows,
    types::TYPES,
};
use crate::{
    base::{Error, Result, sha256},
    db::{
        cell::{Cell, Output},
        lock::Lock,
        outage::unavailable,
    },
};

const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;";
/// `try_join_all` starts its futures in order only while they are at most 30.
const MOST_QUEUED: usize = 28;
/// Queueing a value copies it, which for a larger one costs more than the round trip saves.
const LARGEST_QUEUED_VALUE: usize = 64 << 10;
/// The driver's buffers never shrink, so a connection that has carried a larger value is closed.
const LARGEST_VALUE_OF_A_KEPT_CONNECTION: usize = 2 << 20;

type DriverResult<T> = Result<T, tokio_postgres::Error>;

enum Queued {
    Script(String),
    Statement(Statement, Vec<Cell<'static>>),
    Rows(QueuedRows),
}

/// Inserts or updates of one table, which are sent as one statement.
struct QueuedRows {
    sql: &'static str,
    for_one: Statement,
    for_many: Statement,
    rows: Vec<Vec<Cell<'static>>>,
}

impl QueuedRows {
    /// An `UPDATE` changes each row at most once, so a second write to one key needs a new statement.
    fn can_take(&self, sql: &str, row: &[Cell]) -> bool {
        let repeats_key = self.rows.iter().any(|queued| queued.first() == row.first());
        self.sql == sql && self.rows.len() < MOST_QUEUED && !repeats_key
    }
}

#[derive(PartialEq, Eq)]
enum Stage {
    NoTransaction,
    Open,
    Committing,
}

pub struct Link {
    /// `None` only while this is being dropped.
    client: Option<Object>,
    queued: Mutex<Vec<Queued>>,
    stage: Stage,
    /// Requests that were sent and have had no answer that leaves the connection fit for use.
    unanswered: AtomicUsize,
    largest_value: AtomicUsize,
    connection_lost: Arc<Notify>,
}

impl Link {
    /// `connection_lost` is notified when the database has stopped answering.
    pub async fn take(pool: &Pool, connection_lost: Arc<Notify>) -> Result<Self> {
        let client = timeout(DEADLINE, pool.get())
            .await
            .map_err(|_| unavailable("no connection in time"))?
            .map_err(|error| unavailable(describe(&error)))?;
        Ok(Self {
            client: Some(client),
            queued: Mutex::default(),
            stage: Stage::NoTransaction,
            unanswered: AtomicUsize::new(0),
            largest_value: AtomicUsize::new(0),
            connection_lost,
        })
    }

    pub fn begin(mut self) -> Self {
        self.queue_script(BEGIN);
        self.stage = Stage::Open;
        self
    }

    /// Takes an advisory lock, because those queue fairly. A row's `FOR SHARE` does not, so a busy
    /// endpoint could put off its own revocation for ever.
    pub fn lock(&self, name: &str, lock: Lock) {
        // Seven bytes of the hash make a positive number.
        let mut key = [0; 8];
        key[1..].copy_from_slice(&sha256(name)[..7]);
        let key = i64::from_be_bytes(key);
        let function = match lock {
            Lock::Shared => "pg_advisory_xact_lock_shared",
            Lock::Exclusive => "pg_advisory_xact_lock",
        };
        self.queue_script(&format!("SELECT {function}({key});"));
    }

    pub async fn defer(&self, sql: &str, params: Vec<Cell<'_>>) -> Result<()> {
        if !self.can_queue(&params) {
            self.run(sql, &params).await?;
            return Ok(());
        }
        let statement = self.prepare(sql).await?;
        let params = params.into_iter().map(Cell::into_owned).collect();
        self.queued
            .lock()
            .unwrap()
            .push(Queued::Statement(statement, params));
        Ok(())
    }

    /// Like [`Self::defer`], but rows that follow each other with the same `sql` are sent as one.
    pub async fn defer_row(&self, sql: &'static str, row: Vec<Cell<'_>>) -> Result<()> {
        if !self.can_queue(&row) {
            self.run(sql, &row).await?;
            return Ok(());
        }
        let row: Vec<_> = row.into_iter().map(Cell::into_owned).collect();
        if let Some(Queued::Rows(queued)) = self.queued.lock().unwrap().last_mut()
            && queued.can_take(sql, &row)
        {
            queued.rows.push(row);
            return Ok(());
        }
        let for_one = self.prepare(sql).await?;
        let for_many = many_rows::statement(sql, for_one.params())?;
        let rows = QueuedRows {
            sql,
            for_one,
            for_many: self.prepare(&for_many).await?,
            rows: vec![row],
        };
        self.queued.lock().unwrap().push(Queued::Rows(rows));
        Ok(())
    }

    fn can_queue(&self, params: &[Cell<'_>]) -> bool {
        let queue_is_full = self.queued.lock().unwrap().len() >= MOST_QUEUED;
        let is_large = params.iter().any(|cell| cell.size() > LARGEST_QUEUED_VALUE);
        !queue_is_full && !is_large
    }

    async fn prepare(&self, sql: &str) -> Result<Statement> {
        self.with_deadline(self.client().prepare_cached(sql)).await
    }

    /// Inserts all of `rows` at once. `sql` is written for one of them.
    pub async fn insert_all(&self, sql: &str, rows: Vec<Vec<Cell<'_>>>) -> Result<Output> {
        let for_one = self.prepare(sql).await?;
        let for_many = many_rows::statement(sql, for_one.params())?;
        let arrays = many_rows::arrays(rows);
        self.with_deadline(self.query(&for_many, &arrays)).await
    }

    pub async fn run(&self, sql: &str, params: &[Cell<'_>]) -> Result<Output> {
        let output = self.with_deadline(self.query(sql, params)).await?;
        for cell in output.rows.iter().flatten().chain(params) {
            self.largest_value.fetch_max(cell.size(), Ordering::Relaxed);
        }
        Ok(output)
    }

    async fn query<P: ToSql + Sync>(&self, sql: &str, params: &[P]) -> DriverResult<Output> {
        let statement = self.client().prepare_cached(sql).await?;
        let stream = self
            .after_queued(self.client().query_raw(&statement, params))
            .await?;
        let mut stream = std::pin::pin!(stream);
        let mut rows = Vec::new();
        while let Some(row) = stream.try_next().await? {
            let cells = (0..row.len()).map(|column| row.try_get(column));
            rows.push(cells.collect::<DriverResult<_>>()?);
        }
        let changed = stream.rows_affected().unwrap_or(0);
        Ok(Output { rows, changed })
    }

    /// Runs a schema script with no deadline: a migration may be long, or wait for another node's.
    pub async fn script(&self, sql: &str) -> Result<()> {
        // The time-out is lifted before the locks that are queued, since those are what waits.
        if let Some(Queued::Script(opening)) = self.queued.lock().unwrap().first_mut()
            && opening.starts_with(BEGIN)
        {
            opening.insert_str(BEGIN.len(), " SET LOCAL statement_timeout = 0;");
        }
        let script = TYPES.translate(sql);
        let outcome = self
            .after_queued(self.client().batch_execute(&script))
            .await;
        outcome.map_err(|error| {
            Error::conflict(format!(
                "cannot set up the database's tables: {}",
                describe(&error)
            ))
        })
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.stage = Stage::Committing;
        let commit = self.after_queued(self.client().batch_execute("COMMIT"));
        self.with_deadline(commit).await?;
        self.stage = Stage::NoTransaction;
        Ok(())
    }

    /// Rolls back if it can. If not, the connection is closed on drop, which rolls back too.
    pub async fn roll_back(&mut self) {
        let unsent = mem::take(self.queued.get_mut().unwrap());
        if let Some(Queued::Script(opening)) = unsent.first()
            && opening.starts_with(BEGIN)
        {
            self.stage = Stage::NoTransaction;
            return;
        }
        if *self.unanswered.get_mut() > 0 {
            return;
        }
        let rolled_back = self
            .with_deadline(self.client().batch_execute("ROLLBACK"))
            .await;
        if rolled_back.is_ok() {
            self.stage = Stage::NoTransaction;
        }
    }

    fn client(&self) -> &Object {
        self.client
            .as_ref()
            .expect("the client is taken only on drop")
    }

    fn queue_script(&self, sql: &str) {
        let mut queued = self.queued.lock().unwrap();
        match queued.last_mut() {
            Some(Queued::Script(script)) => script.push_str(sql),
            _ => queued.push(Queued::Script(sql.into())),
        }
    }

    /// The driver sends a request when it is first polled, so all of these go out together.
    async fn after_queued<T>(
        &self,
        request: impl Future<Output = DriverResult<T>>,
    ) -> DriverResult<T> {
        let queued = mem::take(&mut *self.queued.lock().unwrap());
        let earlier = try_join_all(queued.into_iter().map(|queued| self.send(queued)));
        let (_, answer) = try_join(earlier, request).await?;
        Ok(answer)
    }

    async fn send(&self, queued: Queued) -> DriverResult<()> {
        match queued {
            Queued::Script(script) => self.client().batch_execute(&script).await,
            Queued::Statement(statement, params) => {
                self.client().execute_raw(&statement, params).await?;
                Ok(())
            }
            Queued::Rows(queued) => {
                if let [row] = queued.rows.as_slice() {
                    self.client().execute_raw(&queued.for_one, row).await?;
                } else {
                    let arrays = many_rows::arrays(queued.rows);
                    self.client().execute_raw(&queued.for_many, arrays).await?;
                }
                Ok(())
            }
        }
    }

    async fn with_deadline<T>(&self, request: impl Future<Output = DriverResult<T>>) -> Result<T> {
        self.unanswered.fetch_add(1, Ordering::Relaxed);
        let answer = timeout(DEADLINE, request)
            .await
            .map_err(|_| unavailable("no answer in time"))?;
        // A session can stay read-only after its database has stopped being so, and is not reused.
        let is_read_only = answer
            .as_ref()
            .is_err_and(|error| error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION));
        if !is_read_only {
            self.unanswered.fetch_sub(1, Ordering::Relaxed);
        }
        answer.map_err(failure)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let Some(client) = self.client.take() else {
            return;
        };
        if self.stage == Stage::Committing {
            tokio::spawn(close_after_commit(client, self.connection_lost.clone()));
            return;
        }
        let is_idle = self.stage == Stage::NoTransaction && *self.unanswered.get_mut() == 0;
        let has_grown = *self.largest_value.get_mut() > LARGEST_VALUE_OF_A_KEPT_CONNECTION;
        if !is_idle || has_grown {
            close(client);
        }
    }
}

/// A commit that waits for a standby heeds no time-out, and does not notice that its client has
/// left. So it keeps its place in the pool until it ends, or such backends would use up the
/// server's connections.
async fn close_after_commit(client: Object, connection_lost: Arc<Notify>) {
    tokio::select! {
        _ = client.batch_execute("") => {}
        () = connection_lost.notified() => {}
    }
    close(client);
}

fn close(client: Object) {
    drop(Object::take(client));
}
