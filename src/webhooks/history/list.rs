//! Lists events.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    search::search_visible,
    viewer::{EventViewer, list_visible},
};
use crate::{
    base::{Error, EventId, Result, Span, Time, WebhookId, page, text::quoted},
    db::Reader,
    events::{Disposition, Event, TrustMode, search::Words, store::routing::Filter},
    node::Node,
    sources::Source,
};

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
    /// Only events about this subject, such as acme/app#12
    pub subject: Option<String>,
    /// Only events with all these words in their title
    pub q: Option<String>,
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
    pub subject: Option<String>,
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
            subject: event.subject,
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

/// Newest first.
pub async fn list_webhook_events(
    node: Node,
    viewer: impl EventViewer,
    args: ListEvents,
) -> Result<EventPage> {
    let limit = page::limit(args.limit);
    let mut filter = Filter::newest(viewer.owner_id().clone(), limit + 1);
    filter.before = page::numeric_cursor(args.cursor.as_deref())?;
    filter.webhook = non_blank(args.webhook_id);
    filter.source = non_blank(args.provider).map(|name| stored_source_name(&name));
    filter.event_type = non_blank(args.event_type);
    // Subjects are compared exactly, so this one is not trimmed.
    filter.subject = args.subject.filter(|subject| !subject.is_empty());
    filter.disposition = args.disposition;
    match non_blank(args.since)
        .as_deref()
        .map(Since::parse)
        .transpose()?
    {
        Some(Since::Event(id)) => filter.after = id,
        Some(Since::Time(time)) => filter.received_from = time,
        Some(Since::Ago(span)) => filter.received_from = node.db.now().await? - span,
        None => {}
    }

    let words = args.q.as_deref().and_then(Words::parse);
    let list = async move |reader: &Reader| match &words {
        Some(words) => search_visible(reader, &viewer, &filter, words).await,
        None => list_visible(reader, &viewer, &filter).await,
    };
    let mut events = node.db.read(list).await?;
    let next_cursor = page::cut(&mut events, limit, |event| event.id.to_string());
    Ok(EventPage {
        events: events.into_iter().map(EventRow::from).collect(),
        next_cursor,
    })
}

fn non_blank(text: Option<String>) -> Option<String> {
    let trimmed = text?.trim().to_owned();
    if trimmed.is_empty() {
        return None;
    }
    Some(trimmed)
}

/// Resolves an alias. A name that is no source may be that of a push or a hand-off.
fn stored_source_name(name: &str) -> String {
    match name.parse::<Source>() {
        Ok(source) => source.to_string(),
        Err(_) => name.to_ascii_lowercase(),
    }
}

/// Where a list starts.
enum Since {
    /// After this event.
    Event(EventId),
    Time(Time),
    Ago(Span),
}

impl Since {
    fn parse(text: &str) -> Result<Self> {
        if let Ok(id) = text.parse() {
            return Ok(Self::Event(id));
        }
        if let Ok(instant) = text.parse::<jiff::Timestamp>() {
            return Ok(Self::Time(instant.into()));
        }
        if let Ok(midnight) = format!("{text}T00:00Z").parse::<jiff::Timestamp>() {
            return Ok(Self::Time(midnight.into()));
        }
        if let Ok(span) = text.parse() {
            return Ok(Self::Ago(span));
        }
        let cause = format!(
            "{} is not understood; write an event's id, 2h, 2026-01-31 or 2026-01-31T09:00:00Z",
            quoted(text)
        );
        Err(Error::invalid(cause).in_field("since"))
    }
}
