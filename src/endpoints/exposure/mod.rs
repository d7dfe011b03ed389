//! Exposure: what someone who stole an endpoint's key could do, and what would outlast the key.
//!
//! Both answers err towards saying too much. They are worked out from the endpoint's
//! `Surroundings`: its grant, its webhooks and their routes, and its owner's other endpoints.

mod abilities;
mod leftovers;
mod power;
mod report;
mod surroundings;

pub use abilities::Ability;
pub(super) use leftovers::leftovers_of_move;
pub use leftovers::{Leftover, LeftoverKind};
pub use report::{Exposure, ShowExposure, exposure};
