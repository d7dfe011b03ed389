//! Listing and saving a webhook's rules.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    dry_run::{self, DryRun},
    record::{Webhook, WebhookRef},
    routes,
    rule_set::{Action, Draft, Params, Reach, Rule, RuleSet},
};
use crate::{
    access::{Permit, Verb},
    audit::{self, Entry},
    base::{Code, Result, Time, WebhookId, json, text::quoted},
    db::{Lock, Reader, Tx},
    node::{Node, Stat},
    sources::Source,
    todos::queues::marks,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rules {
    pub webhook_id: WebhookId,
    pub source_type: Source,
    pub target_queue: String,
    pub rules: Vec<CountedRule>,
    pub default_action: Option<Action>,
    pub params: Params,
    pub grant: Reach,
    /// After a save: what the new rules make of recent deliveries.
    pub dry_run: Option<DryRun>,
    /// Names the queues that no target has.
    pub warning: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CountedRule {
    #[serde(flatten)]
    pub rule: Rule,
    /// Deliveries that it has decided since its expression last changed.
    pub matches: i64,
    pub last_matched_at: Option<Time>,
}

impl Rules {
    async fn of(reader: &Reader, webhook: Webhook, dry_run: Option<DryRun>) -> Result<Self> {
        let (grant, targets) = (
            Reach::of(reader, &webhook).await?,
            routes::targets(reader, &webhook.id).await?,
        );
        let totals = audit::totals(reader, &webhook.id, Stat::Matched, Time(0)).await?;
        let unserved = webhook
            .rules
            .actions()
            .filter(|action| action.takers(&targets).is_empty());
        let unserved: BTreeSet<_> = unserved
            .filter_map(|action| action.queue.as_deref())
            .collect();
        let warning = (!unserved.is_empty()).then(|| {
            format!(
                "No target takes the queue {}, so such deliveries are held: `switchboard webhook route add {} ENDPOINT`.",
                Vec::from_iter(unserved).join(" or "),
                webhook.id
            )
        });
        let counted = |rule: Rule| {
            let total = totals.iter().find(|total| total.name == rule.id);
            CountedRule {
                matches: total.map_or(0, |t| t.count),
                last_matched_at: total.map(|t| t.last_at),
                rule,
            }
        };
        let RuleSet {
            rules,
            default_action,
            params,
        } = webhook.rules;
        Ok(Self {
            webhook_id: webhook.id,
            source_type: webhook.source,
            target_queue: webhook.target_queue,
            rules: rules.into_iter().map(counted).collect(),
            default_action,
            params,
            grant,
            dry_run,
            warning,
        })
    }
}

pub async fn list_webhook_rules(node: Node, permit: Permit, args: WebhookRef) -> Result<Rules> {
    let webhook = Webhook::read(node, &permit, &args.webhook_id).await?;
    audit::flush(node).await?;
    node.db
        .read(async move |tx| Rules::of(tx, webhook, None).await)
        .await
}

/// Checks need the rule workers, so they run before the transaction. If another edit has landed
/// meanwhile, this one is made again on top of it.
async fn save(
    node: Node,
    permit: Permit,
    verb: Verb,
    id: &WebhookId,
    edit: impl Fn(&mut RuleSet) -> Result<()>,
) -> Result<Rules> {
    loop {
        let read = Webhook::read(node, &permit, id).await?;
        let (mut new, mut tried) = (read.rules.clone(), None);
        edit(&mut new)?;
        // Removing must work whatever the other rules do: it is the way out of a faulty set.
        if verb != Verb::RemoveWebhookRule {
            new = new.checked(node, &permit, &read).await?;
            tried = Some(dry_run::run(node, &read, &new).await?);
        }
        audit::flush(node).await?;
        let permit = permit.clone();
        let store = async move |tx: &Tx| {
            let mut webhook = Webhook::hold(tx, &permit, &read.id, Lock::Shared).await?;
            if webhook.rules != read.rules {
                return Ok(None);
            }
            if new != read.rules {
                webhook.rules = new;
                webhook.save(tx).await?;
                Entry::new(&permit, verb)
                    .before(&as_file(&read))
                    .after(&as_file(&webhook))
                    .record(tx)
                    .await?;
                // From here `doctor` judges whether a rule ever matches.
                marks::set(
                    tx,
                    &webhook.endpoint_id,
                    &format!("rules {}", webhook.id),
                    permit.endpoint().now,
                )
                .await?;
                forget_matches(tx, &read, &webhook.rules).await?;
            }
            Rules::of(tx, webhook, tried).await.map(Some)
        };
        if let Some(rules) = node.db.legacy_write(store).await? {
            return Ok(rules);
        }
    }
}

/// What history keeps, in the form that `set_webhook_rules` takes.
fn as_file(webhook: &Webhook) -> serde_json::Value {
    let mut file = json::value(&webhook.rules);
    file["webhook_id"] = json::value(&webhook.id);
    file
}

async fn forget_matches(tx: &Tx, old: &Webhook, new: &RuleSet) -> Result<()> {
    // In the order in which a flush locks them.
    let mut gone: BTreeSet<_> = old
        .rules
        .rules
        .iter()
        .map(|rule| (&rule.id, &rule.expr))
        .collect();
    for rule in &new.rules {
        gone.remove(&(&rule.id, &rule.expr));
    }
    for (id, _) in gone {
        tx.execute(
            "DELETE FROM counters WHERE subject = $1 AND stat = $2 AND name = $3",
            &[&old.id, &Stat::Matched, id],
        )
        .await?;
    }
    Ok(())
}

fn index_of(set: &RuleSet, id: &str) -> Result<usize> {
    let found = set.rules.iter().position(|rule| rule.id == id.trim());
    found.ok_or_else(|| {
        Code::RuleNotFound.because(format!(
            "no rule {}; list_webhook_rules shows their ids",
            quoted(id)
        ))
    })
}

fn clamped(position: i64) -> usize {
    position.try_into().unwrap_or(0)
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetRules {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// Up to 32, in order; the first match wins
    pub rules: Vec<Draft>,
    /// When no rule matches; left out, the webhook's target_queue
    pub default_action: Option<Action>,
    /// The value of $params; left out, it stays as it is
    pub params: Option<Params>,
}

/// [`SetRules`] with room for the other fields of [`Rules`], so that what was listed can be sent back.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RuleFile {
    #[serde(flatten)]
    pub set: SetRules,
    #[serde(rename = "source_type")]
    _source_type: Option<String>,
    #[serde(rename = "target_queue")]
    _target_queue: Option<String>,
    #[serde(rename = "grant")]
    _grant: Option<Reach>,
    #[serde(rename = "dry_run")]
    _dry_run: Option<DryRun>,
    #[serde(rename = "warning")]
    _warning: Option<String>,
}

impl RuleFile {
    pub const IGNORED: [&str; 5] = ["source_type", "target_queue", "grant", "dry_run", "warning"];
}

pub async fn set_webhook_rules(node: Node, permit: Permit, args: SetRules) -> Result<Rules> {
    let edit = |set: &mut RuleSet| {
        set.replace(
            &args.rules,
            args.default_action.as_ref(),
            args.params.as_ref(),
        )
    };
    save(node, permit, Verb::SetWebhookRules, &args.webhook_id, edit).await
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct AddRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// A jq expression; it matches unless its first output is false, null or absent
    pub expr: String,
    /// Exactly one of queue, drop and quarantine
    pub action: Action,
    /// Up to 64 letters, digits, - and _; made up if left out
    pub id: Option<String>,
    /// A label for people
    pub name: Option<String>,
    /// From 0; default: last
    pub position: Option<i64>,
}

pub async fn add_webhook_rule(node: Node, permit: Permit, args: AddRule) -> Result<Rules> {
    let AddRule {
        webhook_id,
        expr,
        action,
        id,
        name,
        position,
    } = args;
    let drafts = [Draft {
        id,
        name,
        expr,
        action,
        ..Draft::default()
    }];
    let edit = |set: &mut RuleSet| set.insert(position.map_or(usize::MAX, clamped), &drafts);
    save(node, permit, Verb::AddWebhookRule, &webhook_id, edit).await
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct UpdateRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The rule's id
    pub rule_id: String,
    /// A new label; empty removes it
    pub name: Option<String>,
    /// A new jq expression
    pub expr: Option<String>,
    /// Replaces the whole action
    pub action: Option<Action>,
}

pub async fn update_webhook_rule(node: Node, permit: Permit, args: UpdateRule) -> Result<Rules> {
    let edit = |set: &mut RuleSet| {
        let index = index_of(set, &args.rule_id)?;
        let rule = &mut set.rules[index];
        rule.name = args
            .name
            .clone()
            .or(rule.name.take())
            .filter(|name| !name.is_empty());
        rule.expr = args.expr.as_ref().unwrap_or(&rule.expr).clone();
        rule.action = args.action.as_ref().unwrap_or(&rule.action).clone();
        Ok(())
    };
    save(
        node,
        permit,
        Verb::UpdateWebhookRule,
        &args.webhook_id,
        edit,
    )
    .await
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
    let edit = |set: &mut RuleSet| {
        let rule = set.rules.remove(index_of(set, &args.rule_id)?);
        set.rules
            .insert(clamped(args.position).min(set.rules.len()), rule);
        Ok(())
    };
    save(node, permit, Verb::MoveWebhookRule, &args.webhook_id, edit).await
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RemoveRule {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The rule's id
    pub rule_id: String,
}

pub async fn remove_webhook_rule(node: Node, permit: Permit, args: RemoveRule) -> Result<Rules> {
    let edit = |set: &mut RuleSet| {
        set.rules.retain(|rule| rule.id != args.rule_id.trim());
        Ok(())
    };
    save(
        node,
        permit,
        Verb::RemoveWebhookRule,
        &args.webhook_id,
        edit,
    )
    .await
}
