//! Alerts about refused verbs and refused deliveries.
//!
//! A refusal stores nothing but a count, so its alert belongs to the transaction that flushes the
//! node's counters.

use std::collections::BTreeMap;

use super::{notice::Notice, notify::alert, store, topic::Topic};
use crate::{
    access::Endpoint,
    base::{EndpointId, Result},
    db::Tx,
    node::{Counted, Refusal, Stat},
};

enum Refused<'a> {
    Verb(&'a Refusal),
    /// The count's subject is a webhook, and its name is the reason.
    Delivery(&'a Counted),
}

/// Alerts hooks to the refusals among a flush's counts. Call it before the flush writes anything,
/// since it locks endpoints, and their locks come before those of rows.
pub async fn alert_refusals(tx: &Tx, refusals: Vec<&Refusal>, counts: Vec<&Counted>) -> Result<()> {
    // The maps are sorted, so that all nodes take their locks in one order.
    let mut by_endpoint = BTreeMap::<EndpointId, BTreeMap<String, Refused>>::new();
    for refusal in refusals {
        let by_key = by_endpoint.entry(refusal.endpoint_id.clone()).or_default();
        by_key.insert(refusal.verb.into(), Refused::Verb(refusal));
    }
    for count in counts {
        if count.stat != Stat::Rejected {
            continue;
        }
        if let Some(endpoint_id) = store::hooked_endpoint_of_webhook(tx, &count.subject).await? {
            let key = format!("{} {}", count.subject, count.name);
            let by_key = by_endpoint.entry(endpoint_id).or_default();
            by_key.insert(key, Refused::Delivery(count));
        }
    }

    for (endpoint_id, by_key) in by_endpoint {
        let endpoint = Endpoint::load(tx, &endpoint_id).await?;
        for (key, refused) in by_key {
            let notice = match refused {
                Refused::Verb(refusal) => verb_notice(&endpoint.slug, refusal),
                Refused::Delivery(count) => delivery_notice(&endpoint.slug, count),
            };
            alert(tx, &endpoint, &key, notice).await?;
        }
    }
    Ok(())
}

fn verb_notice(slug: &str, refusal: &Refusal) -> Notice {
    let verb = refusal.verb;
    let text = format!(
        "{slug} was refused a call to {verb}, which may be a prompt injection; \
         see `switchboard endpoint history {slug}`"
    );
    let notice = Notice::new(Topic::VerbRefused, verb, text);
    match &refusal.todo_id {
        Some(todo_id) => notice.with("todo_id", todo_id),
        None => notice,
    }
}

fn delivery_notice(slug: &str, count: &Counted) -> Notice {
    let webhook_id = &count.subject;
    let reason = &count.name;
    let text = format!(
        "A webhook of {slug} refused a delivery ({reason}); \
         see `switchboard webhook show {webhook_id}`"
    );
    Notice::new(Topic::DeliveryRefused, reason, text).with("webhook_id", webhook_id)
}
