//! What the operator does to todos: find, retry, release and cancel them, one or many.

mod action;
mod bulk;
mod one;
mod search;

pub use action::Action;
pub use bulk::{Bulk, Bulked, bulk};
pub use one::{One, cancel, release, retry};
pub use search::{FoundPage, SearchAll, search_all};
