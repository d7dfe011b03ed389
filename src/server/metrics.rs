use axum::Router;

use crate::node::Node;

pub fn attach(_: Node, routes: Router<Node>) -> Router<Node> {
    routes
}
