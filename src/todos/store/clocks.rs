//! The times from which a queue's progress towards a stall is counted.

use crate::{
    base::{EndpointId, Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct EndpointClock in "endpoint_clocks" {
        pub endpoint_id: EndpointId,
        pub restarted_at: Option<Time>,
        /// When a spent budget has room again, which may lie ahead.
        pub budget_opens_at: Option<Time>,
    }
}

record! {
    pub struct QueueClock in "queue_clocks" {
        pub endpoint_id: EndpointId,
        pub queue: String,
        pub restarted_at: Time,
    }
}

pub async fn of_endpoints(reader: &Reader) -> Result<Vec<EndpointClock>> {
    let all = sql!("SELECT {} FROM endpoint_clocks", EndpointClock::COLUMNS);
    reader.all(all, &[]).await
}

pub async fn of_queues(reader: &Reader) -> Result<Vec<QueueClock>> {
    let all = sql!("SELECT {} FROM queue_clocks", QueueClock::COLUMNS);
    reader.all(all, &[]).await
}

pub async fn restart_endpoint(tx: &Tx, endpoint: &EndpointId, at: Time) -> Result<()> {
    let restart = "
        INSERT INTO endpoint_clocks (endpoint_id, restarted_at) VALUES ($1, $2)
        ON CONFLICT (endpoint_id) DO UPDATE SET restarted_at = $2";
    tx.defer(restart, &[endpoint, &at]).await
}

pub async fn restart_queue(tx: &Tx, endpoint: &EndpointId, queue: &str, at: Time) -> Result<()> {
    let restart = "
        INSERT INTO queue_clocks (endpoint_id, queue, restarted_at) VALUES ($1, $2, $3)
        ON CONFLICT (endpoint_id, queue) DO UPDATE SET restarted_at = $3";
    tx.defer(restart, &[endpoint, &queue, &at]).await
}

pub async fn set_budget_opening(tx: &Tx, endpoint: &EndpointId, at: Time) -> Result<()> {
    let set = "
        INSERT INTO endpoint_clocks (endpoint_id, budget_opens_at) VALUES ($1, $2)
        ON CONFLICT (endpoint_id) DO UPDATE SET budget_opens_at = $2";
    tx.defer(set, &[endpoint, &at]).await
}
