use super::{Route, route};
use crate::endpoints::usage;

pub(super) fn routes() -> Vec<Route> {
    vec![route("GET /audit", usage::audit, "Set verbs held against verbs used, and suggest smaller grants")]
}
