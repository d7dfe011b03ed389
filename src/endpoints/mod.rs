//! An endpoint's life as the operator leads it: vending, editing, rotating, revoking and moving it,
//! and the reports on what it holds, uses and needs.

mod changes;
mod difference;
pub mod doctor;
mod edit;
pub mod exposure;
mod keys;
mod list;
pub mod map;
mod store;
pub mod transfer;
mod vend;
pub mod verb_use;

pub use changes::{Changes, queue_names};
pub use difference::Change;
pub use edit::{Edit, Edited, EndpointEdit, edit};
pub use keys::{Reveal, Revocation, Revoked, Rotate, Rotated, revoke, rotate};
pub use list::{Agent, EndpointRow, agents, get, list};
pub use vend::{DEFAULT_QUEUE, NewEndpoint, Vend, Vended, vend};
