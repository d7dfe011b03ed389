//! JSON from outside is checked here before it becomes a tree or is passed on.

use std::io;

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Serializer, ser::Formatter};

/// Deeper JSON would break some clients' parsers.
const MAX_DEPTH: usize = 64;
/// `serde_json` takes an object with this key for one of its own, and parses the value as JSON
/// again, past any limit on depth.
pub(super) const RESERVED_KEY: &str = "$serde_json::private::RawValue";

/// Checks and parses `text`. The error names the place of the fault, and quotes nothing.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    check(text)?;
    serde_json::from_str(text).map_err(|_| "it is JSON of another shape".into())
}

/// Like [`try_compact`], for a caller that does not ask why the text is not JSON.
pub fn compact(text: &str) -> Option<String> {
    try_compact(text).ok()
}

/// Checks `text`, and returns it without its white space. Every number and string keeps its
/// spelling.
pub fn try_compact(text: &str) -> Result<String, String> {
    check(text)?;

    let mut compacted = String::with_capacity(text.len());
    let mut copied_to = 0;
    let mut is_in_string = false;
    let mut is_escaped = false;
    for (position, byte) in text.bytes().enumerate() {
        if is_escaped {
            is_escaped = false;
        } else if byte == b'"' {
            is_in_string = !is_in_string;
        } else if is_in_string {
            is_escaped = byte == b'\\';
        } else if byte.is_ascii_whitespace() {
            compacted.push_str(&text[copied_to..position]);
            copied_to = position + 1;
        }
    }
    compacted.push_str(&text[copied_to..]);
    Ok(compacted)
}

/// Writes the JSON out to nowhere, which visits all of it and builds nothing.
fn check(text: &str) -> Result<(), String> {
    let mut input = Deserializer::from_str(text);
    let mut nowhere = Serializer::with_formatter(io::sink(), Checker { depth: 0 });
    serde_transcode::transcode(&mut input, &mut nowhere).map_err(|error| error.to_string())?;
    input.end().map_err(|error| error.to_string())
}

/// A formatter that fails on JSON which is too deep or has the reserved key.
struct Checker {
    depth: usize,
}

impl Checker {
    fn enter(&mut self) -> io::Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(io::Error::other(format!("nested over {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    fn leave(&mut self) -> io::Result<()> {
        self.depth -= 1;
        Ok(())
    }
}

impl Formatter for Checker {
    fn begin_array<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.enter()
    }

    fn end_array<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.leave()
    }

    fn begin_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.enter()
    }

    fn end_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.leave()
    }

    fn write_string_fragment<W: ?Sized>(&mut self, _: &mut W, text: &str) -> io::Result<()> {
        if text == RESERVED_KEY {
            return Err(io::Error::other(
                "a string is a name that the JSON library reserves",
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn compacting_changes_nothing_but_white_space() {
        let text =
            "{ \"a b\\\" \\\\\" : [ 93.31137037688033,\r\n\t123456789012345678901234567890.10 ] }";
        assert_eq!(
            compact(text).unwrap(),
            "{\"a b\\\" \\\\\":[93.31137037688033,123456789012345678901234567890.10]}"
        );
        assert_eq!(
            parse::<Value>("93.31137037688033").unwrap().to_string(),
            "93.31137037688033"
        );
    }

    #[test]
    fn the_reserved_key_is_refused_however_it_is_spelled() {
        for text in [
            r#"{"a":1,"$serde_json::private::RawValue":"1"}"#,
            r#"[{"\u0024serde_json::private::RawValue":"1"}]"#,
        ] {
            assert_eq!(compact(text), None);
            assert!(parse::<Value>(text).unwrap_err().contains("reserves"));
        }
    }
}
