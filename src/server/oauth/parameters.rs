//! The parameters of an OAuth request, from its query or its form.

use std::collections::HashMap;

use axum::http::HeaderMap;
use base64::{Engine, prelude::BASE64_STANDARD};
use url::form_urlencoded;

use crate::{
    accounts::oauth::{Reason, Refusal},
    base::Secret,
    server::http::header_text,
};

/// Each name with its one value.
pub struct Parameters(HashMap<String, String>);

impl Parameters {
    /// Refuses a repeated parameter, because two readers could each believe a different value.
    pub fn parse(encoded: &[u8]) -> Result<Self, Refusal> {
        let mut parameters = HashMap::new();
        for (name, value) in form_urlencoded::parse(encoded).into_owned() {
            match parameters.get(&name) {
                None => {
                    parameters.insert(name, value);
                }
                // RFC 8707 lets `resource` repeat, and Codex sends the same one twice.
                Some(earlier) if name == "resource" && *earlier == value => {}
                Some(_) if name == "resource" => {
                    let cause =
                        "resource is repeated with different values; a token opens only one";
                    return Err(Reason::InvalidTarget.because(cause));
                }
                Some(_) => {
                    let cause = "a parameter is repeated; send each one once";
                    return Err(Reason::InvalidRequest.because(cause));
                }
            }
        }
        Ok(Self(parameters))
    }

    /// Takes `client_id` from HTTP Basic, which is the only place where some clients put it.
    pub fn add_basic_client_id(&mut self, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(id) = basic_user(headers)? else {
            return Ok(());
        };
        if self.get("client_id").is_some_and(|in_form| in_form != id) {
            return Err(Reason::InvalidRequest.because(
                "the client_id in the form differs from the one in HTTP Basic; send only one",
            ));
        }
        self.0.insert("client_id".into(), id);
        Ok(())
    }

    /// An empty parameter counts as left out (RFC 6749).
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.get(name)?;
        if value.is_empty() {
            return None;
        }
        Some(value)
    }

    pub fn get_or_empty(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn require(&self, name: &str) -> Result<&str, Refusal> {
        self.get(name)
            .ok_or_else(|| Reason::InvalidRequest.because(format!("{name} is missing")))
    }

    pub fn require_secret(&self, name: &str) -> Result<Secret, Refusal> {
        Ok(self.require(name)?.to_owned().into())
    }
}

/// The user name of HTTP Basic. The password is ignored, because every client is public.
fn basic_user(headers: &HeaderMap) -> Result<Option<String>, Refusal> {
    let authorization = header_text(headers, "authorization").unwrap_or_default();
    let (scheme, encoded) = authorization.split_once(' ').unwrap_or_default();
    if !scheme.eq_ignore_ascii_case("basic") {
        return Ok(None);
    }
    let Ok(decoded) = BASE64_STANDARD.decode(encoded.trim()) else {
        let cause = "HTTP Basic must hold `client_id:` in base64";
        return Err(Reason::InvalidRequest.because(cause));
    };
    let decoded = String::from_utf8_lossy(&decoded);
    let user = decoded.split(':').next().unwrap_or_default();
    if user.is_empty() {
        return Ok(None);
    }
    Ok(Some(form_decode(user)))
}

/// RFC 6749 has a client encode its id as a form's value before it goes into HTTP Basic.
fn form_decode(value: &str) -> String {
    // A bare ampersand would end the value.
    let field = format!("={}", value.replace('&', "%26"));
    let mut fields = form_urlencoded::parse(field.as_bytes()).into_owned();
    fields.next().unwrap_or_default().1
}
