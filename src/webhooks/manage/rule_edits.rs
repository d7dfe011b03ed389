//! The operations that edit a webhook's rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    destinations::Destinations,
    rule_list::Rules,
    rule_save::{RuleEdit, save_rules},
    rule_trial::DryRun,
};
use crate::{
    access::{Permit, Verb},
    base::{Result, Version, WebhookId},
    node::Node,
    webhooks::routing::{
        action::RuleAction,
        rule_set::{Params, RuleDraft, RuleSet},
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetRules {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// Up to 32, in order; the first match wins
    pub rules: Vec<RuleDraft>,
    /// When no rule matches; left out, the webhook's target_queue
    pub default_action: Option<RuleAction>,
    /// The value of $params; left out, it stays as it is
    pub params: Option<Params>,
}

impl SetRules {
    pub(super) fn apply_to(&self, set: &mut RuleSet) -> Result<()> {
        if let Some(params) = &self.params {
            set.params = params.clone();
        }
        set.replace(&self.rules, self.default_action.clone())
    }
}

pub async fn set_webhook_rules(node: Node, permit: Permit, args: SetRules) -> Result<Rules> {
    put_rules(node, permit, RuleFile::new(args, None)).await
}

/// The rules to save. The other fields of a listing are taken and ignored, so that what was listed
/// can be sent back.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RuleFile {
    #[serde(flatten)]
    pub set: SetRules,
    /// Refuse the change unless the webhook still has this version
    pub if_version: Option<Version>,
    #[serde(flatten)]
    ignored: ListedFields,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
struct ListedFields {
    source_type: Option<String>,
    target_queue: Option<String>,
    grant: Option<Destinations>,
    dry_run: Option<DryRun>,
    warning: Option<String>,
    version: Option<Version>,
}

impl RuleFile {
    /// The fields of a rule file that say nothing about its rules.
    pub const IGNORED: [&str; 7] = [
        "source_type",
        "target_queue",
        "grant",
        "dry_run",
        "warning",
        "version",
        "if_version",
    ];

    pub fn new(set: SetRules, if_version: Option<Version>) -> Self {
        Self {
            set,
            if_version,
            ignored: ListedFields::default(),
        }
    }
}

pub async fn put_rules(node: Node, permit: Permit, file: RuleFile) -> Result<Rules> {
    let args = &file.set;
    let edit = RuleEdit {
        webhook_id: &args.webhook_id,
        if_version: file.if_version,
        verb: Verb::SetWebhookRules,
        apply: |set: &mut RuleSet| args.apply_to(set),
    };
    save_rules(node, permit, edit).await
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct AddRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// A jq expression; it matches unless its first output is false, null or absent
    pub expr: String,
    /// Exactly one of queue, drop, quarantine and cancel
    pub action: RuleAction,
    /// Up to 64 letters, digits, - and _; made up if left out
    pub id: Option<String>,
    /// A label for people
    pub name: Option<String>,
    /// Also see the echoes of our own actions on a forge
    pub own: Option<bool>,
    /// From 0; default: last
    pub position: Option<i64>,
}

pub async fn add_webhook_rule(node: Node, permit: Permit, args: AddRule) -> Result<Rules> {
    let position = args.position.map_or(usize::MAX, index_from);
    let drafts = [RuleDraft {
        id: args.id,
        name: args.name,
        own: args.own.unwrap_or_default(),
        expr: args.expr,
        action: args.action,
        ..RuleDraft::default()
    }];
    let edit = RuleEdit {
        webhook_id: &args.webhook_id,
        if_version: None,
        verb: Verb::AddWebhookRule,
        apply: |set: &mut RuleSet| set.insert(position, &drafts),
    };
    save_rules(node, permit, edit).await
}

/// A negative position means the first.
fn index_from(position: i64) -> usize {
    position.try_into().unwrap_or(0)
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct UpdateRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The rule's id
    pub rule_id: String,
    /// A new label; empty removes it
    pub name: Option<String>,
    /// Whether it also sees the echoes of our own actions on a forge
    pub own: Option<bool>,
    /// A new jq expression
    pub expr: Option<String>,
    /// Replaces the whole action
    pub action: Option<RuleAction>,
}

impl UpdateRule {
    fn apply_to(&self, set: &mut RuleSet) -> Result<()> {
        let index = set.position_of(&self.rule_id)?;
        let rule = &mut set.rules[index];
        match self.name.as_deref() {
            Some("") => rule.name = None,
            Some(name) => rule.name = Some(name.to_owned()),
            None => {}
        }
        if let Some(own) = self.own {
            rule.own = own;
        }
        if let Some(expr) = &self.expr {
            rule.expr = expr.clone();
        }
        if let Some(action) = &self.action {
            rule.action = action.clone();
        }
        Ok(())
    }
}

pub async fn update_webhook_rule(node: Node, permit: Permit, args: UpdateRule) -> Result<Rules> {
    let edit = RuleEdit {
        webhook_id: &args.webhook_id,
        if_version: None,
        verb: Verb::UpdateWebhookRule,
        apply: |set: &mut RuleSet| args.apply_to(set),
    };
    save_rules(node, permit, edit).await
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MoveRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The rule's id
    pub rule_id: String,
    /// Its new place, from 0
    pub position: i64,
}

pub async fn move_webhook_rule(node: Node, permit: Permit, args: MoveRule) -> Result<Rules> {
    let edit = RuleEdit {
        webhook_id: &args.webhook_id,
        if_version: None,
        verb: Verb::MoveWebhookRule,
        apply: |set: &mut RuleSet| {
            let old_index = set.position_of(&args.rule_id)?;
            let rule = set.rules.remove(old_index);
            let new_index = index_from(args.position).min(set.rules.len());
            set.rules.insert(new_index, rule);
            Ok(())
        },
    };
    save_rules(node, permit, edit).await
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RemoveRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The rule's id
    pub rule_id: String,
}

/// Succeeds whether or not there was such a rule, so it is safe to repeat.
pub async fn remove_webhook_rule(node: Node, permit: Permit, args: RemoveRule) -> Result<Rules> {
    let edit = RuleEdit {
        webhook_id: &args.webhook_id,
        if_version: None,
        verb: Verb::RemoveWebhookRule,
        apply: |set: &mut RuleSet| {
            set.rules.retain(|rule| rule.id != args.rule_id.trim());
            Ok(())
        },
    };
    save_rules(node, permit, edit).await
}
