//! What a run cost, and what it did.
//!
//! While a command runs, `work` sends [`report`]s of its usage, of what its gateway blocked, and of
//! its output. The operator reads them back as an attempt's fields, as [`logs`] and as sums of
//! [`usage`]. A report is no verb, so no model sees it among its tools.

mod budgets;
mod log_storage;
mod logs;
mod report;
mod usage;

pub use budgets::{BudgetUnit, BudgetUse};
pub use log_storage::{LOG_END_BYTES, LOG_START_BYTES, LogPiece};
pub use logs::{GetLogs, Logs, logs};
pub use report::{
    BLOCKED_ACTION, GATEWAY, LONGEST_BLOCKED, Receipt, RunReport, TroubleReport, report,
    reported_usage,
};
pub use usage::{Grouping, SumUsage, UsageGroup, UsageSums, sum_usage};
