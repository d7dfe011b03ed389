//! Reading a request's headers.

use axum::http::HeaderMap;

use crate::base::{Code, Result, Secret};

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The credential in the `Authorization` header.
pub fn bearer(headers: &HeaderMap) -> Result<Secret> {
    let authorization = header_text(headers, "authorization").unwrap_or_default();
    match authorization.split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
            Ok(token.trim().to_owned().into())
        }
        _ => Err(Code::Unauthorized
            .because("send a credential, as the header `Authorization: Bearer …`")),
    }
}
