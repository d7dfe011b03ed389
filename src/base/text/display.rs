//! Untrusted text in titles, names and error messages.

use super::invisible::{is_invisible, without_invisible};
use crate::base::{Error, Result};

const MAX_QUOTED_BYTES: usize = 80;
const MAX_NAME_CHARS: usize = 128;

/// Whether a character can move a terminal's cursor, break a line, reorder it or hide words in it.
pub fn is_unprintable(character: char) -> bool {
    let is_separator_or_override = matches!(character, '\u{2028}'..='\u{202e}');
    let is_isolate = matches!(character, '\u{2066}'..='\u{2069}');
    let is_tag = matches!(character, '\u{e0000}'..='\u{e007f}');
    character.is_control() || is_separator_or_override || is_isolate || is_tag
}

/// Writes each character that a screen would not show, or would obey, as in `\u{202e}`. A carriage
/// return is one unless a line feed follows it: alone, it ends a comment in Python.
pub fn spell_out_hidden(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        let is_hidden = is_unprintable(character) || is_invisible(character);
        if is_hidden && character != '\n' && character != '\t' {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Returns one trimmed line of at most `max_chars` characters. Invisible characters are removed,
/// and control characters become spaces.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let spaced = text.replace(is_blank, " ");
    let visible = without_invisible(&spaced);
    let mut characters = visible.trim().chars();

    let mut line: String = characters.by_ref().take(max_chars).collect();
    if characters.next().is_none() {
        return line;
    }
    line.pop();
    line.push('…');
    // The cut may have gone through an emoji, and left its joiner or some of its tags behind.
    without_invisible(&line).into_owned()
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character.is_control()
}

/// Quotes, escapes and shortens a caller's text for an error message.
pub fn quoted(text: &str) -> String {
    if text.len() <= MAX_QUOTED_BYTES {
        return format!("{text:?}");
    }
    let start = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)];
    format!("{start:?}…")
}

/// Checks and trims the name of an endpoint or a token.
pub fn name(typed: &str) -> Result<String> {
    let name = typed.trim();
    let length = name.chars().count();
    if length == 0 || length > MAX_NAME_CHARS || name.contains(is_unprintable) {
        return Err(Error::invalid(format!(
            "name must be 1 to {MAX_NAME_CHARS} printable characters"
        )));
    }
    Ok(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCOTLAND: &str = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(
            spell_out_hidden("# é\rrun()\r\n\ta\u{200b}\u{202e}\x1b[2J\n"),
            "# é\\u{d}run()\n\ta\\u{200b}\\u{202e}\\u{1b}[2J\n"
        );
    }

    #[test]
    fn a_line_loses_what_is_invisible_and_keeps_its_emoji() {
        assert_eq!(one_line(" a\u{200b}b\u{e0041}\nc\u{1b} ", 20), "ab c");
        assert_eq!(one_line(SCOTLAND, 20), SCOTLAND);
    }

    #[test]
    fn a_cut_through_an_emoji_leaves_nothing_invisible() {
        assert_eq!(one_line(SCOTLAND, 4), "🏴…");
        assert_eq!(one_line("👩\u{200d}💻 at work", 3), "👩…");
    }
}
