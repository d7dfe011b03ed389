//! The transport of the operator API. It serves each route of [`crate::api::routes`], and
//! describes them in an OpenAPI document.

mod handler;
mod old_cli;
mod openapi;
mod request;
mod router;

pub use router::routes;
