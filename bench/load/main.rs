//! The benchmark: the release binary over real HTTP and MCP, beside the job queues in
//! `bench/peers`. `scripts/bench` runs it, and `docs/performance.md` describes the method.

mod actions;
mod backlog;
mod clone;
mod compare;
mod database;
mod fleet_file;
mod generator;
mod http;
mod idle;
mod machine;
mod neighbours;
mod noise;
mod options;
mod round;
mod runs;
mod server;
mod start;
mod statistics;
mod steady;
mod subjects;
mod workload;
mod wrk;

use clap::Parser;

use crate::options::{Options, Part};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    machine::raise_open_file_limit();
    for part in &options.parts {
        match part {
            Part::Compare => compare::run(&options).await,
            Part::Actions => actions::run(&options).await,
            Part::Backlog => backlog::run(&options).await,
            Part::Clone => clone::run(&options).await,
            Part::Idle => idle::run(&options).await,
            Part::Steady => steady::run(&options).await,
            Part::Runs => runs::run(&options).await,
            Part::FleetFile => fleet_file::run(&options).await,
            Part::Start => start::run(&options).await,
            Part::Subjects => subjects::run(&options).await,
            Part::Neighbours => neighbours::run(&options).await,
        }
    }
}
