//! The queue. `life` holds a todo's rules as pure functions; the rest loads, applies and saves.

mod claim;
mod close;
mod create;
mod default_lease;
mod handoff;
mod life;
mod limits;
pub mod manage;
mod next;
mod notices;
pub mod queues;
mod read;
mod record;
mod ring;
mod rows;
mod sweep;

pub use claim::{Claim, ClaimOptions, Claimed, Lease, claim};
pub use close::{
    Closed, Complete, Fail, Heartbeat, LONGEST_SUMMARY, Report, complete, fail, heartbeat, release,
};
pub use create::{Admission, Duplicates, NewTodo, Push, Pushed, admit, push};
pub use default_lease::{get_default_lease, set_default_lease};
pub use handoff::Handoff;
pub use life::{Outcome, State, UNFINISHED};
pub use limits::{Blocked, Reason};
pub use next::{ClaimNext, Next, claim_next};
pub use read::{
    Detail, GetTodo, ListTodos, PayloadOptions, Search, TodoPage, get_todo, list_todos, search,
};
pub use record::{About, Todo, end_leases};
pub use ring::{Doorbell, Ring};
pub use rows::{AttemptRow, FullRow, Row, ShownState};
pub use sweep::{nudge, settle, sweep};
