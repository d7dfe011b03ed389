//! A delivery's headers as they are stored, with every secret redacted.

use std::sync::LazyLock;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use regex::{Captures, Regex};

use crate::{base::Secret, events::Headers};

pub const REDACTED: &str = "«redacted»";

/// A header or query parameter whose name contains one of these is taken to be a secret.
const SECRET_WORDS: [&str; 8] = [
    "signature",
    "hmac",
    "token",
    "secret",
    "api-key",
    "api_key",
    "apikey",
    "auth",
];

/// A query parameter in a URL. The group is all of it but the value.
static QUERY_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([?&][^=?&\s]+=)[^&#\s]*").expect("a valid pattern"));

/// The secrets of one webhook, which no header's name gives away.
#[derive(Debug, Clone, Copy, Default)]
pub struct OwnSecrets<'a> {
    /// A proxy may copy the URL into a header.
    pub ingest_token: Option<&'a Secret>,
    /// The header in which the sender of an `hmac` webhook puts its signature.
    pub signature_header: Option<&'a str>,
}

pub fn redact(headers: &HeaderMap, own: OwnSecrets) -> Headers {
    let mut stored = Headers::new();
    for name in headers.keys() {
        let name = name.as_str();
        let is_signature = own
            .signature_header
            .is_some_and(|header| header.eq_ignore_ascii_case(name));
        if is_signature || is_secret(name) {
            stored.insert(name.to_owned(), REDACTED.to_owned());
            continue;
        }
        let mut value = redact_query_parameters(&joined_values(headers, name));
        if let Some(token) = own.ingest_token {
            value = value.replace(token.expose(), REDACTED);
        }
        stored.insert(name.to_owned(), value);
    }
    stored
}

fn is_secret(name: &str) -> bool {
    matches!(name, "cookie" | "set-cookie") || SECRET_WORDS.iter().any(|word| name.contains(word))
}

fn joined_values(headers: &HeaderMap, name: &str) -> String {
    let values: Vec<_> = headers
        .get_all(name)
        .iter()
        .map(|value| String::from_utf8_lossy(value.as_bytes()))
        .collect();
    values.join(", ")
}

fn redact_query_parameters(value: &str) -> String {
    let replacement = |parameter: &Captures| {
        let name = &parameter[1];
        if is_secret(&name.to_ascii_lowercase()) {
            format!("{name}{REDACTED}")
        } else {
            parameter[0].to_owned()
        }
    };
    QUERY_PARAMETER.replace_all(value, replacement).into_owned()
}

/// Turns stored headers back into those of a request.
pub fn restore(stored: &Headers) -> HeaderMap {
    let mut restored = HeaderMap::new();
    for (name, value) in stored {
        if let Ok(name) = name.parse::<HeaderName>()
            && let Ok(value) = value.parse::<HeaderValue>()
        {
            restored.append(name, value);
        }
    }
    restored
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_redacted_wherever_they_travel() {
        let sent = [
            ("Authorization", "Bearer abc"),
            ("X-Hub-Signature-256", "sha256=abc"),
            ("X-Proof", "abc"),
            ("Cookie", "a=b"),
            ("X-Uri", "/webhooks/w/0123abcd?page=2&Access_Token=abc"),
            ("Via", "a"),
            ("Via", "b"),
        ];
        let headers = sent
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        let token = Secret::from("0123abcd".to_owned());
        let own = OwnSecrets {
            ingest_token: Some(&token),
            signature_header: Some("X-Proof"),
        };
        assert_eq!(
            json!(redact(&headers, own)),
            json!({
                "authorization": REDACTED,
                "cookie": REDACTED,
                "via": "a, b",
                "x-hub-signature-256": REDACTED,
                "x-proof": REDACTED,
                "x-uri": "/webhooks/w/«redacted»?page=2&Access_Token=«redacted»",
            })
        );
    }
}
