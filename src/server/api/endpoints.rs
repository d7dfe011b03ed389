use super::{Route, route};
use crate::{
    access::{self, Operator},
    audit,
    base::json::Nothing,
    endpoints::{self, Vended},
    todos,
};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route {
            created: Some(|output| output.downcast_ref::<Vended>().is_some_and(|vended| vended.reveal.is_some())),
            ..route("POST /endpoints", endpoints::vend, "Vend an endpoint, with its key and its webhook")
        },
        route("GET /endpoints", endpoints::list, "List endpoints"),
        route("GET /endpoints/{ref}", endpoints::get, "Show an endpoint, by slug, id or name"),
        route("PATCH /endpoints/{ref}", endpoints::edit, "Change an endpoint in place"),
        route("POST /endpoints/{ref}/revoke", endpoints::revoke, "End an endpoint and all its credentials"),
        route("POST /endpoints/{ref}/rotate", endpoints::rotate, "Replace an endpoint's key"),
        route("GET /agents", endpoints::agents, "List agents"),
        route(
            "GET /verbs",
            async |_, _: Operator, _: Nothing| Ok(access::catalogue()),
            "List verbs, presets and the default grant",
        ),
        route("GET /history", audit::history, "List changes and refused calls, newest first"),
        route("POST /endpoints/{ref}/todos", todos::push, "Put a todo on an endpoint's queue").creates(),
        route("GET /endpoints/{ref}/todos", todos::search, "List and search an endpoint's todos"),
        route("GET /todos/{id}", todos::get_todo, "Show a todo with its payload and attempts"),
    ]
}
