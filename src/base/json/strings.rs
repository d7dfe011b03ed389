//! Changes to the strings of JSON text that leave everything else spelled as it was.

use std::{borrow::Cow, iter, ops::Range};

use super::{conventions, untrusted::RESERVED_KEY};
use crate::base::text;

/// Whether a key or a string of this valid JSON has invisible characters, however they are spelled.
pub fn has_invisible(json: &str) -> bool {
    unusual_strings(json).any(|string| text::has_invisible(&string.decoded))
}

/// Removes invisible characters from every key and string of this valid JSON.
pub fn without_invisible(json: &str) -> Cow<'_, str> {
    let mut cleaned = String::new();
    let mut copied_to = 0;
    for string in unusual_strings(json) {
        let visible = text::without_invisible(&string.decoded);
        if visible.len() == string.decoded.len() {
            continue;
        }
        cleaned.push_str(&json[copied_to..string.place.start]);
        // An invisible character must not smuggle in a key that checking would have refused.
        let replacement = if visible == RESERVED_KEY {
            ""
        } else {
            &visible
        };
        cleaned.push_str(&conventions::text(&replacement));
        copied_to = string.place.end;
    }
    if copied_to == 0 {
        return Cow::Borrowed(json);
    }
    cleaned.push_str(&json[copied_to..]);
    Cow::Owned(cleaned)
}

/// A string that may hold more than printable ASCII.
struct UnusualString {
    /// Where it stands in the JSON, with its quotes.
    place: Range<usize>,
    decoded: String,
}

fn unusual_strings(json: &str) -> impl Iterator<Item = UnusualString> {
    // Most payloads are plain throughout, which a few quick scans can tell.
    let mut position = if is_plain(json) { json.len() } else { 0 };
    iter::from_fn(move || {
        loop {
            let place = next_string(json, position)?;
            position = place.end;
            let spelled = &json[place.clone()];
            if !is_plain(spelled) {
                let decoded = serde_json::from_str(spelled).unwrap_or_default();
                return Some(UnusualString { place, decoded });
            }
        }
    })
}

fn is_plain(json: &str) -> bool {
    let unusual_spellings = [r"\u", r"\b", r"\f", "\x7f"];
    json.is_ascii()
        && !unusual_spellings
            .iter()
            .any(|spelling| json.contains(spelling))
}

/// Finds the first string at or after `from`, which must not be inside a string.
fn next_string(json: &str, from: usize) -> Option<Range<usize>> {
    let start = from + json[from..].find('"')?;
    let mut position = start + 1;
    loop {
        match json.as_bytes().get(position)? {
            b'"' => return Some(start..position + 1),
            b'\\' => position += 2,
            _ => position += 1,
        }
    }
}

/// Replaces each escape that is half of a surrogate pair with `\ufffd`. JavaScript writes one when
/// it cuts a string inside an emoji, and strict parsers then refuse the whole text.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE_BYTES: usize = r"\u0000".len();

    let mut mended = Cow::Borrowed(json);
    let mut position = 0;
    while let Some(byte) = json.as_bytes().get(position) {
        if *byte != b'\\' {
            position += 1;
            continue;
        }
        let after_escape = position + ESCAPE_BYTES;
        position = match (code_unit(json, position), code_unit(json, after_escape)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => after_escape + ESCAPE_BYTES,
            (Some(0xd800..=0xdfff), _) => {
                mended
                    .to_mut()
                    .replace_range(position..after_escape, r"\ufffd");
                after_escape
            }
            _ => position + 2,
        };
    }
    mended
}

/// The value of the `\uXXXX` escape at `position`, if there is one.
fn code_unit(json: &str, position: usize) -> Option<u16> {
    let digits = json.get(position..)?.strip_prefix(r"\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_characters_go_from_keys_and_strings_however_they_are_spelled() {
        let json = "{\"k\\u200Bey\":[\"a\\\"\u{200b}b\",\"\\udb40\\udc41\",1.10,\"\\u00e9\"]}";
        assert!(has_invisible(json));
        assert_eq!(
            without_invisible(json),
            r#"{"key":["a\"b","",1.10,"\u00e9"]}"#
        );
    }

    #[test]
    fn text_about_an_escape_and_an_escaped_emoji_are_not_hidden_text() {
        let json = r#"["\\u200b","\ud83d\udc69\u200d\ud83d\udcbb"]"#;
        assert!(!has_invisible(json));
        assert_eq!(without_invisible(json), json);
    }

    #[test]
    fn control_characters_are_hidden_text_but_line_breaks_are_not() {
        for json in [r#""a\bb""#, r#""a\fb""#, r#""a\u0001b""#, "\"a\x7fb\""] {
            assert_eq!(without_invisible(json), r#""ab""#);
        }
        assert!(!has_invisible(r#""a\r\n\tb \\b""#));
    }

    #[test]
    fn removal_cannot_make_the_reserved_key() {
        let json = r#"{"$serde_json::private::Raw\u200bValue":"1"}"#;
        assert_eq!(without_invisible(json), r#"{"":"1"}"#);
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            without_lone_surrogates(r#""\ud83d \ud83d\ude00 \uDE00 \\ud83d \é""#),
            r#""\ufffd \ud83d\ude00 \ufffd \\ud83d \é""#
        );
    }
}
