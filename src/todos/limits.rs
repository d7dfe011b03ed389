//! Flow control: pauses, the cap on todos in flight and the rolling claim budget.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{queues::marks, sweep::settle_in};
use crate::{
    access::{Budget, Endpoint},
    base::{EndpointId, Error, Result, Span, Time},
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
pub struct Blocked {
    pub reason: Reason,
    pub retry_after: Option<Span>,
}

impl Blocked {
    pub const PAUSED: Self = Self {
        reason: Reason::Paused,
        retry_after: None,
    };

    /// The limit that this endpoint is at, if any. Pauses are by queue and are not looked at.
    pub async fn by_limits(reader: &Reader, endpoint: &Endpoint) -> Result<Option<Self>> {
        if let Some(budget) = endpoint.terms.claim_budget
            && let Some((opens, now)) = spent_until(reader, &endpoint.id, budget).await?
        {
            return Ok(Some(Self {
                reason: Reason::Budget,
                retry_after: Some(Span(opens.since(now).0 + 1)),
            }));
        }
        if let Some(max) = endpoint.terms.max_in_flight {
            let in_flight =
                "SELECT count(*) FROM todos WHERE endpoint_id = $1 AND state = 'claimed'";
            if reader.one::<i64>(in_flight, &[&endpoint.id]).await? >= max {
                return Ok(Some(Self {
                    reason: Reason::MaxInFlight,
                    retry_after: None,
                }));
            }
        }
        Ok(None)
    }

    /// The same, but exact: the claims of an endpoint that has limits take turns, on every node.
    pub(super) async fn for_claim(
        node: Node,
        tx: &Tx,
        endpoint: &Endpoint,
    ) -> Result<Option<Self>> {
        if endpoint.terms.limits_claims() {
            tx.lock(&format!("{} claims", endpoint.id), Lock::Exclusive);
        }
        if endpoint.terms.max_in_flight.is_some() {
            // A lapse frees its slot only once written, or a heartbeat under way could take it back.
            settle_in(node, tx, endpoint).await?;
        }
        Self::by_limits(tx, endpoint).await
    }

    pub(super) fn conflict(self) -> Error {
        Error::conflict(match (self.reason, self.retry_after) {
            (Reason::Paused, _) => {
                "the queue is paused; the operator can resume it with `switchboard queue resume`"
                    .into()
            }
            (Reason::MaxInFlight, _) => {
                "this endpoint is at its max_in_flight; finish a claimed todo first".into()
            }
            (Reason::Budget, wait) => {
                format!(
                    "this endpoint's claim budget is spent; try again in {}",
                    wait.unwrap_or(Span(1))
                )
            }
        })
    }
}

/// When a budget that is spent has room again, and the time now.
async fn spent_until(
    reader: &Reader,
    endpoint: &EndpointId,
    budget: Budget,
) -> Result<Option<(Time, Time)>> {
    // The window has room exactly when the claim `claims` before the next has left it.
    let oldest = "SELECT at, now_ms() FROM budget_claims
        WHERE endpoint_id = $1 AND number = (SELECT max(number) FROM budget_claims WHERE endpoint_id = $1) - $2";
    let oldest = reader
        .optional::<(Time, Time)>(oldest, &[endpoint, &(budget.claims - 1)])
        .await?;
    Ok(oldest
        .map(|(at, now)| (at + Span(budget.window_seconds), now))
        .filter(|(opens, now)| opens > now))
}

/// Those of `endpoints` whose budget is spent.
pub(super) async fn out_of_budget(
    reader: &Reader,
    endpoints: &[Endpoint],
) -> Result<HashSet<EndpointId>> {
    let budgeted = endpoints
        .iter()
        .filter_map(|endpoint| Some((&endpoint.id, (endpoint.terms.claim_budget?, endpoint.now))));
    let (budgets, mut spent) = (budgeted.collect::<HashMap<_, _>>(), HashSet::new());
    if budgets.is_empty() {
        return Ok(spent);
    }
    let kept = "SELECT id, (SELECT max(number) FROM budget_claims WHERE endpoint_id = id) - oldest.number + 1, oldest.at
        FROM endpoints CROSS JOIN budget_claims oldest
        WHERE oldest.endpoint_id = id AND oldest.number = (SELECT min(number) FROM budget_claims WHERE endpoint_id = id)";
    for (id, claims, oldest) in reader.all::<(EndpointId, i64, Time)>(kept, &[]).await? {
        let Some(&(budget, now)) = budgets.get(&id) else {
            continue;
        };
        // More claims are kept than a budget allows only after it was lowered.
        if (claims == budget.claims && oldest + Span(budget.window_seconds) > now)
            || (claims > budget.claims && spent_until(reader, &id, budget).await?.is_some())
        {
            spent.insert(id);
        }
    }
    Ok(spent)
}

/// Counts a claim against the budget, and forgets those that have left its window.
pub(super) async fn spend(tx: &Tx, endpoint: &Endpoint, now: Time) -> Result<()> {
    let Some(budget) = endpoint.terms.claim_budget else {
        return Ok(());
    };
    let add = "INSERT INTO budget_claims (endpoint_id, number, at)
        VALUES ($1, COALESCE((SELECT max(number) FROM budget_claims WHERE endpoint_id = $1), 0) + 1, $2) RETURNING number";
    let number: i64 = tx.one(add, &[&endpoint.id, &now]).await?;
    let forget = "DELETE FROM budget_claims WHERE endpoint_id = $1 AND number <= $2 AND at <= $3";
    tx.execute(
        forget,
        &[
            &endpoint.id,
            &(number - budget.claims),
            &(now - Span(budget.window_seconds)),
        ],
    )
    .await?;
    match spent_until(tx, &endpoint.id, budget).await? {
        Some((opens, _)) => marks::set(tx, &endpoint.id, marks::BUDGET_OPENS, opens).await,
        None => Ok(()),
    }
}
