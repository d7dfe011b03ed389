//! An endpoint held for days: the server may go away, and the key may be rotated.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    access::Verb,
    base::Code,
    cli::{
        Failure, Outcome,
        agent::{AgentClient, AgentFlags},
        out,
    },
};

/// `endpoint rotate` ends the old key a moment before it writes the new one.
pub const KEY_DELAY: Duration = Duration::from_secs(2);
const ANSWER_TIME: Duration = Duration::from_secs(15);

pub struct Link {
    flags: AgentFlags,
    endpoint: RefCell<AgentClient>,
    troubled: Cell<bool>,
}

impl Link {
    pub fn open(flags: AgentFlags) -> Outcome<Self> {
        Ok(Self {
            endpoint: flags.connect()?.into(),
            flags,
            troubled: false.into(),
        })
    }

    pub fn endpoint(&self) -> AgentClient {
        self.endpoint.borrow().clone()
    }

    /// Watches the env file for a key other than the refused one. True if there is one, which is then in use.
    pub async fn find_new_key(&self, refused: &AgentClient, patience: Duration) -> bool {
        let is_new = |endpoint: &AgentClient| endpoint.token.expose() != refused.token.expose();
        let deadline = Instant::now() + patience;
        while !is_new(&self.endpoint()) {
            // A pipe cannot be read twice.
            let file = self.flags.env_file.as_deref().filter(|path| path.is_file());
            match file.and_then(|_| self.flags.connect().ok()).filter(is_new) {
                Some(endpoint) => {
                    out::warn("Using the new key in the env file.");
                    self.endpoint.replace(endpoint);
                }
                None if Instant::now() >= deadline => return false,
                None => sleep(Duration::from_millis(200)).await,
            }
        }
        true
    }

    /// A todo token ends with the key that made it, so a claim should use the newest even while the old one has grace.
    pub async fn take_newest_key(&self) {
        self.find_new_key(&self.endpoint(), Duration::ZERO).await;
    }

    /// Says so once for each outage.
    pub fn note_trouble(&self, failure: &Failure) {
        if !self.troubled.replace(true) {
            out::warn(&format!(
                "Will keep trying: {}",
                out::line(&failure.to_string())
            ));
        }
    }

    pub fn note_answer(&self) {
        if self.troubled.replace(false) {
            out::warn("The server answers again.");
        }
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        verb: Verb,
        arguments: &impl Serialize,
    ) -> Outcome<T> {
        self.insist(Duration::ZERO, async |endpoint| {
            endpoint.call_as(verb, arguments).await
        })
        .await
    }

    /// Repeats a request, which the server may hold for `wait`, until it gets a result or a refusal that will last.
    pub async fn insist<T>(
        &self,
        wait: Duration,
        request: impl AsyncFn(&AgentClient) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut pause = Pause::default();
        loop {
            let endpoint = self.endpoint();
            let silence = |_| Err(Failure::Unreachable("the server does not answer".into()));
            let mut outcome = timeout(wait + ANSWER_TIME, request(&endpoint))
                .await
                .unwrap_or_else(silence);
            // A key that ends during a call is `forbidden`; only the next request is told why.
            if code(&outcome) == Some(Code::Forbidden) {
                outcome = endpoint.verbs().await.and(outcome);
            }
            match (code(&outcome), &outcome) {
                (Some(Code::Unauthorized), _) if self.find_new_key(&endpoint, KEY_DELAY).await => {}
                (
                    Some(Code::RateLimited | Code::Unavailable | Code::Timeout | Code::Internal),
                    Err(failure),
                )
                | (_, Err(failure @ Failure::Unreachable(_))) => {
                    self.note_trouble(failure);
                    pause.take().await;
                }
                _ => {
                    self.note_answer();
                    return outcome;
                }
            }
        }
    }
}

pub fn code<T>(outcome: &Outcome<T>) -> Option<Code> {
    if let Err(Failure::Refused(error)) = outcome {
        Some(error.code)
    } else {
        None
    }
}

/// The time between tries: 0.1 s, doubling to 1.6 s.
#[derive(Default)]
pub struct Pause(u32);

impl Pause {
    pub async fn take(&mut self) {
        sleep(Duration::from_millis(100 << self.0)).await;
        self.0 = (self.0 + 1).min(4);
    }
}
