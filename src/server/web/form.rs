//! Parsing what a person typed into a field. `label` is what the form calls the field.

use serde_json::value::RawValue;

use crate::base::{
    Error, Result, Span,
    text::{entries, quoted},
};

/// Splits a field into its entries, which commas or line breaks separate.
pub fn list(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    entries(&lines).map(String::from).collect()
}

/// Checks that a field holds JSON, unless it is blank.
pub fn json(label: &str, text: &str) -> Result<Option<Box<RawValue>>> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    match RawValue::from_string(text.into()) {
        Ok(json) => Ok(Some(json)),
        Err(cause) => Err(Error::invalid(format!("{label} is not JSON: {cause}"))),
    }
}

/// Parses a whole number, unless the field is empty.
pub fn number(label: &str, text: &str) -> Result<Option<i64>> {
    if text.is_empty() {
        return Ok(None);
    }
    match text.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(Error::invalid(format!(
            "{label} must be a whole number, not {}",
            quoted(text)
        ))),
    }
}

/// Parses a span such as `5m` into seconds, unless the field is empty.
pub fn seconds(label: &str, text: &str) -> Result<Option<i64>> {
    if text.is_empty() {
        return Ok(None);
    }
    match Span::require_unit(text).and_then(|()| text.parse()) {
        Ok(Span(seconds)) => Ok(Some(seconds)),
        Err(error) => Err(error.in_field(label)),
    }
}
