//! Queues as the operator sees them: how deep each is, whether it moves, and the pause switch.
//!
//! A [`Survey`] reads the facts of any number of queues in a fixed number of statements. `status`
//! judges one queue from those facts, with no I/O.

mod activity;
mod clocks;
mod depth;
mod depth_cache;
mod list;
mod pause;
mod status;
mod survey;
mod watch;

pub use activity::{Activity, Hour, ReadActivity, activity};
pub use clocks::restart_clocks;
pub use depth::Depth;
pub use list::{ListQueues, Queues, list};
pub use pause::{Pause, pause, reopen, resume};
pub use status::{Stall, Status};
pub use survey::{QueueRow, Survey};
pub use watch::watch;
