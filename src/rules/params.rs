//! What `$params` may hold.

use serde_json::{Map, Value};

use crate::base::{Code, Result, json, text};

const MAX_BYTES: usize = 16 * 1024;

/// Accepts a flat object. `null` stands for the empty one.
pub fn check_params(params: &Value) -> Result<Map<String, Value>> {
    let refuse = |message: String| Err(Code::InvalidParams.because(message));
    let fields = match params {
        Value::Null => return Ok(Map::new()),
        Value::Object(fields) => fields,
        _ => return refuse(r#"params must be an object, such as {"bots": ["renovate"]}"#.into()),
    };
    let size = json::text(fields).len();
    if size > MAX_BYTES {
        return refuse(format!(
            "params take {size} bytes as JSON; the limit is {MAX_BYTES}"
        ));
    }
    match fields.iter().find(|(_, value)| !is_flat(value)) {
        Some((name, _)) => refuse(format!(
            "param {} must be a string, a number, a boolean, a list of strings or a list of numbers",
            text::quoted(name)
        )),
        None => Ok(fields.clone()),
    }
}

fn is_flat(value: &Value) -> bool {
    match value {
        Value::String(_) | Value::Number(_) | Value::Bool(_) => true,
        Value::Array(items) => {
            items.iter().all(Value::is_string) || items.iter().all(Value::is_number)
        }
        Value::Null | Value::Object(_) => false,
    }
}
