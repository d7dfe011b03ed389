//! The operator API as data: one table of routes, which both of its ends read.
//!
//! Each entry of [`routes`] is a typed constant. From it the server makes the router, the check of
//! authority and the OpenAPI document, the client makes its request, and a page learns which
//! action it needs. No other code writes a path of the API.

mod route;
pub mod routes;
mod subject;
mod trusted_actors;

pub use route::{Method, ROOT, Route, Segment, Spec, Visitor};
pub use subject::{Endpoint, NamedInArguments, Subject};
pub use trusted_actors::PutTrustedActors;
