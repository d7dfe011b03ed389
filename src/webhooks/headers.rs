//! A delivery's headers as they are stored: without anything that would open a door.

use std::sync::LazyLock;

use axum::http::HeaderMap;
use regex::{Captures, Regex};

use crate::{base::Secret, events::Headers};

pub const REDACTED: &str = "«redacted»";

fn is_secret(name: &str) -> bool {
    matches!(name, "cookie" | "set-cookie")
        || [
            "signature",
            "token",
            "secret",
            "api-key",
            "api_key",
            "apikey",
            "auth",
        ]
        .iter()
        .any(|word| name.contains(word))
}

pub fn redact(headers: &HeaderMap, ingest_token: Option<&Secret>) -> Headers {
    static PARAMETER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([?&][^=?&\s]+=)[^&#\s]*").expect("a valid pattern"));
    let parameter = |found: &Captures| match is_secret(&found[1].to_ascii_lowercase()) {
        true => format!("{}{REDACTED}", &found[1]),
        false => found[0].to_owned(),
    };
    let value = |name: &str| {
        let values: Vec<_> = headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        let value = PARAMETER
            .replace_all(&values.join(", "), parameter)
            .into_owned();
        ingest_token.iter().fold(value, |value, token| {
            value.replace(token.expose(), REDACTED)
        })
    };
    let names = headers.keys().map(|name| name.as_str());
    names
        .map(|name| {
            (
                name.into(),
                if is_secret(name) {
                    REDACTED.into()
                } else {
                    value(name)
                },
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_redacted_wherever_they_travel() {
        let sent = [
            ("Authorization", "Bearer abc"),
            ("X-Hub-Signature-256", "sha256=abc"),
            ("Cookie", "a=b"),
            (
                "X-Original-Uri",
                "/webhooks/w/0123abcd?page=2&Access_Token=abc",
            ),
            ("Via", "a"),
            ("Via", "b"),
        ];
        let headers = sent
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        assert_eq!(
            serde_json::json!(redact(&headers, Some(&"0123abcd".to_owned().into()))),
            serde_json::json!({
                "authorization": REDACTED, "cookie": REDACTED, "via": "a, b", "x-hub-signature-256": REDACTED,
                "x-original-uri": "/webhooks/w/«redacted»?page=2&Access_Token=«redacted»",
            })
        );
    }
}
