//! How todos come to be: an event is admitted once, and each todo points at it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    About, ShownState, Todo,
    life::Life,
    notices,
    record::{Head, count},
};
use crate::{
    access::{Endpoint, Permit},
    audit::Entry,
    base::{EndpointId, Error, EventId, Result, TodoId, json, sha256, text::one_line},
    db::{Lock, Reader, Signal, Tx, sql},
    events::NewEvent,
    node::{Node, Stat},
};

/// How an event is recognised when it comes again. The key includes whose it is, such as the webhook's id.
#[derive(Debug, Clone)]
pub enum Duplicates {
    Allowed,
    /// For as long as the event is kept, whatever became of its todos.
    Ever(Vec<u8>),
    /// Only while a todo from it is live: the same thing later is new work.
    WhileLive(Vec<u8>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    New(EventId),
    Duplicate(EventId),
}

/// Stores an event unless it repeats one. A unique index decides, so two at once cannot both be new.
pub async fn admit(tx: &Tx, event: &NewEvent, duplicates: &Duplicates) -> Result<Admission> {
    let key = match duplicates {
        Duplicates::Allowed => None,
        Duplicates::Ever(key) | Duplicates::WhileLive(key) => Some(key),
    };
    loop {
        if let Some(id) = event.insert(tx, key).await? {
            return Ok(Admission::New(id));
        }
        let Some(earlier) = tx
            .optional("SELECT id FROM events WHERE duplicate_key = $1", &[&key])
            .await?
        else {
            continue;
        };
        let retire = "UPDATE events SET duplicate_key = NULL
            WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM todos WHERE event_id = $1 AND ready_at IS NOT NULL)";
        // Nothing is retired while a todo is live, but also when retention has just removed the event.
        let is_kept = "SELECT EXISTS (SELECT 1 FROM events WHERE id = $1)";
        if matches!(duplicates, Duplicates::Ever(_))
            || tx.execute(retire, &[&earlier]).await? == 0 && tx.one(is_kept, &[&earlier]).await?
        {
            return Ok(Admission::Duplicate(earlier));
        }
    }
}

#[derive(Debug, Clone)]
pub struct NewTodo {
    pub queue: String,
    pub event_id: EventId,
    pub title: String,
    pub about: About,
}

impl NewTodo {
    /// `endpoint` is held, active and has the queue.
    pub async fn insert(self, node: Node, tx: &Tx, endpoint: &Endpoint) -> Result<Todo> {
        let (
            Self {
                queue,
                event_id,
                title,
                about,
            },
            now,
        ) = (self, endpoint.now);
        let id = TodoId::mint();
        tx.defer(
            "INSERT INTO todos (id, endpoint_id, queue, event_id, about, title, created_at, state, ready_at, attempt, attempts_total, attempts)
             VALUES ($1, $2, $3, $4, $5, $6, $7, 'pending', $7, 0, 0, '[]')",
            &[&id, &endpoint.id, &queue, &event_id, &about, &title, &now],
        )
        .await?;
        count(node, tx, Stat::Created, endpoint, &queue);
        tx.wake(Signal::Ready(endpoint.id.clone()));
        let head = Head {
            id,
            endpoint_id: endpoint.id.clone(),
            queue,
            event_id,
            about,
            title,
            created_at: now,
        };
        let todo = Todo::new(head, Life::new(now));
        notices::created(tx, endpoint, &todo).await?;
        Ok(todo)
    }
}

impl Todo {
    /// The todos that an event made, in the order in which it made them.
    pub async fn of_event(reader: &Reader, event: EventId) -> Result<Vec<Self>> {
        reader
            .all(
                sql!(
                    "SELECT {} FROM todos WHERE event_id = $1 ORDER BY id",
                    Todo::columns()
                ),
                &[&event],
            )
            .await
    }
}

/// A caller's own short text as one line. Too much is refused, where a sender's would be cut.
pub(super) fn short_line(field: &str, text: &str, max: usize) -> Result<String> {
    match one_line(text, max + 1) {
        line if (1..=max).contains(&line.chars().count()) => Ok(line),
        _ => Err(Error::invalid(format!(
            "{field} must be 1 to {max} characters"
        ))),
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Push {
    /// One line of up to 200 characters
    pub title: String,
    /// Default: the endpoint's first
    pub queue: Option<String>,
    /// Default: task
    pub kind: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub payload: Option<Value>,
    /// While a todo with this key is live, that todo is returned and no other is made
    pub key: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Pushed {
    pub id: TodoId,
    pub endpoint_id: EndpointId,
    pub slug: String,
    pub queue: String,
    pub state: ShownState,
    pub created: bool,
    pub event_id: EventId,
}

pub async fn push(node: Node, permit: Permit, args: Push) -> Result<Pushed> {
    let title = short_line("title", &args.title, 200)?;
    let kind = short_line("kind", args.kind.as_deref().unwrap_or("task"), 64)?;
    let duplicates = match &args.key {
        None => Duplicates::Allowed,
        Some(key) if (1..=256).contains(&key.chars().count()) => {
            Duplicates::WhileLive(sha256(format!("{} {key}", permit.endpoint().id)))
        }
        Some(_) => return Err(Error::invalid("key must be 1 to 256 characters")),
    };
    let event = NewEvent::internal(
        &permit.endpoint().owner_id,
        "operator",
        title.clone(),
        args.payload.as_ref(),
    );
    let push = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Shared).await?;
        let endpoint = permit.endpoint();
        endpoint.require_active()?;
        let queue = endpoint.queue(args.queue.as_deref())?;
        let (todo, created) = match admit(tx, &event, &duplicates).await? {
            Admission::Duplicate(id) => (
                Todo::of_event(tx, id)
                    .await?
                    .pop()
                    .ok_or_else(|| Error::internal("a push has no todo"))?,
                false,
            ),
            Admission::New(event_id) => {
                let about = About {
                    source: event.source,
                    kind,
                    payload_size: event.body.len() as i64,
                    ..About::default()
                };
                let todo = NewTodo {
                    queue,
                    event_id,
                    title,
                    about,
                }
                .insert(node, tx, endpoint)
                .await?;
                Entry::new(&permit, "push")
                    .todo(&todo.head.id)
                    .record(tx)
                    .await?;
                (todo, true)
            }
        };
        let Head {
            id,
            endpoint_id,
            queue,
            event_id,
            ..
        } = todo.head;
        Ok(Pushed {
            id,
            endpoint_id,
            slug: endpoint.slug.clone(),
            queue,
            state: todo.life.state.into(),
            created,
            event_id,
        })
    };
    node.db.legacy_write(push).await
}
