//! `switchboard usage`.

use super::{
    Global, Outcome,
    api::Api,
    out::{self, say},
    terms,
};
use crate::{
    api::routes,
    base::Span,
    todos::{
        UsageCounts,
        runs::{BudgetUse, Grouping, SumUsage, UsageSums},
    },
};

#[derive(clap::Args)]
pub struct Flags {
    /// Only this endpoint
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    /// Only this far back, such as 7d [default: all that is kept]
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    since: Option<Span>,
    /// What to sum by; days are in UTC [default: endpoint]
    #[arg(long, ignore_case = true)]
    by: Option<Grouping>,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let request = SumUsage {
            endpoint: self.endpoint,
            since: self.since,
            by: self.by,
        };
        let api = Api::connect(global).await?;
        let sums = api.send(routes::SUM_USAGE, &request).await?;
        sums.show(print_sums)
    }
}

fn print_sums(sums: &UsageSums) {
    let name = match sums.by {
        Grouping::Endpoint => "ENDPOINT",
        Grouping::Subject => "SUBJECT",
        Grouping::Day => "DAY",
    };
    let header = [
        name,
        "REQUESTS",
        "INPUT",
        "OUTPUT",
        "CACHE READ",
        "CACHE WRITE",
    ];
    let mut rows = Vec::new();
    for group in &sums.groups {
        rows.push(cells(group.name().unwrap_or("(none)"), group.counts));
    }
    if rows.len() > 1 {
        rows.push(cells("Total", sums.total));
    }
    let if_empty = "No usage. `work` counts it under --agent or --model-api.";
    out::table(header, rows, if_empty);

    if !sums.budgets.is_empty() {
        say!("");
        let header = ["ENDPOINT", "BUDGET", "USED", "SPENT FOR"];
        out::table(header, sums.budgets.iter().map(budget_cells), "");
    }
}

fn budget_cells(budget: &BudgetUse) -> [String; 4] {
    [
        budget.endpoint.clone(),
        format!("{} {}/{}", budget.limit, budget.unit, budget.window()),
        format!("{} ({}%)", budget.used, budget.percent()),
        out::or_blank(budget.retry_after()),
    ]
}

fn cells(name: &str, counts: UsageCounts) -> [String; 6] {
    [
        name.to_owned(),
        counts.requests.to_string(),
        counts.input_tokens.to_string(),
        counts.output_tokens.to_string(),
        counts.cache_read_tokens.to_string(),
        counts.cache_write_tokens.to_string(),
    ]
}
