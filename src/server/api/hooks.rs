use super::{Route, route};
use crate::{
    access::Operator,
    hooks::{self, CreatedHook},
    webhooks::{history, replay},
};

pub(super) fn routes() -> Vec<Route> {
    vec![
        route::<Operator, _, _>("GET /events", history::list_webhook_events, "List events, newest first"),
        route::<Operator, _, _>("GET /events/{id}", history::get_webhook_event, "Show an event, and where it went"),
        route("POST /events/{id}/replay", replay::replay_as_operator, "Send a stored delivery to a URL"),
        route("GET /hooks", hooks::list_all, "List every endpoint's notify hooks"),
        route("GET /endpoints/{ref}/hooks", hooks::list_notify_hooks, "List an endpoint's notify hooks"),
        Route {
            created: Some(|output| {
                output.downcast_ref::<CreatedHook>().is_some_and(|hook| hook.signing_secret.is_some())
            }),
            ..route("POST /endpoints/{ref}/hooks", hooks::create_notify_hook, "Create a notify hook")
        },
        route(
            "POST /hooks/{hook_id}/rotate",
            hooks::rotate_notify_hook,
            "Give a notify hook a new secret and enable it",
        ),
        route("DELETE /hooks/{hook_id}", hooks::delete_notify_hook, "Delete a notify hook"),
    ]
}
