//! JSON from outside is checked here before it becomes a tree or is passed on.

use std::io;

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Serializer, ser::Formatter};

/// Deeper JSON would break some clients' parsers.
const DEEPEST: usize = 64;
/// `serde_json` takes an object with this key for one of its own, and parses the value as JSON
/// again, past any limit on depth.
const RESERVED: &str = "$serde_json::private::RawValue";

/// The error names the place, and quotes nothing.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    check(text)?;
    serde_json::from_str(text).map_err(|_| "it is JSON of another shape".into())
}

/// The same JSON without its white space. Every number and string keeps its spelling.
pub fn compact(text: &str) -> Option<String> {
    check(text).ok()?;
    let (mut kept, mut from, mut in_string, mut escaped) =
        (String::with_capacity(text.len()), 0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        if escaped {
            escaped = false;
        } else if byte == b'"' {
            in_string = !in_string;
        } else if in_string {
            escaped = byte == b'\\';
        } else if byte <= b' ' {
            kept += &text[from..at];
            from = at + 1;
        }
    }
    Some(kept + &text[from..])
}

/// Writes the JSON out to nowhere, which visits all of it and builds nothing.
fn check(text: &str) -> Result<(), String> {
    let (mut input, mut nowhere) = (
        Deserializer::from_str(text),
        Serializer::with_formatter(io::sink(), Limits(0)),
    );
    serde_transcode::transcode(&mut input, &mut nowhere)
        .and_then(|()| input.end())
        .map_err(|e| e.to_string())
}

/// Holds the present depth.
struct Limits(usize);

impl Limits {
    fn open(&mut self) -> io::Result<()> {
        self.0 += 1;
        if self.0 > DEEPEST {
            Err(io::Error::other(format!("nested over {DEEPEST} deep")))
        } else {
            Ok(())
        }
    }

    fn close(&mut self) -> io::Result<()> {
        self.0 -= 1;
        Ok(())
    }
}

impl Formatter for Limits {
    fn begin_array<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.open()
    }

    fn end_array<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.close()
    }

    fn begin_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.open()
    }

    fn end_object<W: ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.close()
    }

    fn write_string_fragment<W: ?Sized>(&mut self, _: &mut W, text: &str) -> io::Result<()> {
        if text == RESERVED {
            Err(io::Error::other(
                "a string is a name that the JSON library reserves",
            ))
        } else {
            Ok(())
        }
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
            assert!(
                compact(text).is_none()
                    && parse::<Value>(text).is_err_and(|why| why.contains("reserves"))
            );
        }
    }
}
