//! How much of each budget has been used, in the window that ends now.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::Endpoint,
    base::{Result, Span},
    db::Reader,
    todos::{
        limits::{self, Blocked},
        store::{budget, usage},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BudgetUnit {
    Tokens,
    Claims,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BudgetUse {
    /// The endpoint's slug.
    pub endpoint: String,
    pub unit: BudgetUnit,
    pub limit: i64,
    pub window_seconds: i64,
    /// It can exceed the limit, since a run that is under way goes on.
    pub used: i64,
    /// While the budget is spent, how long it is until the endpoint may claim again.
    pub retry_after_seconds: Option<i64>,
}

impl BudgetUse {
    pub(super) async fn of(reader: &Reader, endpoint: &Endpoint) -> Result<Vec<Self>> {
        let mut uses = Vec::new();
        if let Some(tokens) = endpoint.terms.token_budget {
            let start = endpoint.now - Span(tokens.window_seconds);
            uses.push(Self {
                endpoint: endpoint.slug.clone(),
                unit: BudgetUnit::Tokens,
                limit: tokens.tokens,
                window_seconds: tokens.window_seconds,
                used: usage::charged_since(reader, &endpoint.id, start).await?,
                retry_after_seconds: wait(limits::check_token_budget(reader, endpoint).await?),
            });
        }
        if let Some(claims) = endpoint.terms.claim_budget {
            let start = endpoint.now - Span(claims.window_seconds);
            uses.push(Self {
                endpoint: endpoint.slug.clone(),
                unit: BudgetUnit::Claims,
                limit: claims.claims,
                window_seconds: claims.window_seconds,
                used: budget::count_since(reader, &endpoint.id, start).await?,
                retry_after_seconds: wait(limits::check_claim_budget(reader, endpoint).await?),
            });
        }
        Ok(uses)
    }

    /// Rounded down, so that 100 means spent.
    pub fn percent(&self) -> i64 {
        self.used.saturating_mul(100) / self.limit.max(1)
    }

    pub fn window(&self) -> Span {
        Span(self.window_seconds)
    }

    pub fn retry_after(&self) -> Option<Span> {
        self.retry_after_seconds.map(Span)
    }
}

fn wait(blocked: Option<Blocked>) -> Option<i64> {
    Some(blocked?.retry_after()?.0)
}
