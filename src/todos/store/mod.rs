//! The SQL on todos, and on the tables that belong to them.

pub(super) mod budget;
pub(super) mod claimable;
pub(super) mod clocks;
pub(super) mod counts;
pub mod lineage;
pub(super) mod lists;
pub(super) mod logs;
pub(super) mod ranges;
pub(super) mod results;
pub mod retention;
pub(super) mod rings;
pub(super) mod rows;
pub mod search;
pub(super) mod subjects;
pub mod usage;

pub use counts::{count_live, count_unfinished};
pub use subjects::endpoints_with_subject;
