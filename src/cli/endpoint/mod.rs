//! `switchboard endpoint`.

mod edit;
mod keys;
mod list;
mod vend;

use super::{Global, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a lane: a key with 10 verbs unless you ask for others, a queue and an ingest URL
    Vend(vend::Flags),
    /// List lanes
    List(list::Flags),
    /// Change a lane in place; its key, URLs and todos stay
    Edit(edit::Flags),
    /// Replace a lane's key; its URLs and todos stay
    Rotate(keys::RotateFlags),
    /// End a lane and all its credentials
    Revoke(keys::RevokeFlags),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Vend(flags) => flags.run(global).await,
            Self::List(flags) => flags.run(global).await,
            Self::Edit(flags) => flags.run(global).await,
            Self::Rotate(flags) => flags.rotate(global).await,
            Self::Revoke(flags) => flags.revoke(global).await,
        }
    }
}
