//! A request as a source sees it, and lenient ways to read one.

use axum::http::HeaderMap;
use serde_json::Value;

use crate::base::text::is_unprintable;

const MAX_IDENTIFIER: usize = 256;

#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub headers: &'a HeaderMap,
    /// The bytes as sent, before any content coding is undone.
    pub raw: &'a [u8],
    /// The parsed body. In a large one, long arrays may have been replaced by null.
    pub payload: &'a Value,
}

impl<'a> Delivery<'a> {
    /// A blank header is absent: Gitea sends an empty signature when it has no secret.
    pub(super) fn header(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.headers.get(name)?.as_bytes())
            .ok()
            .and_then(visible)
    }

    pub(super) fn first_header(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.header(name))
    }
}

/// Reads payload fields by JSON pointer.
pub(super) trait Fields {
    /// A string that has something to show.
    fn text(&self, pointer: &str) -> Option<&str>;

    fn first_text(&self, pointers: &[&str]) -> Option<&str> {
        pointers.iter().find_map(|pointer| self.text(pointer))
    }

    fn integer(&self, pointer: &str) -> Option<i64>;

    /// A login or the like, exactly as sent, since trust is decided on it.
    fn name(&self, pointer: &str) -> Option<String>;
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> Option<&str> {
        self.pointer(pointer)?.as_str().and_then(visible)
    }

    fn integer(&self, pointer: &str) -> Option<i64> {
        self.pointer(pointer)?.as_i64()
    }

    fn name(&self, pointer: &str) -> Option<String> {
        self.pointer(pointer)?.as_str().and_then(identifier)
    }
}

fn visible(text: &str) -> Option<&str> {
    text.contains(|c: char| !c.is_whitespace() && !is_unprintable(c))
        .then(|| text.trim())
}

/// An odd identifier is dropped and never tidied: two that were cut alike would pass for one.
pub(super) fn identifier(text: &str) -> Option<String> {
    ((1..=MAX_IDENTIFIER).contains(&text.len()) && !text.contains(is_unprintable))
        .then(|| text.into())
}
