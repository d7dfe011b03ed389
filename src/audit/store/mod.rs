//! The SQL on counters and history.

pub mod counters;
pub(super) mod history;
pub mod usage;
pub mod named_counts;
