//! The changes to one webhook as steps of a larger transaction, for applying a fleet file.
//!
//! Each step is the change that the operation of the same purpose makes. A step that would change
//! nothing does nothing, and leaves no entry in history.

use super::{
    change::WebhookChange,
    delete::Deletion,
    keys::{SetSecret, checked_secret},
    lookup::lock_webhook,
    name::save_name,
    routes::{RouteAddition, RouteRef, RouteRemoval},
    rule_save::replace_rules,
    summary::summary,
    trust::save_trusted_actors,
};
use crate::{
    access::{Authority, Verb},
    audit::Entry,
    base::{EndpointId, Result, Secret, WebhookId},
    db::Tx,
    node::Node,
    sources::HmacSettings,
    webhooks::{
        routing::{rule_set::RuleSet, trusted_actors::TrustedActors, webhook::Webhook},
        store,
    },
};

pub struct WebhookSteps<'a> {
    pub node: Node,
    pub tx: &'a Tx,
    /// The operator's, for the webhook's endpoint. That and every target are locked exclusively.
    pub authority: &'a Authority,
    pub id: &'a WebhookId,
}

impl WebhookSteps<'_> {
    async fn lock(&self) -> Result<Webhook> {
        lock_webhook(self.tx, self.authority, self.id).await
    }

    async fn apply<C: WebhookChange>(&self, change: C) -> Result<C::Output> {
        let webhook = self.lock().await?;
        change
            .apply(self.node, self.tx, self.authority, webhook)
            .await
    }

    pub async fn delete(&self) -> Result<()> {
        self.apply(Deletion(self.id.clone())).await?;
        Ok(())
    }

    pub async fn set_name(&self, name: &str) -> Result<()> {
        save_name(self.tx, self.authority, self.id, name).await
    }

    /// `list` has been normalized.
    pub async fn set_trust(&self, list: TrustedActors) -> Result<()> {
        let mut webhook = self.lock().await?;
        let verb = Verb::SetTrustedActors;
        save_trusted_actors(self.tx, self.authority, verb, &mut webhook, list).await
    }

    /// Returns false if the webhook has this secret already.
    pub async fn set_secret(&self, secret: Secret) -> Result<bool> {
        let secret = checked_secret(self.lock().await?.source, &secret)?;
        let vault = &self.node.vault;
        let stored = store::ingest_keys::current_secret(self.tx, vault, self.id).await?;
        if stored.is_some_and(|stored| stored.hash() == secret.hash()) {
            return Ok(false);
        }
        self.apply(SetSecret {
            webhook_id: self.id.clone(),
            signing_secret: secret,
        })
        .await?;
        Ok(true)
    }

    /// `rules` have been checked, and name endpoints by their ids.
    pub async fn set_rules(&self, rules: RuleSet) -> Result<()> {
        let mut webhook = self.lock().await?;
        let verb = Verb::SetWebhookRules;
        replace_rules(self.tx, self.authority, verb, &mut webhook, rules).await
    }

    /// Routes count in the order in which they were added, so one that is out of place is removed
    /// and added again.
    pub async fn set_routes(&self, targets: &[EndpointId]) -> Result<()> {
        let route_to = |target: &EndpointId| RouteRef {
            webhook_id: self.id.clone(),
            target_endpoint_id: target.to_string(),
        };
        let mut missing = targets.iter().peekable();
        for route in store::routes::of_webhook(self.tx, self.id).await? {
            let target = &route.target_endpoint_id;
            if missing.next_if_eq(&target).is_none() {
                self.apply(RouteRemoval(route_to(target))).await?;
            }
        }
        for target in missing {
            self.apply(RouteAddition {
                args: route_to(target),
                target_id: Some(target.clone()),
            })
            .await?;
        }
        Ok(())
    }

    /// Gives the webhook another endpoint, queue or way of checking signatures. Its URL stays.
    pub async fn set_place(
        &self,
        destination: &Authority,
        queue: Option<&str>,
        hmac: Option<HmacSettings>,
    ) -> Result<()> {
        let old = self.lock().await?;
        let endpoint = destination.endpoint();
        let new = Webhook {
            endpoint_id: endpoint.id.clone(),
            target_queue: endpoint.queue(queue)?,
            hmac,
            ..old.clone()
        };
        if new.endpoint_id == old.endpoint_id && summary(&new) == summary(&old) {
            return Ok(());
        }
        // An endpoint is a target of its own webhooks without any route.
        store::routes::delete(self.tx, self.id, &endpoint.id).await?;
        store::webhooks::save_place(self.tx, &new).await?;

        let mut before = summary(&old);
        before["endpoint"] = self.authority.endpoint().slug.as_str().into();
        let mut after = summary(&new);
        after["endpoint"] = endpoint.slug.as_str().into();
        let entry = Entry::new(destination, "edit_webhook");
        entry.before(&before).after(&after).record(self.tx).await
    }
}
