//! One job's use of a pooled connection.
//!
//! A round trip costs more than most statements. So what needs no answer (BEGIN, locks, deferred
//! statements) is held back, and travels with the next statement that does, or with the commit.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering},
};

use deadpool_postgres::{Object, Pool};
use futures_util::{
    TryStreamExt,
    future::{try_join, try_join_all},
};
use tokio::time::timeout;
use tokio_postgres::{Statement, error::SqlState};

use super::{PATIENCE, TYPES, chain, failure, relay};
use crate::{
    base::{Error, Result, sha256},
    db::{Cell, Lock, reader::Output, unavailable},
};

const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;";
/// So few that `try_join_all` starts them in order.
const MOST_HELD: usize = 8;
/// A larger value is not worth copying.
const LARGEST_HELD: usize = 64 << 10;
/// The driver's buffers never shrink, so a connection that has carried a value larger than this is not kept.
const LARGEST_KEPT: usize = 2 << 20;

type Answer<T> = Result<T, tokio_postgres::Error>;

enum Held {
    Script(String),
    Statement(Statement, Vec<Cell<'static>>),
}

#[derive(PartialEq, Eq)]
enum Stage {
    NoTransaction,
    Open,
    Committing,
}

pub struct Link {
    client: Option<Object>,
    held: Mutex<Vec<Held>>,
    stage: Stage,
    /// Requests that were sent and not soundly answered. With any, the connection is not used again.
    unsettled: AtomicUsize,
    largest_value: AtomicUsize,
}

impl Link {
    pub async fn take(pool: &Pool) -> Result<Self> {
        let client = timeout(PATIENCE, pool.get())
            .await
            .map_err(|_| unavailable("no connection in time"))?;
        let client = Some(client.map_err(|e| unavailable(chain(&e)))?);
        Ok(Self {
            client,
            held: Mutex::default(),
            stage: Stage::NoTransaction,
            unsettled: 0.into(),
            largest_value: 0.into(),
        })
    }

    pub fn begin(mut self) -> Self {
        self.hold_script(BEGIN);
        self.stage = Stage::Open;
        self
    }

    /// Advisory locks queue fairly. A row's `FOR SHARE` does not: a busy endpoint would starve its own revocation.
    pub fn lock(&self, name: &str, lock: Lock) {
        let key = sha256(name)
            .iter()
            .take(7)
            .fold(0, |key, byte| key << 8 | i64::from(*byte));
        let suffix = if lock == Lock::Shared { "_shared" } else { "" };
        self.hold_script(&format!("SELECT pg_advisory_xact_lock{suffix}({key});"));
    }

    pub async fn defer(&self, sql: &str, params: Vec<Cell<'_>>) -> Result<()> {
        if self.held.lock().unwrap().len() >= MOST_HELD
            || params.iter().any(|cell| cell.size() > LARGEST_HELD)
        {
            return self.run(sql, &params).await.map(drop);
        }
        let statement = self.patiently(self.client().prepare_cached(sql)).await?;
        self.held.lock().unwrap().push(Held::Statement(
            statement,
            params.into_iter().map(Cell::into_owned).collect(),
        ));
        Ok(())
    }

    pub async fn run(&self, sql: &str, params: &[Cell<'_>]) -> Result<Output> {
        self.patiently(async {
            let statement = self.client().prepare_cached(sql).await?;
            let stream = self
                .after_held(self.client().query_raw(&statement, params))
                .await?;
            let (mut stream, mut rows) = (std::pin::pin!(stream), Vec::<Vec<Cell>>::new());
            while let Some(row) = stream.try_next().await? {
                rows.push(
                    (0..row.len())
                        .map(|i| row.try_get(i))
                        .collect::<Result<_, _>>()?,
                );
            }
            let largest = rows.iter().flatten().chain(params).map(Cell::size).max();
            self.largest_value
                .fetch_max(largest.unwrap_or(0), Ordering::Relaxed);
            Ok(Output {
                rows,
                changed: stream.rows_affected().unwrap_or(0),
            })
        })
        .await
    }

    /// Has no deadline: a migration may be long, or wait for another node's.
    pub async fn script(&self, sql: &str) -> Result<()> {
        if let Some(Held::Script(opening)) = self.held.lock().unwrap().first_mut() {
            *opening = opening.replace(BEGIN, &format!("{BEGIN} SET LOCAL statement_timeout = 0;"));
        }
        let outcome = self
            .after_held(self.client().batch_execute(&TYPES.translate(sql)))
            .await;
        outcome.map_err(|e| {
            Error::conflict(format!(
                "cannot set up the database's tables: {}",
                chain(&e)
            ))
        })
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.stage = Stage::Committing;
        self.patiently(self.after_held(self.client().batch_execute("COMMIT")))
            .await?;
        self.stage = Stage::NoTransaction;
        Ok(())
    }

    /// A connection on which this cannot be done is dropped, which rolls back too.
    pub async fn roll_back(&mut self) {
        let held = std::mem::take(self.held.get_mut().unwrap());
        let never_began =
            matches!(held.first(), Some(Held::Script(opening)) if opening.starts_with(BEGIN));
        let is_sound = *self.unsettled.get_mut() == 0;
        if never_began
            || is_sound
                && self
                    .patiently(self.client().batch_execute("ROLLBACK"))
                    .await
                    .is_ok()
        {
            self.stage = Stage::NoTransaction;
        }
    }

    fn client(&self) -> &Object {
        self.client
            .as_ref()
            .expect("the client is taken only on drop")
    }

    fn hold_script(&self, sql: &str) {
        let mut held = self.held.lock().unwrap();
        match held.last_mut() {
            Some(Held::Script(script)) => script.push_str(sql),
            _ => held.push(Held::Script(sql.into())),
        }
    }

    /// The driver sends a request when it is first polled, so all of these go out together.
    async fn after_held<T>(&self, request: impl Future<Output = Answer<T>>) -> Answer<T> {
        let held = std::mem::take(&mut *self.held.lock().unwrap());
        let earlier = try_join_all(held.into_iter().map(|held| self.send(held)));
        try_join(earlier, request).await.map(|(_, answer)| answer)
    }

    async fn send(&self, held: Held) -> Answer<()> {
        match held {
            Held::Script(script) => self.client().batch_execute(&script).await,
            Held::Statement(statement, params) => self
                .client()
                .execute_raw(&statement, params)
                .await
                .map(drop),
        }
    }

    async fn patiently<T>(&self, request: impl Future<Output = Answer<T>>) -> Result<T> {
        self.unsettled.fetch_add(1, Ordering::Relaxed);
        let answer = timeout(PATIENCE, request)
            .await
            .map_err(|_| unavailable("no answer in time"))?;
        // A session can stay read-only after its database has stopped being so.
        let read_only = answer
            .as_ref()
            .is_err_and(|e| e.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION));
        self.unsettled
            .fetch_sub(usize::from(!read_only), Ordering::Relaxed);
        answer.map_err(failure)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let is_idle = self.stage == Stage::NoTransaction && *self.unsettled.get_mut() == 0;
        match self
            .client
            .take_if(|_| !is_idle || *self.largest_value.get_mut() > LARGEST_KEPT)
        {
            Some(client) if self.stage == Stage::Committing => drop(tokio::spawn(outwait(client))),
            Some(client) => drop(Object::take(client)),
            None => {}
        }
    }
}

/// A commit that waits for a standby heeds no time-out, and does not notice that its client has left. So it keeps
/// its place in the pool, or such backends would use up the server's connections.
async fn outwait(client: Object) {
    tokio::select! {
        _ = client.batch_execute("") => {}
        () = relay::LOST.notified() => {}
    }
    drop(Object::take(client));
}
