//! Text that strangers wrote, made safe to show.

use super::{Error, Result};

/// Characters that move a terminal's cursor, break a line, reorder it or hide words in it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// One trimmed line of at most `max` characters. Unprintable characters become spaces.
pub fn one_line(text: &str, max: usize) -> String {
    let blank = |c: char| c.is_whitespace() || is_unprintable(c);
    let mut chars = text
        .trim_matches(blank)
        .chars()
        .map(|c| if blank(c) { ' ' } else { c });
    let mut line: String = chars.by_ref().take(max).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// A caller's word, short and escaped, for an error message.
pub fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(80);
    format!(
        "{:?}{}",
        &text[..end],
        if end < text.len() { "…" } else { "" }
    )
}

/// The known word that `word` is most like.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = &word[..word.floor_char_boundary(80)];
    let likeness = |other: &str| strsim::jaro_winkler(word, other);
    known
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The entries of comma-separated lists, trimmed, without the empty ones.
pub fn entries<S: AsRef<str>>(lists: &[S]) -> impl Iterator<Item = &str> {
    lists
        .iter()
        .flat_map(|list| list.as_ref().split(','))
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// `1 todo`, `2 todos`.
pub fn count<N: std::fmt::Display>(n: N, noun: &str) -> String {
    let n = n.to_string();
    format!("{n} {noun}{}", if n == "1" { "" } else { "s" })
}

/// The name of an endpoint or a token, trimmed.
pub fn name(typed: &str) -> Result<String> {
    match typed.trim() {
        name if (1..=128).contains(&name.chars().count()) && !name.contains(is_unprintable) => {
            Ok(name.into())
        }
        _ => Err(Error::invalid("name must be 1 to 128 printable characters")),
    }
}
