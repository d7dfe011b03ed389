//! What was done: counts of use, refusals and history.

mod counters;
mod history;
mod troubles;

pub use counters::{Total, flush, flush_for_report, forget, totals, totals_by_endpoint};
pub use history::{Entry, HistoryEntry, HistoryPage, ListHistory, history};
