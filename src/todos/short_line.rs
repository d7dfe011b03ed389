//! Checking a short text that a caller wrote, such as a title.

use crate::base::{Error, Result, text::one_line};

pub const LONGEST_TITLE: usize = 200;

/// Returns the text as one line. A text that is too long is refused, whereas a sender's is cut.
pub fn short_line(field: &str, text: &str, most_characters: usize) -> Result<String> {
    let line = one_line(text, most_characters + 1);
    if line.is_empty() || line.chars().count() > most_characters {
        let cause = format!("must be 1 to {most_characters} characters");
        return Err(Error::invalid(cause).in_field(field));
    }
    Ok(line)
}
