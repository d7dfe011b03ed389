//! Todos and their queues.
//!
//! A todo is one row. Every operation on it has the same three steps: lock the row and settle what
//! time has done to it, apply one pure transition from [`life`], and save it. Saving makes the
//! counts, wake-ups and notices that follow from the change, so no operation can forget them.
//!
//! | Part | Job |
//! |---|---|
//! | `life`, `succession`, `todo` | The rules and the record, with no I/O |
//! | [`store`] | All the SQL |
//! | `change`, `saving` | Locking and saving |
//! | `line`, `supersede`, `cancel` | What todos of one subject do to each other |
//! | [`actions`], `staging`, `unsent` | What a todo has done on a forge, and what waits for that |
//! | `claim`, `claim_next`, `heartbeat`, `close`, `get`, `list` | An agent's verbs |
//! | `at_origin` | From a held todo to its origin, for the forge verbs |
//! | `push`, [`manage`], [`queues`], `transfer` | The operator's actions |
//! | [`runs`] | What `work` reports of an attempt: usage, blocked requests and logs |
//! | `sweep`, `doorbell` | What the server does unasked |

pub mod actions;
mod admission;
mod at_origin;
mod cancel;
mod change;
mod claim;
mod claim_next;
mod close;
mod course;
mod create;
mod default_lease;
mod doorbell;
mod get;
mod handling;
mod handoff;
mod heartbeat;
mod lease;
mod lease_watch;
mod life;
mod limits;
mod line;
mod line_term;
mod list;
pub mod manage;
mod notices;
mod payload_filter;
mod push;
pub mod queues;
mod results;
pub mod runs;
mod saving;
mod short_line;
mod staging;
pub mod store;
mod succession;
mod supersede;
mod sweep;
mod text_search;
mod todo;
mod transfer;
mod unsent;
mod view;

pub use admission::{Admission, Duplicates, admit};
pub use at_origin::{AtOrigin, at_origin, at_origin_while_leased, pin_commit};
pub use cancel::cancel_subject;
pub use claim::{Claim, ClaimOptions, Claimed, Lease, claim};
pub use claim_next::{ClaimNext, Next, claim_next};
pub use close::{
    Closed, Complete, Fail, LONGEST_SUMMARY, Release, Report, complete, fail, release,
};
pub use course::{Course, find_todo};
pub use create::{Handling, NewTodo};
pub use default_lease::{get_default_lease, set_default_lease};
pub use doorbell::{Doorbell, Ring};
pub use get::{Detail, GetTodo, get_todo};
pub use handling::{Priority, check_delay, check_subject};
pub use handoff::Handoff;
pub use heartbeat::Heartbeat;
pub use lease::end_leases;
pub use lease_watch::{WaitingHeartbeat, waiting_heartbeat};
pub use life::{MOST_BLOCKED, Outcome, Usage, UsageCounts};
pub use limits::Reason as Limit;
pub use line_term::apply_one_per_subject;
pub use list::{ListTodos, Search, TodoPage, list_todos, search};
pub use payload_filter::PayloadOptions;
pub use push::{PreparedPush, Push, Pushed, compact_payload, push};
pub use short_line::{LONGEST_TITLE, short_line};
pub use staging::Staging;
pub use succession::RoutedBy;
pub use supersede::{Supersede, Supersession};
pub use sweep::{nudge, sweep};
pub use todo::{About, Todo};
pub use transfer::{MoveCursor, MovedBatch, move_batch};
pub use unsent::{LockedAction, fail_severed, hold_actions};
pub use view::{AttemptRow, FullRow, Row, ShownState, WaitingFor};
