//! The record of what was done: counts of use, and the history of changes and refused calls.

mod entry;
mod flush;
mod history;
pub mod store;

pub use entry::Entry;
pub use flush::{flush, flush_for_report, on_flush};
pub use history::{HistoryPage, ListHistory, history, latest_entry};
pub use store::{
    counters::{
        Total, forget, forget_old_counts, hourly_activity, totals, totals_by_endpoint,
        totals_by_webhook,
    },
    history::{
        HistoryEntry, entries_of_member, entries_of_todo, forget_old, last_entry_id, set_file_hash,
    },
};
