//! What one running server holds: its settings, its database, and memory that may be lost at any
//! moment. The limits that keep one endpoint from hurting another live here too.

mod batches;
mod body_budget;
mod caches;
mod counters;
mod disk;
mod rate;
mod settings;
mod shares;
mod state;
mod waiters;
mod work;

pub use batches::{Batchable, Batches, LARGEST_BATCH};
pub use body_budget::{BodyBudget, Pool, Reservation};
pub use counters::{Counted, Refusal, Stat, Unflushed};
pub use disk::DiskState;
pub use settings::{LogFormat, Settings, data_dir};
pub use shares::Shares;
pub use state::{Node, State};
pub use waiters::{Interest, Waiter, Waiters};
