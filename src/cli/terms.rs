//! The flags that `endpoint vend` and `endpoint edit` share, made from the table of terms, and the
//! parsers of lists and durations that other commands use too.

use clap::{Arg, ArgAction, ArgMatches, Command, error::ErrorKind};

use super::{Failure, Outcome, out};
use crate::{
    access::{
        Grant,
        terms::{Format, TERMS, Term},
    },
    base::{Span, text::entries},
    connections::ChosenOrigin,
    endpoints::Changes,
};

/// One flag for each term.
#[derive(Debug)]
pub struct TermFlags {
    pub changes: Changes,
    pub typed_lifetime: Option<String>,
}

impl clap::Args for TermFlags {
    fn augment_args(command: Command) -> Command {
        command.args(TERMS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for TermFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self {
            changes: Changes::default(),
            typed_lifetime: None,
        };
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for term in TERMS {
            let Some(pieces) = matches.get_many::<String>(term.field) else {
                continue;
            };
            let value = term
                .parse(&pieces.collect::<Vec<_>>())
                .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error.message()))?;
            self.changes.set(term, value);
            if term.format == Format::Lifetime {
                self.typed_lifetime = matches.get_one::<String>(term.field).cloned();
            }
        }
        Ok(())
    }
}

fn flag(term: &'static Term) -> Arg {
    // Each value is also parsed by itself, so that clap's refusal names the flag.
    let check = move |text: &str| match term.parse(&[text]) {
        Ok(_) => Ok(text.to_owned()),
        Err(error) => Err(error.message()),
    };
    let flag = Arg::new(term.field)
        .long(term.flag)
        .value_name(term.format.placeholder())
        .value_parser(check)
        .help(help(term))
        .help_heading("Terms");
    if term.format == Format::Switch {
        flag.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("yes")
    } else if term.format.is_list() {
        flag.action(ArgAction::Append)
    } else {
        flag
    }
}

fn help(term: &Term) -> String {
    let reset_word = term.reset_word();
    if reset_word == term.unset {
        return format!("{}, or `{reset_word}`", term.help);
    }
    let meaning = term.standard_value().unwrap_or(term.unset);
    format!("{}. `{reset_word}` means {meaning}", term.help)
}

/// Parses a flag that is a duration.
pub fn span(text: &str) -> Result<Span, String> {
    Span::try_from(text.to_owned())
}

/// Checks a flag that is a duration, and keeps it as it was typed.
pub fn typed_span(text: &str) -> Result<String, String> {
    span(text).map(|_| text.to_owned())
}

/// A lifetime with no unit is seconds. That cannot be refused, since scripts may rely on it.
pub fn warn_of_bare_lifetime(typed: Option<&str>) {
    if let Some(Err(error)) = typed.map(Span::require_unit) {
        out::warning(format!("--ttl is read as seconds: {}.", error.message()));
    }
}

pub fn origin(typed: &str) -> Result<ChosenOrigin, String> {
    typed
        .parse::<ChosenOrigin>()
        .map_err(|error| error.message())
}

/// Returns a repeatable flag's values, if it was used.
pub fn given(list: Vec<String>) -> Option<Vec<String>> {
    if list.is_empty() { None } else { Some(list) }
}

/// Joins repeated and comma-separated values into one list. A value with no entry stays, for the
/// server to refuse.
pub fn split(lists: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for list in lists {
        let count_before = all.len();
        all.extend(entries(&[list]).map(String::from));
        if all.len() == count_before {
            all.push(list.clone());
        }
    }
    all
}

/// Returns the grant that a verb flag names, if it was used.
pub fn grant(lists: &[String]) -> Outcome<Option<Grant>> {
    if lists.is_empty() {
        return Ok(None);
    }
    Grant::resolve(lists).map(Some).map_err(Failure::usage)
}
