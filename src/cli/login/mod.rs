//! Getting in: `open`, `login` and `logout`, and the OAuth clients that were let in.

mod browser;
mod clients;
mod command;

pub use command::Command;
