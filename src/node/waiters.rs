//! Who is waiting on this node, so that a signal wakes one of them and not all.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tokio::sync::{Notify, watch};

use crate::{
    base::{Code, CredentialId, EndpointId, Result},
    db::Signal,
};

const SEATS_PER_CREDENTIAL: usize = 1000;

/// Waiters with the same interest stand in one line, and a signal wakes the first of each line.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Interest {
    Doorbell,
    /// A stream that may not claim. In the doorbell's line it would swallow rings.
    Terms,
    /// A claim on one queue, or on any.
    Claim(Option<String>),
}

#[derive(Default)]
struct Endpoint {
    lines: HashMap<Interest, Arc<Notify>>,
    access: watch::Sender<()>,
    seats: HashMap<CredentialId, usize>,
}

impl Endpoint {
    fn wake(&self) {
        self.lines.values().for_each(|line| line.notify_one());
    }
}

#[derive(Default)]
pub struct Waiters {
    endpoints: Mutex<HashMap<EndpointId, Endpoint>>,
    calls: Mutex<HashMap<String, Weak<Notify>>>,
    pub outbox: Notify,
}

impl Waiters {
    pub fn signal(&self, signal: &Signal) {
        let endpoints = self.endpoints.lock().unwrap();
        match signal {
            Signal::Ready(id) => endpoints.get(id).into_iter().for_each(Endpoint::wake),
            Signal::Access(id) => endpoints
                .get(id)
                .into_iter()
                .for_each(|endpoint| endpoint.access.send_replace(())),
            Signal::Cancel(call) => self
                .calls
                .lock()
                .unwrap()
                .remove(call)
                .iter()
                .flat_map(Weak::upgrade)
                .for_each(|call| call.notify_one()),
            Signal::Outbox => self.outbox.notify_one(),
            Signal::Resync => endpoints
                .values()
                .for_each(|endpoint| endpoint.access.send_replace(())),
        }
    }

    /// Resolves when the call with this name is cancelled, on any node.
    pub async fn cancelled(&self, call: String) {
        let cancel = Arc::new(Notify::new());
        {
            let mut calls = self.calls.lock().unwrap();
            // Finished calls are forgotten only when the map would otherwise grow.
            if calls.len() == calls.capacity() {
                calls.retain(|_, call| call.strong_count() > 0);
            }
            calls.insert(call, Arc::downgrade(&cancel));
        }
        cancel.notified().await;
    }

    pub fn is_empty(&self) -> bool {
        self.endpoints.lock().unwrap().is_empty()
    }

    /// Take the seat before looking for work: a signal that comes in between is then not lost.
    pub fn register(
        self: &Arc<Self>,
        endpoint: &EndpointId,
        holder: &CredentialId,
        interest: Interest,
    ) -> Result<Waiter> {
        let mut endpoints = self.endpoints.lock().unwrap();
        let entry = endpoints.entry(endpoint.clone()).or_default();
        let taken = entry.seats.entry(holder.clone()).or_default();
        if *taken >= SEATS_PER_CREDENTIAL {
            return Err(Code::RateLimited.because(format!(
                "this credential already has {SEATS_PER_CREDENTIAL} streams and waiting claims; close some"
            )));
        }
        *taken += 1;
        Ok(Waiter {
            waiters: self.clone(),
            endpoint: endpoint.clone(),
            holder: holder.clone(),
            line: entry.lines.entry(interest).or_default().clone(),
            access: entry.access.subscribe(),
            owes_turn: false,
        })
    }
}

pub struct Waiter {
    waiters: Arc<Waiters>,
    endpoint: EndpointId,
    holder: CredentialId,
    line: Arc<Notify>,
    access: watch::Receiver<()>,
    /// This waiter was woken and has not come back empty-handed, so there may be more for the next.
    owes_turn: bool,
}

impl Waiter {
    /// Waits for this seat's turn, or for a change in the endpoint's terms or credentials.
    pub async fn woken(&mut self) {
        self.owes_turn = false;
        tokio::select! {
            () = self.line.notified() => self.owes_turn = true,
            _ = self.access.changed() => {}
        }
    }

    /// Wakes the next in line, which is this seat again when it is alone.
    pub fn pass_turn(&self) {
        self.line.notify_one();
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.owes_turn {
            self.pass_turn();
        }
        let mut endpoints = self.waiters.endpoints.lock().unwrap();
        let Some(endpoint) = endpoints.get_mut(&self.endpoint) else {
            return;
        };
        endpoint
            .seats
            .entry(self.holder.clone())
            .and_modify(|taken| *taken -= 1);
        endpoint.seats.retain(|_, taken| *taken > 0);
        if endpoint.seats.is_empty() {
            endpoints.remove(&self.endpoint);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_signal_wakes_one_waiter_who_wakes_the_next_on_leaving() {
        let (waiters, endpoint, key) = (
            Arc::new(Waiters::default()),
            EndpointId::mint(),
            CredentialId::mint(),
        );
        let [mut first, mut second] = [(); 2].map(|()| {
            waiters
                .register(&endpoint, &key, Interest::Claim(None))
                .unwrap()
        });
        waiters.signal(&Signal::Ready(endpoint));
        assert!(first.woken().now_or_never().is_some());
        assert!(second.woken().now_or_never().is_none());
        drop(first);
        assert!(second.woken().now_or_never().is_some());
        drop(second);
        assert!(waiters.is_empty());
    }

    #[test]
    fn one_credential_cannot_take_every_seat() {
        let (waiters, endpoint, key) = (
            Arc::new(Waiters::default()),
            EndpointId::mint(),
            CredentialId::mint(),
        );
        let seats: Vec<_> = (0..=SEATS_PER_CREDENTIAL)
            .map(|_| waiters.register(&endpoint, &key, Interest::Doorbell))
            .collect();
        assert_eq!(seats.iter().flatten().count(), SEATS_PER_CREDENTIAL);
        assert!(
            waiters
                .register(&endpoint, &CredentialId::mint(), Interest::Doorbell)
                .is_ok()
        );
    }
}
