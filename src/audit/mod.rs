//! What was done: counts of use, refusals and history.

mod counters;
mod history;

pub use counters::{Total, flush, totals, totals_by_endpoint};
pub use history::{Entry, HistoryEntry, HistoryPage, ListHistory, history};
