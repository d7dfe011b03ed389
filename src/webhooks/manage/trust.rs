//! Changes a webhook's trusted actors.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{
    change::{WebhookChange, run_change},
    lookup::WebhookRef,
    warning::Warning,
};
use crate::{
    access::{Authority, Permit, Verb},
    audit::Entry,
    base::{Error, Result, Version, WebhookId},
    db::Tx,
    node::Node,
    webhooks::{
        routing::{
            trusted_actors::{Match, TrustedActors},
            webhook::Webhook,
        },
        store,
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub webhook_id: WebhookId,
    pub trusted_actors: TrustedActors,
    pub allow_all: bool,
    pub warning: Option<String>,
    /// The webhook's version after the change.
    #[serde(default)]
    pub version: Version,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetTrustedActors {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// Replaces the list
    pub trusted_actors: TrustedActors,
}

pub async fn set_trusted_actors(
    node: Node,
    permit: Permit,
    args: SetTrustedActors,
) -> Result<Trust> {
    let args = PutTrustedActors {
        webhook_id: args.webhook_id,
        trusted_actors: args.trusted_actors,
        if_version: None,
    };
    put_trusted_actors(node, permit, args).await
}

/// The verb's arguments, with the list as the whole body.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PutTrustedActors {
    pub webhook_id: WebhookId,
    #[serde(flatten)]
    pub trusted_actors: TrustedActors,
    /// Refuse the change unless the webhook still has this version
    pub if_version: Option<Version>,
}

pub async fn put_trusted_actors(
    node: Node,
    permit: Permit,
    args: PutTrustedActors,
) -> Result<Trust> {
    let change = TrustChange {
        webhook_id: args.webhook_id,
        if_version: args.if_version,
        edit: Edit::Replace(args.trusted_actors),
    };
    run_change(node, permit, change).await
}

pub async fn clear_trusted_actors(node: Node, permit: Permit, args: WebhookRef) -> Result<Trust> {
    let args = DeleteTrustedActors {
        webhook_id: args.webhook_id,
        if_version: None,
    };
    delete_trusted_actors(node, permit, args).await
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DeleteTrustedActors {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// Refuse the change unless the webhook still has this version
    pub if_version: Option<Version>,
}

pub async fn delete_trusted_actors(
    node: Node,
    permit: Permit,
    args: DeleteTrustedActors,
) -> Result<Trust> {
    let change = TrustChange {
        webhook_id: args.webhook_id,
        if_version: args.if_version,
        edit: Edit::Clear,
    };
    run_change(node, permit, change).await
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangeTrust {
    pub webhook_id: WebhookId,
    #[serde(default)]
    pub add: Vec<String>,
    #[serde(default)]
    pub remove: Vec<String>,
    #[serde(rename = "match")]
    pub matching: Option<Match>,
    /// For a forge: whether to let through events that name nobody, such as a GitLab release
    pub allow_unnamed: Option<bool>,
    /// Refuse the change unless the webhook still has this version
    pub if_version: Option<Version>,
}

/// Edits the list in place, so that two people who do so at once undo nothing of each other's.
pub async fn change_trusted_actors(node: Node, permit: Permit, args: ChangeTrust) -> Result<Trust> {
    let change = TrustChange {
        webhook_id: args.webhook_id.clone(),
        if_version: args.if_version,
        edit: Edit::InPlace(args),
    };
    run_change(node, permit, change).await
}

#[derive(Clone)]
struct TrustChange {
    webhook_id: WebhookId,
    if_version: Option<Version>,
    edit: Edit,
}

#[derive(Clone)]
enum Edit {
    Replace(TrustedActors),
    Clear,
    InPlace(ChangeTrust),
}

impl WebhookChange for TrustChange {
    type Output = Trust;

    fn webhook_id(&self) -> &WebhookId {
        &self.webhook_id
    }

    async fn apply(
        self,
        _: Node,
        tx: &Tx,
        authority: &Authority,
        mut webhook: Webhook,
    ) -> Result<Trust> {
        webhook.version.require(self.if_version, &webhook.id)?;
        let verb = match self.edit {
            Edit::Clear => Verb::ClearTrustedActors,
            Edit::Replace(_) | Edit::InPlace(_) => Verb::SetTrustedActors,
        };
        let list = match self.edit {
            Edit::Replace(list) => list.normalized(webhook.source)?,
            Edit::Clear => TrustedActors::default().normalized(webhook.source)?,
            Edit::InPlace(change) => edited(&webhook, &change)?,
        };
        save_trusted_actors(tx, authority, verb, &mut webhook, list.clone()).await?;
        Ok(Trust {
            allow_all: list.allow_all,
            warning: Warning::about_trust(&webhook).map(|warning| warning.for_api()),
            trusted_actors: list,
            version: webhook.version,
            webhook_id: webhook.id,
        })
    }
}

/// The names that stay are not checked again, or a check that has become stricter would block this.
fn edited(webhook: &Webhook, change: &ChangeTrust) -> Result<TrustedActors> {
    let mut list = webhook
        .trust
        .clone()
        .unwrap_or_else(|| TrustedActors::nobody(webhook.source));
    if list.allow_all {
        return Err(Error::conflict(format!(
            "{} trusts everyone; give the whole list in its place",
            webhook.id
        )));
    }
    list.add(&change.add)?;
    list.remove(&change.remove);
    if change.matching.is_some() {
        list.matching = change.matching;
    }
    if let Some(allow_unnamed) = change.allow_unnamed {
        list.allow_unnamed = allow_unnamed;
    }
    list.check_fields(webhook.source)?;
    Ok(list)
}

/// Stores `list` for a webhook whose row is locked, unless that changes nothing.
pub async fn save_trusted_actors(
    tx: &Tx,
    authority: &Authority,
    verb: Verb,
    webhook: &mut Webhook,
    list: TrustedActors,
) -> Result<()> {
    let old_list = webhook.trust.replace(list);
    if old_list == webhook.trust {
        return Ok(());
    }
    store::webhooks::save(tx, webhook).await?;
    // Trusting everyone sets the list aside, so that it is at hand when that is undone.
    let trusts_everyone = webhook.trust.as_ref().is_some_and(|list| list.allow_all);
    let set_aside = if trusts_everyone {
        old_list.clone()
    } else {
        None
    };
    store::webhooks::set_earlier_trust(tx, &webhook.id, &set_aside).await?;
    Entry::new(authority, verb)
        .before(&json!({"webhook_id": webhook.id, "trusted_actors": old_list}))
        .after(&json!({"webhook_id": webhook.id, "trusted_actors": webhook.trust}))
        .record(tx)
        .await
}
