//! `switchboard endpoint`.

mod audit;
mod command;
mod difference;
mod edit;
mod history;
mod key_file;
mod keys;
mod leftovers;
mod list;
mod reveal;
mod show;
mod transfer;
mod vend;

pub use command::Command;
