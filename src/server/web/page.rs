//! Turning a template or an error into a response, with headers that keep a browser from harm.

use askama::Template;
use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};

use super::format;
use crate::{
    base::Error,
    server::http::{name_request, status_of},
};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn render(status: StatusCode, page: &impl Template) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        // Pages show keys and payloads.
        (header::CACHE_CONTROL, "no-store"),
    ];
    match page.render() {
        Ok(html) => (status, headers, Html(html)).into_response(),
        Err(cause) => Error::internal(cause).into_response(),
    }
}

/// An error that is shown on a page of its own.
#[derive(Debug, Template)]
#[template(path = "error.html")]
pub struct PageError(pub Error);

impl PageError {
    fn heading(&self) -> &'static str {
        match status_of(self.0.code) {
            StatusCode::NOT_FOUND => "Not found",
            status if status.is_server_error() => "Something went wrong",
            _ => "That was refused",
        }
    }
}

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let page = Self(name_request(self.0));
        render(status_of(page.0.code), &page)
    }
}
