//! The thread that writes, and commits jobs in groups.
//!
//! Syncing the disk costs far more than a job does. So the writer runs every job that is waiting,
//! each in a savepoint of its own, and commits them all with one sync. No job is answered before
//! that commit.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::MutexGuard,
};

use tokio::sync::{mpsc, oneshot};

use super::statement::run;
use crate::{
    base::{Code, Error, Result},
    db::{
        reader::Connection,
        signal::OnSignal,
        tx::{Effects, Ending, Tx},
    },
};

const LARGEST_GROUP: usize = 128;

/// A job's result with its type erased, so that jobs of every type can share the writer's queue.
pub type AnyValue = Box<dyn Any + Send>;
pub type Job = Box<dyn FnOnce(&Tx) -> Result<AnyValue> + Send>;

pub struct QueuedJob {
    pub job: Job,
    pub reply: oneshot::Sender<Result<AnyValue>>,
}

/// A job that has succeeded, and waits for its group's commit.
struct Uncommitted {
    value: AnyValue,
    effects: Effects,
}

pub struct Writer {
    pub tx: Tx,
    pub on_signal: OnSignal,
}

impl Writer {
    pub fn run(self, mut queue: mpsc::Receiver<QueuedJob>) {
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
