//! The benchmark: the release binary over real HTTP and MCP, beside the job queues in `bench/peers`.
//! `scripts/bench` runs it, and `docs/performance.md` describes the method.

mod compare;
mod growth;
mod http;
mod server;
mod workload;

use clap::Parser;

#[derive(Parser)]
pub struct Options {
    /// What to measure [default: compare]
    parts: Vec<Part>,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Jobs in each round
    #[arg(long, default_value_t = 10_000)]
    jobs: usize,
    /// Length of the steady load
    #[arg(long, default_value_t = 10)]
    minutes: u64,
    /// Only this database
    #[arg(long)]
    only: Option<server::Store>,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Throughput, latency and memory, in alternating rounds with the peers
    Compare,
    /// Each operation with 10,000 and with 1,000,000 todos stored
    Backlog,
    /// The cost of 5,000 idle listeners
    Idle,
    /// Steady load with retention on
    Steady,
    /// Start to healthy, and `endpoint vend`
    Start,
}

impl Options {
    fn stores(&self) -> Vec<server::Store> {
        self.only.map_or(
            vec![server::Store::Sqlite, server::Store::Postgres],
            |store| vec![store],
        )
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    for part in if options.parts.is_empty() {
        &[Part::Compare]
    } else {
        &options.parts[..]
    } {
        match part {
            Part::Compare => compare::run(&options).await,
            Part::Backlog => growth::backlog(&options).await,
            Part::Idle => growth::idle(&options).await,
            Part::Steady => growth::steady(&options).await,
            Part::Start => growth::start(&options).await,
        }
    }
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
