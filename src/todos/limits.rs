//! What can block a claim: a pause, the cap on todos in flight, and the rolling budgets.
//!
//! A budget of `n` claims is spent while the `n`th latest claim is still inside its window. So one
//! lookup decides it, however large `n` is. A budget of `n` tokens is spent in the same way, while
//! the `n`th latest token is inside its window.

use std::{
    cmp::Ordering,
    collections::{HashMap, HashSet},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    store::{budget, clocks, counts, usage},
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
    TokenBudget { retry_after: Span },
}

impl Blocked {
    /// Decides a budget of `n` claims, given the time of the `n`th latest.
    fn by_budget(budget: Budget, nth_latest_at: Time, now: Time) -> Option<Self> {
        let opens_at = opens_at(budget, nth_latest_at);
        if opens_at <= now {
            return None;
        }
        let retry_after = wait_until(opens_at, now);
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
            Self::Budget { .. } | Self::TokenBudget { .. } => Reason::Budget,
        }
    }

    pub fn retry_after(self) -> Option<Span> {
        match self {
            Self::Budget { retry_after } | Self::TokenBudget { retry_after } => Some(retry_after),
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
            Self::TokenBudget { retry_after } => Error::conflict(format!(
                "this endpoint's token budget is spent; try again in {retry_after}"
            )),
        }
    }
}

/// The wait is rounded up, so that a caller who comes back after it finds room.
fn wait_until(opens_at: Time, now: Time) -> Span {
    Span(opens_at.since(now).0 + 1)
}

/// When a claim leaves the budget's window.
fn opens_at(budget: Budget, claimed_at: Time) -> Time {
    claimed_at + Span(budget.window_seconds)
}

/// Returns the limit that the endpoint is at, if any. It does not look at pauses, which are by queue.
pub async fn check(reader: &Reader, endpoint: &Endpoint) -> Result<Option<Blocked>> {
    if let Some(blocked) = check_budgets(reader, endpoint).await? {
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

/// Of two budgets that are spent, returns the one that has room last.
async fn check_budgets(reader: &Reader, endpoint: &Endpoint) -> Result<Option<Blocked>> {
    let by_claims = check_claim_budget(reader, endpoint).await?;
    let by_tokens = check_token_budget(reader, endpoint).await?;
    let spent = by_claims.into_iter().chain(by_tokens);
    Ok(spent.max_by_key(|blocked| blocked.retry_after()))
}

pub(super) async fn check_token_budget(
    reader: &Reader,
    endpoint: &Endpoint,
) -> Result<Option<Blocked>> {
    let Some(budget) = endpoint.terms.token_budget else {
        return Ok(None);
    };
    let now = reader.now().await?;
    let window = Span(budget.window_seconds);
    let spent_since =
        usage::latest_start_of(reader, &endpoint.id, budget.tokens, now - window).await?;
    Ok(spent_since.map(|at| Blocked::TokenBudget {
        retry_after: wait_until(at + window, now),
    }))
}

/// Follows a report of usage, which may have spent the token budget. The time that the queues will
/// then spend waiting must not count as a stall.
pub async fn note_tokens_spent(tx: &Tx, endpoint: &Endpoint) -> Result<()> {
    if endpoint.terms.token_budget.is_none() {
        return Ok(());
    }
    let blocked = check_budgets(tx, endpoint).await?;
    if let Some(wait) = blocked.and_then(Blocked::retry_after) {
        clocks::set_budget_opening(tx, &endpoint.id, endpoint.now + wait).await?;
    }
    Ok(())
}

pub(super) async fn check_claim_budget(
    reader: &Reader,
    endpoint: &Endpoint,
) -> Result<Option<Blocked>> {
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

/// Those of `endpoints` that have spent a budget.
pub async fn out_of_budget(reader: &Reader, endpoints: &[Endpoint]) -> Result<HashSet<EndpointId>> {
    let mut spent = out_of_claims(reader, endpoints).await?;
    for endpoint in endpoints {
        if check_token_budget(reader, endpoint).await?.is_some() {
            spent.insert(endpoint.id.clone());
        }
    }
    Ok(spent)
}

/// It usually takes one statement for all of `endpoints`.
async fn out_of_claims(reader: &Reader, endpoints: &[Endpoint]) -> Result<HashSet<EndpointId>> {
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
            Ordering::Greater => check_claim_budget(reader, endpoint).await?,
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
