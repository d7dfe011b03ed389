//! Picking parts of a payload by dotted paths, such as `commits[].id`. Nesting is kept.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Payload, payload::members};
use crate::base::{
    Error, Result, json,
    text::{entries, quoted},
};

const MOST_PATHS: usize = 64;
const LONGEST_PATH: usize = 256;

/// A set of paths, merged into a tree.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields {
    whole: bool,
    keys: BTreeMap<String, Fields>,
    each: Option<Box<Fields>>,
}

impl Fields {
    /// `None` when no path is named.
    pub fn parse(paths: &[String]) -> Result<Option<Self>> {
        let mut root = Self::default();
        for (n, path) in entries(paths).enumerate() {
            if n == MOST_PATHS || path.len() > LONGEST_PATH {
                return Err(Error::invalid(format!(
                    "payload_fields takes up to {MOST_PATHS} paths of {LONGEST_PATH} bytes"
                )));
            }
            root.add(path).ok_or_else(|| {
                Error::invalid(format!(
                    "payload_fields: {} is not a path; write it like issue.title or commits[].id",
                    quoted(path)
                ))
            })?;
        }
        Ok(Some(root).filter(|root| *root != Self::default()))
    }

    fn add(&mut self, path: &str) -> Option<()> {
        let mut at = self;
        for step in path.strip_prefix('.').unwrap_or(path).split('.') {
            let key = step.trim_end_matches("[]");
            if step.is_empty() || key.contains(['[', ']']) {
                return None;
            }
            if !key.is_empty() {
                at = at.keys.entry(key.into()).or_default();
            }
            for _ in 0..(step.len() - key.len()) / 2 {
                at = at.each.get_or_insert_default();
            }
        }
        at.whole = true;
        Some(())
    }

    /// `None` when no path hits.
    pub fn select(&self, payload: &Payload) -> Option<Payload> {
        self.pick(payload.raw())
            .and_then(|text| RawValue::from_string(text).ok())
            .map(|raw| Payload::of(&raw))
    }

    fn pick(&self, raw: &RawValue) -> Option<String> {
        if self.whole {
            return Some(raw.get().into());
        }
        if let Some(each) = self.each.as_ref().filter(|_| raw.get().starts_with('[')) {
            let (mut picked, mut hit) = (String::new(), false);
            json::walk(raw, |_, element| {
                let part = each.pick(element);
                hit |= part.is_some();
                picked.push_str(if picked.is_empty() { "" } else { "," });
                // An element that lacks the path keeps its place.
                picked.push_str(part.as_deref().unwrap_or("{}"));
            });
            return (hit || picked.is_empty()).then(|| format!("[{picked}]"));
        }
        let members = members(raw, |key| self.keys.contains_key(key));
        let pick = |(key, fields): (&String, &Self)| {
            Some(format!(
                "{}:{}",
                json::text(key),
                fields.pick(members.get(key)?)?
            ))
        };
        let picked: Vec<_> = self.keys.iter().filter_map(pick).collect();
        (!picked.is_empty()).then(|| format!("{{{}}}", picked.join(",")))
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
                .map(|hit| hit.outline())
        };
        assert_eq!(
            select("a.c, .list[].id,missing"),
            Some(json!({"a": {"c": null}, "list": [{"id": 1}, {}]}))
        );
        assert_eq!(select("a.b,a"), Some(json!({"a": {"b": 1, "c": null}})));
        assert_eq!(select("none[].id"), Some(json!({"none": []})));
        assert_eq!(select("a.b.c,list.id,a[]"), None);
        assert!(
            ["a..b", "a[0]", "a[", "."]
                .iter()
                .all(|path| Fields::parse(&[path.to_string()]).is_err())
        );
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
