use super::{Route, route};
use crate::accounts::{self, sessions};

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("POST /login-links", sessions::login_link, "Make a link that signs one browser in, within 5 minutes"),
        route("GET /endpoints/{ref}/clients", accounts::connected_clients, "List an endpoint's OAuth clients"),
        route("DELETE /endpoints/{ref}/clients/{id}", accounts::disconnect_client, "End an OAuth client's access"),
    ]
}
