//! The stylesheet, the scripts and the icon, served from the binary.

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
    routing::{MethodRouter, get},
};

use crate::{base::sha256, node::Node, server::http::header_text};

/// One file for each job, served as one. What all pages share comes first, so that a page can override it.
const STYLESHEET: &str = concat!(
    include_str!("../../../assets/css/base.css"),
    include_str!("../../../assets/css/frame.css"),
    include_str!("../../../assets/css/panels.css"),
    include_str!("../../../assets/css/tables.css"),
    include_str!("../../../assets/css/forms.css"),
    include_str!("../../../assets/css/verbs.css"),
    include_str!("../../../assets/css/board.css"),
    include_str!("../../../assets/css/rules.css"),
    include_str!("../../../assets/css/deliveries.css"),
    include_str!("../../../assets/css/story.css"),
    include_str!("../../../assets/css/approvals.css"),
    include_str!("../../../assets/css/usage.css"),
    include_str!("../../../assets/css/fleet.css"),
);

pub fn stylesheet() -> MethodRouter<Node> {
    asset("text/css; charset=utf-8", STYLESHEET)
}

pub fn script() -> MethodRouter<Node> {
    asset(
        "text/javascript; charset=utf-8",
        include_str!("../../../assets/app.js"),
    )
}

/// The script that draws the wires of the fleet's picture.
pub fn wires() -> MethodRouter<Node> {
    asset(
        "text/javascript; charset=utf-8",
        include_str!("../../../assets/wires.js"),
    )
}

pub fn icon() -> MethodRouter<Node> {
    asset("image/svg+xml", include_str!("../../../assets/icon.svg"))
}

/// A browser may keep an asset but must ask each time, so that a page never meets the stylesheet
/// of another version.
fn asset(content_type: &'static str, body: &'static str) -> MethodRouter<Node> {
    let etag = format!("\"{}\"", hex::encode(&sha256(body)[..8]));
    get(async move |request: HeaderMap| {
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-cache"),
            (header::ETAG, &etag),
        ];
        let cached = header_text(&request, "if-none-match");
        if cached.is_some_and(|etags| etags.contains(&etag)) {
            return (StatusCode::NOT_MODIFIED, headers).into_response();
        }
        (headers, body).into_response()
    })
}
