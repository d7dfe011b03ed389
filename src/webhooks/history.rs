//! Event history: what arrived for an owner, and what became of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, OwnerPermit, Permit},
    base::{Error, EventId, OwnerId, Result, Span, Time, TodoId, WebhookId, page, text::quoted},
    db::{Reader, sql},
    events::{Body, Disposition, Event, Headers, TrustMode},
    node::{BodyBudget, Node, Reservation},
    sources::Source,
    todos::{ShownState, Todo},
};

/// Whoever may read an owner's events: the operator, or an endpoint that was granted the verb.
pub trait EventViewer: Send + Sync + 'static {
    fn events_of(&self) -> &OwnerId;

    /// Whose share of memory a large body counts against.
    fn payer(&self) -> &str {
        self.events_of()
    }
}

impl EventViewer for Permit {
    fn events_of(&self) -> &OwnerId {
        &self.endpoint().owner_id
    }

    fn payer(&self) -> &str {
        &self.endpoint().id
    }
}

impl EventViewer for OwnerPermit {
    fn events_of(&self) -> &OwnerId {
        self.owner()
    }
}

#[skip_serializing_none]
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListEvents {
    /// Only this source, such as github
    pub provider: Option<String>,
    /// Only this kind of event, such as issues
    pub event_type: Option<String>,
    /// Only events that ended this way
    pub disposition: Option<Disposition>,
    /// Only this webhook's
    pub webhook_id: Option<String>,
    /// An RFC 3339 time, a duration such as 2h, or the id of the last event already seen
    pub since: Option<String>,
    /// Default 50, at most 200
    pub limit: Option<i64>,
    /// next_cursor of the page before
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct EventRow {
    pub id: EventId,
    pub provider: String,
    pub event_type: Option<String>,
    pub title: String,
    pub trust_mode: TrustMode,
    pub verified: bool,
    pub payload_size: i64,
    pub received_at: Time,
    pub webhook_id: Option<WebhookId>,
    pub routing: Option<Value>,
    pub disposition: Disposition,
}

impl From<Event> for EventRow {
    fn from(event: Event) -> Self {
        Self {
            id: event.id,
            provider: event.source,
            event_type: event.event_type,
            title: event.title,
            trust_mode: event.trust_mode,
            verified: event.verify_detail.is_some(),
            payload_size: event.payload_size,
            received_at: event.received_at,
            webhook_id: event.webhook_id,
            routing: event.routing,
            disposition: event.disposition,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EventPage {
    pub events: Vec<EventRow>,
    pub next_cursor: Option<String>,
}

pub async fn list_webhook_events(
    node: Node,
    viewer: impl EventViewer,
    args: ListEvents,
) -> Result<EventPage> {
    fn newest(whose: &str) -> String {
        format!(
            "SELECT {} FROM events WHERE {whose} AND id < $3 AND id > $4 AND received_at >= $5
                AND (CAST($6 AS TEXT) IS NULL OR source = $6)
                AND (CAST($7 AS TEXT) IS NULL OR lower(event_type) = lower($7))
                AND (CAST($8 AS TEXT) IS NULL OR disposition = $8)
             ORDER BY id DESC LIMIT $9",
            Event::COLUMNS
        )
    }
    let given = |text: Option<String>| {
        text.map(|text| text.trim().to_owned())
            .filter(|text| !text.is_empty())
    };
    let [provider, kind, webhook, since] =
        [args.provider, args.event_type, args.webhook_id, args.since].map(given);
    let (limit, before) = (
        page::limit(args.limit),
        page::numeric_cursor(args.cursor.as_deref())?,
    );
    let query = match webhook {
        Some(_) => sql!("{}", newest("owner_id || '' = $1 AND webhook_id = $2")),
        None => sql!("{}", newest("owner_id = $1 AND CAST($2 AS TEXT) IS NULL")),
    };
    let source = provider.map(|name| {
        name.parse()
            .map_or(name.to_ascii_lowercase(), |source: Source| {
                source.to_string()
            })
    });
    let (owner, disposition) = (viewer.events_of().clone(), args.disposition);
    let list = async move |tx: &Reader| {
        let (after, from) = start(since.as_deref(), tx.now().await?)?;
        tx.all(
            query,
            &[
                &owner,
                &webhook,
                &before,
                &after,
                &from,
                &source,
                &kind,
                &disposition,
                &(limit + 1),
            ],
        )
        .await
    };
    let mut events: Vec<Event> = node.db.read(list).await?;
    let next_cursor = page::cut(&mut events, limit, |event| event.id.to_string());
    Ok(EventPage {
        events: events.into_iter().map(EventRow::from).collect(),
        next_cursor,
    })
}

/// The id after which, and the time from which, a list starts. A bare number is an id.
fn start(since: Option<&str>, now: Time) -> Result<(EventId, Time)> {
    let Some(text) = since else {
        return Ok((0, Time(0)));
    };
    if let Ok(id) = text.parse() {
        return Ok((id, Time(0)));
    }
    let instant = text
        .parse::<jiff::Timestamp>()
        .or_else(|_| format!("{text}T00:00Z").parse());
    let from = instant
        .map(Time::from)
        .or_else(|_| text.parse::<Span>().map(|span| now - span));
    from.map(|from| (0, from)).map_err(|_| {
        Error::invalid(format!(
            "since: {} is not understood; write an event's id, 2h, 2026-01-31 or 2026-01-31T09:00:00Z",
            quoted(text)
        ))
    })
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetEvent {
    /// The event's id
    pub id: EventId,
}

/// A todo that an event made.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct EventTodo {
    pub id: TodoId,
    pub endpoint: String,
    pub queue: String,
    pub state: ShownState,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EventDetail {
    #[serde(flatten)]
    pub event: EventRow,
    pub verify_detail: Option<String>,
    pub external_id: Option<String>,
    pub content_type: Option<String>,
    pub source_ip: Option<String>,
    /// Why it is in quarantine, while it is.
    pub held: Option<String>,
    pub todos: Vec<EventTodo>,
    pub headers: Headers,
    pub payload: String,
    #[serde(skip)]
    _room: Reservation,
}

pub async fn get_webhook_event(
    node: Node,
    viewer: impl EventViewer,
    GetEvent { id }: GetEvent,
) -> Result<EventDetail> {
    let owner = viewer.events_of().clone();
    let find = async move |tx: &Reader| {
        let event = Event::find(tx, &owner, id).await?;
        let held = tx
            .optional("SELECT reason FROM holds WHERE event_id = $1", &[&id])
            .await?;
        let mut todos = Vec::new();
        for Todo { head, life, .. } in Todo::of_event(tx, id).await? {
            let endpoint = Endpoint::load(tx, &head.endpoint_id).await?.slug;
            todos.push(EventTodo {
                id: head.id,
                endpoint,
                queue: head.queue,
                state: life.state.into(),
            });
        }
        Ok((event, held, todos))
    };
    let (event, held, todos) = node.db.read(find).await?;
    let Body {
        headers,
        bytes,
        room,
        ..
    } = Body::read(node, viewer.payer(), id, event.payload_size).await?;
    let payload = BodyBudget::work(bytes.len(), move || {
        String::from_utf8_lossy(&bytes).into_owned()
    })
    .await?;
    let Event {
        verify_detail,
        external_id,
        content_type,
        source_ip,
        ..
    } = event.clone();
    let event = event.into();
    Ok(EventDetail {
        event,
        verify_detail,
        external_id,
        content_type,
        source_ip,
        held,
        todos,
        headers,
        payload,
        _room: room,
    })
}
