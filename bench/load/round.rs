//! One round of `compare`, for a server or for a peer.

use std::io::Write;

use serde::Deserialize;
use tokio::process::Command;

use crate::{
    database::{clear_cluster, cluster_url},
    generator::Generator,
    options::Options,
    server::{Launch, Server},
    workload::{Batch, Endpoint, payload},
};

/// One round's figures. The peers print them as JSON.
#[derive(Deserialize)]
pub struct Round {
    pub accepted: Rate,
    pub through_rules: Option<Rate>,
    pub drained: Rate,
    pub latency_ms: f64,
    pub memory_mb: f64,
    pub rule_workers_mb: Option<f64>,
}

/// The sum of some batches.
#[derive(Default, Deserialize)]
pub struct Rate {
    jobs: f64,
    seconds: f64,
    /// The load generator's processor time. A peer is a library in its load generator.
    cpu_seconds: f64,
}

impl Rate {
    fn add(&mut self, batch: &Batch) {
        self.jobs += batch.todo_ids.len() as f64;
        self.seconds += batch.took.as_secs_f64();
        self.cpu_seconds += batch.cpu_seconds;
    }

    fn is_long_enough(&self, options: &Options) -> bool {
        self.seconds >= options.seconds as f64
    }

    pub fn per_second(&self) -> f64 {
        self.jobs / self.seconds
    }

    /// This does the same work for every job, so it rises and falls with the speed of the host.
    pub fn generator_microseconds(&self) -> f64 {
        self.cpu_seconds / self.jobs * 1e6
    }
}

pub async fn of_server(launch: &Launch, generator: Generator, options: &Options) -> Round {
    let server = launch.start().await;
    let endpoint = Endpoint::vend(&server, "plain", payload()).await;
    let mut accepted = Rate::default();
    let mut drained = Rate::default();
    while !accepted.is_long_enough(options) || !drained.is_long_enough(options) {
        let delivered = generator.fill(&endpoint, options.jobs).await;
        accepted.add(&delivered);
        drained.add(&generator.drain(&endpoint, &delivered).await);
    }

    let latency_ms = generator.latency_ms(&endpoint).await;

    // No peer has rules, so one generator is enough for this rate.
    let mut through_rules = None;
    if generator == Generator::Own {
        through_rules = Some(rate_through_rules(&server, options).await);
    }
    let round = Round {
        accepted,
        through_rules,
        drained,
        latency_ms,
        memory_mb: server.process().peak_memory_mb(),
        rule_workers_mb: Some(server.process().children_mb()),
    };
    server.stop().await;
    round
}

async fn rate_through_rules(server: &Server, options: &Options) -> Rate {
    let endpoint = Endpoint::vend(server, "ruled", payload()).await;
    endpoint.add_ten_rules(server).await;
    let mut rate = Rate::default();
    while !rate.is_long_enough(options) {
        rate.add(&endpoint.fill(options.jobs).await);
    }
    rate
}

pub async fn of_peer(peer: &str, options: &Options) -> Round {
    let mut payload_file = tempfile::NamedTempFile::new().unwrap();
    payload_file.write_all(payload().as_bytes()).unwrap();
    clear_cluster().await;

    let mut command = Command::new("node");
    command
        .args(["bench/peers/peer.mjs", peer])
        .args(["--jobs", &options.jobs.to_string()])
        .args(["--seconds", &options.seconds.to_string()])
        .arg("--payload")
        .arg(payload_file.path())
        .env("DATABASE_URL", cluster_url())
        // Switchboard asks for this on its own connections.
        .env("PGOPTIONS", "-c default_toast_compression=lz4");
    let output = command.output().await.unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{peer}: {complaint}");
    serde_json::from_slice(&output.stdout).unwrap()
}
