//! What `$params` may hold.

use serde_json::{Map, Value};

use crate::base::{Code, Result, json, text::quoted};

const MAX_BYTES: usize = 16 * 1024;

/// Accepts a small, flat object. `null` stands for the empty one.
pub fn check_params(params: &Value) -> Result<Map<String, Value>> {
    if params.is_null() {
        return Ok(Map::new());
    }
    let Some(params) = params.as_object() else {
        let cause = r#"params must be an object, such as {"bots": ["renovate"]}"#;
        return Err(Code::InvalidParams.because(cause));
    };
    let size = json::text(params).len();
    if size > MAX_BYTES {
        let cause = format!("params take {size} bytes as JSON; the limit is {MAX_BYTES}");
        return Err(Code::InvalidParams.because(cause));
    }
    for (name, value) in params {
        if !is_flat(value) {
            return Err(Code::InvalidParams.because(format!(
                "param {} must be a string, a number, a boolean, a list of strings \
                 or a list of numbers",
                quoted(name)
            )));
        }
    }
    Ok(params.clone())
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
