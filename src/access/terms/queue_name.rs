//! The names that a queue may have.

use crate::base::{Error, Result, text::quoted};

/// Returns the trimmed name, if a queue may have it.
pub fn queue_name(written: &str) -> Result<String> {
    let name = written.trim();
    if name.eq_ignore_ascii_case("quarantine") {
        return Err(Error::invalid(
            "the queue name quarantine is reserved for held deliveries; choose another",
        ));
    }
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:".contains(c);
    if !(1..=64).contains(&name.len()) || !name.chars().all(is_allowed) {
        return Err(Error::invalid(format!(
            "{} is not a queue name; use 1 to 64 letters, digits and ._-/:",
            quoted(name)
        )));
    }
    Ok(name.into())
}
