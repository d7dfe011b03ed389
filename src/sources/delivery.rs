//! A delivery as a source sees it, and lenient ways to read one.

use axum::http::HeaderMap;
use serde_json::Value;

use crate::base::{
    json::Outline,
    text::{is_invisible, is_unprintable},
};

const MAX_IDENTIFIER_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub headers: &'a HeaderMap,
    /// The bytes as sent, before any content coding is undone.
    pub raw: &'a [u8],
    pub payload: &'a Outline,
}

/// A request that tests the connection, and is no work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Handshake {
    /// Slack's `url_verification`: verify it, then echo this.
    Challenge(String),
    /// Slack's `ssl_check`. It may be unsigned, so answer it before verifying.
    Empty,
    /// GitHub's `ping`.
    Ping,
}

impl<'a> Delivery<'a> {
    /// A blank header counts as absent, because Gitea sends an empty signature when it has no
    /// secret.
    pub(super) fn header(&self, name: &str) -> Option<&'a str> {
        let value = self.headers.get(name)?;
        let text = str::from_utf8(value.as_bytes()).ok()?;
        trim_unless_blank(text)
    }

    pub(super) fn first_header(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.header(name))
    }
}

/// Reads the fields of a payload by JSON pointer. A pointer is a constant, and has no `~` escape.
pub(super) trait Lookup {
    /// Returns a string that has something to show, trimmed.
    fn text(&self, pointer: &str) -> Option<&str>;

    fn first_text(&self, pointers: &[&str]) -> Option<&str> {
        pointers.iter().find_map(|pointer| self.text(pointer))
    }

    fn integer(&self, pointer: &str) -> Option<i64>;

    /// Returns a login or an id exactly as it was sent, since trust is decided on it.
    fn identifier(&self, pointer: &str) -> Option<&str>;
}

impl Lookup for Value {
    fn text(&self, pointer: &str) -> Option<&str> {
        trim_unless_blank(follow(self, pointer)?.as_str()?)
    }

    fn integer(&self, pointer: &str) -> Option<i64> {
        follow(self, pointer)?.as_i64()
    }

    fn identifier(&self, pointer: &str) -> Option<&str> {
        let text = follow(self, pointer)?.as_str();
        text.filter(|text| is_identifier(text))
    }
}

/// [`Value::pointer`] allocates twice at each step to undo escapes, and one delivery can be asked for
/// hundreds of fields.
fn follow<'a>(start: &'a Value, pointer: &str) -> Option<&'a Value> {
    debug_assert!(pointer.starts_with('/') && !pointer.contains('~'));
    let mut value = start;
    for step in pointer.split('/').skip(1) {
        value = match value {
            Value::Array(elements) => elements.get(step.parse::<usize>().ok()?)?,
            other => other.get(step)?,
        };
    }
    Some(value)
}

fn trim_unless_blank(text: &str) -> Option<&str> {
    let is_blank = |character: char| {
        character.is_whitespace() || character.is_control() || is_invisible(character)
    };
    if text.chars().all(is_blank) {
        return None;
    }
    Some(text.trim())
}

/// Whether `text` can serve as a login or an id. One that cannot is ignored and never tidied,
/// because two that were tidied alike would pass for one.
pub(super) fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.len() <= MAX_IDENTIFIER_BYTES && !text.contains(is_unprintable)
}
