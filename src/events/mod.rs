//! What arrived: stored deliveries, their bodies, and the part of a body that an agent is shown.

mod brief;
mod fields;
mod payload;
mod record;
mod view;

pub use fields::Fields;
pub use payload::Payload;
pub use record::{Body, Disposition, Event, Headers, MaybeBody, NewEvent, TrustMode};
pub use view::{Showing, Shown, show};
