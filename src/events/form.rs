//! The text fields of a form, URL-encoded or multipart.

use std::{collections::BTreeMap, convert::Infallible};

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use multer::Multipart;
use serde::{Serialize, Serializer};

/// A body with more fields than this is not read as a form.
pub const MAX_FIELDS: usize = 10_000;

/// It serializes as an object, in which a repeated field is a list.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Form {
    fields: BTreeMap<String, Values>,
}

#[derive(Default)]
struct Values(Vec<String>);

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [only] => only.serialize(output),
            several => several.serialize(output),
        }
    }
}

impl Form {
    /// Returns `None` unless the body is labelled as a form and is one.
    pub fn read(body: &[u8], content_type: &str) -> Option<Self> {
        let label = content_type.to_ascii_lowercase();
        if label.starts_with("application/x-www-form-urlencoded") {
            return Self::from_urlencoded(body);
        }
        let boundary = multer::parse_boundary(content_type).ok()?;
        // The whole body is at hand, so the parser never waits.
        Self::from_multipart(body, boundary).now_or_never()?
    }

    pub fn first_value(&self, name: &str) -> Option<&str> {
        let Values(values) = self.fields.get(name)?;
        values.first().map(String::as_str)
    }

    fn from_urlencoded(body: &[u8]) -> Option<Self> {
        // curl labels everything as a form, so prose and broken JSON arrive as one too.
        let first_name = &body[..body.iter().position(|byte| *byte == b'=')?];
        let is_prose_or_json =
            first_name.starts_with(b"[") || first_name.iter().any(|byte| b" \n{\"".contains(byte));
        if is_prose_or_json {
            return None;
        }
        let mut form = Self::default();
        for (index, (name, value)) in url::form_urlencoded::parse(body).enumerate() {
            if index == MAX_FIELDS {
                return None;
            }
            form.add(name.into_owned(), value.into_owned());
        }
        Some(form)
    }

    /// Files are left out of the form. They stay in the stored body.
    async fn from_multipart(body: &[u8], boundary: String) -> Option<Self> {
        let chunks = stream::iter([Ok::<_, Infallible>(Bytes::copy_from_slice(body))]);
        let mut parts = Multipart::new(chunks, boundary);

        let mut form = Self::default();
        while let Some(part) = parts.next_field().await.ok()? {
            if part.index() == MAX_FIELDS {
                return None;
            }
            if part.file_name().is_none()
                && let Some(name) = part.name()
            {
                let name = name.to_owned();
                form.add(name, part.text().await.ok()?);
            }
        }
        Some(form)
    }

    fn add(&mut self, name: String, value: String) {
        let Values(values) = self.fields.entry(name).or_default();
        values.push(value);
    }
}
