//! Turns a stored delivery into the todos that its ruling calls for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    routing::{facts::Facts, linked::LinkFacts, ruling::Ruling, webhook::Webhook},
    store,
};
use crate::{
    access::Endpoint,
    base::{EndpointId, EventId, Result, Time, TodoId, WebhookId},
    connections::Echo,
    db::Tx,
    events::Event,
    node::Node,
    todos::{self, About, Handling, NewTodo, RoutedBy, Supersession, Todo},
};

/// After this many todos in a row from our own echoes, agents are taken to be answering each other.
const LONGEST_ECHO_STREAK: i64 = 10;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Placed {
    pub id: TodoId,
    pub endpoint_id: EndpointId,
    pub queue: String,
    pub created: bool,
}

impl Placed {
    /// A todo that the event had already.
    pub fn existing(todo: Todo) -> Self {
        Self {
            id: todo.head.id,
            endpoint_id: todo.head.endpoint_id,
            queue: todo.head.queue,
            created: false,
        }
    }

    fn created(todo: Todo) -> Self {
        Self {
            created: true,
            ..Self::existing(todo)
        }
    }
}

/// The event whose todos are being made, and why they are made now.
#[derive(Debug, Clone, Copy)]
pub struct Occasion {
    pub event_id: EventId,
    pub received_at: Time,
    /// A reroute only adds: it cancels no todo, whatever `supersede` says.
    pub is_reroute: bool,
    /// The operator asked for the todos, by a release or a reroute.
    pub is_by_operator: bool,
}

impl Occasion {
    pub fn arrival(event_id: EventId, now: Time) -> Self {
        Self {
            event_id,
            received_at: now,
            is_reroute: false,
            is_by_operator: false,
        }
    }

    pub fn release(event: &Event) -> Self {
        Self {
            is_by_operator: true,
            ..Self::arrival(event.id, event.received_at)
        }
    }

    pub fn reroute(event: &Event) -> Self {
        Self {
            is_reroute: true,
            ..Self::release(event)
        }
    }
}

/// A ruling, with what its todos need to know of the delivery. It leaves out the payload, so that
/// the payload's memory is free while the job waits for its transaction.
#[derive(Debug, Clone)]
pub struct Placement {
    pub ruling: Ruling,
    webhook_id: WebhookId,
    title: String,
    about: About,
    /// When the issue or pull request last changed, as the delivery says.
    item_updated_at: Option<Time>,
    link: Option<LinkFacts>,
}

impl Placement {
    pub fn new(webhook: &Webhook, facts: Facts, ruling: Ruling) -> Self {
        let about = About {
            source: webhook.source.to_string(),
            kind: "webhook".into(),
            event_kind: facts.identity.kind,
            payload_size: facts.size as i64,
            payload_fields: ruling.trace.action.payload_fields.clone(),
            work_order: ruling.work_order.clone(),
            ..About::default()
        };
        Self {
            ruling,
            webhook_id: webhook.id.clone(),
            title: facts.identity.title,
            about,
            link: facts.link,
            item_updated_at: facts.subject.and_then(|subject| subject.updated_at),
        }
    }

    /// The targets that the ruling gives a todo.
    pub fn recipients<'a>(&self, targets: &'a [Endpoint]) -> Vec<&'a Endpoint> {
        self.ruling.trace.action.recipients(targets)
    }

    /// Whether storing the delivery's todos can lock a once key, a subject or an echo streak,
    /// whatever the terms of their endpoints.
    pub fn takes_locks(&self) -> bool {
        let action = &self.ruling.trace.action;
        let ends_other_todos = action.cancel || action.supersede.is_some();
        ends_other_todos || self.ruling.once_hash.is_some() || self.link.is_some()
    }

    /// Makes a todo on each of `recipients`, which are locked.
    ///
    /// It makes none if another delivery has taken the once key. It also passes over a recipient on
    /// which the todo would supersede that of a newer delivery.
    pub async fn make_todos(
        &self,
        node: Node,
        tx: &Tx,
        occasion: Occasion,
        recipients: &[&Endpoint],
    ) -> Result<Vec<Placed>> {
        let action = &self.ruling.trace.action;
        let Some(queue) = &action.queue else {
            return Ok(Vec::new());
        };
        let once_key = self.take_once_key(tx, occasion.event_id).await?;
        if once_key == OnceKey::AnotherEventHasIt {
            return Ok(Vec::new());
        }

        let mut about = self.about.clone();
        about.origin = self.link.as_ref().and_then(|link| link.origin.clone());
        if let Some(origin) = &mut about.origin {
            origin.event_id = Some(occasion.event_id);
        }

        let mut placed = Vec::new();
        for recipient in recipients {
            let Some(handling) = self.handling(tx, occasion, recipient).await? else {
                continue;
            };
            let new_todo = NewTodo {
                queue: queue.clone(),
                event_id: occasion.event_id,
                title: self.title.clone(),
                about: about.clone(),
            };
            let todo = new_todo.insert(node, tx, recipient, handling).await?;
            if occasion.is_by_operator {
                todos::store::search::mark_late(tx, &todo.head.id).await?;
            }
            placed.push(Placed::created(todo));
        }

        if placed.is_empty()
            && once_key == OnceKey::JustTaken
            && let Some(hash) = &self.ruling.once_hash
        {
            store::once_keys::free(tx, hash).await?;
        }
        self.update_echo_streak(tx, occasion, placed.len()).await?;
        Ok(placed)
    }

    pub fn echo(&self) -> Option<&Echo> {
        self.link.as_ref()?.echo.as_ref()
    }

    /// Whether this is one of our own echoes, on a subject that has had too many todos from them.
    pub async fn continues_loop(&self, tx: &Tx) -> Result<bool> {
        if self.echo().is_none() {
            return Ok(false);
        }
        let streak = store::echo_streaks::lock(tx, &self.webhook_id, self.streak_subject()).await?;
        Ok(streak >= LONGEST_ECHO_STREAK)
    }

    /// An echo's todos lengthen the streak. Any that a person caused or released end it.
    async fn update_echo_streak(&self, tx: &Tx, occasion: Occasion, todos: usize) -> Result<()> {
        if self.link.is_none() || todos == 0 {
            return Ok(());
        }
        let webhook = &self.webhook_id;
        let subject = self.streak_subject();
        if self.echo().is_some() && !occasion.is_by_operator {
            store::echo_streaks::extend(tx, webhook, subject, occasion.event_id, todos as i64).await
        } else {
            store::echo_streaks::end(tx, webhook, subject).await
        }
    }

    /// Deliveries with no subject share one streak, so that they cannot loop either.
    fn streak_subject(&self) -> &str {
        self.ruling.subject.as_deref().unwrap_or_default()
    }

    async fn take_once_key(&self, tx: &Tx, event_id: EventId) -> Result<OnceKey> {
        let Some(hash) = &self.ruling.once_hash else {
            return Ok(OnceKey::NotNeeded);
        };
        let once = self.ruling.trace.action.once;
        if store::once_keys::take(tx, hash, once, event_id).await? {
            return Ok(OnceKey::JustTaken);
        }
        // An event that is rerouted may have taken the key when it arrived.
        if store::once_keys::taken_by(tx, hash).await? == Some(event_id) {
            return Ok(OnceKey::NotNeeded);
        }
        Ok(OnceKey::AnotherEventHasIt)
    }

    /// How the todo is to be queued on `recipient`. Returns `None` if the delivery is out of date
    /// there: it would supersede the todo of a newer one.
    async fn handling(
        &self,
        tx: &Tx,
        occasion: Occasion,
        recipient: &Endpoint,
    ) -> Result<Option<Handling>> {
        let trace = &self.ruling.trace;
        let routed_by = RoutedBy {
            webhook_id: self.webhook_id.clone(),
            // No rule's id is empty, so that stands for the default action.
            rule_id: trace.rule_id.clone().unwrap_or_default(),
            received_at: occasion.received_at,
            item_updated_at: self.item_updated_at,
        };
        let mut supersedes = None;
        if let Some(which) = trace.action.supersede
            && let Some(subject) = &self.ruling.subject
        {
            let found = Supersession::find(tx, recipient, subject, &routed_by, which).await?;
            if found.newer_todo().is_some() {
                return Ok(None);
            }
            if !occasion.is_reroute {
                supersedes = Some(found);
            }
        }
        Ok(Some(Handling {
            subject: self.ruling.subject.clone(),
            priority: trace.action.priority.unwrap_or_default(),
            delay: trace.action.parsed_delay()?,
            routed_by: Some(routed_by),
            supersedes,
        }))
    }
}

#[derive(PartialEq)]
enum OnceKey {
    NotNeeded,
    JustTaken,
    AnotherEventHasIt,
}
