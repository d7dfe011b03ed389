//! Saves an edit of a webhook's rules.
//!
//! Checking and trying rules needs the rule workers, so it is done before the transaction. If the
//! webhook's version has changed by then, the edit is made again on top of the other change.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    change::{WebhookChange, run_change},
    lookup::{find_webhook, require_unlinked_for_agent},
    rule_checks::checked_rules,
    rule_list::Rules,
    rule_trial::{DryRun, try_rules},
};
use crate::{
    access::{Authority, Permit, Verb},
    audit::{self, Entry},
    base::{Result, Version, WebhookId, json},
    db::Tx,
    node::{Node, Stat},
    webhooks::{
        retry::{MOST_TRIES, Try, too_many_changes},
        routing::{reserved_rules::check_agents_edit, rule_set::RuleSet, webhook::Webhook},
        store,
    },
};

pub struct RuleEdit<'a, F> {
    pub webhook_id: &'a WebhookId,
    pub if_version: Option<Version>,
    /// How history names the edit.
    pub verb: Verb,
    /// Makes the edit to a copy of the saved rules. It may be called more than once.
    pub apply: F,
}

pub async fn save_rules(
    node: Node,
    permit: Permit,
    edit: RuleEdit<'_, impl Fn(&mut RuleSet) -> Result<()>>,
) -> Result<Rules> {
    for _ in 0..MOST_TRIES {
        let webhook = find_webhook(node, &permit, edit.webhook_id).await?;
        require_unlinked_for_agent(node, &permit, &webhook)?;
        webhook.version.require(edit.if_version, &webhook.id)?;
        let mut rules = webhook.rules.clone();
        (edit.apply)(&mut rules)?;
        if permit.caller().is_some() {
            check_agents_edit(&webhook.id, &webhook.rules, &rules)?;
        }

        // Removing a rule must work whatever the others do, since it is the way out of a faulty set.
        let mut dry_run = None;
        if edit.verb != Verb::RemoveWebhookRule {
            // A refusal can quote a recent delivery, and never reaches the transaction's own check.
            let outcome = check_and_try(node, &permit, &webhook, &mut rules).await;
            permit.require_still_valid(node).await?;
            dry_run = Some(outcome?);
        }

        // Matches that were flushed after the save would count for the new expressions.
        audit::flush_for_report(node).await;
        let save = RuleSave {
            webhook_id: webhook.id,
            based_on: webhook.version,
            verb: edit.verb,
            rules,
        };
        if let Try::Done(saved) = run_change(node, permit.clone(), save).await? {
            return Ok(Rules { dry_run, ..saved });
        }
    }
    Err(too_many_changes())
}

/// Brings `rules` into the form in which they are stored, and tries them on recent deliveries.
async fn check_and_try(
    node: Node,
    permit: &Permit,
    webhook: &Webhook,
    rules: &mut RuleSet,
) -> Result<DryRun> {
    *rules = checked_rules(node, permit, webhook, rules.clone()).await?;
    try_rules(node, webhook, rules).await
}

#[derive(Clone)]
struct RuleSave {
    webhook_id: WebhookId,
    based_on: Version,
    verb: Verb,
    rules: RuleSet,
}

impl WebhookChange for RuleSave {
    type Output = Try<Rules>;

    fn webhook_id(&self) -> &WebhookId {
        &self.webhook_id
    }

    async fn apply(
        self,
        _: Node,
        tx: &Tx,
        authority: &Authority,
        mut webhook: Webhook,
    ) -> Result<Try<Rules>> {
        if webhook.version != self.based_on {
            return Ok(Try::WebhookChanged);
        }
        replace_rules(tx, authority, self.verb, &mut webhook, self.rules).await?;
        Ok(Try::Done(Rules::of(tx, authority, webhook).await?))
    }
}

/// Gives a locked webhook these rules, unless it has them already. History records that under `verb`.
pub(super) async fn replace_rules(
    tx: &Tx,
    authority: &Authority,
    verb: Verb,
    webhook: &mut Webhook,
    rules: RuleSet,
) -> Result<()> {
    if webhook.rules == rules {
        return Ok(());
    }
    let old_rules = std::mem::replace(&mut webhook.rules, rules);
    store::webhooks::save(tx, webhook).await?;
    store::webhooks::mark_rules_saved(tx, &webhook.id, authority.endpoint().now).await?;
    Entry::new(authority, verb)
        .before(&as_file(&webhook.id, &old_rules))
        .after(&as_file(&webhook.id, &webhook.rules))
        .record(tx)
        .await?;
    forget_matches(tx, webhook, &old_rules).await
}

/// What history keeps, in the form that `set_webhook_rules` takes, so that an edit can be undone.
fn as_file(webhook_id: &WebhookId, rules: &RuleSet) -> Value {
    let mut file = json::value(rules);
    file["webhook_id"] = json::value(webhook_id);
    file
}

/// Deletes the counts of the old rules that are gone, or that have a new expression.
async fn forget_matches(tx: &Tx, webhook: &Webhook, old_rules: &RuleSet) -> Result<()> {
    // Sorted, because a flush locks the same rows in that order.
    let mut changed_ids = BTreeSet::new();
    for old in &old_rules.rules {
        let mut new_rules = webhook.rules.rules.iter();
        if !new_rules.any(|new| new.id == old.id && new.expr == old.expr) {
            changed_ids.insert(&old.id);
        }
    }
    for rule_id in changed_ids {
        audit::store::named_counts::forget(tx, &webhook.id, Stat::Matched, rule_id).await?;
    }
    Ok(())
}
