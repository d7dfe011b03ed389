use super::{Route, route};
use crate::endpoints::{reach, transfer, usage};

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /audit", usage::audit, "Set verbs held against verbs used, and suggest smaller grants"),
        route(
            "GET /endpoints/{ref}/reach",
            reach::reach,
            "Say what a thief with its key could do, and what outlasts the key",
        ),
        route(
            "POST /endpoints/{ref}/move",
            transfer::transfer,
            "Hand its webhooks and unfinished todos to another endpoint",
        ),
    ]
}
