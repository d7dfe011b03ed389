//! The webhook that an ingest URL's token opens.

use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};

use super::cache::WebhookCache;
use crate::{
    access::Endpoint,
    base::{Code, EndpointId, Error, Fix, Result, Secret, WebhookId},
    db::{Lock, Reader, Tx},
    node::{Batchable, Batches, Node, Stat},
    sources::{Delivery, Source},
    webhooks::{
        routing::webhook::Webhook,
        store::{self, ingest_keys::LiveKey, webhooks::WebhookWithTargets},
    },
};

/// A webhook and one of its keys, as they were when the token was looked up.
#[derive(Debug, Clone)]
pub struct IngestTarget {
    token: Secret,
    key: LiveKey,
    parsed: Arc<WebhookWithTargets>,
}

fn unknown_url() -> Error {
    Error::not_found("no webhook has this URL; check it with the operator")
}

/// Returns `Gone` if every one of a webhook's targets has ended.
pub fn first_active(targets: &[Endpoint]) -> Result<&Endpoint> {
    let first = targets.iter().find(|target| target.is_active());
    first.ok_or_else(|| {
        Code::Gone.because("no live endpoint is left to take this delivery; tell the operator")
    })
}

impl IngestTarget {
    /// Returns `NotFound` if no webhook has this token, or the token's grace has ended.
    pub async fn find_by_token(node: Node, token: Secret) -> Result<Self> {
        let name = hex::encode(token.hash());
        let batches: &Batches<Lookup> = node.cache();
        batches.run(&name, Lookup { node, token }).await
    }

    /// The webhook with its current key, for a delivery that comes by no URL.
    pub async fn of_webhook(node: Node, id: &WebhookId) -> Result<Self> {
        let find = async |reader: &Reader| {
            store::ingest_keys::current_token(reader, &node.vault, id).await
        };
        let token = node.db.read_by_key(find).await?;
        Self::find_by_token(node, token).await
    }

    /// Returns `Conflict` while the webhook polls, since an event would otherwise arrive twice.
    pub fn require_receiving(&self) -> Result<()> {
        if self.webhook().is_polled() {
            return Err(Error::conflict(
                "this webhook polls its forge, and takes no deliveries meanwhile; remove the hook on the forge, or have the operator link it without polling",
            ));
        }
        Ok(())
    }

    /// Looks the token up again.
    pub(super) async fn refresh(&mut self, node: Node) -> Result<()> {
        *self = Self::find_by_token(node, self.token.clone()).await?;
        Ok(())
    }

    /// Locks the webhook's targets and `other_endpoints`, and returns the targets in order, whether
    /// active or not. Returns `None` if the key has ended or the webhook has changed since the
    /// token was looked up.
    pub(super) async fn lock_and_reload(
        &self,
        tx: &Tx,
        other_endpoints: &[EndpointId],
    ) -> Result<Option<Vec<Endpoint>>> {
        let target_ids = self.target_ids();
        Endpoint::lock_all(tx, target_ids.iter().chain(other_endpoints), Lock::Shared);

        // Joined, so that on PostgreSQL all of these share one round trip.
        let version = self.key.webhook_version;
        let own = store::ingest_keys::endpoint_if_unchanged(tx, &self.token, version);
        let routed = try_join_all(target_ids[1..].iter().map(|id| Endpoint::load(tx, id)));
        let (own, routed) = try_join(own, routed).await?;

        let Some(own) = own else {
            return Ok(None);
        };
        let mut targets = vec![own];
        targets.extend(routed);
        Ok(Some(targets))
    }

    /// Returns `Gone` if a delivery would, because no target is active.
    pub async fn require_live(&self, node: Node) -> Result<()> {
        let id = self.webhook_id();
        let find = async |reader: &Reader| store::routes::targets(reader, id).await;
        let targets = node.db.read_by_key(find).await?;
        first_active(&targets)?;
        Ok(())
    }

    pub(super) fn webhook(&self) -> &Webhook {
        &self.parsed.webhook
    }

    /// The endpoints that the webhook feeds, its own first.
    pub(super) fn target_ids(&self) -> &[EndpointId] {
        &self.parsed.target_ids
    }

    /// Targets have the same name if [`Self::lock_and_reload`] of one does for the other.
    pub(super) fn batch_name(&self) -> String {
        let version = self.key.webhook_version.0;
        format!("{} {version}", hex::encode(self.token.hash()))
    }

    pub(super) fn token(&self) -> &Secret {
        &self.token
    }

    pub fn webhook_id(&self) -> &WebhookId {
        &self.webhook().id
    }

    /// The webhook's own endpoint, against whose shares a delivery counts.
    pub fn endpoint_id(&self) -> &EndpointId {
        &self.webhook().endpoint_id
    }

    pub fn source(&self) -> Source {
        self.webhook().source
    }

    /// Checks the delivery's signature, and says how. Returns `None` if the source has no signature.
    pub(super) fn verify(&self, node: Node, delivery: &Delivery) -> Result<Option<String>> {
        let webhook = self.webhook();
        if !webhook.is_signed() {
            return Ok(None);
        }
        let Some(sealed) = &self.key.sealed_secret else {
            let fix = Fix::new("set it").command("webhook secret");
            let error = Code::Unavailable.because("this webhook has no signing secret yet");
            return Err(error.with_fix(fix));
        };
        let secret = node.vault.open(sealed)?;
        let how = webhook.protocol().verify(delivery, &secret, self.key.now)?;
        Ok(Some(how.to_string()))
    }

    /// Counts a refused delivery for the operator to see.
    ///
    /// A request to a URL that has ended is not counted, even if it ended while the body was on its
    /// way. Otherwise whoever had the old URL could raise alarms about the live webhook.
    pub async fn record_refusal(&self, node: Node, error: &Error) {
        if error.code == Code::NotFound {
            return;
        }
        // A database that has just failed would only keep the sender waiting a second time.
        if error.outage.is_none() && matches!(find_key(node, &self.token).await, Ok(None)) {
            return;
        }
        let reason = error.code.to_string();
        node.counters
            .add(Stat::Rejected, self.webhook_id(), &reason, self.key.now);
    }
}

/// The lookup of a token. Requests that bring the same one at once can share it.
#[derive(Clone)]
struct Lookup {
    node: Node,
    token: Secret,
}

impl Batchable for Lookup {
    type Output = IngestTarget;

    async fn run_alone(self) -> Result<IngestTarget> {
        let Self { node, token } = self;
        let key = find_key(node, &token).await?.ok_or_else(unknown_url)?;
        let parsed = parsed_webhook(node, &key).await?;
        Ok(IngestTarget { token, key, parsed })
    }

    async fn run_together(batch: Vec<Self>) -> Result<Vec<Option<IngestTarget>>> {
        let target = batch[0].clone().run_alone().await?;
        Ok(vec![Some(target); batch.len()])
    }
}

async fn find_key(node: Node, token: &Secret) -> Result<Option<LiveKey>> {
    let find = async |reader: &Reader| store::ingest_keys::find_live(reader, token).await;
    node.db.read_by_key(find).await
}

/// The key's webhook. If it changed just after the key was read, this is a later version than the
/// key's, which `lock_and_reload` will notice.
async fn parsed_webhook(node: Node, key: &LiveKey) -> Result<Arc<WebhookWithTargets>> {
    let cache = node.cache::<WebhookCache>();
    if let Some(parsed) = cache.get(&key.webhook_id, key.webhook_version) {
        return Ok(parsed);
    }
    let id = &key.webhook_id;
    let find = async |reader: &Reader| store::webhooks::find_with_targets(reader, id).await;
    let found = node.db.read_by_key(find).await?;
    let parsed = Arc::new(found.ok_or_else(unknown_url)?);
    cache.insert(parsed.clone());
    Ok(parsed)
}
