//! The primitives under the prelude's `test`, `match` and `sub`. jaq's own know no Unicode, and
//! compile the pattern at every call.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use jaq_core::{
    Cv, RunPtr,
    native::{Fun, bome, run, v},
};
use jaq_json::{Error, Val, ValR};
use regex::{Captures, Match, Regex, RegexBuilder};

use super::values::{Data, as_str, string};
use crate::rules::limits::MIB;

/// Should huge patterns fill the worker's memory, the pool runs the job again in a new worker.
const MAX_CACHED_PATTERNS: usize = 256;
const MAX_COMPILED_BYTES: usize = 4 * MIB;
const MAX_DFA_BYTES: usize = MIB / 4;
const FLAGS: &str = "gimnpsx";

thread_local! {
    /// Compiled patterns by their text and flags. A native function is given no state of its own
    /// to keep them in. Only a worker's one evaluating thread has this cache.
    static CACHE: RefCell<HashMap<(String, String), Rc<Regex>>> = RefCell::default();
}

/// Each takes a pattern and its flags, and searches its input.
pub fn natives() -> impl Iterator<Item = Fun<Data>> {
    let natives: [(&str, RunPtr<Data>); 3] = [
        ("_test", |call| bome(search(call, is_match))),
        ("_matches", |call| bome(search(call, match_objects))),
        ("_between", |call| bome(search(call, texts_between))),
    ];
    natives
        .into_iter()
        .map(|(name, native)| run::<Data>((name, v(2), native)))
}

struct Search<'a> {
    regex: &'a Regex,
    text: &'a str,
    flags: &'a str,
}

impl Search<'_> {
    fn matches(&self) -> impl Iterator<Item = Captures<'_>> {
        let keeps_empty = !self.flags.contains('n');
        let limit = if self.flags.contains('g') {
            usize::MAX
        } else {
            1
        };
        self.regex
            .captures_iter(self.text)
            .filter(move |found| keeps_empty || !found[0].is_empty())
            .take(limit)
    }
}

fn search((mut context, input): Cv<Data>, answer: fn(&Search) -> Val) -> ValR {
    // The last argument is on top.
    let flags = context.pop_var();
    let pattern = context.pop_var();
    let flags = if flags == Val::Null {
        ""
    } else {
        as_str(&flags)?
    };
    let regex = compile_cached(as_str(&pattern)?, flags).map_err(Error::str)?;
    Ok(answer(&Search {
        regex: &regex,
        text: as_str(&input)?,
        flags,
    }))
}

fn is_match(search: &Search) -> Val {
    search.regex.is_match(search.text).into()
}

/// Returns jq's match objects, whose offsets count characters.
fn match_objects(search: &Search) -> Val {
    let mut objects = Vec::new();
    let mut position = Position::default();
    for found in search.matches() {
        let whole = found.get_match();
        position = position.advance(search.text, whole.start());

        let mut groups = Vec::new();
        for (group, name) in found.iter().zip(search.regex.capture_names()).skip(1) {
            let mut members = members_of(group, search.text, position);
            members.push(("name", name.map_or(Val::Null, string)));
            groups.push(object(members));
        }
        let mut members = members_of(Some(whole), search.text, position);
        members.push(("captures", groups.into_iter().collect()));
        objects.push(object(members));
    }
    objects.into_iter().collect()
}

/// A place in a text. Counting on from the last one keeps a search for many matches linear.
#[derive(Clone, Copy, Default)]
struct Position {
    bytes: usize,
    chars: usize,
}

impl Position {
    fn advance(self, text: &str, to_byte: usize) -> Self {
        Self {
            bytes: to_byte,
            chars: self.chars + text[self.bytes..to_byte].chars().count(),
        }
    }
}

/// Describes a match or one of its groups. `match_start` is where the whole match starts.
fn members_of(found: Option<Match>, text: &str, match_start: Position) -> Vec<(&'static str, Val)> {
    let Some(found) = found else {
        return vec![
            ("offset", Val::from(-1_isize)),
            ("length", Val::from(0_usize)),
            ("string", Val::Null),
        ];
    };
    vec![
        (
            "offset",
            match_start.advance(text, found.start()).chars.into(),
        ),
        ("length", found.as_str().chars().count().into()),
        ("string", string(found.as_str())),
    ]
}

fn object(members: Vec<(&str, Val)>) -> Val {
    let members = members.into_iter().map(|(key, value)| (string(key), value));
    Val::obj(members.collect())
}

/// Returns the texts before, between and after the matches.
fn texts_between(search: &Search) -> Val {
    let mut texts = Vec::new();
    let mut start = 0;
    for found in search.matches() {
        let whole = found.get_match();
        texts.push(string(&search.text[start..whole.start()]));
        start = whole.end();
    }
    texts.push(string(&search.text[start..]));
    texts.into_iter().collect()
}

fn compile_cached(pattern: &str, flags: &str) -> Result<Rc<Regex>, String> {
    CACHE.with_borrow_mut(|cache| {
        let key = (pattern.to_owned(), flags.to_owned());
        if let Some(regex) = cache.get(&key) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(compile(pattern, flags)?);
        if cache.len() >= MAX_CACHED_PATTERNS {
            cache.clear();
        }
        cache.insert(key, regex.clone());
        Ok(regex)
    })
}

/// The error never quotes the pattern, which may have come from the payload.
pub fn compile(pattern: &str, flags: &str) -> Result<Regex, String> {
    if !flags.chars().all(|flag| FLAGS.contains(flag)) {
        return Err("the regex flags are g, i, m, n, p, s and x".into());
    }
    let built = RegexBuilder::new(&with_ascii_classes(pattern))
        .case_insensitive(flags.contains('i'))
        .dot_matches_new_line(flags.contains(['m', 'p']))
        .ignore_whitespace(flags.contains('x'))
        .size_limit(MAX_COMPILED_BYTES)
        .dfa_size_limit(MAX_DFA_BYTES)
        .build();
    built.map_err(|error| {
        // The lines before the last repeat the pattern.
        let message = error.to_string();
        format!("regex {}", message.lines().last().unwrap_or_default())
    })
}

/// In gojq, `\d`, `\s`, `\w` and `\b` are ASCII, and `\<` is a plain `<`. The regex crate reads
/// them otherwise, so they are spelled out.
fn with_ascii_classes(pattern: &str) -> String {
    let mut rewritten = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            rewritten.push(character);
            continue;
        }
        match characters.next() {
            Some('d') => rewritten.push_str("[[:digit:]]"),
            Some('D') => rewritten.push_str("[[:^digit:]]"),
            Some('s') => rewritten.push_str("[[:space:]]"),
            Some('S') => rewritten.push_str("[[:^space:]]"),
            Some('w') => rewritten.push_str("[[:word:]]"),
            Some('W') => rewritten.push_str("[[:^word:]]"),
            Some('b') => rewritten.push_str(r"(?-u:\b)"),
            Some('B') => rewritten.push_str(r"(?-u:\B)"),
            Some(angle @ ('<' | '>')) => rewritten.push(angle),
            other => {
                rewritten.push('\\');
                rewritten.extend(other);
            }
        }
    }
    rewritten
}
