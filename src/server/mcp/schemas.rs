//! Tool schemas in the small part of JSON Schema that every client takes.
//!
//! Some clients refuse a whole server over one schema with `anyOf`, with no `type`, or with a list
//! of types. So each argument shows one type. The server still takes all that its full schema does.

use serde_json::{Map, Value, json};

use crate::server::arguments::{is_required, types};

pub fn simplify(schema: &Value) -> Value {
    let allowed = types(schema);
    let Some(shown) = allowed.into_iter().find(|name| *name != "null") else {
        return json!({});
    };
    let mut simple = json!({"type": shown});
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        simple[keyword] = match (keyword.as_str(), value) {
            ("description" | "required", _) => value.clone(),
            ("enum", Value::Array(choices)) => {
                let words = choices.iter().filter(|choice| !choice.is_null());
                words.cloned().collect()
            }
            ("items", _) if shown == "array" => simplify(value),
            ("properties", Value::Object(properties)) => simplify_properties(schema, properties),
            _ => continue,
        };
    }
    simple
}

fn simplify_properties(schema: &Value, properties: &Map<String, Value>) -> Value {
    let mut simple_properties = Map::new();
    for (name, property) in properties {
        let mut simple = simplify(property);
        // Null is a value only for a required argument. For any other it means "left out".
        if is_required(schema, name) && types(property).contains(&"null") {
            simple["nullable"] = true.into();
        }
        simple_properties.insert(name.clone(), simple);
    }
    simple_properties.into()
}
