//! Stall clocks. A clock is restarted when old todos become claimable, because their age then says
//! nothing about the worker.

use std::collections::HashMap;

use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Time},
    db::{Reader, Tx},
    todos::store::clocks,
};

/// Restarts the stall clock of each of the endpoint's queues.
pub async fn restart_clocks(tx: &Tx, endpoint: &Endpoint) -> Result<()> {
    clocks::restart_endpoint(tx, &endpoint.id, endpoint.now).await
}

/// The clocks of one endpoint.
#[derive(Debug, Default)]
pub(super) struct Clocks {
    all_restarted_at: Option<Time>,
    queue_restarted_at: HashMap<String, Time>,
    pub budget_opens_at: Option<Time>,
}

impl Clocks {
    pub async fn by_endpoint(reader: &Reader) -> Result<HashMap<EndpointId, Self>> {
        let mut by_endpoint = HashMap::<EndpointId, Self>::new();
        for stored in clocks::of_endpoints(reader).await? {
            let clocks = by_endpoint.entry(stored.endpoint_id).or_default();
            clocks.all_restarted_at = stored.restarted_at;
            clocks.budget_opens_at = stored.budget_opens_at;
        }
        for stored in clocks::of_queues(reader).await? {
            let clocks = by_endpoint.entry(stored.endpoint_id).or_default();
            let queues = &mut clocks.queue_restarted_at;
            queues.insert(stored.queue, stored.restarted_at);
        }
        Ok(by_endpoint)
    }

    pub fn restarted_at(&self, queue: &str) -> Option<Time> {
        let own = self.queue_restarted_at.get(queue).copied();
        own.max(self.all_restarted_at)
    }
}
