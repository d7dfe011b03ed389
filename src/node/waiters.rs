//! Who is waiting on this node, so that a signal wakes one of them and not all.
//!
//! An endpoint's waiters stand in lines, one for each [`Interest`]. A signal wakes the first of
//! each line. A waiter that finds work wakes the next, since there may be more; one that finds
//! none goes back to waiting, and the chain ends there.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::{Notify, watch};

use super::shares::Shares;
use crate::{
    base::{Code, CredentialId, EndpointId, Result},
    db::Signal,
};

const WAITERS_PER_CREDENTIAL: usize = 1000;

/// What a waiter is waiting for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Interest {
    Doorbell,
    /// Only changes of terms. A stream that may not claim would swallow rings in the doorbell's
    /// line.
    Terms,
    /// A claim on one queue, or on any.
    Claim(Option<String>),
}

#[derive(Default)]
struct EndpointWaiters {
    lines: HashMap<Interest, Arc<Notify>>,
    /// Tells every waiter that the endpoint's terms or credentials have changed.
    access_changes: watch::Sender<()>,
    count_by_credential: HashMap<CredentialId, usize>,
}

#[derive(Default)]
pub struct Waiters {
    by_endpoint: Mutex<HashMap<EndpointId, EndpointWaiters>>,
    /// By the name of the call.
    cancellations: Shares<Notify>,
    /// Wakes the duties that send notices and actions.
    pub outbox: watch::Sender<()>,
}

impl Waiters {
    pub fn signal(&self, signal: &Signal) {
        let by_endpoint = self.by_endpoint.lock().unwrap();
        match signal {
            Signal::Ready(id) => {
                if let Some(endpoint) = by_endpoint.get(id) {
                    for line in endpoint.lines.values() {
                        line.notify_one();
                    }
                }
            }
            Signal::Access(id) => {
                if let Some(endpoint) = by_endpoint.get(id) {
                    endpoint.access_changes.send_replace(());
                }
            }
            Signal::Resync => {
                for endpoint in by_endpoint.values() {
                    endpoint.access_changes.send_replace(());
                }
            }
            Signal::Cancel(call) => {
                if let Some(cancellation) = self.cancellations.get(call) {
                    cancellation.notify_one();
                }
            }
            Signal::Outbox => self.outbox.send_replace(()),
        }
    }

    /// Like [`Signal::Ready`], for a todo that has not been committed yet. It rings no doorbell,
    /// since a doorbell only reads, and would not see the todo.
    pub fn wake_claims_before_commit(&self, endpoint_id: &EndpointId) {
        let by_endpoint = self.by_endpoint.lock().unwrap();
        let Some(endpoint) = by_endpoint.get(endpoint_id) else {
            return;
        };
        for (interest, line) in &endpoint.lines {
            if matches!(interest, Interest::Claim(_)) {
                line.notify_one();
            }
        }
    }

    /// Resolves when the call with this name is cancelled, on any node.
    pub async fn cancelled(&self, call: &str) {
        let cancellation = self.cancellations.get_or_create(call, Notify::new);
        cancellation.notified().await;
    }

    pub fn is_empty(&self) -> bool {
        self.by_endpoint.lock().unwrap().is_empty()
    }

    /// Adds a waiter. Do this before looking for work, so that a signal in between is not lost.
    pub fn register(
        self: &Arc<Self>,
        endpoint_id: &EndpointId,
        credential_id: &CredentialId,
        interest: Interest,
    ) -> Result<Waiter> {
        let mut by_endpoint = self.by_endpoint.lock().unwrap();
        let endpoint = by_endpoint.entry(endpoint_id.clone()).or_default();
        let counts = &mut endpoint.count_by_credential;
        let count = counts.entry(credential_id.clone()).or_default();
        if *count >= WAITERS_PER_CREDENTIAL {
            return Err(Code::RateLimited.because(format!(
                "this credential already has {WAITERS_PER_CREDENTIAL} streams and waiting claims; \
                 close some"
            )));
        }
        *count += 1;
        Ok(Waiter {
            waiters: self.clone(),
            endpoint_id: endpoint_id.clone(),
            credential_id: credential_id.clone(),
            line: endpoint.lines.entry(interest).or_default().clone(),
            access_changes: endpoint.access_changes.subscribe(),
            has_turn: false,
        })
    }

    fn unregister(&self, endpoint_id: &EndpointId, credential_id: &CredentialId) {
        let mut by_endpoint = self.by_endpoint.lock().unwrap();
        let Some(endpoint) = by_endpoint.get_mut(endpoint_id) else {
            return;
        };
        let counts = &mut endpoint.count_by_credential;
        match counts.get_mut(credential_id) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                counts.remove(credential_id);
            }
        }
        if counts.is_empty() {
            by_endpoint.remove(endpoint_id);
        }
    }
}

/// One stream's or waiting claim's place in its line.
pub struct Waiter {
    waiters: Arc<Waiters>,
    endpoint_id: EndpointId,
    credential_id: CredentialId,
    line: Arc<Notify>,
    access_changes: watch::Receiver<()>,
    /// Set from a wake-up until the next wait. A waiter that leaves in between has found work or
    /// has not looked, so there may be some for the next in line.
    has_turn: bool,
}

impl Waiter {
    /// Waits for this waiter's turn, or for a change in the endpoint's terms or credentials.
    pub async fn woken(&mut self) {
        self.has_turn = false;
        tokio::select! {
            () = self.line.notified() => self.has_turn = true,
            _ = self.access_changes.changed() => {}
        }
    }

    /// Wakes the next in line, which is this waiter again when it is alone.
    pub fn pass_turn(&self) {
        self.line.notify_one();
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.has_turn {
            self.pass_turn();
        }
        self.waiters
            .unregister(&self.endpoint_id, &self.credential_id);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_signal_wakes_one_waiter_who_wakes_the_next_on_leaving() {
        let waiters = Arc::new(Waiters::default());
        let endpoint = EndpointId::mint();
        let key = CredentialId::mint();
        let register = || waiters.register(&endpoint, &key, Interest::Claim(None));
        let mut first = register().unwrap();
        let mut second = register().unwrap();

        waiters.signal(&Signal::Ready(endpoint));
        assert!(first.woken().now_or_never().is_some());
        assert!(second.woken().now_or_never().is_none());

        drop(first);
        assert!(second.woken().now_or_never().is_some());
        drop(second);
        assert!(waiters.is_empty());
    }

    #[test]
    fn a_todo_that_is_not_committed_wakes_a_claim_and_no_doorbell() {
        let waiters = Arc::new(Waiters::default());
        let endpoint = EndpointId::mint();
        let key = CredentialId::mint();
        let register = |interest| waiters.register(&endpoint, &key, interest).unwrap();
        let mut claim = register(Interest::Claim(None));
        let mut doorbell = register(Interest::Doorbell);

        waiters.wake_claims_before_commit(&endpoint);
        assert!(claim.woken().now_or_never().is_some());
        assert!(doorbell.woken().now_or_never().is_none());
    }

    #[test]
    fn each_credential_has_its_own_limit() {
        let waiters = Arc::new(Waiters::default());
        let endpoint = EndpointId::mint();
        let register = |key| waiters.register(&endpoint, key, Interest::Doorbell);
        let key = CredentialId::mint();
        let other_key = CredentialId::mint();
        let _all: Vec<Waiter> = (0..WAITERS_PER_CREDENTIAL)
            .map(|_| register(&key).unwrap())
            .collect();
        assert!(register(&key).is_err());
        assert!(register(&other_key).is_ok());
    }
}
