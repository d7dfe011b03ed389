//! The kinds of value that a term can have: their schemas and bounds, and how people write them.

use serde_json::{Value, json};
use strum::VariantArray;

use super::forge::{label_pattern, path_pattern};
use crate::{
    base::{
        Error, Result, Span,
        text::{entries, quoted},
    },
    sources::Source,
};

const LONGEST_WINDOW: Span = Span::days(366);

/// The lists and `Lifetime` need more than bounds, and `endpoints::changes` has a check for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// On or off, stored as a `bool`.
    Switch,
    /// A whole number.
    Count { least: i64, most: i64 },
    /// A duration, which the API takes in seconds.
    Seconds { least: Span, most: Span },
    /// So many of `unit` in a window of time. It is written `100/1d`, and the API takes it as
    /// `{UNIT: 100, "window_seconds": 86400}`.
    Rate { unit: &'static str, most: i64 },
    /// One of a few words. `placeholder` stands for it in `--help`.
    Choice {
        words: &'static [&'static str],
        placeholder: &'static str,
    },
    /// A list of some of a few words.
    Choices { words: &'static [&'static str] },
    /// A list of labels' names, and of patterns with `*`.
    Labels { most: usize },
    /// A list of gitignore patterns.
    Paths { most: usize },
    /// A duration from now, stored as the time at which it ends.
    Lifetime,
    /// A list of sources.
    Sources,
    /// A list of URLs that the server may call.
    Urls { most: usize },
    /// A list of the owner's active endpoints, stored as slugs.
    Endpoints { most: usize },
}

impl Format {
    pub fn is_list(self) -> bool {
        matches!(
            self,
            Self::Choices { .. }
                | Self::Labels { .. }
                | Self::Paths { .. }
                | Self::Sources
                | Self::Urls { .. }
                | Self::Endpoints { .. }
        )
    }

    /// Checks one entry of a list of choices, labels or paths, and returns it as it is stored.
    pub fn entry(self, written: &str) -> Result<&str> {
        match self {
            Self::Choices { words } => choose(words, written.trim()),
            Self::Labels { .. } => label_pattern(written),
            Self::Paths { .. } => path_pattern(written),
            _ => Ok(written),
        }
    }

    /// The words to choose from, or none if the value is typed freely.
    pub fn choices(self) -> &'static [&'static str] {
        match self {
            Self::Switch => &["yes", "no"],
            Self::Choice { words, .. } => words,
            _ => &[],
        }
    }

    /// The words that a list's entries are chosen from, or none if they are typed freely.
    pub fn entry_choices(self) -> Vec<String> {
        match self {
            Self::Choices { words } => words.iter().map(ToString::to_string).collect(),
            Self::Sources => Source::VARIANTS.iter().map(ToString::to_string).collect(),
            _ => Vec::new(),
        }
    }

    /// What stands for the value in `--help`.
    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Switch => "yes|no",
            Self::Count { .. } => "N",
            Self::Seconds { .. } | Self::Lifetime => "DURATION",
            Self::Rate { .. } => "N/DURATION",
            Self::Choice { placeholder, .. } => placeholder,
            Self::Choices { .. } | Self::Labels { .. } | Self::Paths { .. } | Self::Sources => {
                "LIST"
            }
            Self::Urls { .. } => "URL",
            Self::Endpoints { .. } => "REF",
        }
    }

    /// The JSON schema of the value in a request.
    pub fn schema(self) -> Value {
        match self {
            Self::Switch => json!({"type": ["boolean", "null"]}),
            Self::Count { .. } | Self::Seconds { .. } => {
                json!({"type": ["integer", "null"], "format": "int64"})
            }
            Self::Rate { unit, .. } => {
                let integer = json!({"type": "integer", "format": "int64"});
                json!({
                    "type": ["object", "null"],
                    "properties": {unit: integer, "window_seconds": integer},
                    "required": [unit, "window_seconds"],
                })
            }
            Self::Choice { words, .. } => {
                let mut values: Vec<Value> = words.iter().copied().map(Value::from).collect();
                values.push(Value::Null);
                json!({"type": ["string", "null"], "enum": values})
            }
            Self::Lifetime => json!({"type": ["string", "null"]}),
            Self::Choices { .. }
            | Self::Labels { .. }
            | Self::Paths { .. }
            | Self::Sources
            | Self::Urls { .. }
            | Self::Endpoints { .. } => {
                json!({"type": ["array", "null"], "items": {"type": "string"}})
            }
        }
    }

    /// Reads trimmed text. Only a list takes more than one piece.
    pub(super) fn parse(self, pieces: &[&str]) -> Result<Value> {
        let text = pieces.last().copied().unwrap_or_default();
        match self {
            Self::Switch => parse_switch(text),
            Self::Count { .. } => Ok(parse_count(text)?.into()),
            Self::Seconds { .. } => Ok(text.parse::<Span>()?.0.into()),
            Self::Rate { unit, .. } => parse_rate(unit, text),
            Self::Choice { words, .. } => Ok(choose(words, text)?.into()),
            Self::Lifetime => Ok(text.parse::<Span>()?.to_string().into()),
            Self::Sources => Ok(list_without_none(entries(pieces))),
            // A URL may hold a comma, so each piece is one URL.
            Self::Urls { .. } => Ok(list_without_none(pieces.iter().copied())),
            Self::Endpoints { .. } => Ok(list_without_none(entries_and_blanks(pieces).into_iter())),
            Self::Choices { .. } | Self::Labels { .. } | Self::Paths { .. } => {
                let written = entries_and_blanks(pieces).into_iter();
                written.map(|entry| self.entry(entry)).collect()
            }
        }
    }

    /// Refuses text in which a duration has no unit. Only people are held to this, and no program.
    pub fn require_unit(self, text: &str) -> Result<()> {
        match (self, text.split_once('/')) {
            (Self::Seconds { .. } | Self::Lifetime, _) => Span::require_unit(text),
            (Self::Rate { .. }, Some((_, window))) => Span::require_unit(window),
            _ => Ok(()),
        }
    }

    pub(super) fn check_bounds(self, value: &Value) -> Result<()> {
        match self {
            Self::Count { least, most } => require_within(value, least, most),
            Self::Seconds { least, most } => require_span_within(value, least, most),
            Self::Rate { unit, most } => {
                require_within(&value[unit], 1, most).map_err(|error| error.in_field(unit))?;
                require_span_within(&value["window_seconds"], Span(1), LONGEST_WINDOW)
                    .map_err(|error| error.in_field("window_seconds"))
            }
            _ => Ok(()),
        }
    }

    /// Writes a stored value as a person would. It takes any JSON, since history is never migrated.
    pub(super) fn write(self, value: &Value) -> String {
        match (self, value) {
            (Self::Seconds { .. }, _) => write_seconds(value),
            (Self::Rate { unit, .. }, _) => {
                format!(
                    "{}/{}",
                    value[unit],
                    write_seconds(&value["window_seconds"])
                )
            }
            (_, Value::Bool(true)) => "yes".into(),
            (_, Value::Bool(false)) => "no".into(),
            (_, Value::String(text)) => text.clone(),
            (_, Value::Array(items)) if items.is_empty() => "none".into(),
            (_, Value::Array(items)) => {
                let items: Vec<_> = items.iter().map(|item| self.write(item)).collect();
                items.join(", ")
            }
            _ => value.to_string(),
        }
    }
}

fn parse_switch(text: &str) -> Result<Value> {
    let word = choose(&["yes", "no", "true", "false"], text)?;
    Ok(matches!(word, "yes" | "true").into())
}

fn parse_count(text: &str) -> Result<i64> {
    text.parse()
        .map_err(|_| Error::invalid(format!("write a whole number, not {}", quoted(text))))
}

fn parse_rate(unit: &str, text: &str) -> Result<Value> {
    let malformed = || Error::invalid(format!("write {unit}/duration, such as 100/1d, or none"));
    let (amount, window) = text.split_once('/').ok_or_else(malformed)?;
    let amount: i64 = amount.trim().parse().map_err(|_| malformed())?;
    let window = window.trim();
    let window: Span = if window.starts_with(char::is_alphabetic) {
        // As in `100/d`.
        format!("1{window}").parse()?
    } else {
        window.parse()?
    };
    Ok(json!({unit: amount, "window_seconds": window.0}))
}

fn choose(words: &[&'static str], text: &str) -> Result<&'static str> {
    match words.iter().find(|word| word.eq_ignore_ascii_case(text)) {
        Some(word) => Ok(word),
        None => Err(Error::invalid(format!(
            "write one of {}, not {}",
            words.join(", "),
            quoted(text)
        ))),
    }
}

/// Splits each piece at its commas. A blank piece stays, to be refused: it is more likely an unset
/// variable than a wish to empty the list.
fn entries_and_blanks<'a>(pieces: &'a [&'a str]) -> Vec<&'a str> {
    let mut all = Vec::new();
    for piece in pieces {
        let count_before = all.len();
        all.extend(entries(std::slice::from_ref(piece)));
        if all.len() == count_before {
            all.push(piece);
        }
    }
    all
}

fn list_without_none<'a>(items: impl Iterator<Item = &'a str>) -> Value {
    items
        .filter(|item| !item.eq_ignore_ascii_case("none"))
        .collect()
}

fn require_within(value: &Value, least: i64, most: i64) -> Result<()> {
    match value.as_i64() {
        Some(number) if (least..=most).contains(&number) => Ok(()),
        _ => Err(Error::invalid(format!(
            "must be from {least} to {most}, not {value}"
        ))),
    }
}

/// The API takes a span in seconds, and a form takes it with its unit.
fn require_span_within(seconds: &Value, least: Span, most: Span) -> Result<()> {
    require_within(seconds, least.0, most.0)
        .map_err(|error| error.on_page(format!("must be from {least} to {most}")))
}

fn write_seconds(value: &Value) -> String {
    match value.as_i64() {
        Some(seconds) => Span(seconds).to_string(),
        None => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_reads_yes_and_no_and_nothing_vague() {
        assert_eq!(Format::Switch.parse(&["YES"]).unwrap(), true);
        assert_eq!(Format::Switch.parse(&["false"]).unwrap(), false);
        assert!(Format::Switch.parse(&["maybe"]).is_err());
    }

    #[test]
    fn a_bare_number_lacks_a_unit_only_where_it_is_a_duration() {
        let rate = Format::Rate {
            unit: "claims",
            most: 10,
        };
        assert!(Format::Lifetime.require_unit(" 7 ").is_err());
        assert!(rate.require_unit("5/1").is_err());
        assert!(Format::Lifetime.require_unit("7s").is_ok());
        assert!(rate.require_unit("5/d").is_ok());
        assert!(Format::Labels { most: 1 }.require_unit("7").is_ok());
    }

    #[test]
    fn a_rate_may_leave_out_a_window_of_one() {
        let rate = Format::Rate {
            unit: "tokens",
            most: 10,
        };
        let hourly = json!({"tokens": 5, "window_seconds": 3600});
        assert_eq!(rate.parse(&["5 / h"]).unwrap(), hourly);
        assert!(rate.parse(&["5"]).is_err());
    }
}
