//! What argument and result types share.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The schema of any JSON value. Some MCP clients refuse a property that has no `type`.
pub fn any(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["object", "array", "string", "number", "boolean", "null"], "items": {}})
}

/// For `skip_serializing_if` on a flag.
pub fn is_false(flag: &bool) -> bool {
    !flag
}

/// Writes one of our own types as compact JSON.
pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have only string keys")
}

/// Turns one of our own types into a tree.
pub fn value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("our types have only string keys")
}

// The arguments of an operation that has none. A doc comment here would show in tools' schemas.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Nothing {}
