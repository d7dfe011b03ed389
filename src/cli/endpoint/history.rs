//! `endpoint history`.

use serde_json::Value;

use super::difference;
use crate::{
    audit::{HistoryEntry, HistoryPage, ListHistory},
    cli::{
        Global, Outcome,
        api::Api,
        out::{self, say},
    },
};

#[derive(clap::Args)]
pub struct Flags {
    /// The endpoint's slug, id or name [default: all endpoints]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Only actions that start like this, such as `refused` or `set_webhook_rules`
    #[arg(long)]
    action: Option<String>,
    /// Entries on a page, up to 200 [default: 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    limit: Option<i64>,
    /// Go on from an earlier page, which ends with this flag
    #[arg(long)]
    cursor: Option<String>,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let Self {
            reference: endpoint,
            action,
            limit,
            cursor,
        } = self;
        let request = ListHistory {
            endpoint,
            action,
            limit,
            cursor,
        };
        Api::connect(global)
            .await?
            .get(&["history"], &request)
            .await?
            .show(|page: &HistoryPage| {
                if page.entries.is_empty() {
                    say!("Nothing in history matches.");
                }
                page.entries.iter().for_each(print);
                if let Some(cursor) = &page.next_cursor {
                    say!("\nThere are older entries; for the next page add --cursor {cursor}");
                }
            })
    }
}

fn print(entry: &HistoryEntry) {
    let parts = [
        Some(entry.action.clone()),
        entry
            .count
            .filter(|count| *count != 1)
            .map(|count| format!("×{count}")),
        entry.endpoint.as_ref().map(|slug| format!("on {slug}")),
        Some(format!("by {}", entry.actor)),
        entry.todo_id.as_ref().map(|id| format!("(todo {id})")),
    ];
    say!(
        "{}  {}",
        entry.at,
        out::line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    );
    let [before, after] =
        [&entry.before, &entry.after].map(|side| side.as_ref().unwrap_or(&Value::Null));
    let changes = difference::fields(before, after);
    if !changes.is_empty() {
        out::facts(changes);
    }
}
