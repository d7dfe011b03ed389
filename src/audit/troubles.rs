//! Telling notify hooks of refused verbs and deliveries.

use std::collections::BTreeMap;

use crate::{
    access::Endpoint,
    base::{EndpointId, Result},
    db::Tx,
    node::{Counted, Refusal, Stat},
    outbound::{self, Notice, Topic},
};

/// Refusals store nothing else, so their notices belong to the transaction that counts them.
pub(super) async fn tell_hooks(
    tx: &Tx,
    refusals: Vec<&Refusal>,
    counts: Vec<&Counted>,
) -> Result<()> {
    // Sorted, so that nodes take locks in one order.
    let mut troubles = BTreeMap::<EndpointId, BTreeMap<String, Trouble>>::new();
    for refusal in refusals {
        troubles
            .entry(refusal.endpoint_id.clone())
            .or_default()
            .insert(refusal.verb.into(), Trouble::Verb(refusal));
    }
    for key in counts.into_iter().filter(|key| key.stat == Stat::Rejected) {
        if let Some(id) = tx
            .optional(
                "SELECT endpoint_id FROM webhooks WHERE id = $1",
                &[&key.subject],
            )
            .await?
        {
            troubles.entry(id).or_default().insert(
                format!("{} {}", key.subject, key.name),
                Trouble::Delivery(key),
            );
        }
    }
    for (id, troubles) in troubles {
        let endpoint = Endpoint::load(tx, &id).await?;
        for (subject, trouble) in troubles {
            outbound::notify_trouble(tx, &endpoint, &subject, trouble.notice(&endpoint.slug))
                .await?;
        }
    }
    Ok(())
}

enum Trouble<'a> {
    Verb(&'a Refusal),
    Delivery(&'a Counted),
}

impl Trouble<'_> {
    fn notice(&self, slug: &str) -> Notice {
        match self {
            Self::Verb(Refusal { verb, todo_id, .. }) => {
                let text = format!(
                    "{slug} was refused a call to {verb}, which may be a prompt injection; \
                     see `switchboard endpoint history {slug}`"
                );
                todo_id
                    .iter()
                    .fold(Notice::new(Topic::VerbRefused, verb, text), |notice, id| {
                        notice.with("todo_id", id)
                    })
            }
            Self::Delivery(Counted {
                subject: id,
                name: reason,
                ..
            }) => {
                let text = format!(
                    "A webhook of {slug} refused a delivery ({reason}); see `switchboard webhook show {id}`"
                );
                Notice::new(Topic::DeliveryRefused, reason, text).with("webhook_id", id)
            }
        }
    }
}
