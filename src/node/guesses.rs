//! What a token opened last time, as a guess at what it opens now.
//!
//! A guess decides nothing. It lets a job start without a lookup of its own; the job sends that lookup with its first
//! statements, and rolls back unless the answer is the guess. The request is then handled as if there had been none.

use std::{collections::BTreeMap, sync::Mutex};

use crate::base::{Secret, Span, Time};

/// When what has been kept adds up to this many bytes, all of it is forgotten.
const BUDGET: usize = 4 << 20;
/// What an entry takes beside the parts whose size its owner chooses.
const ENTRY: usize = 1024;
const CLOCK_SLACK: Span = Span(2);

pub struct Guesses<T>(Mutex<(BTreeMap<Vec<u8>, T>, usize)>);

impl<T: Clone> Guesses<T> {
    pub const fn new() -> Self {
        Self(Mutex::new((BTreeMap::new(), 0)))
    }

    /// The guess, with this machine's time as the guess at the database's.
    pub fn get(&self, token: &Secret) -> Option<(T, Time)> {
        let key = token.hash();
        let guess = self.0.lock().unwrap().0.get(&key).cloned()?;
        Some((guess, jiff::Timestamp::now().into()))
    }

    /// Keeps what was read at `now` by the database's clock, unless a guess at that time would have been wrong.
    pub fn keep(&self, token: &Secret, value: T, bytes: usize, now: Time) {
        let (key, (kept, spent)) = (token.hash(), &mut *self.0.lock().unwrap());
        if *spent > BUDGET {
            (*kept, *spent) = Default::default();
        }
        if clocks_agree(now) {
            kept.insert(key, value);
            *spent += ENTRY + bytes;
        }
    }

    pub fn forget(&self, token: &Secret) {
        self.0.lock().unwrap().0.remove(&token.hash());
    }
}

/// Whether this machine's clock is near the database's, which has just been read.
pub fn clocks_agree(now: Time) -> bool {
    (now - CLOCK_SLACK..now + CLOCK_SLACK).contains(&jiff::Timestamp::now().into())
}
