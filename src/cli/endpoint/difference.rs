//! What changed between two JSON values, for people. `edit` and `history` say it the same way.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    access::{Grant, terms::Term},
    cli::out,
    endpoints::Edited,
};

/// Returns a label and a line for each field that differs. A side is null if the thing was made
/// or removed.
pub fn of_record<'a>(before: &'a Value, after: &'a Value) -> Vec<(&'a str, String)> {
    let is_record = |value: &Value| value.is_object() || value.is_null();
    if !is_record(before) || !is_record(after) {
        return vec![("value", of_field("value", before, after))];
    }
    let removed_fields = fields(before).filter(|field| after.get(field).is_none());
    let mut lines = Vec::new();
    for field in fields(after).chain(removed_fields) {
        let old = &before[field];
        let new = &after[field];
        if old == new || (is_unset(field, old) && is_unset(field, new)) {
            continue;
        }
        let line = if before.is_null() {
            describe(field, new)
        } else if after.is_null() {
            format!("was {}", describe(field, old))
        } else {
            of_field(field, old, new)
        };
        lines.push((field, line));
    }
    lines
}

pub fn of_field(field: &str, before: &Value, after: &Value) -> String {
    if let Some(term) = Term::stored_as(field) {
        return out::line(&term.describe_change(before, after));
    }
    let (Value::Array(old), Value::Array(new)) = (before, after) else {
        return format!("{} → {}", plain(before), plain(after));
    };
    let steps = steps(old, new).join(" ");
    if let Some(before) = as_grant(field, before)
        && let Some(after) = as_grant(field, after)
    {
        return format!("{} → {}: {steps}", before.headline(), after.headline());
    }
    if steps.is_empty() {
        let order: Vec<_> = new.iter().map(identity).collect();
        return format!("reordered: {}", order.join(", "));
    }
    steps
}

/// Returns the grant that an endpoint had before an edit.
pub fn grant_before(edited: &Edited) -> Grant {
    let mut changes = edited.changes.iter();
    let changed = changes.find_map(|change| as_grant(&change.field, &change.before));
    changed.unwrap_or(edited.endpoint.terms.verbs)
}

/// Lists a list's items that were added (`+`), changed (`~`) and removed (`-`).
fn steps(old: &[Value], new: &[Value]) -> Vec<String> {
    let mut steps = Vec::new();
    for item in new {
        match old.iter().find(|other| identity(other) == identity(item)) {
            None => steps.push(format!("+{}", plain(item))),
            Some(earlier) if earlier != item => steps.push(format!("~{}", plain(item))),
            Some(_) => {}
        }
    }
    for item in old {
        if !new.iter().any(|other| identity(other) == identity(item)) {
            steps.push(format!("-{}", identity(item)));
        }
    }
    steps
}

fn describe(field: &str, value: &Value) -> String {
    if let Some(term) = Term::stored_as(field) {
        return out::line(&term.describe(value));
    }
    match as_grant(field, value) {
        Some(verbs) if verbs == Grant::standard() => format!("{} (the default grant)", verbs.len()),
        Some(verbs) => format!("{}: {verbs}", verbs.headline()),
        None => plain(value),
    }
}

fn fields(record: &Value) -> impl Iterator<Item = &str> {
    let members = record.as_object().into_iter().flatten();
    members.map(|(field, _)| field.as_str())
}

fn as_grant(field: &str, value: &Value) -> Option<Grant> {
    if field != "verbs" {
        return None;
    }
    Grant::deserialize(value).ok()
}

fn is_unset(field: &str, value: &Value) -> bool {
    match Term::stored_as(field) {
        Some(term) => term.is_unset(value),
        None => value.is_null() || value.as_array().is_some_and(Vec::is_empty),
    }
}

/// What makes an item of a list the same item: a rule's id, or else all of it.
fn identity(item: &Value) -> String {
    plain(item.get("id").unwrap_or(item))
}

fn plain(value: &Value) -> String {
    let text = match value {
        Value::Null => "unset".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    };
    out::line(&text)
}
