//! Running calls that overlap as one batch.
//!
//! Much of what a call asks of the database is the same for every call of its credential: the
//! lookup, the transaction, the lock and the commit. So calls of one kind and name take turns. One
//! that finds a turn free runs alone, at once. Those that arrive meanwhile gather, and run together
//! in the next turn. A batch starts after the last of its calls has arrived, so it sees whatever
//! any of them would have seen alone.
//!
//! A batch need only know the usual case. It hands any other call back, which then runs alone.

use std::{
    sync::{Arc, LazyLock, Mutex},
    thread::available_parallelism,
    time::Duration,
};

use futures_util::future::join_all;
use tokio::{
    sync::{Semaphore, oneshot},
    time::timeout,
};
use tracing::Instrument;

use super::shares::Shares;
use crate::base::{Code, Error, Result};

/// The writes of this many calls can travel to PostgreSQL with their commit.
pub const LARGEST_BATCH: usize = 24;
/// A batch then starts without a turn, so that a call which is stuck holds up no other for long.
const LONGEST_WAIT: Duration = Duration::from_millis(20);
/// A batch keeps about two cores busy: one for the server, and one for the database.
static TURNS: LazyLock<usize> =
    LazyLock::new(|| available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)));

/// A call that can run alone, or together with others of its kind.
pub trait Batchable: Clone + Send + 'static {
    type Output: Send + 'static;

    fn run_alone(self) -> impl Future<Output = Result<Self::Output>> + Send;

    /// Returns the outputs in the order of `batch`, which is not empty. A call that is given no
    /// output must have changed nothing, and is handed back. So is every call after an error,
    /// unless that is an outage.
    fn run_together(
        batch: Vec<Self>,
    ) -> impl Future<Output = Result<Vec<Option<Self::Output>>>> + Send;
}

/// The calls of one kind that are running or gathering.
pub struct Batches<C: Batchable> {
    by_name: Shares<Gathering<C>>,
    turns: usize,
}

impl<C: Batchable> Default for Batches<C> {
    fn default() -> Self {
        Self {
            by_name: Shares::default(),
            turns: *TURNS,
        }
    }
}

impl<C: Batchable> Batches<C> {
    /// Runs `call`, perhaps together with others that have the same `name`.
    pub async fn run(&self, name: &str, call: C) -> Result<C::Output> {
        let gathering = self.by_name.get_or_create(name, || Gathering {
            turns: Semaphore::new(self.turns),
            waiting: Mutex::default(),
        });
        let turn = gathering.turns.try_acquire();
        if turn.is_err() {
            let answer = gathering.join(call.clone()).await;
            if let Some(output) = answer.map_err(Error::internal)?? {
                return Ok(output);
            }
        }
        call.run_alone().await
    }
}

/// `None` hands the call back.
type Answer<C> = Result<Option<<C as Batchable>::Output>>;

struct Gathering<C: Batchable> {
    turns: Semaphore,
    waiting: Mutex<Vec<(C, oneshot::Sender<Answer<C>>)>>,
}

impl<C: Batchable> Gathering<C> {
    fn join(self: &Arc<Self>, call: C) -> oneshot::Receiver<Answer<C>> {
        let (reply, answer) = oneshot::channel();
        let mut waiting = self.waiting.lock().unwrap();
        let opens_a_batch = waiting.len().is_multiple_of(LARGEST_BATCH);
        waiting.push((call, reply));
        if opens_a_batch {
            // A batch has a task of its own, so that it goes on if one of its callers hangs up.
            tokio::spawn(self.clone().run_next_batch().in_current_span());
        }
        answer
    }

    async fn run_next_batch(self: Arc<Self>) {
        let _turn = timeout(LONGEST_WAIT, self.turns.acquire()).await;
        let (batch, mut replies) = self.take_batch();
        if batch.is_empty() {
            return;
        }
        let all_have_hung_up = join_all(replies.iter_mut().map(oneshot::Sender::closed));
        let outcome = tokio::select! {
            biased;
            _ = all_have_hung_up => return,
            outcome = C::run_together(batch) => outcome,
        };
        match outcome {
            Ok(outputs) => {
                let mut outputs = outputs.into_iter();
                for reply in replies {
                    let _ = reply.send(Ok(outputs.next().flatten()));
                }
            }
            // The commit may have landed, so no call may be run again.
            Err(error) if error.code == Code::Unavailable => {
                for reply in replies {
                    let _ = reply.send(Err(error.clone()));
                }
            }
            // Alone, only the call that caused the error meets it.
            Err(_) => {
                for reply in replies {
                    let _ = reply.send(Ok(None));
                }
            }
        }
    }

    /// Leaves out the calls whose callers have hung up.
    fn take_batch(&self) -> (Vec<C>, Vec<oneshot::Sender<Answer<C>>>) {
        let mut waiting = self.waiting.lock().unwrap();
        let size = waiting.len().min(LARGEST_BATCH);
        let oldest = waiting.drain(..size);
        oldest.filter(|(_, reply)| !reply.is_closed()).unzip()
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures_util::FutureExt;
    use tokio::task::yield_now;

    use super::*;

    /// Its output is the size of the batch that answered it, or 0 if it ran alone.
    #[derive(Debug, Clone, Copy, PartialEq)]
    enum Call {
        Usual,
        Unusual,
        Invalid,
        MeetsOutage,
        Stuck,
    }

    impl Batchable for Call {
        type Output = usize;

        async fn run_alone(self) -> Result<usize> {
            yield_now().await;
            match self {
                Self::Invalid => Err(Error::invalid("invalid")),
                Self::Stuck => pending().await,
                _ => Ok(0),
            }
        }

        async fn run_together(batch: Vec<Self>) -> Result<Vec<Option<usize>>> {
            if batch.contains(&Self::Invalid) {
                return Err(Error::invalid("invalid"));
            }
            if batch.contains(&Self::MeetsOutage) {
                return Err(Code::Unavailable.because("unavailable"));
            }
            let output = |call: &Self| (*call == Self::Usual).then_some(batch.len());
            Ok(batch.iter().map(output).collect())
        }
    }

    fn with_one_turn() -> Batches<Call> {
        Batches {
            by_name: Shares::default(),
            turns: 1,
        }
    }

    /// Runs `calls` while another has the turn.
    async fn behind_another(calls: &[Call]) -> Vec<Result<usize, Code>> {
        let batches = with_one_turn();
        let mut first = Box::pin(batches.run("name", Call::Stuck));
        assert!(first.as_mut().now_or_never().is_none());
        let answers = join_all(calls.iter().map(|call| batches.run("name", *call))).await;
        let code_only = |answer: Result<usize>| answer.map_err(|error| error.code);
        answers.into_iter().map(code_only).collect()
    }

    #[tokio::test]
    async fn calls_of_different_names_run_alone() {
        let batches = with_one_turn();
        let answers = join_all(["a", "b"].map(|name| batches.run(name, Call::Usual))).await;
        assert_eq!(answers, [Ok(0), Ok(0)]);
    }

    #[tokio::test]
    async fn calls_that_gather_run_in_batches_of_a_limited_size() {
        let mut expected = vec![Ok(LARGEST_BATCH); LARGEST_BATCH];
        expected.extend([Ok(2), Ok(2)]);
        let answers = behind_another(&[Call::Usual; LARGEST_BATCH + 2]).await;
        assert_eq!(answers, expected);
    }

    #[tokio::test]
    async fn a_call_that_is_handed_back_runs_alone() {
        let answers = behind_another(&[Call::Unusual, Call::Usual]).await;
        assert_eq!(answers, [Ok(0), Ok(2)]);
    }

    #[tokio::test]
    async fn an_error_fails_only_the_call_that_caused_it() {
        let answers = behind_another(&[Call::Usual, Call::Invalid]).await;
        assert_eq!(answers, [Ok(0), Err(Code::InvalidArgument)]);
    }

    #[tokio::test]
    async fn no_call_runs_again_after_an_outage() {
        let answers = behind_another(&[Call::Usual, Call::MeetsOutage]).await;
        assert_eq!(answers, [Err(Code::Unavailable); 2]);
    }

    #[tokio::test]
    async fn a_call_whose_caller_has_hung_up_is_left_out() {
        let batches = with_one_turn();
        let mut first = Box::pin(batches.run("name", Call::Stuck));
        assert!(first.as_mut().now_or_never().is_none());
        assert!(batches.run("name", Call::Usual).now_or_never().is_none());
        assert_eq!(batches.run("name", Call::Usual).await, Ok(1));
    }
}
