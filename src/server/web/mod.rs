//! The operator's pages. Each calls the same operations as the API, and holds no rule of its own.

mod assets;
mod page;
mod verbs;

use axum::Router;
pub use page::{PageError, render};
pub use verbs::Verbs;

use crate::node::Node;

pub fn routes() -> Router<Node> {
    Router::new()
        .route("/assets/app.css", assets::stylesheet())
        .route("/assets/app.js", assets::script())
        .route("/assets/icon.svg", assets::icon())
}
