//! `event` and `hook`: what came in, and who is told.

mod event;
mod notify;

use super::{Global, Outcome, api::Api};

#[derive(clap::Subcommand)]
pub enum Command {
    /// See where deliveries went and why, and replay them
    #[command(subcommand)]
    Event(event::Command),
    /// Have a URL called when a lane has work or trouble
    #[command(subcommand)]
    Hook(notify::Command),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Event(command) => command.run(Api::connect(global).await?).await,
            Self::Hook(command) => command.run(global).await,
        }
    }
}
