//! `switchboard work`: holds the endpoint's key, claims todos, and runs a command for each.
//!
//! ```text
//! work ──socket──▶ reaper ──▶ COMMAND ──▶ whatever that starts
//! endpoint's key      └─────── one session, one todo token ──────┘
//! ```
//!
//! The [`supervisor`] has one slot for each command that may run at once. A slot claims a [`job`]
//! and makes an [`attempt`] at it, which renews the [`lease`] while the [`child`] runs, and then
//! reports how it ended. Only one slot claims at a time.

mod attempt;
mod child;
mod environment;
mod job;
mod lease;
mod options;
mod output;
mod pace;
mod shutdown;
mod supervisor;
mod worker;

pub use options::{Mode, Options};
pub use supervisor::{Progress, work};
