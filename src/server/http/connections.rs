//! The open connections, and which of them to close when there are too many.
//!
//! A connection is *busy* while it serves a request that has been counted against a share, such
//! as an endpoint's stream or upload. At any other time it is *idle*, even if it is sending
//! headers, because nobody is known to be behind it.
//!
//! A new connection is never turned away. When the server is full it closes the connection that
//! has been idle longest, or, when few are idle, the oldest of the share that has the most.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};

use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use crate::base::{Code, Result};

/// Open files that are kept for rule workers, the database's files and outgoing calls.
const RESERVED_FILES: u64 = 192;
/// How many connections may have a buffer that has grown for long headers.
const LARGE_BUFFERS: usize = 256;
/// Room for the largest answer, which holds a 25 MiB payload twice, and for others beside it.
const UNSENT_BYTES_PER_SHARE: usize = 80 << 20;
const UNSENT_BYTES: usize = 2 * UNSENT_BYTES_PER_SHARE;

/// How many connections fit under a limit on open files.
pub fn connections_that_fit(open_files: u64, database_connections: u64) -> u64 {
    let spare = open_files.saturating_sub(RESERVED_FILES + database_connections);
    spare.max(open_files / 4)
}

pub struct Connections {
    capacity: usize,
    free_places: Semaphore,
    large_buffers: Semaphore,
    table: Mutex<Table>,
}

/// Orders connections by when they last changed, the oldest first.
type Tick = u64;
/// Tells a connection's task to close it.
type Closer = Arc<Notify>;

#[derive(Default)]
struct Table {
    last_tick: Tick,
    idle: BTreeMap<Tick, Closer>,
    busy_by_share: HashMap<String, BTreeMap<Tick, Closer>>,
    unsent: BTreeMap<Tick, UnsentAnswer>,
}

/// An answer that waits in memory because its client is not reading.
struct UnsentAnswer {
    share: String,
    bytes: usize,
    closer: Closer,
}

impl Connections {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            free_places: Semaphore::new(capacity),
            large_buffers: Semaphore::new(LARGE_BUFFERS),
            table: Mutex::default(),
        }
    }

    /// Takes in a new connection. If the server is full, this closes another and waits for that.
    pub async fn add(&'static self) -> Connection {
        if self.free_places.available_permits() == 0 {
            // Some idle connections are spared, so that a new one has time to send its request.
            let fewest_idle = self.capacity / 8;
            self.table.lock().unwrap().close_one(fewest_idle);
        }
        let place = self.free_places.acquire().await;
        let connection = Connection {
            all: self,
            closer: Closer::default(),
            state: Mutex::default(),
            _place: place.expect("the semaphore is never closed"),
        };
        connection.mark_idle();
        connection
    }

    fn most_per_share(&self) -> usize {
        self.capacity / 3
    }
}

impl Table {
    fn tick(&mut self) -> Tick {
        self.last_tick += 1;
        self.last_tick
    }

    fn close_one(&mut self, fewest_idle: usize) {
        let candidates = if self.idle.len() > fewest_idle {
            &mut self.idle
        } else {
            let shares = self.busy_by_share.values_mut();
            let largest_share = shares.max_by_key(|busy| busy.len());
            largest_share.unwrap_or(&mut self.idle)
        };
        if let Some((_, closer)) = candidates.pop_first() {
            closer.notify_one();
        }
    }

    /// Takes a connection out of the idle or the busy ones.
    fn remove(&mut self, state: &State) {
        if self.idle.remove(&state.tick).is_some() {
            return;
        }
        if let Some(busy) = self.busy_by_share.get_mut(&state.share) {
            busy.remove(&state.tick);
            if busy.is_empty() {
                self.busy_by_share.remove(&state.share);
            }
        }
    }

    /// Closes the connections with the oldest unsent answers, until `bytes` more fit for `share`.
    fn make_room_for_unsent(&mut self, share: &str, bytes: usize) {
        loop {
            let mut bytes_by_share = HashMap::from([(share, bytes)]);
            for answer in self.unsent.values() {
                *bytes_by_share.entry(&answer.share).or_default() += answer.bytes;
            }
            let total: usize = bytes_by_share.values().sum();
            let over_limit = if bytes_by_share[share] > UNSENT_BYTES_PER_SHARE {
                Some(share)
            } else if total > UNSENT_BYTES {
                let largest = bytes_by_share.iter().max_by_key(|(_, bytes)| **bytes);
                largest.map(|(share, _)| *share)
            } else {
                None
            };
            let mut oldest_first = self.unsent.iter();
            let oldest = oldest_first.find(|(_, answer)| over_limit == Some(&answer.share));
            let Some((&tick, answer)) = oldest else {
                return;
            };
            answer.closer.notify_one();
            self.unsent.remove(&tick);
        }
    }
}

/// One open connection's place among the [`Connections`].
pub struct Connection {
    all: &'static Connections,
    closer: Closer,
    state: Mutex<State>,
    _place: SemaphorePermit<'static>,
}

#[derive(Default)]
struct State {
    /// Its key among the idle or the busy connections.
    tick: Tick,
    /// The share of its latest request, or empty if that had none.
    share: String,
    /// Its key among the unsent answers.
    unsent_tick: Option<Tick>,
}

impl Connection {
    /// Resolves when this connection must be closed to make room.
    pub async fn evicted(&self) {
        self.closer.notified().await;
    }

    /// Makes this the most recently used of the idle connections.
    pub fn mark_idle(&self) {
        let mut state = self.state.lock().unwrap();
        let mut table = self.all.table.lock().unwrap();
        table.remove(&state);
        state.tick = table.tick();
        table.idle.insert(state.tick, self.closer.clone());
    }

    /// Counts this connection against `share`, or refuses if the share is at its limit.
    pub fn mark_busy(&self, share: String) -> Result<()> {
        let mut state = self.state.lock().unwrap();
        let mut table = self.all.table.lock().unwrap();
        let most = self.all.most_per_share();
        let busy = table.busy_by_share.get(&share);
        if busy.is_some_and(|busy| busy.len() >= most) {
            return Err(Code::RateLimited.because(format!(
                "{most} requests and streams like this one are open already; let some end"
            )));
        }
        table.remove(&state);
        state.tick = table.tick();
        let busy = table.busy_by_share.entry(share.clone()).or_default();
        busy.insert(state.tick, self.closer.clone());
        state.share = share;
        Ok(())
    }

    /// Counts an answer that the client is not taking, which may close other such connections.
    pub fn note_unsent(&self, bytes: usize) {
        let mut state = self.state.lock().unwrap();
        let mut table = self.all.table.lock().unwrap();
        table.make_room_for_unsent(&state.share, bytes);
        let answer = UnsentAnswer {
            share: state.share.clone(),
            bytes,
            closer: self.closer.clone(),
        };
        let tick = table.tick();
        table.unsent.insert(tick, answer);
        state.unsent_tick = Some(tick);
    }

    pub fn note_sent(&self) {
        if let Some(tick) = self.state.lock().unwrap().unsent_tick.take() {
            self.all.table.lock().unwrap().unsent.remove(&tick);
        }
    }

    /// Lets this connection's buffer grow for as long as the permit is kept, unless too many have.
    pub fn allow_large_buffer(&self) -> Option<SemaphorePermit<'static>> {
        self.all.large_buffers.try_acquire().ok()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.note_sent();
        let state = self.state.lock().unwrap();
        self.all.table.lock().unwrap().remove(&state);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn fill(capacity: usize) -> Vec<Connection> {
        let all: &Connections = Box::leak(Box::new(Connections::new(capacity)));
        let add = |_| all.add().now_or_never().unwrap();
        (0..capacity).map(add).collect()
    }

    fn evicted(open: &[Connection]) -> Vec<usize> {
        let is_evicted = |index: &usize| open[*index].evicted().now_or_never().is_some();
        (0..open.len()).filter(is_evicted).collect()
    }

    #[test]
    fn the_connection_that_has_been_idle_longest_makes_room() {
        let mut open = fill(9);
        open[0].mark_busy("a".into()).unwrap();
        open[1].mark_idle();

        let mut adding = Box::pin(open[0].all.add());
        assert!((&mut adding).now_or_never().is_none());
        assert_eq!(evicted(&open), [2]);
        open.remove(2);
        assert!(adding.now_or_never().is_some());
    }

    #[test]
    fn when_few_are_idle_the_largest_share_makes_room() {
        let open = fill(9);
        for (connection, share) in open.iter().zip("aabbbccd".chars()) {
            connection.mark_busy(share.into()).unwrap();
        }
        assert!(open[0].all.add().now_or_never().is_none());
        assert_eq!(evicted(&open), [2]);
    }

    #[test]
    fn a_share_has_a_third_of_the_connections() {
        let open = fill(9);
        for connection in &open[..3] {
            connection.mark_busy("a".into()).unwrap();
        }
        assert!(open[3].mark_busy("a".into()).is_err());
        open[0].mark_idle();
        assert!(open[3].mark_busy("a".into()).is_ok());
    }

    #[test]
    fn unsent_answers_push_out_the_oldest_of_their_own_share_and_then_of_the_largest() {
        let open = fill(9);
        let stall = |index: usize, share: &str, mib: usize| {
            open[index].mark_busy(share.into()).unwrap();
            open[index].note_unsent(mib << 20);
        };
        stall(0, "quiet", 1);
        stall(1, "loud", 50);
        stall(2, "loud", 70);
        assert_eq!(evicted(&open), [1]);

        stall(3, "third", 60);
        stall(4, "fourth", 60);
        assert_eq!(evicted(&open), [2]);
    }

    #[test]
    fn files_are_kept_in_reserve() {
        assert_eq!(connections_that_fit(1024, 10), 822);
        assert_eq!(connections_that_fit(128, 10), 32);
    }
}
