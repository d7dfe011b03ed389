//! Parts of titles that read the same for every forge.

use serde_json::Value;

use crate::sources::delivery::Lookup;

/// Writes `Issue #7`, or only the noun if the number is not known.
pub fn numbered(noun: &str, sign: char, number: Option<i64>) -> String {
    match number {
        Some(number) => format!("{noun} {sign}{number}"),
        None => noun.into(),
    }
}

/// Says what a push did. Every forge gives the ref, and a commit id of zeros once the ref is gone.
pub fn push(payload: &Value) -> Option<String> {
    let reference = payload.text("/ref")?;
    let new_commit = payload.text("/after");
    let is_deleted = new_commit.is_some_and(|id| id.bytes().all(|digit| digit == b'0'));

    if let Some(tag) = reference.strip_prefix("refs/tags/") {
        let verb = if is_deleted { "deleted" } else { "pushed" };
        return Some(format!("Tag {tag} {verb}"));
    }
    let branch = reference.strip_prefix("refs/heads/").unwrap_or(reference);
    if is_deleted {
        Some(format!("Branch {branch} deleted"))
    } else if payload["forced"] == true {
        Some(format!("Force push to {branch}"))
    } else {
        Some(format!("Push to {branch}"))
    }
}

/// Returns the first line of a commit's message.
pub fn commit_summary(commit: &Value) -> Option<&str> {
    commit.text("/message")?.lines().next()
}
