//! Text that strangers wrote, made safe to show, and the small helpers that messages are made with.

mod display;
mod hidden;
mod invisible;
mod words;

pub use display::{is_unprintable, name, one_line, quoted, spell_out_hidden};
pub use hidden::without_hidden;
pub use invisible::{has_invisible, is_invisible, without_invisible};
pub use words::{capitalized, count, entries, nearest};
