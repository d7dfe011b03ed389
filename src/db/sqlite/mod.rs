//! SQLite: one thread that writes, and readers on connections of their own.

mod database;
mod statement;
mod writer;

pub use database::Sqlite;
pub(super) use statement::{DIALECT, run, script};
