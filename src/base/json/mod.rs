//! JSON: conventions shared by argument and result types, and reading what a stranger wrote.

mod numbers;
mod untrusted;
mod walk;

pub use numbers::{is_any, require_exact_numbers};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
pub use untrusted::{compact, parse};
pub use walk::{repeated_key, walk};

/// A setting in a request: absent leaves it alone, `null` resets it.
pub type Patch<T> = Option<Option<T>>;

/// For `deserialize_with` on a [`Patch`], which plain `Option` would read `null` out of.
pub fn patch<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<Patch<T>, D::Error> {
    Option::deserialize(input).map(Some)
}

/// The schema of "any JSON". Some MCP clients refuse a property that has no `type`.
pub fn any(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["object", "array", "string", "number", "boolean", "null"], "items": {}})
}

pub fn is_false(flag: &bool) -> bool {
    !flag
}

/// Compact JSON of one of our own types, none of which can fail to serialize.
pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have only string keys")
}

pub fn value(value: &impl Serialize) -> serde_json::Value {
    serde_json::to_value(value).expect("our types have only string keys")
}

// The arguments of an operation that has none.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Nothing {}
