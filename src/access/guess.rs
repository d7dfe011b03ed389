//! A caller that is taken to be what its token was last time, until a job has looked.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{Caller, Endpoint, Verb};
use crate::{
    base::{Error, Result, Secret, json},
    node::{Guesses, Node, clocks_agree},
};

static GUESSES: Guesses<Caller> = Guesses::new();

pub(super) struct Guess {
    node: Node,
    confirmed: AtomicBool,
}

impl fmt::Debug for Guess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.confirmed.fmt(f)
    }
}

impl Caller {
    /// A call made with this commits nothing, and is not tallied, until [`super::Permit::hold`] has confirmed it.
    /// Unless [`Self::is_certain`] afterwards, what its operation said must be thrown away.
    pub fn guess(node: Node, token: &Secret) -> Option<Self> {
        let (caller, now) = GUESSES.get(token)?;
        let guess = Some(Arc::new(Guess {
            node,
            confirmed: false.into(),
        }));
        Some(Self {
            endpoint: Arc::new(Endpoint {
                now,
                ..caller.endpoint().clone()
            }),
            guess,
            ..caller
        })
    }

    pub fn is_certain(&self) -> bool {
        self.guess
            .as_ref()
            .is_none_or(|guess| guess.confirmed.load(Ordering::Relaxed))
    }

    /// Keeps the outcome of a lookup as the next guess. A todo token is used too few times to be worth it.
    pub(super) fn remember(token: &Secret, found: Option<&Self>) {
        let Some(caller) = found.filter(|caller| caller.todo_id.is_none()) else {
            return GUESSES.forget(token);
        };
        let Endpoint {
            terms, pauses, now, ..
        } = caller.endpoint();
        GUESSES.keep(
            token,
            caller.clone(),
            json::text(&(terms, pauses)).len(),
            *now,
        );
    }

    /// Fails if this is a guess and `found` is not what it guessed. Otherwise it is certain from here on.
    pub(super) fn confirm(&self, found: &Self, verb: Verb) -> Result<()> {
        let Some(guess) = self.guess.as_ref().filter(|_| !self.is_certain()) else {
            return Ok(());
        };
        let endpoint = found.endpoint();
        if found.verbs() != self.verbs()
            || !endpoint.is_like(self.endpoint())
            || !clocks_agree(endpoint.now)
        {
            return Err(Error::conflict("the endpoint has changed"));
        }
        guess.confirmed.store(true, Ordering::Relaxed);
        found.note_request(guess.node);
        found.authorize(guess.node, verb).map(drop)
    }
}
