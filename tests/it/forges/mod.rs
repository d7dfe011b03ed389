//! Connections, links, the forge verbs and their actions.

mod actions;
mod clients;
mod connections;
mod echoes;
mod installing;
mod origins;
mod severing;
mod story;
pub mod stub;
