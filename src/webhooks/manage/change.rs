//! The runner of changes to one webhook.
//!
//! A permit is for an endpoint, and a webhook can move to another between the permit and the
//! transaction. The operator's change then follows the webhook. An agent's is refused, because the
//! webhook is no longer its own.

use super::{
    lookup::{no_such_webhook, require_unlinked_for_agent},
    scope::require_targets_in_scope,
};
use crate::{
    access::{Authority, Mutation, Permit},
    base::{EndpointId, Result, Version, WebhookId},
    db::{Lock, Tx},
    node::Node,
    webhooks::{
        retry::{MOST_TRIES, Try, too_many_changes},
        routing::webhook::Webhook,
        store,
    },
};

/// Like a [`Mutation`], but it is also given its webhook, whose row is locked.
pub trait WebhookChange: Clone + Send + 'static {
    type Output: Send + 'static;

    /// How the webhook's endpoint is locked.
    const LOCK: Lock = Lock::Shared;

    fn webhook_id(&self) -> &WebhookId;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        Vec::new()
    }

    fn apply(
        self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        webhook: Webhook,
    ) -> impl Future<Output = Result<Self::Output>> + Send;
}

pub async fn run_change<C: WebhookChange>(
    node: Node,
    mut permit: Permit,
    change: C,
) -> Result<C::Output> {
    let id = change.webhook_id().clone();
    let seen = permit.webhook_version_seen();
    for _ in 0..MOST_TRIES {
        let change = change.clone();
        let mutation = OnLockedRow { change, seen };
        if let Try::Done(output) = permit.run(node, mutation).await? {
            return Ok(output);
        }
        let operator = permit.operator().ok_or_else(|| no_such_webhook(&id))?;
        permit = operator.for_webhook(node, &id).await?;
    }
    Err(too_many_changes())
}

struct OnLockedRow<C> {
    change: C,
    seen: Option<Version>,
}

impl<C: WebhookChange> Mutation for OnLockedRow<C> {
    type Output = Try<C::Output>;
    const LOCK: Lock = C::LOCK;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        self.change.other_endpoints()
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Self::Output> {
        let Self { change, seen } = self;
        let id = change.webhook_id().trim().to_owned();
        let Some(webhook) = store::webhooks::lock(tx, &id, &authority.endpoint().id).await? else {
            return Ok(Try::WebhookChanged);
        };
        require_targets_in_scope(node, tx, authority, &webhook.id).await?;
        require_unlinked_for_agent(node, authority, &webhook)?;
        webhook.version.require(seen, &webhook.id)?;
        let output = change.apply(node, tx, authority, webhook).await?;
        Ok(Try::Done(output))
    }
}
