//! Held deliveries. Only the operator acts on one, and it stays held until it has a todo or is discarded.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{
    decide::{Decided, HoldReason, Outcome, Ruling, Stage, Trace, judge},
    facts::{Facts, Release},
    place::{Placed, Work, amend},
    record::Webhook,
    routes,
    rule_set::Action,
    trust::{self, Actor},
};
use crate::{
    access::{Endpoint, OwnerPermit, Permit, Verb, queue_name},
    audit::Entry,
    base::{EndpointId, Error, EventId, Result, Time, WebhookId, page, text::one_line},
    db::{Lock, Reader, Tx, record, sql},
    events::{Disposition, Event},
    node::{Node, Stat},
    outbound::{self, Notice, Topic},
};

const MOST_FROM_STRANGERS: i64 = 10_000;

/// Holds a delivery that has just been stored, and tells the hooks of `endpoint`.
pub(super) async fn hold(
    tx: &Tx,
    endpoint: &Endpoint,
    webhook: &WebhookId,
    event: EventId,
    reason: HoldReason,
) -> Result<()> {
    tx.execute(
        "INSERT INTO holds (event_id, webhook_id, reason) VALUES ($1, $2, $3)",
        &[&event, webhook, &reason],
    )
    .await?;
    if reason == HoldReason::UntrustedActor {
        forget_oldest_strangers(tx, webhook).await?;
    }
    let text = format!(
        "Delivery {event} to {webhook} is held ({reason}); see `switchboard quarantine list`"
    );
    let notice = Notice::new(Topic::DeliveryHeld, &reason.to_string(), text);
    outbound::notify_trouble(tx, endpoint, &trouble(webhook, reason), notice).await
}

/// Each reason backs off by itself, or a stream of strangers would silence a broken rule.
fn trouble(webhook: &WebhookId, reason: HoldReason) -> String {
    format!("{webhook} {reason}")
}

/// Anyone can comment on a public repository, and that must not fill the disk.
async fn forget_oldest_strangers(tx: &Tx, webhook: &WebhookId) -> Result<()> {
    const STRANGERS: &str =
        "SELECT event_id FROM holds WHERE webhook_id = $1 AND reason = 'untrusted_actor'";
    // A row that is locked is being released.
    let excess = sql!(
        "DELETE FROM holds WHERE event_id IN ({STRANGERS}
            AND event_id <= ({STRANGERS} ORDER BY event_id DESC LIMIT 1 OFFSET {MOST_FROM_STRANGERS})
            FOR UPDATE SKIP LOCKED) RETURNING event_id"
    );
    for event in tx.all::<EventId>(excess, &[webhook]).await? {
        tx.execute("DELETE FROM events WHERE id = $1", &[&event])
            .await?;
    }
    Ok(())
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListHeld {
    /// Only this webhook's
    pub webhook_id: Option<WebhookId>,
    /// Only those held for this reason
    pub reason: Option<HoldReason>,
    /// Default 50, at most 200
    pub limit: Option<i64>,
    /// next_cursor of the page before
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HeldItem {
    pub event_id: EventId,
    pub webhook_id: WebhookId,
    pub reason: HoldReason,
    pub title: String,
    pub actor: Option<Actor>,
    pub received_at: Time,
    /// The reason in words.
    pub why: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HeldPage {
    pub items: Vec<HeldItem>,
    pub next_cursor: Option<String>,
}

/// Newest first.
pub async fn list(node: Node, operator: OwnerPermit, args: ListHeld) -> Result<HeldPage> {
    let (limit, before) = (
        page::limit(args.limit),
        page::numeric_cursor(args.cursor.as_deref())?,
    );
    let list = async move |tx: &Reader| {
        let held = "SELECT event_id, holds.webhook_id, reason, title, received_at, routing
            FROM holds CROSS JOIN events WHERE events.id = event_id AND owner_id || '' = $1 AND event_id < $2
            AND holds.webhook_id = COALESCE($3, holds.webhook_id) AND reason = COALESCE($4, reason)
            ORDER BY event_id DESC LIMIT $5";
        tx.all(
            held,
            &[
                operator.owner(),
                &before,
                &args.webhook_id,
                &args.reason,
                &(limit + 1),
            ],
        )
        .await
    };
    let item =
        |(event_id, webhook_id, reason, title, received_at, trace): (_, _, _, _, _, Trace)| {
            HeldItem {
                event_id,
                webhook_id,
                reason,
                title,
                received_at,
                why: trace.to_string(),
                actor: trace.actor,
            }
        };
    let mut items: Vec<_> = node.db.read(list).await?.into_iter().map(item).collect();
    let next_cursor = page::cut(&mut items, limit, |item| item.event_id.to_string());
    Ok(HeldPage { items, next_cursor })
}

record! {
    struct Hold in "holds" {
        webhook_id: WebhookId,
        reason: HoldReason,
        endpoint_id: Option<EndpointId>,
        queue: Option<String>,
    }
}

/// A held delivery, with all that acting on it needs.
struct Held {
    event: Event,
    reason: HoldReason,
    /// If it has been deleted: one with its endpoint and queue, and no rules.
    webhook: Webhook,
    targets: Vec<EndpointId>,
    permit: Permit,
}

fn not_held(id: EventId) -> Error {
    Error::conflict(format!(
        "event {id} is not in quarantine; `switchboard event show {id}` says where it went"
    ))
}

impl Held {
    async fn read(node: Node, operator: OwnerPermit, id: EventId) -> Result<Self> {
        let read = async move |tx: &Reader| {
            let event = Event::find(tx, operator.owner(), id).await?;
            let live =
                Webhook::load(tx, event.webhook_id.as_ref().ok_or_else(|| not_held(id))?).await?;
            let hold = tx
                .optional(
                    sql!("SELECT {} FROM holds WHERE event_id = $1", Hold::COLUMNS),
                    &[&id],
                )
                .await?;
            let Hold {
                webhook_id,
                reason,
                endpoint_id,
                queue,
            } = hold.ok_or_else(|| not_held(id))?;
            let (owner, source) = (operator.owner().clone(), event.source.parse()?);
            let webhook = live.or_else(|| {
                Some(Webhook::new(
                    webhook_id,
                    owner,
                    endpoint_id?,
                    source,
                    queue?,
                ))
            });
            let webhook = webhook.ok_or_else(|| Error::internal("a hold has lost its endpoint"))?;
            let routes = routes::of(tx, &webhook.id)
                .await?
                .into_iter()
                .map(|route| route.target_endpoint_id);
            let targets = routes.chain([webhook.endpoint_id.clone()]).collect();
            let permit = operator
                .permit(Endpoint::load(tx, &webhook.endpoint_id).await?)
                .ok_or_else(|| not_held(id))?;
            Ok(Self {
                event,
                reason,
                webhook,
                targets,
                permit,
            })
        };
        node.db.read(read).await
    }

    async fn facts(&self, node: Node) -> Result<Facts> {
        Facts::stored(node, self.webhook.source, &self.event).await
    }

    /// What the rules say of it now, past the gate.
    async fn judge(&self, node: Node, facts: &Facts) -> Ruling {
        let release = Release {
            by: self.permit.actor(),
            at: self.permit.endpoint().now,
        };
        judge(node, &self.webhook, facts, Some(&release)).await
    }

    async fn hold_targets(&self, tx: &Tx) -> Result<Vec<Endpoint>> {
        Endpoint::lock_all(tx, &self.targets, Lock::Shared);
        let targets = routes::targets(tx, &self.webhook.id).await?;
        // To lock another now would be to lock out of order.
        if !targets
            .iter()
            .all(|target| self.targets.contains(&target.id))
        {
            return Err(Error::conflict(
                "the webhook's routes have just changed; try again",
            ));
        }
        if targets.is_empty() {
            Ok(vec![Endpoint::load(tx, &self.webhook.endpoint_id).await?])
        } else {
            Ok(targets)
        }
    }

    /// Takes it out of quarantine. Of two that try at once, one is refused here.
    async fn end(&self, tx: &Tx, targets: &[Endpoint]) -> Result<()> {
        if tx
            .execute("DELETE FROM holds WHERE event_id = $1", &[&self.event.id])
            .await?
            == 0
        {
            return Err(not_held(self.event.id));
        }
        let more = "SELECT EXISTS (SELECT 1 FROM holds WHERE webhook_id = $1 AND reason = $2)";
        match targets.iter().find(|target| target.is_active()) {
            Some(told)
                if !tx
                    .one::<bool>(more, &[&self.webhook.id, &self.reason])
                    .await? =>
            {
                outbound::trouble_over(
                    tx,
                    told,
                    Topic::DeliveryHeld,
                    &trouble(&self.webhook.id, self.reason),
                )
                .await
            }
            _ => Ok(()),
        }
    }

    fn entry(&self, action: &str) -> Entry {
        let before = json!({"event_id": self.event.id, "webhook_id": self.webhook.id, "reason": self.reason});
        Entry::new(&self.permit, action).before(&before)
    }

    async fn release(
        &self,
        node: Node,
        tx: &Tx,
        work: &Work,
        targets: &[Endpoint],
    ) -> Result<Released> {
        let (
            event_id,
            Decided {
                decision,
                mut trace,
            },
        ) = (self.event.id, work.ruling.decide(targets));
        self.end(tx, targets).await?;
        let mut todos = Vec::new();
        if decision.disposition == Disposition::Routed {
            todos = work.place(node, tx, event_id, targets).await?;
            trace.outcome = todos.is_empty().then_some(Outcome::Repeat);
        }
        if todos.is_empty() {
            let fix = match targets.iter().any(Endpoint::is_active) {
                true => {
                    "change the rules or routes, release it to a queue with --queue, or discard it"
                        .into()
                }
                false => format!(
                    "run `switchboard endpoint move {} --to REF` first",
                    self.permit.endpoint().slug
                ),
            };
            return Err(Error::conflict(format!(
                "event {event_id} stays held, as it would make no todo ({trace}); {fix}"
            )));
        }
        amend(tx, event_id, Disposition::Routed, &trace).await?;
        self.entry("release_delivery")
            .after(&json!({"todos": todos}))
            .record(tx)
            .await?;
        if let Some(rule) = trace.rule_id.clone() {
            let (webhook, now) = (self.webhook.id.clone(), self.permit.endpoint().now);
            tx.after_commit(move || node.counters.add(Stat::Matched, &webhook, &rule, now));
        }
        Ok(Released {
            event_id,
            released: true,
            todos,
            routing: trace,
            trusted: Vec::new(),
        })
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReleaseHeld {
    pub event_id: EventId,
    /// Send it here, in place of running the rules
    pub queue: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Released {
    pub event_id: EventId,
    pub released: bool,
    pub todos: Vec<Placed>,
    pub routing: Trace,
    /// The actors that were added to the webhook's list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trusted: Vec<String>,
}

pub async fn release(node: Node, operator: OwnerPermit, args: ReleaseHeld) -> Result<Released> {
    let held = Held::read(node, operator, args.event_id).await?;
    let facts = held.facts(node).await?;
    let ruling = match &args.queue {
        Some(queue) => Ruling::bare(Trace::new(
            Stage::Release,
            Action::to(&queue_name(queue)?),
            facts.actor(&held.webhook),
        )),
        None => held.judge(node, &facts).await,
    };
    let work = Work::new(held.webhook.source, &facts, ruling);
    node.db
        .legacy_write(async move |tx| {
            held.release(node, tx, &work, &held.hold_targets(tx).await?)
                .await
        })
        .await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TrustHeld {
    pub event_id: EventId,
}

/// Adds the delivery's actor to its webhook's list and releases it: both, or neither.
pub async fn trust(node: Node, operator: OwnerPermit, args: TrustHeld) -> Result<Released> {
    let (id, mut held) = (
        args.event_id,
        Held::read(node, operator, args.event_id).await?,
    );
    let facts = held.facts(node).await?;
    let gate = held.webhook.trust.clone().unwrap_or_default();
    let names = facts
        .actors
        .as_ref()
        .map(|actors| gate.asks_about(actors))
        .unwrap_or_default();
    if names.is_empty() {
        return Err(Error::conflict(format!(
            "event {id} names nobody to trust; release or discard it"
        )));
    }
    held.webhook.trust = Some(gate.with(&names)?);
    let work = Work::new(held.webhook.source, &facts, held.judge(node, &facts).await);
    let trust = async move |tx: &Tx| {
        let targets = held.hold_targets(tx).await?;
        if Webhook::load(tx, &held.webhook.id).await?.is_none() {
            return Err(Error::conflict(format!(
                "the webhook of event {id} has been deleted; release or discard it"
            )));
        }
        let webhook = Webhook::hold(tx, &held.permit, &held.webhook.id, Lock::Shared).await?;
        let old = webhook.trust.clone().unwrap_or_default();
        let new = old.clone().with(&names)?;
        trust::store(tx, &held.permit, Verb::SetTrustedActors, webhook, &new).await?;
        Ok(Released {
            trusted: new.names()[old.names().len()..].into(),
            ..held.release(node, tx, &work, &targets).await?
        })
    };
    node.db.legacy_write(trust).await
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DiscardHeld {
    pub event_id: EventId,
    /// A note for history
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Discarded {
    pub event_id: EventId,
    pub discarded: bool,
}

/// The event stays, as a dropped one.
pub async fn discard(node: Node, operator: OwnerPermit, args: DiscardHeld) -> Result<Discarded> {
    let (event_id, held) = (
        args.event_id,
        Held::read(node, operator, args.event_id).await?,
    );
    let discard = async move |tx: &Tx| {
        held.end(tx, &held.hold_targets(tx).await?).await?;
        let trace = tx
            .one("SELECT routing FROM events WHERE id = $1", &[&event_id])
            .await?;
        amend(
            tx,
            event_id,
            Disposition::Dropped,
            &Trace {
                outcome: Some(Outcome::Discarded),
                ..trace
            },
        )
        .await?;
        let after = json!({"note": args.reason.map(|note| one_line(&note, 400))});
        held.entry("discard_delivery")
            .after(&after)
            .record(tx)
            .await?;
        Ok(Discarded {
            event_id,
            discarded: true,
        })
    };
    node.db.legacy_write(discard).await
}
