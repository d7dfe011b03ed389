//! Numbers that a `serde_json::Value` would round.
//!
//! A `Value` holds an integer of 64 bits, or a double. JSON that people keep, such as a payload, is
//! best passed on as text. Where it must become a `Value`, it is checked here first.

use serde_json::Value;

use crate::base::{Error, Result, text::one_line};

/// Any double can be written with this many significant digits, and C's `%.17g` writes them all.
const DIGITS_OF_A_DOUBLE: usize = 17;

/// Refuses JSON that holds a number which would lose digits in a `Value`.
pub fn require_exact_numbers(json: &str) -> Result<()> {
    match numbers(json).find(|number| !is_exact(number)) {
        Some(number) => Err(Error::invalid(format!(
            "the number {} has more digits than can be kept here; send it as a string",
            one_line(number, 60)
        ))),
        None => Ok(()),
    }
}

/// Whether `schema` is that of a field which takes any JSON.
pub fn is_any(schema: &Value) -> bool {
    let Some(types) = schema["type"].as_array() else {
        return false;
    };
    ["object", "array", "number"]
        .iter()
        .all(|wanted| types.iter().any(|name| name == wanted))
}

/// Each number in `json`, as it is written.
fn numbers(json: &str) -> impl Iterator<Item = &str> {
    let bytes = json.as_bytes();
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position;
            position += 1;
            match bytes.get(start)? {
                b'"' => position = end_of_string(bytes, position),
                b'-' | b'0'..=b'9' => {
                    while bytes.get(position).is_some_and(is_in_number) {
                        position += 1;
                    }
                    return Some(&json[start..position]);
                }
                _ => {}
            }
        }
    })
}

fn is_in_number(byte: &u8) -> bool {
    byte.is_ascii_digit() || b"+-.eE".contains(byte)
}

/// The position after the quote that closes the string in which `position` lies.
fn end_of_string(bytes: &[u8], mut position: usize) -> usize {
    loop {
        match bytes.get(position) {
            Some(b'"') | None => return position + 1,
            Some(b'\\') => position += 2,
            Some(_) => position += 1,
        }
    }
}

fn is_exact(number: &str) -> bool {
    let is_integer = !number.contains(['.', 'e', 'E']);
    if is_integer && (number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok()) {
        return true;
    }
    let Ok(double) = number.parse::<f64>() else {
        // This is not a number, which is for the parser to say.
        return true;
    };
    let written = significant_digits(number);
    if written == significant_digits(&format!("{double:e}")) {
        return true;
    }
    // A program that had a double may have printed more digits than it needed to.
    let precision = written.len().saturating_sub(1);
    written.len() <= DIGITS_OF_A_DOUBLE
        && written == significant_digits(&format!("{double:.precision$e}"))
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_fit_are_accepted() {
        for json in [
            "18446744073709551615",
            "-9223372036854775808",
            "[0, -0, 0.0, 1.50, 1e300, 93.31137037688033, 1000000000000000000000]",
            "0.10000000000000001",
            r#"{"123456789012345678901234567890": "\" 123456789012345678901234567890"}"#,
        ] {
            assert_eq!(require_exact_numbers(json), Ok(()), "{json}");
        }
    }

    #[test]
    fn numbers_that_would_be_rounded_are_refused() {
        for json in [
            "18446744073709551617",
            r#"{"a\\": [123456789012345678901234567890]}"#,
            "0.123456789012345678901",
            "9007199254740993.0",
            "1e-400",
        ] {
            assert!(require_exact_numbers(json).is_err(), "{json}");
        }
    }
}
