//! The part of this process's environment that a command may have.

use std::ffi::OsString;

use regex::Regex;

/// A shorter value would be found in other variables by chance.
const SHORTEST_SECRET: usize = 8;

/// Every variable but Switchboard's own, and any other that holds a credential or one of `secrets`.
pub fn without_secrets(secrets: &[String]) -> Vec<(OsString, OsString)> {
    let credential = Regex::new("sb[a-z]_[0-9a-f]{64}").expect("the pattern is valid");
    let mut kept = Vec::new();
    for (name, value) in std::env::vars_os() {
        let text = value.to_string_lossy();
        let is_ours = name.as_encoded_bytes().starts_with(b"SWITCHBOARD_");
        let holds_secret = secrets
            .iter()
            .any(|secret| secret.len() >= SHORTEST_SECRET && text.contains(secret));
        if !is_ours && !holds_secret && !credential.is_match(&text) {
            kept.push((name, value));
        }
    }
    kept
}
