use super::{Global, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _: Global) -> Outcome {
        match self {}
    }
}
