use super::{Route, route};
use crate::{
    endpoints::doctor,
    todos::{manage, queues},
};

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /queues", queues::list, "List queues, each with its depth and status"),
        route("POST /queues/{queue}/pause", queues::pause, "Stop claims on a queue; deliveries still arrive"),
        route("POST /queues/{queue}/resume", queues::resume, "Let a paused queue be claimed again"),
        route("GET /activity", queues::activity, "Count arrivals and completions by the hour"),
        route("GET /todos", manage::search_all, "Search the todos of all endpoints, newest first"),
        route("POST /todos/{id}/retry", manage::retry, "Give a done or failed todo fresh attempts"),
        route("POST /todos/{id}/release", manage::release, "End the lease on a todo, whoever holds it"),
        route("POST /todos/{id}/cancel", manage::cancel, "Make a todo done without working it"),
        route("POST /endpoints/{ref}/todos/bulk", manage::bulk, "Retry, release or cancel many todos"),
        route("GET /doctor", doctor::doctor, "List what needs attention, each with its fix"),
        route("POST /endpoints/{ref}/dismiss", doctor::dismiss, "Hide one kind of finding until it has a new cause"),
    ]
}
