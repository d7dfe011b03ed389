//! Flags that take `JSON`, `@FILE` or `@-`.

use serde_json::{Value, value::RawValue};

use crate::{
    base::json,
    cli::{Failure, Outcome, input},
};

/// The flag's JSON as it was written, so that no number in it is rounded.
pub fn as_written(flag: &str, value: Option<String>) -> Outcome<Option<Box<RawValue>>> {
    let Some(value) = value else {
        return Ok(None);
    };
    let text = match value.strip_prefix('@') {
        Some(path) => input::read_text(path.as_ref())?,
        None => value,
    };
    let json = serde_json::from_str(&text).map_err(|error| not_json(flag, &error))?;
    Ok(Some(json))
}

/// The flag's JSON as a tree. A number that a tree would round is refused.
pub fn as_tree(flag: &str, value: Option<String>) -> Outcome<Option<Value>> {
    let Some(written) = as_written(flag, value)? else {
        return Ok(None);
    };
    json::require_exact_numbers(written.get())
        .map_err(|error| Failure::Usage(format!("{flag}: {}", error.message())))?;
    let tree = serde_json::from_str(written.get()).map_err(|error| not_json(flag, &error))?;
    Ok(Some(tree))
}

fn not_json(flag: &str, error: &serde_json::Error) -> Failure {
    Failure::Usage(format!(
        "{flag} is not JSON: {error}; give JSON, @FILE or @-"
    ))
}
