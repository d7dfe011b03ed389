//! What can block a claim: a pause, the cap on todos in flight, and the rolling budget.
//!
//! A budget of `n` claims is spent while the `n`th latest claim is still inside its window. So one
//! lookup decides it, however large `n` is.

use std::{
    cmp::Ordering,
    collections::{HashMap, HashSet},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    store::{budget, clocks, counts},
    sweep,
};
use crate::{
    access::{Budget, Endpoint},
    base::{EndpointId, Error, Fix, Result, Span, Time},
    db::{Lock, Reader, Tx},
    node::Node,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Paused,
    MaxInFlight,
    Budget,
}

/// Why nothing may be claimed just now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blocked {
    Paused,
    MaxInFlight,
    Budget { retry_after: Span },
}

impl Blocked {
    /// Decides a budget of `n` claims, given the time of the `n`th latest.
    fn by_budget(budget: Budget, nth_latest_at: Time, now: Time) -> Option<Self> {
        let opens_at = opens_at(budget, nth_latest_at);
        if opens_at <= now {
            return None;
        }
        // The wait is rounded up, so that a caller who comes back after it finds room.
        let retry_after = Span(opens_at.since(now).0 + 1);
        Some(Self::Budget { retry_after })
    }

    pub fn by_max_in_flight(max_in_flight: Option<i64>, in_flight: i64) -> Option<Self> {
        match max_in_flight {
            Some(max) if in_flight >= max => Some(Self::MaxInFlight),
            _ => None,
        }
    }

    pub fn reason(self) -> Reason {
        match self {
            Self::Paused => Reason::Paused,
            Self::MaxInFlight => Reason::MaxInFlight,
            Self::Budget { .. } => Reason::Budget,
        }
    }

    pub fn retry_after(self) -> Option<Span> {
        match self {
            Self::Budget { retry_after } => Some(retry_after),
            Self::Paused | Self::MaxInFlight => None,
        }
    }

    pub fn to_error(self) -> Error {
        match self {
            Self::Paused => Error::conflict("the queue is paused")
                .with_fix(Fix::new("resume it").command("queue resume").page("/")),
            Self::MaxInFlight => Error::conflict(
                "this endpoint is at its max_in_flight; finish a claimed todo first",
            ),
            Self::Budget { retry_after } => Error::conflict(format!(
                "this endpoint's claim budget is spent; try again in {retry_after}"
            )),
        }
    }
}

/// When a claim leaves the budget's window.
fn opens_at(budget: Budget, claimed_at: Time) -> Time {
    claimed_at + Span(budget.window_seconds)
}

/// Returns the limit that the endpoint is at, if any. It does not look at pauses, which are by queue.
pub async fn check(reader: &Reader, endpoint: &Endpoint) -> Result<Option<Blocked>> {
    if let Some(blocked) = check_budget(reader, endpoint).await? {
        return Ok(Some(blocked));
    }
    let max_in_flight = endpoint.terms.max_in_flight;
    if max_in_flight.is_none() {
        return Ok(None);
    }
    let in_flight = counts::count_claimed(reader, &endpoint.id).await?;
    Ok(Blocked::by_max_in_flight(max_in_flight, in_flight))
}

/// Like [`check`], but the answer holds until the job ends: the claims of an endpoint that has
/// limits take turns, on every node.
pub async fn lock_and_check(node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<Option<Blocked>> {
    if !endpoint.terms.limits_claims() {
        return Ok(None);
    }
    tx.lock(&format!("{} claims", endpoint.id), Lock::Exclusive);
    if endpoint.terms.max_in_flight.is_some() {
        // A lapse frees its slot only once it is written, or a heartbeat that is under way could
        // take the slot back.
        sweep::settle_due(node, tx, endpoint).await?;
    }
    check(tx, endpoint).await
}

async fn check_budget(reader: &Reader, endpoint: &Endpoint) -> Result<Option<Blocked>> {
    let Some(budget) = endpoint.terms.claim_budget else {
        return Ok(None);
    };
    let claim = budget::nth_latest(reader, &endpoint.id, budget.claims).await?;
    Ok(claim.and_then(|claim| Blocked::by_budget(budget, claim.at, claim.now)))
}

/// Counts a claim against the endpoint's budget, and forgets claims that no longer count.
pub async fn spend_budget(tx: &Tx, endpoint: &Endpoint, now: Time) -> Result<()> {
    let Some(budget) = endpoint.terms.claim_budget else {
        return Ok(());
    };
    let number = budget::insert(tx, &endpoint.id, now).await?;
    let window_start = now - Span(budget.window_seconds);
    budget::forget(tx, &endpoint.id, number - budget.claims, window_start).await?;

    // The time that the queues will now spend waiting for the budget must not count as a stall.
    if let Some(claim) = budget::nth_latest(tx, &endpoint.id, budget.claims).await?
        && claim.at > window_start
    {
        clocks::set_budget_opening(tx, &endpoint.id, opens_at(budget, claim.at)).await?;
    }
    Ok(())
}

/// Those of `endpoints` whose budget is spent. It usually takes one statement for them all.
pub async fn out_of_budget(reader: &Reader, endpoints: &[Endpoint]) -> Result<HashSet<EndpointId>> {
    let mut budgeted = HashMap::new();
    for endpoint in endpoints {
        if let Some(budget) = endpoint.terms.claim_budget {
            budgeted.insert(&endpoint.id, (endpoint, budget));
        }
    }
    let mut spent = HashSet::new();
    if budgeted.is_empty() {
        return Ok(spent);
    }
    for kept in budget::kept_by_endpoint(reader).await? {
        let Some(&(endpoint, budget)) = budgeted.get(&kept.endpoint_id) else {
            continue;
        };
        let blocked = match kept.count.cmp(&budget.claims) {
            Ordering::Less => None,
            Ordering::Equal => Blocked::by_budget(budget, kept.oldest_at, endpoint.now),
            // More claims are kept than the budget allows only after it was lowered.
            Ordering::Greater => check_budget(reader, endpoint).await?,
        };
        if blocked.is_some() {
            spent.insert(kept.endpoint_id);
        }
    }
    Ok(spent)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUDGET: Budget = Budget {
        claims: 3,
        window_seconds: 60,
    };
    const CLAIMED_AT: Time = Time(1_000_000);

    fn wait_after(milliseconds: i64) -> Option<Span> {
        let now = Time(CLAIMED_AT.0 + milliseconds);
        Blocked::by_budget(BUDGET, CLAIMED_AT, now)?.retry_after()
    }

    #[test]
    fn a_budget_has_room_from_the_instant_that_a_claim_leaves_its_window() {
        assert_eq!(wait_after(59_999), Some(Span(1)));
        assert_eq!(wait_after(60_000), None);
    }

    #[test]
    fn whoever_waits_as_long_as_told_finds_room() {
        for elapsed in [0, 1, 999, 1000, 30_500, 59_000] {
            let wait = wait_after(elapsed).unwrap();
            assert_eq!(wait_after(elapsed + wait.0 * 1000), None, "{elapsed}");
        }
    }

    #[test]
    fn the_cap_blocks_from_its_last_slot_on() {
        let at_cap = Some(Blocked::MaxInFlight);
        assert_eq!(Blocked::by_max_in_flight(Some(2), 1), None);
        assert_eq!(Blocked::by_max_in_flight(Some(2), 2), at_cap);
        assert_eq!(Blocked::by_max_in_flight(Some(2), 5), at_cap);
        assert_eq!(Blocked::by_max_in_flight(None, 5), None);
    }

    #[test]
    fn only_a_budget_says_how_long_to_wait() {
        assert_eq!(Blocked::Paused.retry_after(), None);
        assert_eq!(Blocked::MaxInFlight.retry_after(), None);
    }
}
