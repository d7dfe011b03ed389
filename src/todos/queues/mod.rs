//! Queues as the operator sees them: how deep each is, whether it moves, and the pause switch.

mod activity;
mod depth;
pub mod marks;
mod pause;
mod status;
mod watch;

pub use activity::{Hour, ReadActivity, activity};
pub use depth::Depth;
pub use marks::restart_clock;
pub use pause::{Pause, pause, reopen, resume};
pub use status::{ListQueues, QueueRow, Queues, Stall, Status, Survey, list};
pub use watch::watch;
