//! What a token opened last time, as a guess at what it opens now.
//!
//! A guess decides nothing. It lets a job start without a lookup of its own; the job sends that lookup with its first
//! statements, and rolls back unless the answer is the guess. The request is then handled as if there had been none.

use std::{collections::BTreeMap, sync::Mutex};

use crate::base::{Secret, Span, Time};

/// When what is kept passes this many bytes, all of it is forgotten.
const BUDGET: usize = 4 << 20;
/// What an entry takes beside the parts whose size its owner chooses.
const ENTRY: usize = 1024;
const CLOCK_SLACK: Span = Span(2);

pub struct Guesses<T>(Mutex<Kept<T>>);

struct Kept<T> {
    /// By the token's hash, each with its size.
    entries: BTreeMap<Vec<u8>, (T, usize)>,
    bytes: usize,
}

impl<T: Clone> Guesses<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Kept {
            entries: BTreeMap::new(),
            bytes: 0,
        }))
    }

    /// The guess, with this machine's time as the guess at the database's.
    pub fn get(&self, token: &Secret) -> Option<(T, Time)> {
        let key = token.hash();
        let guess = self.0.lock().unwrap().entries.get(&key)?.0.clone();
        Some((guess, jiff::Timestamp::now().into()))
    }

    /// Keeps what was read at `now` by the database's clock, unless a guess at that time would have been wrong.
    pub fn keep(&self, token: &Secret, value: T, bytes: usize, now: Time) {
        self.set(token, clocks_agree(now).then_some((value, ENTRY + bytes)));
    }

    pub fn forget(&self, token: &Secret) {
        self.set(token, None);
    }

    fn set(&self, token: &Secret, entry: Option<(T, usize)>) {
        let (key, Kept { entries, bytes }) = (token.hash(), &mut *self.0.lock().unwrap());
        *bytes -= entries.remove(&key).map_or(0, |(_, size)| size);
        if *bytes > BUDGET {
            (*entries, *bytes) = Default::default();
        }
        *bytes += entry.as_ref().map_or(0, |(_, size)| *size);
        entries.extend(entry.map(|entry| (key, entry)));
    }
}

/// Whether this machine's clock is near the database's, which has just been read.
pub fn clocks_agree(now: Time) -> bool {
    (now - CLOCK_SLACK..now + CLOCK_SLACK).contains(&jiff::Timestamp::now().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_tokens_cannot_pass_the_budget_and_one_cannot_push_out_the_others() {
        let (guesses, now) = (Guesses::new(), jiff::Timestamp::now().into());
        let token = |n: usize| Secret::from(n.to_string());
        guesses.keep(&token(0), (), 0, now);
        (0..10).for_each(|_| guesses.keep(&token(1), (), BUDGET / 4, now));
        assert!(guesses.get(&token(0)).is_some());
        (1..=10).for_each(|n| guesses.keep(&token(n), (), BUDGET / 4, now));
        assert!(
            (0..=10)
                .filter(|n| guesses.get(&token(*n)).is_some())
                .count()
                <= 5
        );
    }
}
