//! Keeping a payload out of the messages of faults, which are stored and shown widely.

use serde_json::Value;

use crate::base::text::one_line;

const MAX_MESSAGE_CHARS: usize = 200;

/// Replaces each value that one of jaq's errors quotes with its type, unless the rule's own
/// expression spells it out. Any other value came from the payload.
pub fn without_payload(message: &str, expr: &str) -> String {
    let mut safe = String::new();
    let mut rest = message;
    let mut has_seen_value = false;
    while !rest.is_empty() && safe.len() < 2 * MAX_MESSAGE_CHARS {
        // After a value, a colon leads to a parser's remarks, which may quote the value again.
        if has_seen_value && rest.starts_with(':') {
            break;
        }
        if !starts_with_value(rest) {
            let word_length = rest.find([' ', ':']).unwrap_or(rest.len()).max(1);
            safe.push_str(&rest[..word_length]);
            rest = &rest[word_length..];
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let Some(Ok(value)) = values.next() else {
            safe.push_str("a value");
            break;
        };
        let (spelled, after) = rest.split_at(values.byte_offset());
        let is_in_expr = expr.contains(spelled.trim_matches('"'));
        safe.push_str(if is_in_expr {
            spelled
        } else {
            type_name(&value)
        });
        has_seen_value = true;
        rest = after;
    }
    one_line(&safe, MAX_MESSAGE_CHARS)
}

fn starts_with_value(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'"' | b'[' | b'{' | b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]
    )
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
        _ => "a number",
    }
}
