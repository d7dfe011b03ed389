//! The subcommands of `switchboard endpoint`.

use super::{audit, edit, history, keys, list, show, transfer, vend};
use crate::cli::{Global, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an endpoint: a key with 10 verbs unless you ask for others, a queue and an ingest URL
    Vend(vend::Flags),
    /// List endpoints
    List(list::Flags),
    /// Show an endpoint, and what a thief with its key could do
    Show(show::Flags),
    /// Change an endpoint in place; its key, URLs and todos stay
    Edit(edit::Flags),
    /// Replace an endpoint's key; its URLs and todos stay
    Rotate(keys::RotateFlags),
    /// End an endpoint and all its credentials
    Revoke(keys::RevokeFlags),
    /// Hand an endpoint's webhooks and unfinished todos to another endpoint
    Move(transfer::Flags),
    /// Set verbs held against verbs used, and suggest a smaller grant
    Audit(audit::Flags),
    /// List who changed what, and which calls were refused, newest first
    History(history::Flags),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Vend(flags) => flags.run(global).await,
            Self::List(flags) => flags.run(global).await,
            Self::Show(flags) => flags.run(global).await,
            Self::Edit(flags) => flags.run(global).await,
            Self::Rotate(flags) => flags.run(global).await,
            Self::Revoke(flags) => flags.run(global).await,
            Self::Move(flags) => flags.run(global).await,
            Self::Audit(flags) => flags.run(global).await,
            Self::History(flags) => flags.run(global).await,
        }
    }
}
