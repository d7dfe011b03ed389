//! Signing a browser in and out, and knowing it on later requests.

mod cookies;
mod late_form;
mod return_to;
mod routes;
mod session;

pub use return_to::ReturnTo;
pub use routes::routes;
pub use session::{Posted, Session};
