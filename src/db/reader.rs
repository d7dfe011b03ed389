//! The handle that a read is given. It has no way to write, lock or wake anyone.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering},
};

use futures_util::future::BoxFuture;

use super::{
    cell::{Cell, Decode, Encode, Output},
    postgres, sqlite,
};
use crate::base::{Error, Result, Time};

pub type Params<'a> = &'a [&'a dyn Encode];

pub(super) enum Connection {
    Sqlite(Mutex<rusqlite::Connection>),
    Postgres(Box<postgres::Link>),
}

/// Runs `SELECT` statements.
///
/// A [`Tx`](super::Tx) dereferences to this, so a function that only reads takes a `&Reader` and
/// serves reads and writes alike.
pub struct Reader {
    pub(super) connection: Connection,
    /// Set once a statement has failed, so that a job which ignores the error cannot commit.
    pub(super) has_failed: AtomicBool,
}

impl Reader {
    pub(super) fn new(connection: Connection) -> Self {
        Self {
            connection,
            has_failed: AtomicBool::new(false),
        }
    }

    pub async fn all<T: Decode>(&self, sql: &'static str, params: Params<'_>) -> Result<Vec<T>> {
        self.select(sql, params).await?.all()
    }

    pub async fn optional<T: Decode>(
        &self,
        sql: &'static str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        self.select(sql, params).await?.optional()
    }

    /// Runs a statement that always gives a row.
    pub async fn one<T: Decode>(&self, sql: &'static str, params: Params<'_>) -> Result<T> {
        self.select(sql, params).await?.one(sql)
    }

    /// Reads the database's clock, which all nodes share.
    pub async fn now(&self) -> Result<Time> {
        self.one("SELECT now_ms()", &[]).await
    }

    /// The compiler cannot see into SQL, so a write with `RETURNING` is refused here.
    async fn select(&self, sql: &'static str, params: Params<'_>) -> Result<Output> {
        if !sql.trim_start().starts_with("SELECT") || sql.contains("FOR UPDATE") {
            return Err(Error::internal(format!("a read handle was given {sql}")));
        }
        self.run(sql, params).await
    }

    /// The future is boxed so that each caller's own future stays small.
    pub(super) fn run<'a>(
        &'a self,
        sql: &'static str,
        params: Params<'a>,
    ) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move {
            let cells = encode(params)?;
            let outcome = match &self.connection {
                Connection::Sqlite(connection) => {
                    let sql = sqlite::DIALECT.translate_cached(sql);
                    sqlite::run(&connection.lock().unwrap(), sql, &cells)
                }
                Connection::Postgres(link) => {
                    let sql = postgres::DIALECT.translate_cached(sql);
                    link.run(sql, &cells).await
                }
            };
            self.note_failure(outcome)
        })
    }

    pub(super) fn note_failure<T>(&self, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() {
            self.has_failed.store(true, Ordering::Relaxed);
        }
        outcome
    }
}

pub(super) fn encode(params: Params<'_>) -> Result<Vec<Cell<'_>>> {
    let cells: Vec<Cell> = params.iter().map(|param| param.encode()).collect();
    // PostgreSQL cannot store a NUL in text, and both databases must give the same answers.
    let has_nul = |cell: &Cell| matches!(cell, Cell::Text(text) if text.contains('\0'));
    if cells.iter().any(has_nul) {
        return Err(Error::invalid(
            "text cannot hold a NUL character; remove it",
        ));
    }
    Ok(cells)
}
