//! Sums of what runs have used of models.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::budgets::BudgetUse;
use crate::{
    access::{Endpoint, OwnerPermit},
    base::{Error, Result, Span, Time},
    db::Reader,
    node::Node,
    todos::{
        life::UsageCounts,
        store::usage::{Scope, Sums},
    },
};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[default]
    Endpoint,
    Subject,
    Day,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SumUsage {
    /// Only this endpoint
    pub endpoint: Option<String>,
    /// Only this far back, such as 7d; default: all that is kept
    pub since: Option<Span>,
    /// What to sum by; default: endpoint
    pub by: Option<Grouping>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct UsageSums {
    pub by: Grouping,
    /// Days are in order. Endpoints and subjects come by their tokens, the most first.
    pub groups: Vec<UsageGroup>,
    pub total: UsageCounts,
    /// The budgets of active endpoints, the fullest first. Each has its own window, whatever `since` is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<BudgetUse>,
}

/// One sum, with the field that `by` names. Todos with no subject make a group without one.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UsageGroup {
    /// The endpoint's slug.
    pub endpoint: Option<String>,
    pub subject: Option<String>,
    /// A date in UTC, such as 2026-03-01.
    pub day: Option<String>,
    #[serde(flatten)]
    pub counts: UsageCounts,
}

impl UsageGroup {
    fn of(sums: Sums) -> Self {
        Self {
            counts: sums.into(),
            ..Self::default()
        }
    }

    /// The slug, the subject or the date.
    pub fn name(&self) -> Option<&str> {
        let name = self.endpoint.as_ref().or(self.subject.as_ref());
        name.or(self.day.as_ref()).map(String::as_str)
    }
}

pub async fn sum_usage(node: Node, operator: OwnerPermit, args: SumUsage) -> Result<UsageSums> {
    let by = args.by.unwrap_or_default();
    let mut scope = Scope {
        owner: operator.owner().clone(),
        only: None,
        since: Time(0),
    };
    if let Some(reference) = &args.endpoint {
        let permit = operator.for_endpoint(node, reference).await?;
        scope.only = Some(permit.endpoint().id.clone());
    }
    if let Some(span) = args.since {
        scope.since = node.db.now().await? - span;
    }

    let read = async move |reader: &Reader| {
        let groups = read_groups(reader, &scope, by).await?;
        let budgets = read_budgets(reader, &scope).await?;
        Ok((groups, budgets))
    };
    let (mut groups, budgets) = node.db.read(read).await?;
    groups.sort_by(|left, right| left.name().cmp(&right.name()));
    if by != Grouping::Day {
        groups.sort_by_key(|group| Reverse(group.counts.charged_tokens()));
    }
    let mut total = UsageCounts::default();
    for group in &groups {
        total += group.counts;
    }
    Ok(UsageSums {
        by,
        groups,
        total,
        budgets,
    })
}

async fn read_budgets(reader: &Reader, scope: &Scope) -> Result<Vec<BudgetUse>> {
    let mut budgets = Vec::new();
    for endpoint in Endpoint::all(reader, &scope.owner).await? {
        let is_in_scope = scope.only.as_ref().is_none_or(|id| *id == endpoint.id);
        if is_in_scope && endpoint.is_active() {
            budgets.extend(BudgetUse::of(reader, &endpoint).await?);
        }
    }
    budgets.sort_by_key(|budget| Reverse(budget.percent()));
    Ok(budgets)
}

async fn read_groups(reader: &Reader, scope: &Scope, by: Grouping) -> Result<Vec<UsageGroup>> {
    let mut groups = Vec::new();
    match by {
        Grouping::Endpoint => {
            for (slug, sums) in scope.by_endpoint(reader).await? {
                groups.push(UsageGroup {
                    endpoint: Some(slug),
                    ..UsageGroup::of(sums)
                });
            }
        }
        Grouping::Subject => {
            for (subject, sums) in scope.by_subject(reader).await? {
                groups.push(UsageGroup {
                    subject,
                    ..UsageGroup::of(sums)
                });
            }
        }
        Grouping::Day => {
            for (at, sums) in scope.by_day(reader).await? {
                let at = jiff::Timestamp::from_millisecond(at.0).map_err(Error::internal)?;
                groups.push(UsageGroup {
                    day: Some(at.strftime("%F").to_string()),
                    ..UsageGroup::of(sums)
                });
            }
        }
    }
    Ok(groups)
}
