//! A tree of bounded size, made from JSON of any size.

use std::{collections::BTreeSet, ops::Deref};

use serde_json::{Map, Value, value::RawValue};

use super::walk::{MAX_MEMBERS, members, walk};

/// An array or an object that is longer than this is never parsed whole.
const MAX_PARSED_BYTES: usize = 256 << 10;
/// How much is kept of an object that is too long to parse whole.
const MAX_KEPT_BYTES: usize = 8 * MAX_PARSED_BYTES;
/// How many levels of long objects are opened.
const MAX_LEVELS: usize = 3;

/// A value as a tree, with its long arrays replaced by null. It is enough for ids and titles, and
/// it knows where something was left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outline {
    tree: Value,
    /// The top-level keys under which something was left out.
    incomplete_keys: BTreeSet<String>,
    /// Something was left out that is under none of those keys.
    has_other_gaps: bool,
}

impl Outline {
    pub fn of(raw: &RawValue) -> Self {
        outline(raw, MAX_LEVELS)
    }

    /// Whether all that was left out lies under these top-level keys.
    pub fn is_complete_apart_from(&self, keys: &[&str]) -> bool {
        let is_excused = |key: &String| keys.contains(&key.as_str());
        !self.has_other_gaps && self.incomplete_keys.iter().all(is_excused)
    }
}

fn outline(raw: &RawValue, levels: usize) -> Outline {
    let text = raw.get();
    if text.len() <= MAX_PARSED_BYTES || !text.starts_with(['{', '[']) {
        let tree: Value = serde_json::from_str(text).unwrap_or_default();
        return tree.into();
    }
    if text.starts_with('{') && levels > 0 {
        return outline_long_object(raw, levels);
    }
    Outline {
        has_other_gaps: true,
        ..Outline::default()
    }
}

fn outline_long_object(raw: &RawValue, levels: usize) -> Outline {
    let members = members(raw, |_| true);
    let has_other_gaps = members.len() == MAX_MEMBERS && count_parts(raw) > MAX_MEMBERS;

    let mut kept = Map::new();
    let mut incomplete_keys = BTreeSet::new();
    let mut bytes_left = MAX_KEPT_BYTES;
    for (key, member) in members {
        let cost = member.get().len().min(MAX_PARSED_BYTES);
        if cost > bytes_left {
            incomplete_keys.insert(key);
            continue;
        }
        bytes_left -= cost;
        let part = outline(member, levels - 1);
        if !part.is_complete_apart_from(&[]) {
            incomplete_keys.insert(key.clone());
        }
        kept.insert(key, part.tree);
    }
    Outline {
        tree: kept.into(),
        incomplete_keys,
        has_other_gaps,
    }
}

fn count_parts(raw: &RawValue) -> usize {
    let mut count = 0;
    walk(raw, |_, _| count += 1);
    count
}

impl From<Value> for Outline {
    fn from(tree: Value) -> Self {
        Self {
            tree,
            ..Self::default()
        }
    }
}

impl Deref for Outline {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.tree
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{json, value::to_raw_value};

    use super::*;

    #[test]
    fn long_arrays_are_left_out_and_the_outline_knows_where() {
        let value = json!({"thread": {"comments": vec![0; 200_000], "id": 1}, "labels": ["x"]});
        let outline = Outline::of(&to_raw_value(&value).unwrap());
        assert_eq!(
            *outline,
            json!({"thread": {"comments": null, "id": 1}, "labels": ["x"]})
        );
        assert!(outline.is_complete_apart_from(&["thread"]));
        assert!(!outline.is_complete_apart_from(&["labels"]));
    }

    #[test]
    fn an_object_with_too_many_members_is_incomplete() {
        let members = (0..=MAX_MEMBERS).map(|index| (index.to_string(), "x".repeat(2000)));
        let outline = Outline::of(&to_raw_value(&Value::from_iter(members)).unwrap());
        assert!(!outline.is_complete_apart_from(&[]));
    }
}
