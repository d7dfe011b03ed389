//! What changed between two JSON values, for people. `edit` and `history` say it the same way.

use serde::Deserialize;
use serde_json::Value;

use crate::{access::Grant, cli::out};

/// A label and a line for each field that differs.
pub fn fields<'a>(before: &'a Value, after: &'a Value) -> Vec<(&'a str, String)> {
    let is_record = |value: &Value| value.is_object() || value.is_null();
    if !is_record(before) || !is_record(after) {
        return vec![("value", of("value", before, after))];
    }
    let keys = |value: &'a Value| {
        value
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
    };
    let line = |field: &'a String| {
        let (old, new) = (&before[field], &after[field]);
        let line = match (before, after) {
            (Value::Null, _) => state(field, new),
            (_, Value::Null) => format!("was {}", state(field, old)),
            _ => of(field, old, new),
        };
        (&**field, line)
    };
    let all = keys(after).chain(keys(before).filter(|field| after.get(field).is_none()));
    all.filter(|field| {
        before[field] != after[field] && !(is_blank(&before[field]) && is_blank(&after[field]))
    })
    .map(line)
    .collect()
}

/// One field's change.
pub fn of(field: &str, before: &Value, after: &Value) -> String {
    let (Value::Array(old), Value::Array(new)) = (before, after) else {
        return format!("{} → {}", plain(before), plain(after));
    };
    let find =
        |list: &[Value], item: &Value| list.iter().position(|other| name(other) == name(item));
    let arrived = new.iter().filter_map(|item| match find(old, item) {
        None => Some(format!("+{}", plain(item))),
        Some(at) => (old[at] != *item).then(|| format!("~{}", plain(item))),
    });
    let left = old
        .iter()
        .filter(|item| find(new, item).is_none())
        .map(|item| format!("-{}", name(item)));
    let steps = arrived.chain(left).collect::<Vec<_>>().join(" ");
    match grant(field, before).zip(grant(field, after)) {
        Some((before, after)) => format!("{} → {}: {steps}", before.headline(), after.headline()),
        None if steps.is_empty() => format!(
            "reordered: {}",
            new.iter().map(name).collect::<Vec<_>>().join(", ")
        ),
        None => steps,
    }
}

pub fn grant(field: &str, value: &Value) -> Option<Grant> {
    Grant::deserialize(value).ok().filter(|_| field == "verbs")
}

fn state(field: &str, value: &Value) -> String {
    match grant(field, value) {
        Some(verbs) if verbs == Grant::standard() => format!("{} (the default grant)", verbs.len()),
        Some(verbs) => format!("{}: {verbs}", verbs.headline()),
        None => plain(value),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

/// What makes an item of a list the same item: a rule's id, or else all of it.
fn name(item: &Value) -> String {
    plain(item.get("id").unwrap_or(item))
}

fn plain(value: &Value) -> String {
    out::line(&match value {
        Value::Null => "unset".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    })
}
