//! The operator API as data: one table of routes, which both of its ends read.
//!
//! Each entry of [`routes`] is a typed constant. From it the server makes the router, the check of
//! authority and the OpenAPI document, the client makes its request, and a page learns which
//! privilege it needs. No other code writes a path of the API.

mod object;
mod route;
pub mod routes;

pub use object::{Action, Endpoint, NamedInArguments, Object};
pub use route::{Method, ROOT, Route, Segment, Spec, Visitor};
