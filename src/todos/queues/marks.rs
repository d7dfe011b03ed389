//! Moments from which an endpoint is judged afresh, so that what came before is not held against it.

use std::collections::HashMap;

use crate::{
    base::{EndpointId, Result, Time},
    db::{Reader, Tx},
};

/// When a spent budget has room again, which may lie ahead.
pub const BUDGET_OPENS: &str = "budget opens";

pub struct Marks(HashMap<EndpointId, HashMap<String, Time>>);

impl Marks {
    /// Every endpoint's. Each has a handful at most.
    pub(super) async fn load(reader: &Reader) -> Result<Self> {
        let mut marks: HashMap<EndpointId, HashMap<_, _>> = HashMap::new();
        for (id, name, at) in reader
            .all("SELECT endpoint_id, name, at FROM marks", &[])
            .await?
        {
            marks.entry(id).or_default().insert(name, at);
        }
        Ok(Self(marks))
    }

    pub fn get(&self, endpoint: &EndpointId, name: &str) -> Option<Time> {
        self.0.get(endpoint)?.get(name).copied()
    }

    /// When a queue's stall clock was last restarted.
    pub(super) fn restarted(&self, endpoint: &EndpointId, queue: &str) -> Option<Time> {
        self.get(endpoint, &clock(None))
            .max(self.get(endpoint, &clock(Some(queue))))
    }
}

pub async fn set(tx: &Tx, endpoint: &EndpointId, name: &str, at: Time) -> Result<()> {
    let set = "INSERT INTO marks (endpoint_id, name, at) VALUES ($1, $2, $3)
        ON CONFLICT (endpoint_id, name) DO UPDATE SET at = $3";
    tx.execute(set, &[endpoint, &name, &at]).await.map(drop)
}

/// Counts the time towards a stall from `at`, on one queue or on all. It is for when old todos
/// become claimable, since their age says nothing about the worker.
pub async fn restart_clock(
    tx: &Tx,
    endpoint: &EndpointId,
    queue: Option<&str>,
    at: Time,
) -> Result<()> {
    set(tx, endpoint, &clock(queue), at).await
}

fn clock(queue: Option<&str>) -> String {
    format!("clock {}", queue.unwrap_or("*"))
}
