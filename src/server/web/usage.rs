//! What runs have used of models, by day, endpoint and subject, beside the budgets.

use askama::Template;

use super::{
    day_chart::DayChart,
    format,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{Result, Span},
    todos::{
        UsageCounts,
        runs::{BudgetUnit, BudgetUse, Grouping, SumUsage, UsageGroup, UsageSums},
    },
};

/// The numbers of days that the page offers. The first is the default.
const PERIODS: [i64; 3] = [7, 30, 90];
/// From this percentage on, a budget is shown as nearly spent.
const NEARLY_SPENT: i64 = 80;

#[derive(Template)]
#[template(path = "usage.html")]
struct UsagePage<'a> {
    visit: &'a Visit,
    days: i64,
    total: UsageCounts,
    budgets: Vec<BudgetUse>,
    chart: DayChart,
    /// The latest first.
    by_day: Vec<UsageGroup>,
    by_endpoint: Vec<UsageGroup>,
    by_subject: Vec<UsageGroup>,
    next_cursor: Option<String>,
}

impl UsagePage<'_> {
    fn tone(&self, budget: &BudgetUse) -> &'static str {
        if budget.retry_after_seconds.is_some() {
            "bad"
        } else if budget.percent() >= NEARLY_SPENT {
            "warn"
        } else {
            "ok"
        }
    }

    /// A group's percentage of all the tokens of the period.
    fn share(&self, group: &UsageGroup) -> i64 {
        group.counts.charged_tokens().saturating_mul(100) / self.total.charged_tokens().max(1)
    }
}

pub async fn show(visit: Visit) -> Page {
    let asked = visit.fields.one("days").parse().ok();
    let days = asked
        .filter(|days| PERIODS.contains(days))
        .unwrap_or(PERIODS[0]);
    let first_day = visit.now.start_of_day() - Span::days(days - 1);
    let since = visit.now.since(first_day);

    let mut by_day = sum(&visit, since, Grouping::Day).await?;
    let by_endpoint = sum(&visit, since, Grouping::Endpoint).await?;
    let mut by_subject = sum(&visit, since, Grouping::Subject).await?.groups;
    let next_cursor = visit.keep_one_page(&mut by_subject);

    // A budget belongs to one endpoint, so it bounds the bars only where they show no other.
    let budget = match visit.field("endpoint") {
        Some(_) => daily_token_budget(&by_day.budgets),
        None => None,
    };
    let chart = DayChart::of(first_day, days, &by_day.groups, budget);
    by_day.groups.reverse();
    visit.render(&UsagePage {
        visit: &visit,
        days,
        total: by_endpoint.total,
        budgets: by_endpoint.budgets,
        chart,
        by_day: by_day.groups,
        by_endpoint: by_endpoint.groups,
        by_subject,
        next_cursor,
    })
}

async fn sum(visit: &Visit, since: Span, by: Grouping) -> Result<UsageSums> {
    let request = SumUsage {
        endpoint: visit.field("endpoint"),
        since: Some(since),
        by: Some(by),
    };
    visit.call(routes::SUM_USAGE, request).await
}

fn daily_token_budget(budgets: &[BudgetUse]) -> Option<i64> {
    let is_daily = |budget: &&BudgetUse| budget.window() == Span::days(1);
    let mut daily = budgets.iter().filter(is_daily);
    let of_tokens = daily.find(|budget| budget.unit == BudgetUnit::Tokens)?;
    Some(of_tokens.limit)
}
