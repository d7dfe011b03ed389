//! The long-running programs on an agent's side: [`work`] and the stdio [`bridge`].
//!
//! They reach the server only through [`crate::client`], and read no flags. Each runs on one
//! thread, so its state is in cells and not behind locks. Nothing on that thread may block, which
//! is why all printing goes through the [`Console`].

mod agents;
mod backoff;
mod bridge;
mod clock;
mod connection;
mod console;
mod environment;
mod gateway;
mod git;
mod json_line;
mod output;
mod programs;
pub mod reaper;
mod recorder;
mod run_folder;
pub mod sandbox;
mod work;

pub use agents::prompt::LONGEST_PROMPT;
pub use bridge::bridge;
pub use connection::Connection;
pub use console::{Console, Writers};
pub use git::changed_files;
pub use work::{Progress, Secrets, check_options, check_system, work};
