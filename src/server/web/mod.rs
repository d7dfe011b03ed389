use axum::Router;

use crate::node::Node;

pub fn routes() -> Router<Node> {
    Router::new()
}
