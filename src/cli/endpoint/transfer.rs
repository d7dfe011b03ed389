//! `endpoint move`.

use super::reach;
use crate::{
    base::text::count,
    cli::{Global, Outcome, api::Api, out::say},
    endpoints::transfer::{Move, Moved},
};

#[derive(clap::Args)]
pub struct Flags {
    /// The endpoint to empty, which may be revoked or expired
    #[arg(value_name = "REF")]
    reference: String,
    /// The active endpoint that takes over; it needs the same queues
    #[arg(long, value_name = "REF")]
    to: String,
    /// A move loses nothing, so it does not ask; scripts may say yes all the same
    #[arg(id = "yes", short = 'y', long = "yes", hide = true)]
    _yes: bool,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        api.post(&["endpoints", &self.reference, "move"], &Move { to: self.to }).await?.show(|moved: &Moved| {
            let Moved { from, to, .. } = moved;
            say!(
                "Moved {} and {} ({} among them) from {from} to {to}; {} released. Ingest URLs are the same.",
                count(moved.webhooks, "webhook"),
                count(moved.todos, "todo"),
                count(moved.dead_letters, "dead letter"),
                count(moved.leases_released, "lease"),
            );
            reach::list("Still to see to:", &moved.loose_ends);
        })
    }
}
