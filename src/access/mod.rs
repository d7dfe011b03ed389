//! Who is calling, and what they may do.
//!
//! A request's token becomes a [`Caller`] or an [`Operator`] by a lookup of its own. Either
//! then yields a [`Permit`] for one endpoint: a caller through [`Caller::authorize`], an operator by
//! naming an endpoint that it owns. Operations take a `Permit` and read their endpoint from it, so
//! one that skips the check does not compile.

mod caller;
pub mod credential;
mod endpoint;
mod grant;
mod guess;
mod operator;
mod permit;
mod terms;
mod verb;

pub use caller::Caller;
pub use endpoint::{Endpoint, EndpointState, Pauses};
pub use grant::{Grant, Listed, catalogue};
pub use operator::{Operator, local_owner};
pub use permit::Permit;
pub use terms::{Budget, Terms, View, queue_name};
pub use verb::{Family, Verb};
