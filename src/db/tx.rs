//! The handle that a write job is given: one transaction.

use std::{
    mem,
    ops::Deref,
    sync::{Mutex, atomic::Ordering},
};

use super::{
    cell::{Decode, Encode},
    lock::Lock,
    postgres,
    reader::{Connection, Params, Reader, encode},
    signal::Signal,
    sqlite,
};
use crate::base::{Error, Result};

/// What a job has asked to happen once it has committed.
#[derive(Default)]
pub(super) struct Effects {
    signals: Vec<Signal>,
    callbacks: Vec<Box<dyn FnOnce() + Send>>,
}

impl Effects {
    pub fn run(self, send_signal: impl Fn(&Signal)) {
        for callback in self.callbacks {
            callback();
        }
        for signal in &self.signals {
            send_signal(signal);
        }
    }
}

/// How the transaction of a job that succeeded must end.
pub(super) enum Ending {
    Commit(Effects),
    RollBack,
}

impl Default for Ending {
    fn default() -> Self {
        Self::Commit(Effects::default())
    }
}

pub struct Tx {
    pub(super) reader: Reader,
    ending: Mutex<Ending>,
}

impl Deref for Tx {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Tx {
    pub(super) fn new(connection: Connection) -> Self {
        Self {
            reader: Reader::new(connection),
            ending: Mutex::default(),
        }
    }

    /// Runs a statement, and returns how many rows it changed.
    pub async fn execute(&self, sql: &'static str, params: Params<'_>) -> Result<u64> {
        Ok(self.run(sql, params).await?.changed)
    }

    /// Runs a write whose outcome is not needed. On PostgreSQL it saves a round trip by travelling
    /// with the next statement or the commit, which fails if it does.
    pub async fn defer(&self, sql: &'static str, params: Params<'_>) -> Result<()> {
        match &self.connection {
            Connection::Sqlite(_) => self.run(sql, params).await.map(drop),
            Connection::Postgres(link) => {
                let sql = postgres::DIALECT.translate_cached(sql);
                self.note_failure(link.defer(sql, encode(params)?).await)
            }
        }
    }

    /// Like [`Self::defer`], for `INSERT … VALUES (…)` or `UPDATE … WHERE id = $1`. The row's key is
    /// its first parameter. PostgreSQL writes consecutive rows of one table with one statement.
    pub async fn defer_row(&self, sql: &'static str, row: Params<'_>) -> Result<()> {
        match &self.connection {
            Connection::Sqlite(_) => self.run(sql, row).await.map(drop),
            Connection::Postgres(link) => {
                let sql = postgres::DIALECT.translate_cached(sql);
                self.note_failure(link.defer_row(sql, encode(row)?).await)
            }
        }
    }

    /// Runs `INSERT … VALUES (…) ON CONFLICT … RETURNING …` for each of `rows` in turn, and gives all
    /// that was returned. PostgreSQL does so with one statement.
    pub async fn insert_all<T: Decode, const N: usize>(
        &self,
        sql: &'static str,
        rows: &[[&dyn Encode; N]],
    ) -> Result<Vec<T>> {
        if let Connection::Postgres(link) = &self.connection
            && rows.len() > 1
        {
            let sql = postgres::DIALECT.translate_cached(sql);
            let rows = rows.iter().map(|row| encode(row)).collect::<Result<_>>()?;
            return self.note_failure(link.insert_all(sql, rows).await)?.all();
        }
        let mut returned = Vec::new();
        for row in rows {
            returned.extend(self.all(sql, row).await?);
        }
        Ok(returned)
    }

    /// Like [`Reader::all`], but the statement may write or lock rows.
    pub async fn all<T: Decode>(&self, sql: &'static str, params: Params<'_>) -> Result<Vec<T>> {
        self.run(sql, params).await?.all()
    }

    /// Like [`Reader::optional`], but the statement may write or lock rows.
    pub async fn optional<T: Decode>(
        &self,
        sql: &'static str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        self.run(sql, params).await?.optional()
    }

    /// Like [`Reader::one`], but the statement may write or lock rows.
    pub async fn one<T: Decode>(&self, sql: &'static str, params: Params<'_>) -> Result<T> {
        self.run(sql, params).await?.one(sql)
    }

    /// Takes the lock called `name`, from the next statement to the end of the job.
    ///
    /// To avoid deadlock, every job takes its locks in this order: the owner, endpoints by id, an
    /// endpoint's claims, a webhook's row, a todo's row. A subject's lock comes after the endpoints,
    /// and before the row of any todo of that subject.
    pub fn lock(&self, name: &str, lock: Lock) {
        match &self.connection {
            // SQLite runs one job at a time.
            Connection::Sqlite(_) => {}
            Connection::Postgres(link) => link.lock(name, lock),
        }
    }

    /// Sends `signal` to every node, if this job commits.
    pub fn wake(&self, signal: Signal) {
        if let Ending::Commit(effects) = &mut *self.ending.lock().unwrap()
            && !effects.signals.contains(&signal)
        {
            effects.signals.push(signal);
        }
    }

    /// Runs `callback` on this node, if this job commits. It must not block.
    pub fn after_commit(&self, callback: impl FnOnce() + Send + 'static) {
        if let Ending::Commit(effects) = &mut *self.ending.lock().unwrap() {
            effects.callbacks.push(Box::new(callback));
        }
    }

    /// Rolls this job's changes back even if it succeeds. Its result is still returned.
    pub fn roll_back_at_end(&self) {
        *self.ending.lock().unwrap() = Ending::RollBack;
    }

    /// Says how to end the transaction of a job with this result, and resets the handle.
    pub(super) fn finish<T>(&self, result: Result<T>) -> Result<(T, Ending)> {
        let ending = mem::take(&mut *self.ending.lock().unwrap());
        let has_failed = self.has_failed.swap(false, Ordering::Relaxed);
        let value = result?;
        // After a failed statement, PostgreSQL would report a commit and save nothing.
        if has_failed {
            return Err(Error::internal("a job ignored a failed statement"));
        }
        Ok((value, ending))
    }

    /// Runs a schema script, which is written in SQLite's types.
    pub(super) async fn script(&self, sql: &str) -> Result<()> {
        match &self.connection {
            Connection::Sqlite(connection) => sqlite::script(&connection.lock().unwrap(), sql),
            Connection::Postgres(link) => link.script(sql).await,
        }
    }
}
