//! One level of raw JSON, a part at a time, so that millions of parts take no memory.

use std::{collections::HashSet, fmt};

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Shows `visit` each member of an object with its key, or each element of an array without one.
pub fn walk<'a>(raw: &'a RawValue, visit: impl FnMut(Option<String>, &'a RawValue)) {
    // The only error is that of a value which has no parts.
    let _ = serde_json::Deserializer::from_str(raw.get()).deserialize_any(Parts(visit));
}

/// A key that some object has twice, at any depth. A parser keeps only the last.
pub fn repeated_key(raw: &RawValue) -> Option<String> {
    let (mut seen, mut repeated) = (HashSet::new(), None);
    walk(raw, |key, part| {
        repeated = repeated
            .take()
            .or(key.filter(|key| !seen.insert(key.clone())))
            .or_else(|| repeated_key(part));
    });
    repeated
}

struct Parts<F>(F);

impl<'a, F: FnMut(Option<String>, &'a RawValue)> Visitor<'a> for Parts<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((key, member)) = members.next_entry()? {
            self.0(Some(key), member);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            self.0(None, element);
        }
        Ok(())
    }
}
