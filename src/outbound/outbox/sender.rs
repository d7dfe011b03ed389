//! The duty that leases due messages, sends them and records the results.

use std::{collections::HashMap, time::Duration};

use tokio::task::{self, JoinError, JoinSet};

use super::{
    attempt::{Attempt, Outcome},
    destination::Destination,
    fairness::Shares,
    store::{self, Message},
};
use crate::{
    base::{Result, Span, Time},
    db::{Reader, Tx},
    node::Node,
    outbound::client::{self, TIME_LIMIT},
};

/// How often to look for due messages. A retry comes due without any signal.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

const LEASE: Span = Span(3 * TIME_LIMIT.0);

/// Sends the messages of one kind of destination until the server stops.
pub async fn send_until_stopped<D: Destination>(node: Node) {
    let mut calls = OpenCalls::default();
    loop {
        // A failure has been logged already, and the next round tries again.
        let leases = lease_due::<D>(node, calls.shares()).await;
        for lease in leases.unwrap_or_default() {
            calls.start(node, lease);
        }
        tokio::select! {
            () = node.stopping() => break,
            () = node.waiters.outbox.notified() => {}
            () = tokio::time::sleep(POLL_INTERVAL) => {}
            Some(ended) = calls.tasks.join_next_with_id() => calls.forget(ended),
        }
        while let Some(ended) = calls.tasks.try_join_next_with_id() {
            calls.forget(ended);
        }
    }
    // Calls that are under way may finish while the server drains.
    calls.tasks.detach_all();
}

/// A message that this node alone may send, for now.
struct Lease<D> {
    destination: D,
    message: Message,
    taken_at: Time,
}

#[derive(Default)]
struct OpenCalls {
    tasks: JoinSet<Result<()>>,
    destinations: HashMap<task::Id, String>,
}

impl OpenCalls {
    fn shares(&self) -> Shares<'_> {
        Shares::new(self.destinations.values().map(String::as_str))
    }

    fn start<D: Destination>(&mut self, node: Node, lease: Lease<D>) {
        let destination = lease.destination.id().to_owned();
        let task = self.tasks.spawn(send(node, lease));
        self.destinations.insert(task.id(), destination);
    }

    /// A call that failed or panicked needs no more care: its lease lapses, and it is made again.
    fn forget(&mut self, ended: Result<(task::Id, Result<()>), JoinError>) {
        let task = match ended {
            Ok((task, _)) => task,
            Err(panic) => panic.id(),
        };
        self.destinations.remove(&task);
    }
}

/// Leases the oldest due messages of each destination, up to its share of calls.
async fn lease_due<D: Destination>(node: Node, mut shares: Shares<'_>) -> Result<Vec<Lease<D>>> {
    let find = async |reader: &Reader| D::with_due_messages(reader).await;
    let mut allotments = Vec::new();
    for destination in node.db.read_by_key(find).await? {
        let calls = shares.allot(destination.id());
        if calls > 0 {
            allotments.push((destination, calls as i64));
        }
    }
    if allotments.is_empty() {
        return Ok(Vec::new());
    }

    let lease_all = async move |tx: &Tx| {
        let now = tx.now().await?;
        let mut leases = Vec::new();
        for (destination, calls) in allotments {
            for message in store::lease(tx, destination.id(), calls, now, now + LEASE).await? {
                leases.push(Lease {
                    destination: destination.clone(),
                    message,
                    taken_at: now,
                });
            }
        }
        Ok(leases)
    };
    node.db.write_without_authority(lease_all).await
}

async fn send<D: Destination>(node: Node, lease: Lease<D>) -> Result<()> {
    let Lease {
        destination,
        message,
        taken_at,
    } = lease;
    let request = destination.request(node, &message, taken_at)?;
    let body = message.body.clone().into();
    let result = client::post(node, request.url.expose(), request.headers, body).await;
    let age = taken_at.since(message.created_at);
    let outcome = Outcome::of(&result, message.attempts, age);
    let attempt = Attempt { result, outcome };

    let record = async move |tx: &Tx| {
        destination.record_attempt(node, tx, &attempt).await?;
        if let Outcome::Retried(pause) = outcome {
            let now = tx.now().await?;
            return store::reschedule(tx, &message, now + pause).await;
        }
        if store::remove(tx, &message).await? {
            destination.record_final_attempt(tx, &attempt).await?;
        }
        Ok(())
    };
    node.db.write_without_authority(record).await
}
