//! JSON laid out for a terminal.

use std::fmt::Write;

use serde::Serialize;

use crate::base::{json, text::is_unprintable};

/// Indented JSON in which every unprintable character is escaped.
///
/// This lays out the compact text itself. `serde_json` would leave a payload that is kept as text
/// on one line, and parsing that payload first would round its numbers.
pub fn pretty(value: &impl Serialize) -> String {
    let compact = json::text(value);
    let mut characters = compact.chars();
    let mut text = String::new();
    let mut depth = 0;
    let mut has_just_opened = false;
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() {
            continue;
        }
        let closes = matches!(character, '}' | ']');
        if closes {
            depth -= 1;
        }
        // A line starts after an opening bracket and before a closing one, but `[]` stays whole.
        if has_just_opened != closes {
            start_line(&mut text, depth);
        }
        has_just_opened = matches!(character, '{' | '[');
        text.push(character);
        match character {
            '{' | '[' => depth += 1,
            ',' => start_line(&mut text, depth),
            ':' => text.push(' '),
            '"' => copy_rest_of_string(&mut characters, &mut text),
            _ => {}
        }
    }
    text
}

fn start_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.push_str(&"  ".repeat(depth));
}

fn copy_rest_of_string(characters: &mut impl Iterator<Item = char>, text: &mut String) {
    while let Some(character) = characters.next() {
        // JSON itself escapes only the ASCII controls.
        if is_unprintable(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(text, "\\u{unit:04x}");
            }
            continue;
        }
        text.push(character);
        match character {
            '\\' => text.extend(characters.next()),
            '"' => return,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{json, value::RawValue};

    use super::*;

    #[test]
    fn the_layout_is_that_of_serde_json() {
        let value = json!({"a": [], "b": {}, "c": [1, {"d": "\"{[,: \\"}, [[]]], "e": null});
        assert_eq!(
            pretty(&value),
            serde_json::to_string_pretty(&value).unwrap()
        );
    }

    #[test]
    fn raw_json_is_laid_out_and_keeps_its_digits() {
        let raw = RawValue::from_string("[ 123456789012345678901234567890 ]".into()).unwrap();
        assert_eq!(pretty(&raw), "[\n  123456789012345678901234567890\n]");
    }

    #[test]
    fn a_control_that_json_allows_is_escaped() {
        assert_eq!(pretty(&"a\u{9b}b"), r#""a\u009bb""#);
    }
}
