//! Does all that saving a set of rules does, short of storing it, and shows each delivery tried.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    lookup::find_webhook,
    rule_checks::checked_rules,
    rule_edits::RuleFile,
    rule_trial::{DryRun, Trial, TriedDelivery},
};
use crate::{access::Permit, base::Result, node::Node};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RulePreview {
    /// What a save would report.
    pub dry_run: DryRun,
    /// The trusted deliveries that `dry_run` counts, newest first.
    pub deliveries: Vec<TriedDelivery>,
    /// Strangers' deliveries, newest first, with what the rules alone make of them.
    pub from_strangers: Vec<TriedDelivery>,
}

pub async fn preview_rules(node: Node, permit: Permit, file: RuleFile) -> Result<RulePreview> {
    // A refusal can quote a recent delivery, so the permit is checked whatever the outcome.
    let outcome = preview(node, &permit, file).await;
    permit.require_still_valid(node).await?;
    outcome
}

async fn preview(node: Node, permit: &Permit, file: RuleFile) -> Result<RulePreview> {
    let webhook = find_webhook(node, permit, &file.set.webhook_id).await?;
    webhook.version.require(file.if_version, &webhook.id)?;
    let mut rules = webhook.rules.clone();
    file.set.apply_to(&mut rules)?;
    let rules = checked_rules(node, permit, &webhook, rules).await?;

    let trial = Trial::prepare(node, &webhook, &rules).await?;
    let deliveries = trial.on_trusted().await?;
    let from_strangers = trial.on_strangers().await?;
    Ok(RulePreview {
        dry_run: DryRun::of(&rules, &deliveries, &from_strangers),
        deliveries,
        from_strangers,
    })
}
