//! The command line: flags and printing.
//!
//! Apart from `serve` and `db`, each command is a client of the server. It builds the server's own
//! type of arguments from its flags, sends that through [`crate::client`], and prints the answer.

mod action;
mod agent;
mod answer;
mod api;
mod arguments;
mod command;
mod connection;
mod db;
mod endpoint;
mod entry;
mod env_file;
mod event;
mod failure;
mod fleet;
mod fleet_file;
mod global;
mod hook;
mod info;
mod input;
mod lifeline;
mod login;
mod member;
mod out;
mod schedule;
mod serve;
mod story;
mod terms;
mod todo;
mod token;
mod usage;
mod webhook;
mod worker;

pub use entry::main;
use failure::{Failure, Outcome};
use global::Global;
