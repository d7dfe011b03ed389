//! Stores the node's tally, and reads the counts of all nodes back.

use std::collections::BTreeMap;

use super::history;
use crate::{
    access::Endpoint,
    base::{EndpointId, OwnerId, Result, Time},
    db::{Tx, record, sql, word_columns},
    node::{Counted, Node, Refusal, Stat},
    outbound::{self, Notice, Topic},
};

word_columns!(Stat);

/// Runs every second, and before a report, so that a report includes this node's latest.
pub async fn flush(node: Node) -> Result<()> {
    // In a task of its own: a caller that hangs up must not take the counts with it.
    let flush = tokio::spawn(async move {
        let _alone = node.tally.flushing.lock().await;
        let taken = node.tally.take();
        if taken.counts.is_empty() && taken.refusals.is_empty() {
            return Ok(());
        }
        let batch = taken.clone();
        let stored = node.db.write(async move |tx| {
            // First, since it takes endpoints' locks, which come before rows.
            tell_hooks(tx, batch.refusals.keys().collect(), batch.counts.keys().collect()).await?;
            for (key, (count, at)) in &batch.counts {
                tx.execute(
                    "INSERT INTO counters (subject, stat, name, period, count, last_at) VALUES ($1, $2, $3, $4, $5, $6)
                     ON CONFLICT (subject, stat, name, period) DO UPDATE SET count = counters.count + $5,
                        last_at = CASE WHEN counters.last_at > $6 THEN counters.last_at ELSE $6 END",
                    &[&key.subject, &key.stat, &key.name, &key.period, count, at],
                )
                .await?;
            }
            for (refusal, (count, at)) in &batch.refusals {
                history::record_refusal(tx, refusal, *count, *at).await?;
            }
            Ok(())
        });
        stored.await.inspect_err(|_| node.tally.put_back(taken))
    });
    flush.await.map_err(crate::base::Error::internal)?
}

/// Refusals store nothing else, so this is the transaction that their notices belong to.
async fn tell_hooks(tx: &Tx, refusals: Vec<&Refusal>, counts: Vec<&Counted>) -> Result<()> {
    // Sorted, so that nodes take locks in one order.
    let mut troubles = BTreeMap::<EndpointId, BTreeMap<String, Trouble>>::new();
    for refusal in refusals {
        troubles.entry(refusal.endpoint_id.clone()).or_default().insert(refusal.verb.into(), Trouble::Verb(refusal));
    }
    for key in counts.into_iter().filter(|key| key.stat == Stat::Rejected) {
        if let Some(id) = tx.optional("SELECT endpoint_id FROM webhooks WHERE id = $1", &[&key.subject]).await? {
            troubles.entry(id).or_default().insert(format!("{} {}", key.subject, key.name), Trouble::Delivery(key));
        }
    }
    for (id, troubles) in troubles {
        let endpoint = Endpoint::load(tx, &id).await?;
        for (subject, trouble) in troubles {
            outbound::notify_trouble(tx, &endpoint, &subject, trouble.notice(&endpoint.slug)).await?;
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
                    .fold(Notice::new(Topic::VerbRefused, verb, text), |notice, id| notice.with("todo_id", id))
            }
            Self::Delivery(Counted { subject: id, name: reason, .. }) => {
                let text =
                    format!("A webhook of {slug} refused a delivery ({reason}); see `switchboard webhook show {id}`");
                Notice::new(Topic::DeliveryRefused, reason, text).with("webhook_id", id)
            }
        }
    }
}

record! {
    #[derive(Debug, Clone)]
    pub struct Total in "counters" {
        pub subject: String,
        pub name: String,
        pub count: i64 = "CAST(sum(count) AS BIGINT)",
        pub last_at: Time = "max(last_at)",
    }
}

/// One subject's counts by name, over the periods in which anything happened after `since`.
pub async fn totals(tx: &Tx, subject: &str, stat: Stat, since: Time) -> Result<Vec<Total>> {
    let totals = sql!(
        "SELECT {} FROM counters WHERE subject = $1 AND stat = $2 AND last_at >= $3 GROUP BY subject, name",
        Total::COLUMNS
    );
    tx.all(totals, &[&subject, &stat, &since]).await
}

/// The same for all of an owner's endpoints at once.
pub async fn totals_by_endpoint(tx: &Tx, owner: &OwnerId, stat: Stat, since: Time) -> Result<Vec<Total>> {
    let totals = sql!(
        "SELECT {} FROM counters WHERE subject IN (SELECT id FROM endpoints WHERE owner_id = $1)
         AND stat = $2 AND last_at >= $3 GROUP BY subject, name",
        Total::COLUMNS
    );
    tx.all(totals, &[owner, &stat, &since]).await
}
