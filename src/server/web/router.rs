//! Every page and form, by its path.

use axum::{
    Router,
    routing::{get, post},
};

use super::{
    action, action_list, assets, board, bulk, connections, endpoint, endpoint_list, events,
    history, hooks, links, log, members, picture, push, quarantine, reroute, rules, schedules,
    story, terms, todo_forms, todos, tokens, transfer, usage, webhook_creation, webhook_forms,
    webhooks,
};
use crate::node::Node;

pub fn routes() -> Router<Node> {
    Router::new()
        .route("/assets/app.css", assets::stylesheet())
        .route("/assets/app.js", assets::script())
        .route("/assets/wires.js", assets::wires())
        .route("/assets/icon.svg", assets::icon())
        .route("/", get(board::show))
        .route("/fleet", get(picture::show))
        .route("/usage", get(usage::show))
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
        .route(
            "/endpoints/{slug}/move",
            get(transfer::show).post(transfer::start),
        )
        .route("/endpoints/{slug}/bulk", get(bulk::show).post(bulk::run))
        .route("/todos/new", get(push::show).post(push::push))
        .route("/subjects", get(story::show))
        .route("/approvals", get(action_list::show))
        .route("/actions/{id}", get(action::show))
        .route("/actions/{id}/approve", post(action::approve))
        .route("/actions/{id}/reject", post(action::reject))
        .route("/actions/{id}/retry", post(action::retry))
        .route("/todos", get(todos::list))
        .route("/todos/{id}", get(todos::show))
        .route("/todos/{id}/log", get(log::show))
        .route("/todos/{id}/retry", post(todo_forms::retry))
        .route("/todos/{id}/release", post(todo_forms::release))
        .route("/todos/{id}/cancel", post(todo_forms::cancel))
        .route("/webhooks", get(webhooks::list))
        .route("/webhooks/{id}", get(webhooks::show))
        .route("/webhooks/{id}/trust", post(webhooks::set_trust))
        .route("/webhooks/{id}/route", post(webhooks::add_route))
        .route("/webhooks/{id}/unroute", post(webhooks::remove_route))
        .route("/webhooks/{id}/rules", get(rules::show).post(rules::edit))
        .route(
            "/webhooks/new",
            get(webhook_creation::show).post(webhook_creation::create),
        )
        .route("/webhooks/{id}/rotate", post(webhook_forms::rotate))
        .route("/webhooks/{id}/secret", post(webhook_forms::set_secret))
        .route("/webhooks/{id}/delete", post(webhook_forms::delete))
        .route("/webhooks/{id}/link", get(links::editor).post(links::save))
        .route("/webhooks/{id}/unlink", post(links::unlink))
        .route("/webhooks/{id}/catch-up", post(links::catch_up))
        .route(
            "/webhooks/{id}/reroute",
            get(reroute::show).post(reroute::run),
        )
        .route(
            "/connections",
            get(connections::list).post(connections::add),
        )
        .route("/connections/{name}", get(connections::show))
        .route("/connections/{name}/check", post(connections::check))
        .route("/connections/{name}/secret", post(connections::set_secret))
        .route("/connections/{name}/remove", post(connections::remove))
        .route("/hooks", get(hooks::list))
        .route("/hooks/new", get(hooks::show_form).post(hooks::create))
        .route("/hooks/{id}", get(hooks::show))
        .route("/hooks/{id}/test", post(hooks::test))
        .route("/hooks/{id}/rotate", post(hooks::rotate))
        .route("/hooks/{id}/delete", post(hooks::delete))
        .route("/schedules", get(schedules::list))
        .route(
            "/schedules/new",
            get(schedules::show_form).post(schedules::create),
        )
        .route("/schedules/{id}", get(schedules::show))
        .route("/schedules/{id}/run", post(schedules::run))
        .route("/schedules/{id}/delete", post(schedules::delete))
        .route("/history", get(history::show))
        .route("/tokens", get(tokens::list).post(tokens::create))
        .route("/tokens/{id}/revoke", post(tokens::revoke))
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
