//! Finding the stored deliveries that a reroute would accept.

use serde::Deserialize;

use super::list::EventRow;
use crate::{
    events::Disposition,
    webhooks::routing::trace::{Outcome, Trace},
};

impl EventRow {
    /// False for a push or a hand-off, which no rules apply to, and for a delivery that is
    /// quarantined or was discarded.
    pub fn can_be_rerouted(&self) -> bool {
        if matches!(
            self.disposition,
            Disposition::Quarantined | Disposition::Faulted
        ) {
            return false;
        }
        let routing = self.routing.as_ref();
        let trace = routing.and_then(|routing| Trace::deserialize(routing).ok());
        let is_kept = trace.is_some_and(|trace| trace.outcome != Some(Outcome::Discarded));
        is_kept && self.webhook_id.is_some()
    }
}
