//! The primitives under the prelude's `test`, `match` and `sub`. jaq's own know no Unicode, and compile the pattern at
//! every call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use jaq_core::native::{Fun, bome, run, v};
use jaq_core::{Cv, RunPtr};
use jaq_json::{Error, Val, ValR};
use regex::{Captures, Match, Regex, RegexBuilder};

use super::dialect::Data;
use super::limits::MIB;

/// Should huge patterns fill the worker's memory, the pool runs the job again in a new one.
const CACHED_PATTERNS: usize = 256;

thread_local! {
    static COMPILED: RefCell<HashMap<(String, String), Rc<Regex>>> = RefCell::default();
}

pub fn natives() -> impl Iterator<Item = Fun<Data>> {
    let natives: [(_, RunPtr<Data>); 3] = [
        ("_test", |call| {
            bome(search(call, |search| {
                search.regex.is_match(search.text).into()
            }))
        }),
        ("_matches", |call| bome(search(call, matches))),
        ("_between", |call| bome(search(call, between))),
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
    fn found(&self) -> impl Iterator<Item = Captures<'_>> {
        let all = self.regex.captures_iter(self.text);
        let wanted = all.filter(|found| !(self.flags.contains('n') && found[0].is_empty()));
        wanted.take(if self.flags.contains('g') {
            usize::MAX
        } else {
            1
        })
    }
}

fn search((mut context, input): Cv<Data>, answer: fn(&Search) -> Val) -> ValR {
    let (flags, pattern) = (context.pop_var(), context.pop_var());
    let flags = if flags == Val::Null {
        ""
    } else {
        as_str(&flags)?
    };
    let regex = compile(as_str(&pattern)?, flags)?;
    Ok(answer(&Search {
        regex: &regex,
        text: as_str(&input)?,
        flags,
    }))
}

/// jq's match objects. Offsets count characters.
fn matches(search: &Search) -> Val {
    let chars = |from: usize, to: usize| search.text[from..to].chars().count();
    let (mut byte, mut offset) = (0, 0);
    let objects = search.found().map(|found| {
        let start = found.get_match().start();
        offset += chars(byte, start);
        byte = start;
        let object = |group: Option<Match>, last: (&str, Val)| {
            let fields = [
                (
                    "offset",
                    group.map_or(Val::from(-1isize), |group| {
                        (offset + chars(start, group.start())).into()
                    }),
                ),
                (
                    "length",
                    group
                        .map_or(0, |group| group.as_str().chars().count())
                        .into(),
                ),
                (
                    "string",
                    group.map_or(Val::Null, |group| string(group.as_str())),
                ),
                last,
            ];
            Val::obj(
                fields
                    .into_iter()
                    .map(|(key, value)| (string(key), value))
                    .collect(),
            )
        };
        let groups = found.iter().zip(search.regex.capture_names()).skip(1);
        let groups =
            groups.map(|(group, name)| object(group, ("name", name.map_or(Val::Null, string))));
        object(found.get(0), ("captures", groups.collect()))
    });
    objects.collect()
}

/// The texts before, between and after the matches.
fn between(search: &Search) -> Val {
    let mut pieces = Vec::new();
    let mut from = 0;
    for found in search.found() {
        pieces.push(&search.text[from..found.get_match().start()]);
        from = found.get_match().end();
    }
    pieces
        .into_iter()
        .chain([&search.text[from..]])
        .map(string)
        .collect()
}

fn compile(pattern: &str, flags: &str) -> Result<Rc<Regex>, Error> {
    COMPILED.with_borrow_mut(|compiled| {
        let key = (pattern.to_owned(), flags.to_owned());
        if let Some(regex) = compiled.get(&key) {
            return Ok(regex.clone());
        }
        if !flags.chars().all(|flag| "gimnpsx".contains(flag)) {
            return Err(Error::str("the regex flags are g, i, m, n, p, s and x"));
        }
        let regex = RegexBuilder::new(&with_ascii_classes(pattern))
            .case_insensitive(flags.contains('i'))
            .dot_matches_new_line(flags.contains(['m', 'p']))
            .ignore_whitespace(flags.contains('x'))
            .size_limit(4 * MIB)
            .dfa_size_limit(MIB / 4)
            .build()
            // The lines before the last repeat the pattern, which may have come from the payload.
            .map_err(|error| {
                Error::str(format!(
                    "regex {}",
                    error.to_string().lines().last().unwrap_or_default()
                ))
            })?;
        if compiled.len() >= CACHED_PATTERNS {
            compiled.clear();
        }
        Ok(compiled.entry(key).or_insert(Rc::new(regex)).clone())
    })
}

/// In gojq `\d`, `\s`, `\w` and `\b` are ASCII and `\<` is a plain `<`. The regex crate reads them otherwise.
fn with_ascii_classes(pattern: &str) -> String {
    let mut rewritten = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            rewritten.push(c);
            continue;
        }
        match chars.next() {
            Some('d') => rewritten += "[[:digit:]]",
            Some('D') => rewritten += "[[:^digit:]]",
            Some('s') => rewritten += "[[:space:]]",
            Some('S') => rewritten += "[[:^space:]]",
            Some('w') => rewritten += "[[:word:]]",
            Some('W') => rewritten += "[[:^word:]]",
            Some('b') => rewritten += r"(?-u:\b)",
            Some('B') => rewritten += r"(?-u:\B)",
            Some(angle @ ('<' | '>')) => rewritten.push(angle),
            other => rewritten.extend([c].into_iter().chain(other)),
        }
    }
    rewritten
}

fn as_str(value: &Val) -> Result<&str, Error> {
    match value {
        Val::TStr(bytes) => {
            str::from_utf8(bytes).map_err(|_| Error::str("a regex needs valid UTF-8"))
        }
        _ => Err(Error::typ(value.clone(), "string")),
    }
}

fn string(text: &str) -> Val {
    text.to_owned().into()
}
