//! Lists, counts and suggestions in arguments and messages.

use std::fmt::Display;

/// Comparing takes time in proportion to a word's length, and no known word is longer than this.
const MAX_COMPARED_BYTES: usize = 80;

/// Returns the known word that `word` is most like.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = &word[..word.floor_char_boundary(MAX_COMPARED_BYTES)];
    let likeness = |candidate: &str| strsim::jaro_winkler(word, candidate);
    known
        .into_iter()
        .max_by(|left, right| likeness(left).total_cmp(&likeness(right)))
}

/// Returns the entries of comma-separated lists, trimmed and without the empty ones.
pub fn entries<S: AsRef<str>>(lists: &[S]) -> impl Iterator<Item = &str> {
    lists
        .iter()
        .flat_map(|list| list.as_ref().split(','))
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// Gives a text a capital first letter, as for the start of a line.
pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Writes a number with its noun: `1 todo`, `2 todos`.
pub fn count<N: Display>(number: N, noun: &str) -> String {
    let number = number.to_string();
    let plural = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{plural}")
}
