//! What people wrote in a delivery, shown before its payload: who wrote it, the title and the text.

use askama::{Template, filters::HtmlSafe};

use super::visit::Visit;
use crate::{
    api::routes,
    base::{
        Code, EventId, Result,
        text::{capitalized, has_invisible, spell_out_hidden},
    },
    node::BodyBudget,
    sources::Passage,
    webhooks::GetExcerpt,
};

/// A list reads many bodies at each live update, so it leaves larger ones to the event's page.
const LARGEST_PREVIEWED_BODY: i64 = BodyBudget::SMALL as i64;
const PREVIEW: Limits = Limits {
    passages: 2,
    text_bytes: 600,
};
/// The longest text has room for all that GitHub allows in a comment, in any script.
const WHOLE: Limits = Limits {
    passages: 50,
    text_bytes: 256 << 10,
};
const LONGEST_LINE_BYTES: usize = 1 << 10;

struct Limits {
    passages: usize,
    text_bytes: usize,
}

#[derive(Template)]
#[template(path = "excerpt.html")]
pub struct Excerpt {
    event_id: EventId,
    passages: Vec<ShownPassage>,
    is_preview: bool,
    /// Whether some of what was written is left out.
    is_cut: bool,
}

impl HtmlSafe for Excerpt {}

/// A passage that has been cut to size, with its invisible characters spelled out.
struct ShownPassage {
    kind: String,
    author: Option<String>,
    title: Option<String>,
    text: Option<String>,
    has_hidden_text: bool,
}

/// All that was written, for a page about one delivery.
///
/// Call this before reading the payload: a request may hold only one large body at a time.
pub async fn whole(visit: &Visit, event_id: EventId) -> Result<Excerpt> {
    let request = GetExcerpt {
        id: event_id,
        max_bytes: None,
    };
    let found = visit.call(routes::GET_EXCERPT, request).await?;
    Ok(Excerpt::new(event_id, &found.passages, &WHOLE))
}

/// The start of what was written, for a list of deliveries.
pub async fn preview(visit: &Visit, event_id: EventId) -> Result<Excerpt> {
    let request = GetExcerpt {
        id: event_id,
        max_bytes: Some(LARGEST_PREVIEWED_BODY),
    };
    let found = match visit.call(routes::GET_EXCERPT, request).await {
        // The event has been forgotten since it was listed.
        Err(error) if error.code == Code::NotFound => Default::default(),
        outcome => outcome?,
    };
    let mut excerpt = Excerpt::new(event_id, &found.passages, &PREVIEW);
    excerpt.is_preview = true;
    excerpt.is_cut |= found.unread;
    Ok(excerpt)
}

impl Excerpt {
    fn new(event_id: EventId, passages: &[Passage], limits: &Limits) -> Self {
        let mut is_cut = passages.len() > limits.passages;
        let mut show = |text: &Option<String>, most_bytes: usize| {
            let text = text.as_ref()?;
            let start = &text[..text.floor_char_boundary(most_bytes)];
            let mut shown = spell_out_hidden(start);
            if start.len() < text.len() {
                is_cut = true;
                shown.push('…');
            }
            Some(shown)
        };
        let mut shown = Vec::new();
        for passage in passages.iter().take(limits.passages) {
            let mut parts = passage.title.iter().chain(&passage.text);
            shown.push(ShownPassage {
                kind: capitalized(&passage.kind),
                author: show(&passage.author, LONGEST_LINE_BYTES),
                title: show(&passage.title, LONGEST_LINE_BYTES),
                text: show(&passage.text, limits.text_bytes),
                has_hidden_text: parts.any(|part| has_invisible(part)),
            });
        }
        Self {
            event_id,
            passages: shown,
            is_preview: false,
            is_cut,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.passages.is_empty() && !self.is_cut
    }
}
