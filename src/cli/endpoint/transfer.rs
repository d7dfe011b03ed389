//! `endpoint move`.

use super::leftovers;
use crate::{
    api::routes,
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
        let request = Move { to: self.to };
        let moved = api
            .send_for(routes::MOVE_ENDPOINT, &self.reference, &request)
            .await?;
        moved.show(print_move)
    }
}

fn print_move(moved: &Moved) {
    say!(
        "Moved {} and {} ({} among them) from {} to {}; {} released. Ingest URLs are the same.",
        count(moved.webhooks, "webhook"),
        count(moved.todos, "todo"),
        count(moved.dead_letters, "dead letter"),
        moved.from,
        moved.to,
        count(moved.leases_released, "lease"),
    );
    if moved.schedules > 0 {
        say!("Also moved {}.", count(moved.schedules, "schedule"));
    }
    leftovers::print("Still to see to:", &moved.leftovers);
}
