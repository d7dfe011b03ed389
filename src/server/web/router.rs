//! Every page and form, by its path.

use axum::{
    Router,
    routing::{get, post},
};

use super::{
    assets, board, endpoint, endpoint_list, events, members, quarantine, rules, terms, todo_forms,
    todos, webhooks,
};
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
        .route("/todos/{id}/retry", post(todo_forms::retry))
        .route("/todos/{id}/release", post(todo_forms::release))
        .route("/todos/{id}/cancel", post(todo_forms::cancel))
        .route("/webhooks", get(webhooks::list))
        .route("/webhooks/{id}", get(webhooks::show))
        .route("/webhooks/{id}/trust", post(webhooks::set_trust))
        .route("/webhooks/{id}/route", post(webhooks::add_route))
        .route("/webhooks/{id}/unroute", post(webhooks::remove_route))
        .route("/webhooks/{id}/rules", get(rules::show).post(rules::edit))
        .route("/events", get(events::list))
        .route("/events/{id}", get(events::show))
        .route("/events/{id}/replay", post(events::replay))
        .route("/quarantine", get(quarantine::list))
        .route("/quarantine/{id}/release", post(quarantine::release))
        .route("/quarantine/{id}/trust", post(quarantine::trust))
        .route("/quarantine/{id}/discard", post(quarantine::discard))
        .route("/members", get(members::list).post(members::add))
        .route("/members/remove", post(members::remove))
}
