//! Picking parts of a payload by dotted paths, such as `commits[].id`. Nesting is kept.
//!
//! The paths are merged into a tree, which then guides one pass over the payload's text. So picking
//! takes time in proportion to the payload, however many paths there are and however deep they go.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::payload::Payload;
use crate::base::{
    Error, Result, json,
    text::{entries, quoted},
};

const MAX_PATHS: usize = 64;
const MAX_PATH_BYTES: usize = 256;

/// What to pick from one value.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields {
    /// A path ends here, so the whole value is picked.
    is_whole: bool,
    /// What to pick from the members of an object.
    members: BTreeMap<String, Fields>,
    /// What to pick from each element of an array.
    elements: Option<Box<Fields>>,
}

impl Fields {
    /// Returns `None` when no path is named.
    pub fn parse(paths: &[String]) -> Result<Option<Self>> {
        let mut root = None;
        for (index, path) in entries(paths).enumerate() {
            if index == MAX_PATHS || path.len() > MAX_PATH_BYTES {
                let limit = format!("up to {MAX_PATHS} paths of {MAX_PATH_BYTES} bytes");
                let error = Error::invalid(format!("payload_fields takes {limit}"));
                return Err(error.on_page(format!("a todo can show {limit}")));
            }
            root.get_or_insert_with(Self::default).add(path)?;
        }
        Ok(root)
    }

    fn add(&mut self, path: &str) -> Result<()> {
        let mut node = self;
        for step in path.strip_prefix('.').unwrap_or(path).split('.') {
            let key = step.trim_end_matches("[]");
            if step.is_empty() || key.contains(['[', ']']) {
                let cause = format!(
                    "{} is not a path; write it like issue.title or commits[].id",
                    quoted(path)
                );
                return Err(Error::invalid(cause).in_field("payload_fields"));
            }
            if !key.is_empty() {
                node = node.members.entry(key.into()).or_default();
            }
            for _ in step.matches("[]") {
                node = node.elements.get_or_insert_default();
            }
        }
        node.is_whole = true;
        Ok(())
    }

    /// Returns `None` when no path leads to anything.
    pub fn select(&self, payload: &Payload) -> Option<Payload> {
        let mut input = serde_json::Deserializer::from_str(payload.raw().get());
        let picked = Picker(self).deserialize(&mut input).ok()??;
        Some(Payload::from_compact(picked))
    }
}

/// Reads one value, and yields the JSON that these fields pick from it, if any.
struct Picker<'a>(&'a Fields);

type Picked<E> = std::result::Result<Option<String>, E>;

impl<'de> DeserializeSeed<'de> for Picker<'_> {
    type Value = Option<String>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Picked<D::Error> {
        if self.0.is_whole {
            let whole = <&RawValue>::deserialize(input)?;
            return Ok(Some(whole.get().into()));
        }
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Picker<'_> {
    type Value = Option<String>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Picked<A::Error> {
        let mut picked = BTreeMap::new();
        while let Some(key) = object.next_key::<String>()? {
            let Some(fields) = self.0.members.get(&key) else {
                object.next_value::<IgnoredAny>()?;
                continue;
            };
            // Of a repeated key the last value counts, as it does for rules.
            match object.next_value_seed(Picker(fields))? {
                Some(part) => picked.insert(key, part),
                None => picked.remove(&key),
            };
        }
        if picked.is_empty() {
            return Ok(None);
        }
        let members: Vec<_> = picked
            .into_iter()
            .map(|(key, part)| format!("{}:{part}", json::text(&key)))
            .collect();
        Ok(Some(format!("{{{}}}", members.join(","))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Picked<A::Error> {
        let Some(fields) = &self.0.elements else {
            IgnoredAny.visit_seq(array)?;
            return Ok(None);
        };
        let mut picked = String::new();
        let mut has_hit = false;
        while let Some(part) = array.next_element_seed(Picker(fields))? {
            has_hit |= part.is_some();
            if !picked.is_empty() {
                picked.push(',');
            }
            // An element that lacks the path keeps its place.
            picked.push_str(part.as_deref().unwrap_or("{}"));
        }
        let is_empty_array = picked.is_empty();
        if has_hit || is_empty_array {
            return Ok(Some(format!("[{picked}]")));
        }
        Ok(None)
    }

    // No path leads into a scalar.

    fn visit_unit<E>(self) -> Picked<E> {
        Ok(None)
    }

    fn visit_bool<E>(self, _: bool) -> Picked<E> {
        Ok(None)
    }

    fn visit_i64<E>(self, _: i64) -> Picked<E> {
        Ok(None)
    }

    fn visit_u64<E>(self, _: u64) -> Picked<E> {
        Ok(None)
    }

    fn visit_f64<E>(self, _: f64) -> Picked<E> {
        Ok(None)
    }

    fn visit_str<E>(self, _: &str) -> Picked<E> {
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_keep_their_nesting() {
        let payload = Payload::of(
            &json!({"a": {"b": 1, "c": null}, "list": [{"id": 1, "x": 2}, {"x": 3}], "none": []}),
        );
        let select = |paths: &str| {
            Fields::parse(&[paths.into()])
                .unwrap()
                .unwrap()
                .select(&payload)
                .map(|hit| json::value(&hit))
        };
        assert_eq!(
            select("a.c, .list[].id,missing"),
            Some(json!({"a": {"c": null}, "list": [{"id": 1}, {}]}))
        );
        assert_eq!(select("a.b,a"), Some(json!({"a": {"b": 1, "c": null}})));
        assert_eq!(select("none[].id"), Some(json!({"none": []})));
        assert_eq!(select("a.b.c,list.id,a[]"), None);
        for malformed in ["a..b", "a[0]", "a[", "."] {
            assert!(Fields::parse(&[malformed.into()]).is_err(), "{malformed}");
        }
    }

    #[test]
    fn any_paths_are_refused_or_select_json_that_they_select_again() {
        let payload = Payload::of(
            &json!({"a": {"a": [[1], {"é": 2}], "\"": null}, "é": [{"a": [], "é": {}}, 3]}),
        );
        crate::base::for_all(r#"(a|é|"|\.|\.|\[\]|\[|,| ){0,12}"#, |paths| {
            if let Ok(Some(fields)) = Fields::parse(&[paths])
                && let Some(picked) = fields.select(&payload)
            {
                assert!(picked.outline().is_object());
                assert_eq!(
                    fields.select(&picked).map(|again| again.outline()),
                    Some(picked.outline())
                );
            }
        });
    }
}
