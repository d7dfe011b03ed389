//! The part of this process's environment that a child may have.

use std::ffi::OsString;

use clap::{Args, Command, Subcommand};
use regex::Regex;

use crate::{
    cli::{api::variable, db},
    node::Settings,
};

/// A shorter value would be found in other variables by chance.
const SHORTEST_SECRET: usize = 8;

/// Every variable, less Switchboard's own and any other that holds a credential or one of the server's secrets.
pub fn without_secrets() -> Vec<(OsString, OsString)> {
    let commands = [
        Settings::augment_args(Command::new("serve")),
        db::Command::augment_subcommands(Command::new("db")),
    ];
    let secrets: Vec<_> = commands
        .iter()
        .flat_map(|command| command.get_subcommands().chain([command]))
        .flat_map(Command::get_arguments)
        .filter(|setting| setting.is_hide_env_values_set())
        .filter_map(|setting| variable(setting.get_env()?.to_str()?))
        .filter(|secret| secret.len() >= SHORTEST_SECRET)
        .collect();
    let credential = Regex::new("sb[a-z]_[0-9a-f]{64}").expect("this is a pattern");
    let is_secret = |text: &str| {
        credential.is_match(text) || secrets.iter().any(|secret| text.contains(secret))
    };
    std::env::vars_os()
        .filter(|(name, value)| {
            !name.as_encoded_bytes().starts_with(b"SWITCHBOARD_")
                && !is_secret(&value.to_string_lossy())
        })
        .collect()
}
