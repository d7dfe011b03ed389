//! A form that arrives after its session has ended.
//!
//! What the person typed is handed back in a page, from which they send it again once they have
//! signed in. The server keeps nothing of it. The page adds no CSRF token, so it gives a forged form
//! no power that it lacked.

use askama::Template;
use axum::{
    http::{StatusCode, Uri, request::Parts},
    response::{IntoResponse, Redirect, Response},
};

use super::return_to::ReturnTo;
use crate::{
    node::Node,
    server::{fields::Fields, http::header_text, web::render},
};

#[derive(Template)]
#[template(path = "accounts/late_form.html")]
struct LateForm<'a> {
    path: &'a str,
    kept: Fields,
    /// The names of the secrets that were filled in, which are never sent back to a browser.
    secrets: Vec<&'a str>,
    sign_in_path: String,
}

/// Whether the browser says that one of our own pages sent this request.
pub fn is_from_our_page(node: Node, parts: &Parts) -> bool {
    let site = header_text(&parts.headers, "sec-fetch-site");
    let origin = header_text(&parts.headers, "origin");
    site == Some("same-origin") || origin.is_some_and(|origin| origin == node.base_url())
}

/// Hands a page's form back. Any other, such as Sign out, holds no work and leads to signing in.
pub fn hand_back(parts: &Parts, fields: &Fields) -> Response {
    if fields.given("form_id").is_none() {
        return redirect_to_sign_in(parts);
    }
    let mut kept = Vec::new();
    let mut secrets = Vec::new();
    for (name, value) in fields.iter() {
        if name.starts_with("secret") && !value.is_empty() {
            secrets.push(name.as_str());
        } else {
            kept.push((name.clone(), value.clone()));
        }
    }
    let page = LateForm {
        path: parts.uri.path(),
        kept: kept.into_iter().collect(),
        secrets,
        sign_in_path: ReturnTo::default().sign_in_now_path(),
    };
    render(StatusCode::UNAUTHORIZED, &page)
}

/// Signing in then leads back to the page that had the form.
pub fn redirect_to_sign_in(parts: &Parts) -> Response {
    let referrer = header_text(&parts.headers, "referer").and_then(|url| url.parse::<Uri>().ok());
    let form_page = ReturnTo::nearest_page(&referrer.unwrap_or_default());
    Redirect::to(&form_page.signed_out_path()).into_response()
}
