//! Changing an endpoint in place. Its key, its URLs and its todos stay.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::{Change, Changes, EndpointRow, changes::queue_names};
use crate::{
    access::{Endpoint, EndpointState, Grant, Permit},
    audit::Entry,
    base::{
        Error, Result,
        json::is_false,
        text::{count, quoted},
    },
    db::{Lock, Reader, Tx},
    node::Node,
    todos::queues,
    webhooks,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// Replace the grant with these verbs and presets
    pub verbs: Option<Vec<String>>,
    pub add_verbs: Option<Vec<String>>,
    pub drop_verbs: Option<Vec<String>>,
    pub add_queues: Option<Vec<String>>,
    /// Refused for a queue that has live todos or that a webhook feeds
    pub drop_queues: Option<Vec<String>>,
    #[serde(flatten)]
    pub changes: Changes,
    /// Show the difference, but change nothing
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Edited {
    #[serde(flatten)]
    pub endpoint: EndpointRow,
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
}

pub async fn edit(node: Node, permit: Permit, args: Edit) -> Result<Edited> {
    let resolve = |list: &Option<Vec<String>>| {
        list.as_deref()
            .filter(|list| !list.is_empty())
            .map(Grant::resolve)
            .transpose()
    };
    let replaced = args.verbs.as_deref().map(Grant::resolve).transpose()?;
    let (added, dropped) = (
        resolve(&args.add_verbs)?.unwrap_or_default(),
        resolve(&args.drop_verbs)?.unwrap_or_default(),
    );
    let edit = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let (old, mut new) = (permit.endpoint(), permit.endpoint().clone());
        // A new lifetime brings an expired endpoint back; nothing brings back a revoked one.
        if old.state() != EndpointState::Expired || args.changes.ttl.is_none() {
            old.require_active()?;
        }
        let verbs = (replaced.unwrap_or(old.terms.verbs) | added) - dropped;
        args.changes
            .apply(node, tx, &old.owner_id, &mut new.terms, verbs, old.now)
            .await?;
        new.terms.queues = queue_names(
            old.terms
                .queues
                .iter()
                .chain(args.add_queues.iter().flatten()),
        )?;
        for queue in queue_names(args.drop_queues.iter().flatten())? {
            drop_queue(tx, &mut new, &queue).await?;
        }

        let changes = Change::between(&old.terms, &new.terms);
        if !args.dry_run && !changes.is_empty() {
            new.save(tx).await?;
            judge_afresh(tx, old, &new).await?;
            let side = |pick: fn(&Change) -> &Value| {
                changes
                    .iter()
                    .map(|c| (c.field.clone(), pick(c).clone()))
                    .collect::<Map<_, _>>()
            };
            Entry::new(&permit, "edit")
                .before(&side(|c| &c.before))
                .after(&side(|c| &c.after))
                .record(tx)
                .await?;
        }
        let revival = "The endpoint had expired, and this makes its old keys work again. To end them, rotate it.";
        let warning = (!old.is_active() && new.is_active()).then(|| revival.into());
        Ok(Edited {
            endpoint: EndpointRow::load(tx, &new).await?,
            changes,
            warning,
            dry_run: args.dry_run,
        })
    };
    node.db.legacy_write(edit).await
}

/// Keeps `doctor` from blaming an endpoint for a backlog that it was kept from, or for not using a verb that it has just got.
async fn judge_afresh(tx: &Tx, old: &Endpoint, new: &Endpoint) -> Result<()> {
    let limits = |endpoint: &Endpoint| {
        (
            endpoint.state(),
            endpoint.terms.max_in_flight,
            endpoint.terms.claim_budget,
        )
    };
    if limits(old) != limits(new) {
        queues::restart_clock(tx, &new.id, None, new.now).await?;
    }
    if !(new.terms.verbs - old.terms.verbs).is_empty() {
        queues::marks::set(tx, &new.id, "granted", new.now).await?;
    }
    Ok(())
}

async fn drop_queue(reader: &Reader, endpoint: &mut Endpoint, queue: &str) -> Result<()> {
    let slug = &endpoint.slug;
    if !endpoint.terms.has_queue(queue) {
        return Err(Error::invalid(format!(
            "{slug} has no queue {}, only {}",
            quoted(queue),
            endpoint.terms.queues.join(", ")
        )));
    }
    let live =
        "SELECT count(*) FROM todos WHERE endpoint_id = $1 AND queue = $2 AND ready_at IS NOT NULL";
    if let live @ 1.. = reader.one::<i64>(live, &[&endpoint.id, &queue]).await? {
        return Err(Error::conflict(format!(
            "{queue} has {}; let them finish, or `switchboard todo cancel --endpoint {slug} -q {queue} --pending`",
            count(live, "live todo")
        )));
    }
    if let Some((_, webhook)) = webhooks::fed_queues(reader, endpoint)
        .await?
        .into_iter()
        .find(|(fed, _)| fed == queue)
    {
        return Err(Error::conflict(format!(
            "webhook {webhook} feeds {queue}; change its rules or delete it first"
        )));
    }
    if endpoint.terms.queues.len() == 1 {
        return Err(Error::invalid(
            "an endpoint needs a queue; add another with --add-queue",
        ));
    }
    endpoint.terms.queues.retain(|own| own != queue);
    endpoint.pauses.remove(queue);
    Ok(())
}
