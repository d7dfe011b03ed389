//! Reads a file of rules. Its fields go to the server as they are, which checks them.

use std::path::Path;

use serde_json::{Map, Value};

use crate::{
    base::{files, json, text::quoted},
    cli::{Failure, Outcome, input},
};

/// The fields of a rule file. A bare list stands for its `rules`.
pub fn read(path: &Path) -> Outcome<Map<String, Value>> {
    let refuse = |why: &str| Failure::from(files::failure("use", path, why));
    let not_json = |error: serde_json::Error| refuse(&format!("it is not JSON: {error}"));

    let text = input::read_text(path)?;
    let file: Value = serde_json::from_str(&text).map_err(not_json)?;
    if let Some(key) = json::repeated_key(serde_json::from_str(&text).map_err(not_json)?) {
        return Err(refuse(&format!(
            "it has {} twice in one object; merge the two, or the first would be lost",
            quoted(&key)
        )));
    }
    json::require_exact_numbers(&text)?;

    match file {
        Value::Array(rules) => Ok(Map::from_iter([("rules".to_owned(), rules.into())])),
        Value::Object(fields) if fields.get("rules").is_some_and(Value::is_array) => Ok(fields),
        _ => Err(refuse(
            r#"it has no list of rules; write {"rules": [{"expr": …, "action": …}]}"#,
        )),
    }
}
