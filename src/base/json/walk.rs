//! Reading one level of raw JSON a part at a time, so that millions of parts take no memory.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
};

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// The most that [`members`] returns.
pub(super) const MAX_MEMBERS: usize = 256;

/// Calls `visit` with each member of an object and its key, or with each element of an array.
pub fn walk<'a>(raw: &'a RawValue, visit: impl FnMut(Option<String>, &'a RawValue)) {
    let mut input = serde_json::Deserializer::from_str(raw.get());
    // Raw JSON is valid, so the only error is that a scalar has no parts.
    let _ = input.deserialize_any(PartVisitor { visit });
}

/// Returns the first members of an object whose keys are wanted, and none for any other value. Of
/// a repeated key the last value counts, as it does for a parser.
pub fn members(raw: &RawValue, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<String, &RawValue> {
    let mut members = BTreeMap::new();
    walk(raw, |key, member| {
        if let Some(key) = key
            && is_wanted(&key)
            && (members.len() < MAX_MEMBERS || members.contains_key(&key))
        {
            members.insert(key, member);
        }
    });
    members
}

/// Finds a key that some object has twice, at any depth. A parser would keep only the last.
pub fn repeated_key(raw: &RawValue) -> Option<String> {
    let mut seen = HashSet::new();
    let mut repeated = None;
    walk(raw, |key, part| {
        if repeated.is_none()
            && let Some(key) = key
        {
            repeated = seen.replace(key);
        }
        if repeated.is_none() {
            repeated = repeated_key(part);
        }
    });
    repeated
}

struct PartVisitor<F> {
    visit: F,
}

impl<'a, F: FnMut(Option<String>, &'a RawValue)> Visitor<'a> for PartVisitor<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((key, member)) = members.next_entry()? {
            (self.visit)(Some(key), member);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            (self.visit)(None, element);
        }
        Ok(())
    }
}
