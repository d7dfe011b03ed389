//! `switchboard todo`.

mod manage;
mod operator;
mod show;
mod worker;

use serde_json::Value;

use super::{Failure, Global, Outcome, input};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Operator(operator::Command),
    #[command(flatten)]
    Worker(worker::Command),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Operator(command) => command.run(global).await,
            Self::Worker(command) => command.run(global).await,
        }
    }
}

/// The value of a flag that takes `JSON`, `@FILE` or `@-`.
fn json_flag(flag: &str, value: Option<String>) -> Outcome<Option<Value>> {
    let Some(value) = value else { return Ok(None) };
    let text = value
        .strip_prefix('@')
        .map_or(Ok(value.clone()), |path| input::read_text(path.as_ref()))?;
    serde_json::from_str(&text)
        .map(Some)
        .map_err(|e| Failure::Usage(format!("{flag} is not JSON: {e}; give JSON, @FILE or @-")))
}
