//! Which webhooks feed which endpoints, for the operations on endpoints.

use std::collections::BTreeSet;

use super::{
    record::Webhook,
    routes::{self, Route},
};
use crate::{
    access::Endpoint,
    base::{EndpointId, OwnerId, Result, Time, WebhookId},
    db::{Reader, Tx, sql},
    sources::Source,
};

const FEEDING: &str = "id IN (SELECT id FROM webhooks WHERE endpoint_id = $1
    UNION SELECT webhook_id FROM routes WHERE endpoint_id = $1) ORDER BY id";

impl Webhook {
    /// The queues on which it would put todos for this target, if the target has them.
    pub(super) fn queues_for(&self, target: &EndpointId) -> BTreeSet<String> {
        let named = self
            .rules
            .actions()
            .filter(|action| action.admits(target))
            .filter_map(|action| action.queue.clone());
        let falls_back = self.rules.default_action.is_none() || *target == self.endpoint_id;
        named
            .chain(falls_back.then(|| self.target_queue.clone()))
            .collect()
    }
}

/// The queues of this endpoint that a webhook can put a todo on, each with such a webhook.
pub async fn fed_queues(reader: &Reader, endpoint: &Endpoint) -> Result<Vec<(String, WebhookId)>> {
    let feeding: Vec<Webhook> = reader
        .all(
            sql!("SELECT {} FROM webhooks WHERE {FEEDING}", Webhook::COLUMNS),
            &[&endpoint.id],
        )
        .await?;
    let mut fed = Vec::new();
    for webhook in feeding {
        let queues = webhook
            .queues_for(&endpoint.id)
            .into_iter()
            .filter(|queue| endpoint.terms.has_queue(queue));
        fed.extend(queues.map(|queue| (queue, webhook.id.clone())));
    }
    Ok(fed)
}

#[derive(Debug, Clone)]
pub struct Wiring {
    pub webhook_id: WebhookId,
    pub endpoint_id: EndpointId,
    pub source: Source,
    /// The actor, as history names it; `operator` for the webhook that came with the endpoint.
    pub made_by: String,
    pub created_at: Time,
    pub rotated_at: Option<Time>,
    pub routes: Vec<Route>,
}

/// All of an owner's webhooks, oldest first.
pub async fn wirings(reader: &Reader, owner: &OwnerId) -> Result<Vec<Wiring>> {
    let all = "SELECT id, endpoint_id, source, made_by, created_at, rotated_at FROM webhooks WHERE owner_id = $1 ORDER BY id";
    let mut wirings = Vec::new();
    for (webhook_id, endpoint_id, source, made_by, created_at, rotated_at) in
        reader.all(all, &[owner]).await?
    {
        let routes = routes::of(reader, &webhook_id).await?;
        wirings.push(Wiring {
            webhook_id,
            endpoint_id,
            source,
            made_by,
            created_at,
            rotated_at,
            routes,
        });
    }
    Ok(wirings)
}

#[derive(Debug, Clone, Copy)]
pub struct HandedOver {
    pub webhooks: i64,
    pub routes: i64,
}

/// Puts `to` wherever `from` is a target. Both are held exclusively, and `to` has the [`fed_queues`] of `from`.
pub async fn hand_over(tx: &Tx, from: &Endpoint, to: &Endpoint) -> Result<HandedOver> {
    let feeding = sql!(
        "SELECT {} FROM webhooks WHERE {FEEDING} FOR UPDATE",
        Webhook::COLUMNS
    );
    for mut webhook in tx.all::<Webhook>(feeding, &[&from.id]).await? {
        webhook.rules.retarget(&from.id, &to.id);
        webhook.save(tx).await?;
    }
    let ids = [&from.id as _, &to.id as _];
    let webhooks = tx
        .execute(
            "UPDATE webhooks SET endpoint_id = $2, in_ceiling = 0 WHERE endpoint_id = $1",
            &ids,
        )
        .await?;
    tx.execute(
        "UPDATE holds SET endpoint_id = $2 WHERE endpoint_id = $1",
        &ids,
    )
    .await?;
    // No endpoint is a target twice.
    let twice = "DELETE FROM routes WHERE endpoint_id IN ($1, $2) AND webhook_id IN (SELECT id FROM webhooks WHERE endpoint_id = $2)
        OR endpoint_id = $1 AND webhook_id IN (SELECT webhook_id FROM routes WHERE endpoint_id = $2)";
    let routes: i64 = tx
        .one(
            "SELECT count(*) FROM routes WHERE endpoint_id = $1",
            &[&from.id],
        )
        .await?;
    tx.execute(twice, &ids).await?;
    tx.execute(
        "UPDATE routes SET endpoint_id = $2 WHERE endpoint_id = $1",
        &ids,
    )
    .await?;
    Ok(HandedOver {
        webhooks: webhooks as i64,
        routes,
    })
}
