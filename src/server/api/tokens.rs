use super::{Route, route};
use crate::accounts::tokens;

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("POST /tokens", tokens::create, "Make an operator token, for a script").creates(),
        route("GET /tokens", tokens::list, "List operator tokens, local logins and OAuth logins"),
        route("DELETE /tokens/{id}", tokens::revoke, "End an operator token or login"),
    ]
}
