//! `switchboard todo`.

mod command;
mod json_flag;
mod manage;
mod push;
mod read;
mod show;
mod worker;

pub use command::Command;
