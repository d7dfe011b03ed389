//! Changing an endpoint in place. Its key, its URLs and its todos stay.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Map;
use serde_with::skip_serializing_none;

use super::{
    changes::{Changes, Context, queue_names},
    difference::{Change, warnings},
    list::EndpointRow,
    store,
};
use crate::{
    access::{Authority, Endpoint, EndpointState, Grant, Mutation, Permit},
    audit::{self, Entry},
    base::{
        Error, Fix, Result, Time, Version, WebhookId,
        json::is_false,
        text::{count, quoted},
    },
    db::{Lock, Reader, Tx},
    node::{Node, Stat},
    schedules,
    todos::{self, queues},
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
    /// Put these queues first, in this order; the first is used where none is named
    pub queue_order: Option<Vec<String>>,
    #[serde(flatten)]
    pub changes: Changes,
    /// Show the difference, but change nothing
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
    /// Refuse the edit unless the endpoint still has this version
    pub if_version: Option<Version>,
    /// Refuse the edit if a verb that it drops has been called since this time
    pub if_unused_since: Option<Time>,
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
    if args.if_unused_since.is_some() {
        audit::flush_for_report(node).await;
    }
    let edit = EndpointEdit::prepare(args)?;
    permit.run(node, edit).await
}

pub struct EndpointEdit {
    new_grant: Option<Grant>,
    added_verbs: Grant,
    dropped_verbs: Grant,
    added_queues: Vec<String>,
    dropped_queues: Vec<String>,
    queue_order: Vec<String>,
    /// The webhooks that may go on naming a queue that is dropped.
    excused_webhooks: Vec<WebhookId>,
    changes: Changes,
    if_version: Option<Version>,
    if_unused_since: Option<Time>,
    dry_run: bool,
}

impl EndpointEdit {
    pub fn prepare(args: Edit) -> Result<Self> {
        Ok(Self {
            new_grant: args.verbs.as_deref().map(Grant::resolve).transpose()?,
            added_verbs: named_verbs(args.add_verbs)?,
            dropped_verbs: named_verbs(args.drop_verbs)?,
            added_queues: queue_names(args.add_queues.iter().flatten())?,
            dropped_queues: queue_names(args.drop_queues.iter().flatten())?,
            queue_order: queue_names(args.queue_order.iter().flatten())?,
            excused_webhooks: Vec::new(),
            changes: args.changes,
            if_version: args.if_version,
            if_unused_since: args.if_unused_since,
            dry_run: args.dry_run,
        })
    }

    /// Drops a queue even if one of these webhooks feeds it. A fleet file says where its own
    /// webhooks' deliveries go, and may give the queue to another of their targets.
    pub fn despite(mut self, webhooks: Vec<WebhookId>) -> Self {
        self.excused_webhooks = webhooks;
        self
    }

    /// Returns the endpoint as the edit leaves it.
    async fn edited(&self, node: Node, reader: &Reader, old: &Endpoint) -> Result<Endpoint> {
        let context = Context {
            node,
            reader,
            owner: &old.owner_id,
            now: old.now,
        };
        let grant = self.new_grant.unwrap_or(old.terms.verbs);
        let verbs = (grant | self.added_verbs) - self.dropped_verbs;

        let mut new = old.clone();
        new.terms = self.changes.apply(context, &old.terms, verbs).await?;
        new.terms.queues = queue_names(old.terms.queues.iter().chain(&self.added_queues))?;
        for queue in &self.dropped_queues {
            require_droppable(reader, &new, queue, &self.excused_webhooks).await?;
            new.terms.queues.retain(|own| own != queue);
            new.pauses.remove(queue);
        }
        for queue in &self.queue_order {
            require_queue(&new, queue)?;
        }
        new.terms.queues = queue_names(self.queue_order.iter().chain(&new.terms.queues))?;
        Ok(new)
    }
}

impl Mutation for EndpointEdit {
    type Output = Edited;

    const LOCK: Lock = Lock::Exclusive;

    fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Edited> {
        let old = authority.endpoint();
        old.version.require(self.if_version, &old.slug)?;
        // A new lifetime brings an expired endpoint back. Nothing brings back a revoked one.
        let revives = old.state() == EndpointState::Expired && self.changes.sets_lifetime();
        if !revives {
            old.require_active()?;
        }

        let mut new = self.edited(node, tx, old).await?;
        if let Some(since) = self.if_unused_since {
            require_unused(tx, old, old.terms.verbs - new.terms.verbs, since).await?;
        }
        let changes = Change::between(&old.terms, &new.terms);
        if !changes.is_empty() {
            new.save(tx).await?;
            todos::apply_one_per_subject(tx, authority, &new).await?;
            restart_judgement(tx, authority, &new).await?;
            record_in_history(tx, authority, &changes).await?;
            // A dry run shows the version that stays, which is the one to pass as `if_version`.
            if !self.dry_run {
                new.version = old.version.next();
            }
        }
        Ok(Edited {
            endpoint: EndpointRow::load(tx, &new).await?,
            changes,
            warning: warning(old, &new),
            dry_run: self.dry_run,
        })
    }
}

/// Reads a list of verbs to add or drop, which may be empty.
fn named_verbs(list: Option<Vec<String>>) -> Result<Grant> {
    match list {
        Some(list) if !list.is_empty() => Grant::resolve(&list),
        _ => Ok(Grant::default()),
    }
}

async fn require_unused(
    reader: &Reader,
    endpoint: &Endpoint,
    dropped: Grant,
    since: Time,
) -> Result<()> {
    let calls = audit::totals(reader, &endpoint.id, Stat::Called, since).await?;
    let mut used = dropped.names();
    used.retain(|verb| calls.iter().any(|total| total.name == *verb));
    if used.is_empty() {
        return Ok(());
    }
    let slug = &endpoint.slug;
    let fix = Fix::new("look at its new suggestion")
        .command(format!("endpoint audit {slug}"))
        .page(format!("/endpoints/{slug}"));
    let cause = format!(
        "{slug} has used {} in the meantime, so nothing was dropped",
        used.join(", ")
    );
    Err(Error::conflict(cause).with_fix(fix))
}

fn require_queue(endpoint: &Endpoint, queue: &str) -> Result<()> {
    if endpoint.terms.has_queue(queue) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{} has no queue {}, only {}",
        endpoint.slug,
        quoted(queue),
        endpoint.terms.queues.join(", ")
    )))
}

async fn require_droppable(
    reader: &Reader,
    endpoint: &Endpoint,
    queue: &str,
    excused_webhooks: &[WebhookId],
) -> Result<()> {
    let slug = &endpoint.slug;
    require_queue(endpoint, queue)?;

    for schedule in schedules::of_endpoint(reader, &endpoint.id).await? {
        if schedule.queue == queue {
            let fix =
                Fix::new("delete it first").command(format!("schedule delete {}", schedule.id));
            let cause = format!("the schedule {} feeds {queue}", quoted(&schedule.name));
            return Err(Error::conflict(cause).with_fix(fix));
        }
    }

    let live = todos::store::count_live(reader, &endpoint.id, queue).await?;
    if live > 0 {
        let fix = Fix::new("let them finish, or cancel them")
            .command(format!(
                "todo cancel --endpoint {slug} -q {queue} --pending"
            ))
            .page(format!("/todos?endpoint={slug}&queue={queue}"));
        let cause = format!("{queue} has {}", count(live, "live todo"));
        return Err(Error::conflict(cause).with_fix(fix));
    }

    for (fed_queue, webhook) in webhooks::fed_queues(reader, endpoint).await? {
        if fed_queue == queue && !excused_webhooks.contains(&webhook) {
            let fix = Fix::new("change its rules or delete it first")
                .page(format!("/webhooks/{webhook}"));
            return Err(Error::conflict(format!("webhook {webhook} feeds {queue}")).with_fix(fix));
        }
    }

    if endpoint.terms.queues.len() == 1 {
        let fix = Fix::new("add another").command(format!("endpoint edit {slug} --add-queue NAME"));
        return Err(Error::invalid("an endpoint needs a queue").with_fix(fix));
    }
    Ok(())
}

/// Keeps `doctor` from blaming an endpoint for a backlog that its old limits caused, or for not
/// using a verb that it has only just been granted.
async fn restart_judgement(tx: &Tx, authority: &Authority, new: &Endpoint) -> Result<()> {
    let old = authority.endpoint();
    let may_claim_differently = old.state() != new.state()
        || old.terms.max_in_flight != new.terms.max_in_flight
        || old.terms.claim_budget != new.terms.claim_budget
        || old.terms.token_budget != new.terms.token_budget;
    if may_claim_differently {
        queues::restart_clocks(tx, new).await?;
    }
    let gained_verbs = new.terms.verbs - old.terms.verbs;
    if !gained_verbs.is_empty() {
        store::record_grant_widening(tx, authority).await?;
    }
    Ok(())
}

async fn record_in_history(tx: &Tx, authority: &Authority, changes: &[Change]) -> Result<()> {
    let mut before = Map::new();
    let mut after = Map::new();
    for change in changes {
        before.insert(change.field.clone(), change.before.clone());
        after.insert(change.field.clone(), change.after.clone());
    }
    let entry = Entry::new(authority, "edit").before(&before).after(&after);
    entry.record(tx).await
}

fn warning(old: &Endpoint, new: &Endpoint) -> Option<String> {
    let mut sentences = Vec::new();
    if !old.is_active() && new.is_active() {
        sentences.push(
            "The endpoint had expired, and this makes its old keys work again. \
             To end them, rotate it.",
        );
    }
    sentences.extend(warnings(&old.terms, &new.terms));
    if sentences.is_empty() {
        return None;
    }
    Some(sentences.join(" "))
}
