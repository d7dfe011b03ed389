//! Moves an installation to a new database of either kind: one snapshot, in one transaction.

mod run;
mod side;
mod tables;

pub use run::{Copied, copy};
