//! What arrived: stored events, their bodies, and the part of a body that an agent is shown.
//!
//! An event's body is stored once, byte for byte, however many todos point at it. Its [`Payload`]
//! is worked out from those bytes each time that it is needed, and [`show`] then cuts it down by
//! [`Fields`] or to the brief view.

mod brief;
mod event;
mod fields;
mod form;
mod payload;
pub mod search;
mod show;
pub mod store;

pub use event::{Disposition, Headers, NewEvent, TrustMode};
pub use fields::Fields;
pub use payload::Payload;
pub use show::{PayloadRequest, Shown, show};
pub use store::{Body, Event, MaybeBody};
