//! The part of this process's environment that a child may have.

use std::ffi::{OsStr, OsString};

use clap::Args;
use regex::Regex;

use crate::{
    cli::{api::variable, env_file},
    node::Settings,
};

const CLIENT_SETTINGS: [&str; 5] = [
    env_file::TOKEN,
    "SWITCHBOARD_API_KEY",
    "SWITCHBOARD_OPERATOR_TOKEN",
    "SWITCHBOARD_CREDENTIALS",
    "SWITCHBOARD_URL",
];
/// A shorter value would be found in other variables by chance.
const SHORTEST_SECRET: usize = 8;

/// Every variable, less Switchboard's own and any other that holds a credential or one of the server's secrets.
pub fn without_secrets() -> Vec<(OsString, OsString)> {
    let serve = Settings::augment_args(clap::Command::new("serve"));
    let server_settings = serve.get_arguments().filter_map(clap::Arg::get_env);
    let ours: Vec<_> = server_settings.chain(CLIENT_SETTINGS.map(OsStr::new)).collect();
    let secrets: Vec<_> = serve
        .get_arguments()
        .filter(|setting| setting.is_hide_env_values_set())
        .filter_map(|setting| variable(setting.get_env()?.to_str()?))
        .filter(|secret| secret.len() >= SHORTEST_SECRET)
        .collect();
    let credential = Regex::new("sb[a-z]_[0-9a-f]{64}").expect("this is a pattern");
    let is_secret = |text: &str| credential.is_match(text) || secrets.iter().any(|secret| text.contains(secret));
    std::env::vars_os()
        .filter(|(name, value)| !ours.contains(&name.as_os_str()) && !is_secret(&value.to_string_lossy()))
        .collect()
}
