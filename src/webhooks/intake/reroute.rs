//! Runs a stored delivery through today's trust gate and rules, to bring back work that a wrong rule
//! dropped.
//!
//! A reroute only adds. It makes a todo only where the event has none, so it is safe to repeat, and
//! it never cancels a todo or takes one away.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    answer::{Answer, Stored},
    target::first_active,
};
use crate::{
    access::{Authority, Endpoint, Mutation, OwnerPermit},
    audit::Entry,
    base::{EndpointId, Error, EventId, Fix, Result, Version, json::is_false},
    db::{Lock, Reader, Tx},
    events::{self, Disposition, Event},
    node::{Node, Stat},
    todos::Todo,
    webhooks::{
        placement::{Occasion, Placed, Placement},
        quarantine,
        retry::{MOST_TRIES, Try, too_many_changes},
        routing::{
            facts::Facts,
            judge::judge,
            ruling::TracedDecision,
            trace::{Outcome, Trace},
        },
        store::{self, webhooks::WebhookWithTargets},
    },
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reroute {
    /// The event's id
    pub id: EventId,
    /// Say what it would make, and make nothing
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
    /// Refuse unless the event's webhook has this version
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub if_version: Option<Version>,
}

pub async fn reroute_event(node: Node, operator: OwnerPermit, args: Reroute) -> Result<Answer> {
    for _ in 0..MOST_TRIES {
        let rerouting = Rerouting::prepare(node, &operator, &args).await?;
        let endpoint_id = &rerouting.wired.webhook.endpoint_id;
        let permit = operator.for_endpoint(node, endpoint_id).await?;
        if let Try::Done(answer) = permit.run(node, rerouting).await? {
            return Ok(answer);
        }
    }
    Err(too_many_changes())
}

impl Answer {
    /// Says what a reroute did, or in a dry run would do, as the rest of a sentence about its event.
    pub fn reroute_outcome(&self, is_dry_run: bool) -> String {
        let mut made = Vec::new();
        for todo in self.todos.iter().filter(|todo| todo.created) {
            if is_dry_run {
                made.push(format!("a todo on {}", todo.queue));
            } else {
                made.push(format!("{} on {}", todo.id, todo.queue));
            }
        }
        if !made.is_empty() {
            let verb = if is_dry_run { "would make" } else { "made" };
            return format!("{verb} {}", made.join(", "));
        }
        let outcome = if self.quarantined && is_dry_run {
            "would be held in quarantine"
        } else if self.quarantined {
            "is now held in quarantine"
        } else if self.repeat {
            "makes nothing: another delivery already made the todo"
        } else if self.dropped {
            "makes nothing: the rules give it no queue"
        } else {
            "makes nothing new"
        };
        outcome.to_owned()
    }
}

struct Rerouting {
    event: Event,
    wired: WebhookWithTargets,
    placement: Placement,
    is_dry_run: bool,
}

impl Rerouting {
    async fn prepare(node: Node, operator: &OwnerPermit, args: &Reroute) -> Result<Self> {
        let find = async |reader: &Reader| {
            let event = Event::find(reader, operator.owner(), args.id).await?;
            let wired = webhook_of(reader, &event).await?;
            Ok((event, wired))
        };
        let (event, wired) = node.db.read_by_key(find).await?;
        wired
            .webhook
            .version
            .require(args.if_version, &wired.webhook.id)?;
        let facts = Facts::of_event(node, &wired.webhook, &event).await?;
        let ruling = judge(node, &wired.webhook, &facts, None).await;
        ruling.require_rules_ran()?;
        Ok(Self {
            placement: Placement::new(&wired.webhook, facts, ruling),
            event,
            wired,
            is_dry_run: args.dry_run,
        })
    }
}

async fn webhook_of(reader: &Reader, event: &Event) -> Result<WebhookWithTargets> {
    let id = event.id;
    let Some(webhook_id) = &event.webhook_id else {
        return Err(Error::conflict(format!(
            "event {id} came through no webhook, so no rules apply to it; retry its todo instead"
        )));
    };
    let found = store::webhooks::find_with_targets(reader, webhook_id).await?;
    found.ok_or_else(|| {
        Error::conflict(format!(
            "the webhook of event {id} has been deleted, with its rules"
        ))
    })
}

impl Mutation for Rerouting {
    type Output = Try<Answer>;
    const LOCK: Lock = Lock::Shared;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        self.wired.target_ids.clone()
    }

    fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Self::Output> {
        let webhook = &self.wired.webhook;
        let present = store::webhooks::find(tx, &webhook.id).await?;
        if present.map(|present| present.version) != Some(webhook.version) {
            return Ok(Try::WebhookChanged);
        }
        let mut targets = Vec::new();
        for id in &self.wired.target_ids {
            targets.push(Endpoint::load(tx, id).await?);
        }
        let first_active = first_active(&targets)?;
        let before = self.lock_event(tx).await?;
        let existing = Todo::of_event(tx, self.event.id).await?;

        let TracedDecision { decision, trace } = self.placement.ruling.decide(&targets);
        let mut stored = Stored {
            event_id: self.event.id,
            disposition: decision.disposition,
            trace,
            todos: Vec::new(),
        };
        let mut is_newly_quarantined = false;
        match decision.quarantine_reason {
            // An event that has had its todos is not quarantined: a release would make them again.
            Some(_) if before == Disposition::Routed => stored.disposition = before,
            Some(reason) => {
                quarantine::add(tx, webhook, self.event.id, reason, first_active).await?;
                is_newly_quarantined = true;
            }
            None => {
                self.make_missing_todos(node, tx, &targets, &existing, &mut stored)
                    .await?;
            }
        }
        if is_newly_quarantined || !stored.todos.is_empty() {
            self.record(node, tx, authority, before, &stored).await?;
        }

        let existing = existing.into_iter().map(Placed::existing);
        stored.todos.extend(existing);
        Ok(Try::Done(Answer::new(stored, self.event.trust_mode)))
    }
}

impl Rerouting {
    /// Locks the event, so that two reroutes cannot both find a todo missing. Returns its
    /// disposition, and refuses one that only the quarantine may decide on.
    async fn lock_event(&self, tx: &Tx) -> Result<Disposition> {
        let id = self.event.id;
        let locked = events::store::routing::lock_outcome::<Trace>(tx, id).await?;
        let Some((disposition, trace)) = locked else {
            return Err(Error::not_found(format!("no event {id}")));
        };
        if matches!(disposition, Disposition::Quarantined | Disposition::Faulted) {
            let fix = Fix::new("release it instead")
                .command(format!("quarantine release {id}"))
                .page(format!("/events/{id}"));
            let cause = format!("event {id} is held in quarantine");
            return Err(Error::conflict(cause).with_fix(fix));
        }
        if trace.outcome == Some(Outcome::Discarded) {
            return Err(Error::conflict(format!(
                "event {id} was discarded, which cannot be undone; have its sender repeat it"
            )));
        }
        Ok(disposition)
    }

    async fn make_missing_todos(
        &self,
        node: Node,
        tx: &Tx,
        targets: &[Endpoint],
        existing: &[Todo],
        stored: &mut Stored,
    ) -> Result<()> {
        let queue = stored.trace.action.queue.as_ref();
        let has_todo = |recipient: &Endpoint| {
            let mut heads = existing.iter().map(|todo| &todo.head);
            heads.any(|head| head.endpoint_id == recipient.id && Some(&head.queue) == queue)
        };
        let mut recipients = self.placement.recipients(targets);
        recipients.retain(|recipient| !has_todo(recipient));
        if recipients.is_empty() {
            return Ok(());
        }
        let occasion = Occasion::reroute(&self.event);
        let placement = &self.placement;
        stored.todos = placement
            .make_todos(node, tx, occasion, &recipients)
            .await?;
        if stored.todos.is_empty() {
            stored.trace.outcome = Some(Outcome::Repeat);
        }
        Ok(())
    }

    /// Stores the event's new trace, and writes the reroute to history.
    async fn record(
        &self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        before: Disposition,
        stored: &Stored,
    ) -> Result<()> {
        let id = self.event.id;
        let webhook_id = self.wired.webhook.id.clone();
        events::store::routing::amend(tx, id, stored.disposition, &stored.trace).await?;
        events::store::routing::set_subject(tx, id, &self.placement.ruling.subject).await?;
        Entry::new(authority, "reroute_event")
            .before(&json!({"event_id": id, "webhook_id": webhook_id, "disposition": before}))
            .after(&json!({"disposition": stored.disposition, "todos": stored.todos}))
            .record(tx)
            .await?;

        if stored.disposition == Disposition::Routed
            && let Some(rule_id) = stored.trace.rule_id.clone()
        {
            let now = authority.endpoint().now;
            tx.after_commit(move || node.counters.add(Stat::Matched, &webhook_id, &rule_id, now));
        }
        Ok(())
    }
}
