//! The operator's pages. Each calls the same operations as the API, and holds no rule of its own.
//!
//! A handler takes a [`visit::Visit`], which only a signed-in person's request can make, and fills a
//! template. A page is live when it marks a region `data-live`: the script fetches the page again and
//! patches that region, so there is one rendering of everything.

mod assets;
mod board;
mod chart;
mod confirm;
mod endpoint;
mod endpoint_list;
mod events;
mod findings;
mod format;
mod page;
mod quarantine;
mod rules;
mod terms;
mod todos;
mod trace;
mod verbs;
mod visit;
mod webhooks;

use axum::{
    Router,
    routing::{get, post},
};
pub use page::{PageError, render};
pub use verbs::Verbs;

use crate::node::Node;

pub fn routes() -> Router<Node> {
    Router::new()
        .route("/assets/app.css", assets::stylesheet())
        .route("/assets/app.js", assets::script())
        .route("/assets/icon.svg", assets::icon())
        .route("/", get(board::show))
        .route("/endpoints", get(endpoint_list::show))
        .route("/endpoints/vend", get(terms::wizard).post(terms::vend))
        .route("/endpoints/{slug}", get(endpoint::show))
        .route(
            "/endpoints/{slug}/edit",
            get(terms::editor).post(terms::edit),
        )
        .route("/endpoints/{slug}/narrow", post(endpoint::narrow))
        .route("/endpoints/{slug}/rotate", post(endpoint::rotate))
        .route("/endpoints/{slug}/revoke", post(endpoint::revoke))
        .route("/endpoints/{slug}/disconnect", post(endpoint::disconnect))
        .route("/endpoints/{slug}/pause", post(board::pause))
        .route("/endpoints/{slug}/resume", post(board::resume))
        .route("/endpoints/{slug}/dismiss", post(board::dismiss))
        .route("/todos", get(todos::list))
        .route("/todos/{id}", get(todos::show))
        .route("/todos/{id}/retry", post(todos::retry))
        .route("/todos/{id}/release", post(todos::release))
        .route("/todos/{id}/cancel", post(todos::cancel))
        .route("/webhooks", get(webhooks::list))
        .route("/webhooks/{id}", get(webhooks::show))
        .route("/webhooks/{id}/trust", post(webhooks::set_trust))
        .route("/webhooks/{id}/route", post(webhooks::add_route))
        .route("/webhooks/{id}/unroute", post(webhooks::remove_route))
        .route("/webhooks/{id}/rules", get(rules::editor).post(rules::edit))
        .route("/events", get(events::list))
        .route("/events/{id}", get(events::show))
        .route("/events/{id}/replay", post(events::replay))
        .route("/quarantine", get(quarantine::list))
        .route("/quarantine/{id}/release", post(quarantine::release))
        .route("/quarantine/{id}/trust", post(quarantine::trust))
        .route("/quarantine/{id}/discard", post(quarantine::discard))
}
