//! The history of events: what arrived for an owner, what became of it, and sending it again.

mod detail;
mod excerpt;
mod list;
mod replay;
mod reroutable;
mod search;
mod viewer;

pub use detail::{EventDetail, EventTodo, GetEvent, get_webhook_event};
pub use excerpt::{Excerpt, GetExcerpt, get_excerpt};
pub use list::{EventPage, EventRow, ListEvents, list_webhook_events};
pub use replay::{Replay, Replayed, replay_as_operator, replay_webhook_event};
