//! Trusts a quarantined delivery's actor and releases the delivery: both, or neither.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    quarantined::Quarantined,
    release::{DeliveryRelease, Released},
};
use crate::{
    access::{Authority, Mutation, OwnerPermit, Verb},
    base::{EndpointId, Error, EventId, Fix, Result, json::is_false, text::quoted},
    db::{Lock, Tx},
    node::Node,
    sources::{Authorship, Source},
    webhooks::{
        manage::save_trusted_actors,
        retry::{MOST_TRIES, Try, too_many_changes},
        routing::gate,
        store,
    },
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TrustHeld")]
pub struct TrustDelivery {
    pub event_id: EventId,
    /// Say who would be trusted and where the delivery would go, and change nothing
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
    /// Refuse if anyone but these would be added to the trusted actors
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Vec<String>>,
}

pub async fn trust_delivery(
    node: Node,
    operator: OwnerPermit,
    args: TrustDelivery,
) -> Result<Released> {
    for _ in 0..MOST_TRIES {
        let delivery = Quarantined::find(node, &operator, args.event_id).await?;
        let permit = delivery.permit.clone();
        let mutation = TrustAndRelease::prepare(node, delivery, &args).await?;
        if let Try::Done(released) = permit.run(node, mutation).await? {
            return Ok(released);
        }
    }
    Err(too_many_changes())
}

struct TrustAndRelease {
    names: Vec<String>,
    only: Option<Vec<String>>,
    dry_run: bool,
    release: DeliveryRelease,
}

impl TrustAndRelease {
    async fn prepare(node: Node, mut delivery: Quarantined, args: &TrustDelivery) -> Result<Self> {
        let facts = delivery.facts(node).await?;
        let mut list = delivery.webhook.trust.clone().unwrap_or_default();
        let authorship = facts.authorship.clone().unwrap_or_default();
        let names = gate::names_to_trust(&list, &authorship);
        if names.is_empty() {
            return Err(nobody_to_trust(&delivery, &authorship));
        }

        // The rules must see the actor as trusted, as they will on every later delivery.
        list.add(&names)?;
        delivery.webhook.trust = Some(list);
        let ruling = delivery.judge(node, &facts).await?;
        Ok(Self {
            names,
            only: args.only.clone(),
            dry_run: args.dry_run,
            release: DeliveryRelease::new(delivery, facts, ruling),
        })
    }
}

fn require_shown(added: &[String], shown: &[String]) -> Result<()> {
    for name in added {
        if !shown.iter().any(|seen| seen.eq_ignore_ascii_case(name)) {
            return Err(Error::conflict(format!(
                "this would also trust {}; look again before you trust the delivery",
                quoted(name)
            )));
        }
    }
    Ok(())
}

fn nobody_to_trust(delivery: &Quarantined, authorship: &Authorship) -> Error {
    let error = Error::conflict(format!(
        "event {} names nobody to trust; release or discard it",
        delivery.event.id
    ));
    let webhook = &delivery.webhook;
    if webhook.source != Source::Gitlab || !authorship.names_nobody() {
        return error;
    }
    let fix = Fix::new("to let such events through from now on, allow events that name nobody")
        .command(format!("webhook trust {} --allow-unnamed", webhook.id))
        .page(format!("/webhooks/{}", webhook.id));
    error.with_fix(fix)
}

impl Mutation for TrustAndRelease {
    type Output = Try<Released>;
    const LOCK: Lock = Lock::Shared;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        self.release.other_endpoints()
    }

    fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Self::Output> {
        let delivery = &self.release.delivery;
        let Some(targets) = delivery.locked_targets(tx).await? else {
            return Ok(Try::WebhookChanged);
        };
        let endpoint_id = &authority.endpoint().id;
        let webhook = store::webhooks::lock(tx, &delivery.webhook.id, endpoint_id).await?;
        let Some(mut webhook) = webhook else {
            return Err(Error::conflict(format!(
                "the webhook of event {} has been deleted; release or discard it",
                delivery.event.id
            )));
        };

        let mut list = webhook.trust.clone().unwrap_or_default();
        let added = list.add(&self.names)?;
        if let Some(shown) = &self.only {
            require_shown(&added, shown)?;
        }
        save_trusted_actors(tx, authority, Verb::SetTrustedActors, &mut webhook, list).await?;

        let mut released = self
            .release
            .release_to(node, tx, authority, &targets)
            .await?;
        released.trusted = added;
        Ok(Try::Done(released))
    }
}
