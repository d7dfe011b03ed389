//! Who is calling, and what they may do.
//!
//! Every request goes through three steps, and each step has its own type:
//!
//! | Step | An agent | An operator |
//! |---|---|---|
//! | Authenticated, before the body is read | [`Caller`] | [`Operator`] |
//! | Authorized, once the body has arrived | [`Permit`] for a [`Verb`] | [`OwnerPermit`] or [`Permit`] for a [`Privilege`] |
//! | Locked and checked again, in the transaction | [`Authority`] | [`OwnerAuthority`] or [`Authority`] |
//!
//! An operation takes a permit, and a [`Mutation`] is given an authority. Only this module can make
//! either, so code that skips a step does not compile.

mod admin_scope;
mod authority;
mod batch;
mod caller;
pub mod credential;
mod endpoint;
mod grant;
mod mutation;
mod operator;
mod permit;
mod privilege;
mod recheck;
mod role;
pub mod store;
pub mod terms;
mod verb;

pub use authority::{Authority, OwnerAuthority};
pub use batch::BatchMutation;
pub use caller::Caller;
pub use endpoint::{Endpoint, EndpointState, Pauses};
pub use grant::{Catalogue, Grant, catalogue};
pub use mutation::{Mutation, OwnerMutation};
pub use operator::{Operator, local_owner};
pub use permit::{OwnerPermit, Permit, Seen};
pub use privilege::Privilege;
pub use role::Role;
pub use terms::{Budget, Terms, View, queue_name};
pub use verb::{Family, Verb};
