//! A body as JSON.
//!
//! A payload stays compact text, and is opened one level at a time. As a tree, 25 MiB of small
//! values would take a gigabyte.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::form::Form;
use crate::base::{
    json::{self, Outline},
    text::one_line,
};

const MAX_LISTED_KEY_CHARS: usize = 128;

#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Payload(Box<RawValue>);

impl Payload {
    /// Reads a body as JSON if it is JSON, else as a form, else as a string. Bytes that are not
    /// UTF-8 become U+FFFD.
    pub fn read(body: &[u8], content_type: Option<&str>) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(body);
        if let Ok(payload) = Self::parse_json(&text) {
            return payload;
        }
        if let Some(content_type) = content_type
            && let Some(form) = Form::read(body, content_type)
            && let Some(payload) = Self::from_form(&form)
        {
            return payload;
        }
        Self::of(&text)
    }

    /// Reads text that must be JSON. The error names the place of the fault, and quotes nothing.
    pub fn parse_json(text: &str) -> Result<Self, String> {
        let compact =
            json::try_compact(text).or_else(|fault| match json::without_lone_surrogates(text) {
                Cow::Owned(mended) => json::try_compact(&mended),
                Cow::Borrowed(_) => Err(fault),
            })?;
        Ok(Self::from_compact(compact))
    }

    /// GitHub, Gitea and Slack put their JSON in a form's `payload` field.
    fn from_form(form: &Form) -> Option<Self> {
        if let Some(field) = form.first_value("payload")
            && let Ok(payload) = Self::parse_json(field)
        {
            return Some(payload);
        }
        Self::parse_json(&json::text(form)).ok()
    }

    /// Takes a stored body that [`Self::read`] was seen to leave unchanged.
    pub(super) fn from_checked(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok().map(Self)
    }

    /// Takes compact JSON that was checked, or that was put together from parts of a payload.
    pub(super) fn from_compact(json: String) -> Self {
        Self(RawValue::from_string(json).expect("the text is JSON"))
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

    /// Its first top-level keys, if it is an object.
    pub fn keys(&self) -> Vec<String> {
        let members = json::members(&self.0, |_| true);
        let keys = members.keys();
        keys.map(|key| one_line(key, MAX_LISTED_KEY_CHARS))
            .collect()
    }

    pub fn outline(&self) -> Outline {
        Outline::of(&self.0)
    }

    pub(super) fn has_invisible(&self) -> bool {
        json::has_invisible(self.0.get())
    }

    pub(super) fn without_invisible(self) -> Self {
        match json::without_invisible(self.0.get()) {
            Cow::Owned(visible) => Self::from_compact(visible),
            Cow::Borrowed(_) => self,
        }
    }
}

/// It goes through a tree, because raw JSON cannot be read out of a flattened struct.
impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let tree = Value::deserialize(input)?;
        Ok(Self::of(&tree))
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
    use crate::events::form::MAX_FIELDS;

    const FORM: &str = "application/x-www-form-urlencoded; charset=utf-8";
    const MULTIPART: &str = "multipart/form-data; boundary=\"Xy\"";

    fn read(body: impl AsRef<[u8]>, content_type: &str) -> Value {
        json::value(&Payload::read(body.as_ref(), Some(content_type)))
    }

    #[test]
    fn json_is_json_whatever_its_label() {
        let with_mark = b"\xef\xbb\xbf{ \"n\": 18446744073709551615 }\r\n";
        assert_eq!(read(with_mark, "text/plain"), json!({"n": u64::MAX}));
        assert_eq!(read(r#"{"a":"b=c"}"#, FORM), json!({"a": "b=c"}));
    }

    #[test]
    fn a_broken_character_is_replaced_and_the_rest_is_kept() {
        let replaced = json!({"name": "Ren\u{fffd}", "n": 1});
        assert_eq!(read(b"{\"name\":\"Ren\xe9\",\"n\":1}", ""), replaced);
        assert_eq!(read(r#"{"name":"Ren\ud83d","n":1}"#, ""), replaced);
        assert_eq!(read(b"name=Ren\xe9", FORM), json!({"name": "Ren\u{fffd}"}));
        assert_eq!(read(b"Ren\xe9", ""), "Ren\u{fffd}");
    }

    #[test]
    fn a_form_gives_its_payload_field_or_else_its_fields() {
        assert_eq!(read("payload=%7B%22a%22%3A1%7D", FORM), json!({"a": 1}));
        assert_eq!(
            read("text=hello+there&n=1", FORM),
            json!({"n": "1", "text": "hello there"})
        );
        assert_eq!(read("tag=a&tag=b", FORM), json!({"tag": ["a", "b"]}));
    }

    #[test]
    fn a_multipart_form_gives_its_text_fields_and_no_files() {
        let part = |names: &str, content: &[u8]| {
            let head = format!("--Xy\r\nContent-Disposition: form-data; {names}\r\n\r\n");
            [head.as_bytes(), content, b"\r\n"].concat()
        };
        let end = b"--Xy--\r\n".to_vec();
        let parts = [
            part(r#"name="subject""#, "Café\r\nopen".as_bytes()),
            part(r#"name="scan"; filename="a.png""#, b"\x89PNG\xff"),
            part(r#"name="to""#, b"a"),
            part(r#"name="to""#, b"b"),
            end.clone(),
        ];
        let fields = json!({"subject": "Café\r\nopen", "to": ["a", "b"]});
        assert_eq!(read(parts.concat(), MULTIPART), fields);

        let with_payload = [part(r#"name="payload""#, br#"{"a":1}"#), end].concat();
        assert_eq!(read(with_payload, MULTIPART), json!({"a": 1}));
        let cut_short = &parts[0];
        assert!(read(cut_short, MULTIPART).is_string());
    }

    #[test]
    fn anything_else_is_a_string() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let crowded = "a=1&".repeat(MAX_FIELDS + 1);
        let reserved = "$serde_json::private::RawValue=1";
        for body in [
            "",
            "95% full on db+1, see /d?x=1",
            reserved,
            &crowded,
            &nested(65),
        ] {
            assert_eq!(read(body, FORM), body);
        }
        assert!(read(nested(64), FORM).is_array());
    }
}
