//! The benchmark's command line.

use std::path::PathBuf;

use crate::{database::Store, generator::Generator, server::Launch};

#[derive(clap::Parser)]
pub struct Options {
    /// What to measure
    #[arg(default_value = "compare")]
    pub parts: Vec<Part>,
    /// A binary to measure in place of this build. Give several to set them side by side
    #[arg(long = "server", value_name = "PATH")]
    pub servers: Vec<PathBuf>,
    /// How many times `compare` and `subjects` measure each contender
    #[arg(long, default_value_t = 3)]
    pub rounds: usize,
    /// Jobs in each batch
    #[arg(long, default_value_t = 10_000)]
    pub jobs: usize,
    /// The least time that `compare` spends on each rate in a round
    #[arg(long, default_value_t = 10)]
    pub seconds: u64,
    /// The load generators of `compare`
    #[arg(long = "generator", default_values = ["own", "wrk"])]
    pub generators: Vec<Generator>,
    /// Waiting todos that `subjects` stores
    #[arg(long, default_value_t = 1_000_000)]
    pub backlog: usize,
    /// Unsent actions that `actions` stores
    #[arg(long, default_value_t = 100_000)]
    pub actions: usize,
    /// Length of the steady load
    #[arg(long, default_value_t = 10)]
    pub minutes: u64,
    /// Megabytes that one command prints in `runs`
    #[arg(long, default_value_t = 1000)]
    pub output_mb: usize,
    /// Size of the repository that `clone` fetches
    #[arg(long, default_value_t = 500)]
    pub clone_mb: usize,
    /// Only this database
    #[arg(long)]
    only: Option<Store>,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
    /// Add graphile-worker with its batching on, which makes a weaker promise
    #[arg(long)]
    pub batched_peer: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Part {
    /// Throughput, latency and memory, in alternating rounds
    Compare,
    /// Each operation with 10,000 and with 1,000,000 todos stored
    Backlog,
    /// The server's memory while a large repository is cloned through it
    Clone,
    /// The cost of 5,000 idle listeners
    Idle,
    /// Steady load with retention on
    Steady,
    /// What the sandbox and the gateway add to a run, and the memory of `work`
    Runs,
    /// Start to healthy, and `endpoint vend`
    Start,
    /// `plan` and `apply` for a file of 500 endpoints
    FleetFile,
    /// A claim behind todos that wait, and throughput with `one_per_subject`
    Subjects,
    /// How soon an action reaches its forge, with and without a backlog for a dead one
    Actions,
    /// One endpoint's work while another misuses the server
    Neighbours,
}

impl Options {
    pub fn has_peers(&self) -> bool {
        !self.alone
    }

    /// Each binary on each database.
    pub fn launches(&self) -> Vec<Launch> {
        let stores = match self.only {
            Some(store) => vec![store],
            None => vec![Store::Sqlite, Store::Postgres],
        };
        let mut launches = Vec::new();
        for store in stores {
            if self.servers.is_empty() {
                launches.push(Launch::this_build(store));
            }
            for binary in &self.servers {
                launches.push(Launch::of(binary, store));
            }
        }
        launches
    }
}
