//! `webhook rules …`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{named::Named, print, rule_file, rule_test::Test};
use crate::{
    api::routes,
    base::text::count,
    cli::{
        Outcome,
        api::Api,
        out::{self, say},
    },
    webhooks::Rule,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the rules, as a file that `set` takes
    Get(Named),
    /// Replace the rules, after trying them on recent deliveries
    Set {
        #[command(flatten)]
        webhook: Named,
        /// JSON with rules, default_action and params; - is standard input
        #[arg(short, long)]
        file: PathBuf,
        /// Show where recent deliveries would go, and save nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show where a delivery would go; it stores nothing
    Test(Test),
}

impl Command {
    pub async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::Get(webhook) => get(api, &webhook).await,
            Self::Set {
                webhook,
                file,
                dry_run: true,
            } => preview(api, &webhook, &file).await,
            Self::Set { webhook, file, .. } => set(api, &webhook, &file).await,
            Self::Test(test) => test.run(api).await,
        }
    }
}

async fn get(api: &Api, webhook: &Named) -> Outcome {
    let webhook = webhook.reference(api).await?;
    let answer = api.send(routes::LIST_RULES, &webhook).await?;
    answer.show(|listed| {
        let rules: Vec<&Rule> = listed.rules.iter().map(|counted| &counted.rule).collect();
        out::json(&json!({
            "params": listed.params,
            "rules": rules,
            "default_action": listed.default_action,
        }));
    })
}

async fn preview(api: &Api, webhook: &Named, path: &Path) -> Outcome {
    let mut request = rule_file::read(path)?;
    request.insert("webhook_id".to_owned(), json!(webhook.id(api).await?));
    let answer = api.send_json(routes::PREVIEW_RULES, &request).await?;
    answer.show(|preview| {
        let checked = count(preview.dry_run.checked, "recent event");
        say!(
            "Of {checked}, {} would go elsewhere.",
            preview.dry_run.changed
        );
        for tried in preview.deliveries.iter().filter(|tried| tried.changed) {
            say!(
                "  {}: {}",
                tried.event_id,
                out::line(&tried.after.trace.to_string())
            );
        }
        say!("Nothing was saved.");
    })?;
    print::warning(&answer.value.dry_run.warning);
    Ok(())
}

async fn set(api: &Api, webhook: &Named, path: &Path) -> Outcome {
    let mut request = rule_file::read(path)?;
    let id = webhook.id(api).await?;
    request.insert("webhook_id".to_owned(), json!(id));
    let answer = api.send_json(routes::SET_RULES, &request).await?;

    let trial = answer.value.dry_run.clone().unwrap_or_default();
    answer.show(|saved| {
        say!("Saved {} on {id}.\n", count(saved.rules.len(), "rule"));
        print::rule_table(saved);
        if trial.checked > 0 {
            let checked = count(trial.checked, "recent event");
            say!("\nOf {checked}, {} would now go elsewhere.", trial.changed);
        }
    })?;
    print::warning(&answer.value.warning);
    print::warning(&trial.warning);
    Ok(())
}
