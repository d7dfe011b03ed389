//! The SQL of the tables `events` and `bodies`. Bodies have a table of their own, so that reading
//! and changing events never moves their bytes.

mod bodies;
pub mod duplicates;
mod events;
pub mod retention;
pub mod routing;
pub mod search;
pub mod subjects;

pub use bodies::{Body, MaybeBody};
pub use events::Event;
pub(super) use events::trace_of;
