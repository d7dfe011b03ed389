//! What a delivery is called, and how a retry of it is recognized.

use super::{delivery::is_identifier, source::Source, title::Title};
use crate::base::text::one_line;

const MAX_TITLE_CHARS: usize = 200;
const MAX_KIND_CHARS: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    /// The sender's id for the delivery.
    pub delivery_id: Option<String>,
    pub duplicates: DuplicateRule,
    /// The sender's name for this kind of event.
    pub kind: Option<String>,
    pub title: String,
}

/// Which later deliveries are duplicates of this one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DuplicateRule {
    /// Those with the same delivery id, for as long as the event is kept.
    DeliveryId,
    /// Those with the same body, whatever their id, for as long as the event is kept.
    Body,
    /// Those with the same body, while a todo made from it is live. A sender without ids may well
    /// send the same words about a new event.
    BodyWhileLive,
}

/// What a sender says of a delivery, before it is cut to size and made safe to show.
pub struct Description<'a> {
    pub id: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub title: Title<'a>,
}

impl Identity {
    /// `format` is the source in whose format the delivery was read.
    pub(super) fn new(format: Source, description: Description) -> Self {
        let delivery_id = description.id.filter(|id| is_identifier(id));
        let duplicates = if format == Source::Linear {
            // Linear signs no id, and its deliveries verify for hours. Each body holds its time.
            DuplicateRule::Body
        } else if delivery_id.is_some() {
            DuplicateRule::DeliveryId
        } else {
            DuplicateRule::BodyWhileLive
        };
        let kind = description.kind.map(|kind| one_line(kind, MAX_KIND_CHARS));
        let default_what = format!("{format} {}", kind.as_deref().unwrap_or("delivery"));
        let title = description.title.into_line(default_what);
        Self {
            delivery_id: delivery_id.map(String::from),
            duplicates,
            kind,
            title: one_line(&title, MAX_TITLE_CHARS),
        }
    }
}
