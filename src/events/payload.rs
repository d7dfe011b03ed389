//! A body as JSON.
//!
//! A payload stays compact text and is opened one level at a time: as a tree, 25 MiB of small
//! values would take a gigabyte.

use std::{borrow::Cow, collections::BTreeMap, io};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{
    Value,
    ser::Formatter,
    value::{RawValue, to_raw_value},
};

use crate::{base::json, node::Bulk};

/// Deeper JSON would break some claimants' parsers.
const DEEPEST: usize = 64;
const MOST_KEYS: usize = 256;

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
        let is_form =
            content_type.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("application/x-www-form-urlencoded"));
        // curl labels everything a form, so broken JSON and prose arrive as one too.
        let form =
            || (is_form && text.contains('=') && !text.trim_start().starts_with(['{', '['])).then(|| Self::form(&text));
        Self::json(&text).or_else(form).unwrap_or_else(|| Self::of(&text))
    }

    fn json(text: &str) -> Option<Self> {
        let (mut input, mut compact) = (serde_json::Deserializer::from_str(text), Vec::with_capacity(text.len()));
        serde_transcode::transcode(&mut input, &mut serde_json::Serializer::with_formatter(&mut compact, Depth(0)))
            .ok()?;
        input.end().ok()?;
        RawValue::from_string(String::from_utf8(compact).ok()?).ok().map(Self)
    }

    fn form(text: &str) -> Self {
        let fields: BTreeMap<_, _> = url::form_urlencoded::parse(text.as_bytes()).collect();
        fields.get("payload").and_then(|inner| Self::json(inner)).unwrap_or_else(|| Self::of(&fields))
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
        members(&self.0).into_keys().take(MOST_KEYS).map(|key| crate::base::text::one_line(&key, 128)).collect()
    }

    /// The payload as a tree; of a large one, all but its large arrays. Enough for ids and titles.
    pub fn outline(&self) -> Value {
        outline(&self.0, 3)
    }
}

fn outline(raw: &RawValue, levels: usize) -> Value {
    match raw.get().as_bytes()[0] {
        b'{' if raw.get().len() > Bulk::SMALL && levels > 0 => {
            let mut budget = 8 * Bulk::SMALL;
            let affordable = members(raw).into_iter().take(MOST_KEYS).filter(|(_, member)| {
                budget.checked_sub(member.get().len().min(Bulk::SMALL)).map(|left| budget = left).is_some()
            });
            affordable.map(|(key, member)| (key, outline(member, levels - 1))).collect()
        }
        b'{' | b'[' if raw.get().len() > Bulk::SMALL => Value::Null,
        _ => serde_json::from_str(raw.get()).unwrap_or_default(),
    }
}

/// An object's members; none for any other value.
pub(super) fn members(raw: &RawValue) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(raw.get()).unwrap_or_default()
}

/// Writes compact JSON, and fails on nesting past [`DEEPEST`].
struct Depth(usize);

impl Depth {
    fn open<W: ?Sized + io::Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.0 += 1;
        if self.0 > DEEPEST { Err(io::ErrorKind::InvalidData.into()) } else { out.write_all(bracket) }
    }

    fn close<W: ?Sized + io::Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.0 -= 1;
        out.write_all(bracket)
    }
}

impl Formatter for Depth {
    fn begin_array<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn end_array<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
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
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        for (body, content_type, expected) in [
            (&b"\xef\xbb\xbf{ \"n\": 18446744073709551615 }\r\n"[..], Some("text/plain"), json!({"n": u64::MAX})),
            (b"{\"a\":\"b=c\"}", form, json!({"a": "b=c"})),
            (b"payload=%7B%22a%22%3A1%7D", form, json!({"a": 1})),
            (b"text=hello+there&n=1", form, json!({"n": "1", "text": "hello there"})),
            (b"disk is full", form, json!("disk is full")),
            (b"\"\\ud800\"", None, json!("\"\\ud800\"")),
            (b"\"\xff\"", None, json!("\"\u{fffd}\"")),
            (b"", None, json!("")),
            (nested(65).as_bytes(), None, json!(nested(65))),
            (nested(64).as_bytes(), None, serde_json::from_str(&nested(64)).unwrap()),
        ] {
            assert_eq!(Payload::read(body, content_type).outline(), expected);
        }
    }

    #[test]
    fn the_outline_of_a_large_payload_keeps_all_but_its_large_arrays() {
        let payload = Payload::of(&json!({"a": vec![0; 200_000], "issue": {"title": "t", "labels": ["x"]}}));
        assert_eq!(payload.outline(), json!({"a": null, "issue": {"title": "t", "labels": ["x"]}}));
    }
}
