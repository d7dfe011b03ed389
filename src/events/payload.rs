//! A body as JSON.
//!
//! A payload stays compact text and is opened one level at a time: as a tree, 25 MiB of small
//! values would take a gigabyte.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::{base::json, node::BodyBudget};

const MOST_KEYS: usize = 256;
const MOST_FORM_FIELDS: usize = 10_000;

#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Payload(Box<RawValue>);

impl Payload {
    /// The JSON value if the body is one; else a form's `payload` field or its fields; else the text.
    pub fn read(body: &[u8], content_type: Option<&str>) -> Self {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(body);
        if malformed {
            return Self::of(&text);
        }
        let is_form = content_type.is_some_and(|kind| {
            kind.to_ascii_lowercase()
                .starts_with("application/x-www-form-urlencoded")
        });
        Self::json(&text)
            .or_else(|| is_form.then(|| Self::form(&text))?)
            .unwrap_or_else(|| Self::of(&text))
    }

    /// For a body that [`Self::read`] has been seen to leave unchanged.
    pub(super) fn checked_before(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok().map(Self)
    }

    fn json(text: &str) -> Option<Self> {
        RawValue::from_string(json::compact(text)?).ok().map(Self)
    }

    /// A repeated field becomes a list.
    fn form(text: &str) -> Option<Self> {
        // curl labels everything a form, so prose and broken JSON arrive as one too.
        text.split_once('=')
            .filter(|(name, _)| !name.contains([' ', '\n', '{', '"']) && !name.starts_with('['))?;
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (n, (name, value)) in url::form_urlencoded::parse(text.as_bytes()).enumerate() {
            if n == MOST_FORM_FIELDS {
                return None;
            }
            fields.entry(name).or_default().push(value);
        }
        let one_or_list = |values: &Vec<Cow<str>>| {
            if let [one] = &values[..] {
                json::value(one)
            } else {
                json::value(values)
            }
        };
        let as_object = || {
            json::text(
                &fields
                    .iter()
                    .map(|(name, values)| (name, one_or_list(values)))
                    .collect::<BTreeMap<_, _>>(),
            )
        };
        fields
            .get("payload")
            .and_then(|inner| Self::json(&inner[0]))
            .or_else(|| Self::json(&as_object()))
    }

    pub fn of(value: &impl Serialize) -> Self {
        Self(to_raw_value(value).expect("payloads have only string keys"))
    }

    pub fn raw(&self) -> &RawValue {
        &self.0
    }

    /// Its length as compact JSON.
    pub fn size(&self) -> usize {
        self.0.get().len()
    }

    /// The top-level keys, when it is an object.
    pub fn keys(&self) -> Vec<String> {
        members(&self.0, |_| true)
            .into_keys()
            .map(|key| crate::base::text::one_line(&key, 128))
            .collect()
    }

    /// The payload as a tree; of a large one, all but its large arrays. Enough for ids and titles.
    pub fn outline(&self) -> Value {
        outline(&self.0, 3)
    }
}

fn outline(raw: &RawValue, levels: usize) -> Value {
    match raw.get().as_bytes()[0] {
        b'{' if raw.get().len() > BodyBudget::SMALL && levels > 0 => {
            let mut budget = 8 * BodyBudget::SMALL;
            let affordable = members(raw, |_| true).into_iter().filter(|(_, member)| {
                budget
                    .checked_sub(member.get().len().min(BodyBudget::SMALL))
                    .map(|left| budget = left)
                    .is_some()
            });
            affordable
                .map(|(key, member)| (key, outline(member, levels - 1)))
                .collect()
        }
        b'{' | b'[' if raw.get().len() > BodyBudget::SMALL => Value::Null,
        _ => serde_json::from_str(raw.get()).unwrap_or_default(),
    }
}

/// The first of an object's members that are `wanted`; none for any other value.
pub(super) fn members(
    raw: &RawValue,
    wanted: impl Fn(&str) -> bool,
) -> BTreeMap<String, &RawValue> {
    let mut members = BTreeMap::new();
    json::walk(raw, |key, member| {
        if let Some(key) = key
            .filter(|key| wanted(key) && (members.len() < MOST_KEYS || members.contains_key(key)))
        {
            members.insert(key, member);
        }
    });
    members
}

/// Through a tree, because raw JSON cannot be read out of a flattened struct.
impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Value::deserialize(input).map(|value| Self::of(&value))
    }
}

impl JsonSchema for Payload {
    fn schema_name() -> Cow<'static, str> {
        "Payload".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json::any(generator)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_body_is_json_else_a_form_else_text() {
        let form = Some("application/x-www-form-urlencoded; charset=utf-8");
        let crowded = "a=1&".repeat(MOST_FORM_FIELDS + 1);
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        for (body, content_type, expected) in [
            (
                &b"\xef\xbb\xbf{ \"n\": 18446744073709551615 }\r\n"[..],
                Some("text/plain"),
                json!({"n": u64::MAX}),
            ),
            (b"{\"a\":\"b=c\"}", form, json!({"a": "b=c"})),
            (b"payload=%7B%22a%22%3A1%7D", form, json!({"a": 1})),
            (
                b"text=hello+there&n=1",
                form,
                json!({"n": "1", "text": "hello there"}),
            ),
            (b"tag=a&tag=b", form, json!({"tag": ["a", "b"]})),
            (
                b"95% full on db+1, see /d?x=1",
                form,
                json!("95% full on db+1, see /d?x=1"),
            ),
            (
                b"$serde_json::private::RawValue=1",
                form,
                json!("$serde_json::private::RawValue=1"),
            ),
            (b"\"\\ud800\"", None, json!("\"\\ud800\"")),
            (b"\"\xff\"", None, json!("\"\u{fffd}\"")),
            (crowded.as_bytes(), form, json!(crowded)),
            (b"", None, json!("")),
            (nested(65).as_bytes(), None, json!(nested(65))),
            (
                nested(64).as_bytes(),
                None,
                serde_json::from_str(&nested(64)).unwrap(),
            ),
        ] {
            assert_eq!(Payload::read(body, content_type).outline(), expected);
        }
    }

    #[test]
    fn the_outline_of_a_large_payload_keeps_all_but_its_large_arrays() {
        let payload =
            Payload::of(&json!({"a": vec![0; 200_000], "issue": {"title": "t", "labels": ["x"]}}));
        assert_eq!(
            payload.outline(),
            json!({"a": null, "issue": {"title": "t", "labels": ["x"]}})
        );
    }
}
