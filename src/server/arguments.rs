//! Checks a request against the schema of its argument type, so that every refusal names its field.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::base::{
    Error, Result, json,
    text::{nearest, one_line, quoted},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Strict,
    /// For models and query strings, which put numbers, flags and lists in strings.
    Lenient,
}

/// Self-contained: no `$ref`.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    if let Some(root) = schema.as_object_mut() {
        root.retain(|key, _| key != "title" && key != "description");
        root.entry("properties")
            .or_insert_with(|| Map::new().into());
    }
    schema
}

pub fn decode<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments)
        .map_err(|e| Error::invalid(one_line(&e.to_string(), 400)))
}

pub fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(types) => types.iter().filter_map(Value::as_str).collect(),
        one => one.as_str().into_iter().collect(),
    }
}

pub fn is_required(schema: &Value, field: &str) -> bool {
    schema["required"]
        .as_array()
        .is_some_and(|required| required.iter().any(|name| name == field))
}

/// `value` as `schema` wants it. `path` is its name in messages; empty for the whole request.
pub fn conform(schema: &Value, mut value: Value, reading: Reading, path: &str) -> Result<Value> {
    let types = types(schema);
    if !types.is_empty() && !fits(&value, &types) {
        let wanted = types
            .iter()
            .filter(|name| **name != "null")
            .copied()
            .collect::<Vec<_>>()
            .join(" or ");
        let name = if path.is_empty() { "the request" } else { path };
        value = coerce(value, &types, reading)
            .ok_or_else(|| Error::invalid(format!("{name} must be of type {wanted}")))?;
    }
    match (value, &schema["enum"]) {
        (Value::String(word), Value::Array(choices)) => {
            let choices = || choices.iter().filter_map(Value::as_str);
            let chosen = choices()
                .find(|choice| choice.eq_ignore_ascii_case(word.trim()))
                .map(Value::from);
            chosen.ok_or_else(|| {
                Error::invalid(format!(
                    "{path} must be one of {}, not {}",
                    choices().collect::<Vec<_>>().join(", "),
                    quoted(&word)
                ))
            })
        }
        (Value::Array(elements), _) if !self::types(&schema["items"]).is_empty() => {
            let each =
                |(n, element)| conform(&schema["items"], element, reading, &format!("{path}[{n}]"));
            elements.into_iter().enumerate().map(each).collect()
        }
        (Value::Object(members), _) if schema["properties"].is_object() => {
            conform_members(schema, members, reading, path)
        }
        (value, _) => Ok(value),
    }
}

fn conform_members(
    schema: &Value,
    members: Map<String, Value>,
    reading: Reading,
    path: &str,
) -> Result<Value> {
    let known = || {
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
    };
    let within = |field: &str| {
        if path.is_empty() {
            field.to_owned()
        } else {
            format!("{path}.{field}")
        }
    };
    let mut kept = Map::new();
    for (field, member) in members {
        let Some(property) = schema["properties"].get(&field) else {
            let hint = nearest(&field, known()).map_or("none is taken here".into(), |guess| {
                format!("did you mean {}?", within(guess))
            });
            return Err(Error::invalid(format!(
                "unknown field {}; {hint}",
                quoted(&within(&field))
            )));
        };
        // Null means "not given", unless the field can hold it.
        if !member.is_null() || types(property).contains(&"null") {
            let member = conform(property, member, reading, &within(&field))?;
            kept.insert(field, member);
        }
    }
    match known().find(|field| is_required(schema, field) && !kept.contains_key(*field)) {
        Some(missing) => Err(Error::invalid(format!("{} is required", within(missing)))),
        None => Ok(kept.into()),
    }
}

fn fits(value: &Value, types: &[&str]) -> bool {
    types.iter().any(|name| match *name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        _ => value.is_object(),
    })
}

fn coerce(value: Value, types: &[&str], reading: Reading) -> Option<Value> {
    let coerced = match (value, reading) {
        (Value::Number(n), _) if types.contains(&"integer") => n
            .as_f64()
            .filter(|n| n.fract() == 0.0)
            .map(|n| (n as i64).into())?,
        (Value::Number(n), Reading::Lenient) => n.to_string().into(),
        (Value::String(text), Reading::Lenient) => match json::parse::<Value>(&text) {
            Ok(inner) if fits(&inner, types) => inner,
            Ok(inner @ Value::Number(_)) if types.contains(&"integer") => {
                coerce(inner, types, reading)?
            }
            _ if text.trim().is_empty() => Value::Null,
            _ if types.contains(&"boolean") => text
                .trim()
                .to_ascii_lowercase()
                .parse::<bool>()
                .ok()?
                .into(),
            _ if !text.trim_start().starts_with(['[', '{']) => vec![text].into(),
            _ => return None,
        },
        _ => return None,
    };
    fits(&coerced, types).then_some(coerced)
}
