//! `switchboard work`: holds the endpoint's key, claims todos, and runs a command for each.
//!
//! ```text
//! work ──socket──▶ reaper ──▶ COMMAND ──▶ whatever that starts
//! endpoint's key      └─────── one session, one todo token ──────┘
//! ```
//!
//! The [`supervisor`] first tries out the [`program`], and then has one slot for each command that
//! may run at once. A slot claims a [`job`] and makes an [`attempt`] at it. That renews the [`lease`]
//! during the [`run`], which [`launch`] sets up, and then reports the [`verdict`]. Only one
//! slot claims at a time.

mod attempt;
mod child;
mod job;
mod launch;
mod lease;
mod options;
mod pace;
mod program;
mod run;
mod shutdown;
mod supervisor;
mod verdict;
mod worker;

pub use options::{Secrets, check_options, check_system};
pub use supervisor::{Progress, work};
