//! Throughput, latency and memory, in alternating rounds: beside the peers, or of several binaries.

use std::{
    io::Write,
    time::{Duration, Instant},
};

use serde::Deserialize;
use tokio::process::Command;

use crate::{
    database::{clear_cluster, cluster_url},
    machine::MachineTime,
    options::Options,
    server::Launch,
    statistics::{median, median_and_range, print_table_head},
    workload::{Endpoint, payload},
};

/// The peers whose promise matches ours.
const PEERS: [&str; 2] = ["pg-boss", "graphile-worker"];
/// This one can lose hold of 500 jobs in a crash.
const BATCHED_PEER: &str = "graphile-worker-batched";

/// One round's figures. The peers print them as JSON.
#[derive(Deserialize)]
struct Round {
    enqueue_per_second: Option<f64>,
    with_rules_per_second: Option<f64>,
    drain_per_second: Option<f64>,
    latency_median_ms: Option<f64>,
    rss_mb: Option<f64>,
    workers_mb: Option<f64>,
}

struct Measure {
    title: &'static str,
    of: fn(&Round) -> Option<f64>,
}

const MEASURES: [Measure; 6] = [
    Measure {
        title: "Accepted/s",
        of: |round| round.enqueue_per_second,
    },
    Measure {
        title: "Through 10 rules/s",
        of: |round| round.with_rules_per_second,
    },
    Measure {
        title: "Claim + complete/s",
        of: |round| round.drain_per_second,
    },
    Measure {
        title: "To waiting worker, ms",
        of: |round| round.latency_median_ms,
    },
    Measure {
        title: "Peak memory, MB",
        of: |round| round.rss_mb,
    },
    Measure {
        title: "Rule workers, MB",
        of: |round| round.workers_mb,
    },
];

struct Contender {
    name: String,
    /// `None` for a peer.
    launch: Option<Launch>,
    rounds: Vec<Round>,
}

impl Contender {
    fn new(name: &str, launch: Option<Launch>) -> Self {
        Self {
            name: name.to_owned(),
            launch,
            rounds: Vec::new(),
        }
    }

    fn samples(&self, measure: &Measure) -> Vec<f64> {
        self.rounds.iter().filter_map(measure.of).collect()
    }

    /// A peer of like promise is a baseline, and so is any binary on the same database.
    fn is_baseline_for(&self, ours: &Launch) -> bool {
        match &self.launch {
            Some(launch) => launch.store() == ours.store(),
            None => self.name != BATCHED_PEER,
        }
    }
}

pub async fn run(options: &Options) {
    let mut contenders = Vec::new();
    for launch in options.launches() {
        contenders.push(Contender::new(&launch.name, Some(launch.clone())));
    }
    if options.has_peers() {
        for peer in PEERS.into_iter().chain([BATCHED_PEER]) {
            contenders.push(Contender::new(peer, None));
        }
    }

    let machine_time = MachineTime::now();
    for number in 1..=options.rounds {
        eprintln!("round {number} of {}", options.rounds);
        for contender in &mut contenders {
            let round = match &contender.launch {
                Some(launch) => measure_server(launch, options).await,
                None => measure_peer(&contender.name, options.jobs).await,
            };
            contender.rounds.push(round);
        }
    }

    println!(
        "\nMedians (ranges) of {} rounds, in batches of {} jobs. Switchboard's rate limits are off.",
        options.rounds, options.jobs
    );
    println!(
        "The host gave {:.1}% of this machine's CPU time to others.",
        machine_time.percent_stolen_since()
    );
    print_figures(&contenders);
    print_ratios(&contenders);
}

async fn measure_server(launch: &Launch, options: &Options) -> Round {
    let server = launch.start().await;
    let plain = Endpoint::vend(&server, "plain", payload()).await;
    let with_rules = Endpoint::vend(&server, "ruled", payload()).await;
    with_rules.add_ten_rules(&server).await;

    let plain_rates = measure_rates(&plain, options).await;
    let latency_ms = plain.latency_ms().await;
    let rates_with_rules = measure_rates(&with_rules, options).await;
    Round {
        enqueue_per_second: Some(plain_rates.accepted),
        with_rules_per_second: Some(rates_with_rules.accepted),
        drain_per_second: Some(plain_rates.done),
        latency_median_ms: Some(latency_ms),
        rss_mb: Some(server.process().peak_memory_mb()),
        workers_mb: Some(server.process().children_mb()),
    }
}

/// Jobs a second.
struct Rates {
    accepted: f64,
    done: f64,
}

/// Fills and drains `endpoint`. The peers do one batch, so beside them this does too.
async fn measure_rates(endpoint: &Endpoint, options: &Options) -> Rates {
    let end = Instant::now() + Duration::from_secs(options.seconds);
    let mut jobs = 0.0;
    let mut filling = Duration::ZERO;
    let mut draining = Duration::ZERO;
    loop {
        let delivered = endpoint.fill(options.jobs).await;
        filling += delivered.took;
        draining += endpoint.drain(&delivered).await.took;
        jobs += options.jobs as f64;
        if options.has_peers() || Instant::now() >= end {
            return Rates {
                accepted: jobs / filling.as_secs_f64(),
                done: jobs / draining.as_secs_f64(),
            };
        }
    }
}

async fn measure_peer(peer: &str, jobs: usize) -> Round {
    let mut payload_file = tempfile::NamedTempFile::new().unwrap();
    payload_file.write_all(payload().as_bytes()).unwrap();
    clear_cluster().await;

    let mut command = Command::new("node");
    command
        .args(["bench/peers/peer.mjs", peer, "--jobs", &jobs.to_string()])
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

fn print_head(corner: &str) {
    let mut titles = vec![corner];
    titles.extend(MEASURES.map(|measure| measure.title));
    print_table_head(&titles);
}

fn print_figures(contenders: &[Contender]) {
    print_head("");
    for contender in contenders {
        let cells = MEASURES.map(|measure| median_and_range(&contender.samples(&measure)));
        println!("| {} | {} |", contender.name, cells.join(" | "));
    }
}

/// Sets each binary against the peers, and against the binaries that were named before it.
fn print_ratios(contenders: &[Contender]) {
    let mut rows = Vec::new();
    for (index, ours) in contenders.iter().enumerate() {
        let Some(launch) = &ours.launch else {
            continue;
        };
        let peers = contenders.iter().filter(|other| other.launch.is_none());
        for other in contenders[..index].iter().chain(peers) {
            if other.is_baseline_for(launch) {
                let cells = MEASURES.map(|measure| ratio(ours, other, &measure));
                let cells = cells.join(" | ");
                rows.push(format!("| {} to {} | {cells} |", ours.name, other.name));
            }
        }
    }
    if !rows.is_empty() {
        print_head("Ratio of medians");
        println!("{}", rows.join("\n"));
    }
}

fn ratio(ours: &Contender, other: &Contender, measure: &Measure) -> String {
    let theirs = other.samples(measure);
    if theirs.is_empty() {
        return "–".to_owned();
    }
    format!("{:.2}×", median(&ours.samples(measure)) / median(&theirs))
}
