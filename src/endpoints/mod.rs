//! An endpoint's life as the operator leads it.

mod changes;
pub mod doctor;
mod edit;
mod keys;
mod list;
pub mod reach;
pub mod transfer;
pub mod usage;
mod vend;

pub use changes::{Change, Changes};
pub use edit::{Edit, Edited, edit};
pub use keys::{Reveal, Revoked, Rotate, Rotated, revoke, rotate};
pub use list::{Agent, EndpointRow, agents, get, list};
pub use vend::{Vend, Vended, vend};
