//! `webhook …` and `quarantine …`.

mod command;
mod create;
mod delete;
mod keys;
mod named;
mod print;
pub mod quarantine;
mod routes;
mod rule_file;
mod rule_test;
mod rules;
mod show;
mod trust;

pub use command::Command;
pub use named::Named;
