//! Flow control: pauses, the cap on todos in flight and the rolling claim budget.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sweep::settle_in;
use crate::{
    access::Endpoint,
    base::{Error, Result, Span, Time},
    db::{Lock, Tx},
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
    pub const PAUSED: Self = Self { reason: Reason::Paused, retry_after: None };

    /// The limit that this endpoint is at, if any. Pauses are by queue and are not looked at.
    pub async fn by_limits(tx: &Tx, endpoint: &Endpoint) -> Result<Option<Self>> {
        if let Some(budget) = endpoint.terms.claim_budget {
            // The window has room exactly when the claim `claims` before the next has left it.
            let oldest = "SELECT at, now_ms() FROM budget_claims
                WHERE endpoint_id = $1 AND number = (SELECT max(number) FROM budget_claims WHERE endpoint_id = $1) - $2";
            if let Some((at, now)) = tx.optional::<(Time, Time)>(oldest, &[&endpoint.id, &(budget.claims - 1)]).await?
                && let opens = at + Span(budget.window_seconds)
                && opens > now
            {
                return Ok(Some(Self { reason: Reason::Budget, retry_after: Some(Span(opens.since(now).0 + 1)) }));
            }
        }
        if let Some(max) = endpoint.terms.max_in_flight {
            let in_flight = "SELECT count(*) FROM todos WHERE endpoint_id = $1 AND state = 'claimed'";
            if tx.one::<i64>(in_flight, &[&endpoint.id]).await? >= max {
                return Ok(Some(Self { reason: Reason::MaxInFlight, retry_after: None }));
            }
        }
        Ok(None)
    }

    /// The same, but exact: the claims of an endpoint that has limits take turns, on every node.
    pub(super) async fn for_claim(node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<Option<Self>> {
        if endpoint.terms.max_in_flight.is_some() || endpoint.terms.claim_budget.is_some() {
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
                "the queue is paused; the operator can resume it with `switchboard queue resume`".into()
            }
            (Reason::MaxInFlight, _) => "this endpoint is at its max_in_flight; finish a claimed todo first".into(),
            (Reason::Budget, wait) => {
                format!("this endpoint's claim budget is spent; try again in {}", wait.unwrap_or(Span(1)))
            }
        })
    }
}

/// Counts a claim against the budget, and forgets those that have left its window.
pub(super) async fn spend(tx: &Tx, endpoint: &Endpoint, now: Time) -> Result<()> {
    let Some(budget) = endpoint.terms.claim_budget else { return Ok(()) };
    let add = "INSERT INTO budget_claims (endpoint_id, number, at)
        VALUES ($1, COALESCE((SELECT max(number) FROM budget_claims WHERE endpoint_id = $1), 0) + 1, $2) RETURNING number";
    let number: i64 = tx.one(add, &[&endpoint.id, &now]).await?;
    let forget = "DELETE FROM budget_claims WHERE endpoint_id = $1 AND number <= $2 AND at <= $3";
    tx.execute(forget, &[&endpoint.id, &(number - budget.claims), &(now - Span(budget.window_seconds))]).await.map(drop)
}
