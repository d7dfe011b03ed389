//! The option `once` of an action, which is written `true` or `"subject"`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Once {
    /// Every delivery makes a todo.
    #[default]
    No,
    /// Only the first delivery about an issue or artifact.
    Issue,
    /// Only the first delivery with a subject, until a rule cancels its todo.
    Subject,
}

impl Once {
    pub fn is_no(&self) -> bool {
        *self == Self::No
    }
}

impl Serialize for Once {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::No => serializer.serialize_bool(false),
            Self::Issue => serializer.serialize_bool(true),
            Self::Subject => serializer.serialize_str("subject"),
        }
    }
}

impl<'de> Deserialize<'de> for Once {
    /// Also takes a boolean in a string, which is how some models send one.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = match Value::deserialize(deserializer)? {
            Value::String(text) => text.trim().to_ascii_lowercase(),
            other => other.to_string(),
        };
        match word.as_str() {
            "false" | "null" | "" => Ok(Self::No),
            "true" => Ok(Self::Issue),
            "subject" => Ok(Self::Subject),
            _ => Err(de::Error::custom("once is true, false or \"subject\"")),
        }
    }
}

impl JsonSchema for Once {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Once".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["boolean", "string"]})
    }
}
