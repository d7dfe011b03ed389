//! What a job may do.
//!
//! SQL is written once, with `$1` parameters. `now_ms()` is the database's clock. `FOR UPDATE` and
//! `FOR UPDATE SKIP LOCKED` lock rows where there is anyone to lock them against. `column || ''` keeps
//! both planners off that column's index, where another is the one to use. `IN numbers($1)` takes a
//! `Vec<i64>`, as the first parameter only.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, RwLock,
        atomic::{AtomicBool, Ordering},
    },
};

use futures_util::future::BoxFuture;

use super::{Cell, Decode, Encode, Signal, postgres, sqlite};
use crate::base::{Error, Result, Time};

pub type Params<'a> = &'a [&'a dyn Encode];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
}

pub(super) enum Link {
    Sqlite(Mutex<rusqlite::Connection>),
    Postgres(Box<postgres::Link>),
}

/// What a statement gave: its rows, and how many it changed.
pub(super) struct Output {
    pub rows: Vec<Vec<Cell<'static>>>,
    pub changed: u64,
}

/// What is owed once the transaction has committed.
#[derive(Default)]
pub(super) struct Effects {
    signals: Vec<Signal>,
    actions: Vec<Box<dyn FnOnce() + Send>>,
}

impl Effects {
    pub fn run(self, signal: impl Fn(&Signal)) {
        self.actions.into_iter().for_each(|action| action());
        self.signals.iter().for_each(signal);
    }
}

pub struct Tx {
    pub(super) link: Link,
    effects: Mutex<Effects>,
    failed: AtomicBool,
}

impl Tx {
    pub(super) fn new(link: Link) -> Self {
        Self {
            link,
            effects: Mutex::default(),
            failed: AtomicBool::new(false),
        }
    }

    /// Runs a statement and says how many rows it changed.
    pub async fn execute(&self, sql: &'static str, params: Params<'_>) -> Result<u64> {
        Ok(self.run(sql, params).await?.changed)
    }

    /// Runs a write no later than the next statement or the commit, which fails if it does.
    pub async fn defer(&self, sql: &'static str, params: Params<'_>) -> Result<()> {
        match &self.link {
            Link::Postgres(link) => {
                self.noted(link.defer(postgres::DIALECT.of(sql), cells(params)?).await)
            }
            Link::Sqlite(_) => self.run(sql, params).await.map(drop),
        }
    }

    pub async fn all<T: Decode>(&self, sql: &'static str, params: Params<'_>) -> Result<Vec<T>> {
        self.run(sql, params)
            .await?
            .rows
            .into_iter()
            .map(|row| T::decode(&mut row.into_iter()))
            .collect()
    }

    pub async fn optional<T: Decode>(
        &self,
        sql: &'static str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        self.run(sql, params)
            .await?
            .rows
            .into_iter()
            .next()
            .map(|row| T::decode(&mut row.into_iter()))
            .transpose()
    }

    /// For a statement that always gives a row.
    pub async fn one<T: Decode>(&self, sql: &'static str, params: Params<'_>) -> Result<T> {
        self.optional(sql, params)
            .await?
            .ok_or_else(|| Error::internal(format!("no row from {sql}")))
    }

    pub async fn now(&self) -> Result<Time> {
        self.one("SELECT now_ms()", &[]).await
    }

    /// Holds the lock called `name` from the next statement to the end of the job. Take them in
    /// this order: endpoints by id, an endpoint's claims, then rows: a webhook's, then a todo's.
    pub fn lock(&self, name: &str, lock: Lock) {
        if let Link::Postgres(link) = &self.link {
            link.lock(name, lock);
        }
    }

    /// Tells every node, if this job commits.
    pub fn wake(&self, signal: Signal) {
        let signals = &mut self.effects.lock().unwrap().signals;
        if !signals.contains(&signal) {
            signals.push(signal);
        }
    }

    /// Runs `action` on this node, if this job commits. It must not block.
    pub fn after_commit(&self, action: impl FnOnce() + Send + 'static) {
        self.effects.lock().unwrap().actions.push(Box::new(action));
    }

    /// Ends a job. One that went on after a failed statement fails: PostgreSQL would report that
    /// it committed, and save nothing.
    pub(super) fn take_effects(&self) -> Result<Effects> {
        let effects = std::mem::take(&mut *self.effects.lock().unwrap());
        if self.failed.swap(false, Ordering::Relaxed) {
            return Err(Error::internal("a job ignored a failed statement"));
        }
        Ok(effects)
    }

    /// Forgets what a failed job asked for.
    pub(super) fn discard_effects(&self) {
        *self.effects.lock().unwrap() = Effects::default();
        self.failed.store(false, Ordering::Relaxed);
    }

    /// Runs a schema script, which is written in SQLite's types.
    pub(super) async fn script(&self, sql: &str) -> Result<()> {
        match &self.link {
            Link::Sqlite(link) => sqlite::script(&link.lock().unwrap(), sql),
            Link::Postgres(link) => link.script(sql).await,
        }
    }

    fn run<'a>(&'a self, sql: &'static str, params: Params<'a>) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move {
            let cells = cells(params)?;
            self.noted(match &self.link {
                Link::Sqlite(link) => {
                    sqlite::run(&link.lock().unwrap(), sqlite::DIALECT.of(sql), &cells)
                }
                Link::Postgres(link) => link.run(postgres::DIALECT.of(sql), &cells).await,
            })
        })
    }

    fn noted<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|_| self.failed.store(true, Ordering::Relaxed))
    }
}

fn cells(params: Params<'_>) -> Result<Vec<Cell<'_>>> {
    let cells: Vec<Cell> = params.iter().map(|param| param.encode()).collect();
    // PostgreSQL cannot store it, and both databases must give the same answers.
    if cells
        .iter()
        .any(|cell| matches!(cell, Cell::Text(text) if text.contains('\0')))
    {
        return Err(Error::invalid(
            "text cannot hold a NUL character; remove it",
        ));
    }
    Ok(cells)
}

/// The words that one database spells its own way, and the statements respelled so far.
pub(super) struct Dialect {
    words: &'static [(&'static str, &'static str)],
    known: RwLock<BTreeMap<(usize, usize), &'static str>>,
}

impl Dialect {
    pub const fn new(words: &'static [(&'static str, &'static str)]) -> Self {
        Self {
            words,
            known: RwLock::new(BTreeMap::new()),
        }
    }

    pub fn respell(&self, sql: &str) -> String {
        self.words
            .iter()
            .fold(sql.to_owned(), |sql, (word, spelling)| {
                sql.replace(word, spelling)
            })
    }

    fn of(&self, sql: &'static str) -> &'static str {
        let (known, key) = (&self.known, (sql.as_ptr().addr(), sql.len()));
        let found = known.read().unwrap().get(&key).copied();
        found.unwrap_or_else(|| {
            let respelled = *known
                .write()
                .unwrap()
                .entry(key)
                .or_insert_with(|| self.respell(sql).leak());
            tracing::trace!(sql = respelled, "first use of a statement");
            respelled
        })
    }
}
