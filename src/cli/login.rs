use super::{Global, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _: Global) -> Outcome {
        match self {}
    }
}

/// The login that `switchboard login` stored, refreshed if it is due.
pub async fn stored() -> Outcome<Option<super::api::Login>> {
    Ok(None)
}
