//! Switchboard and the peers, in alternating rounds.

use std::io::Write;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    Options, median,
    server::{Server, Store, cluster_url, postgres},
    workload::{Endpoint, payload},
};

/// The peers whose promise matches ours. The batched one can lose hold of 500 jobs in a crash.
const PEERS: [&str; 2] = ["pg-boss", "graphile-worker"];
const BATCHED: &str = "graphile-worker-batched";
const MEASURES: [(&str, &str); 6] = [
    ("enqueue_per_second", "Accepted/s"),
    ("with_rules_per_second", "Through 10 rules/s"),
    ("drain_per_second", "Claim + complete/s"),
    ("latency_median_ms", "To waiting worker, ms"),
    ("rss_mb", "Peak memory, MB"),
    ("workers_mb", "Rule workers, MB"),
];

async fn ours(store: Store, jobs: usize) -> Value {
    let server = Server::start(store, &[]).await;
    let (plain, ruled) = (
        Endpoint::vend(&server, "plain", false, payload()).await,
        Endpoint::vend(&server, "ruled", true, payload()).await,
    );
    let (delivered, accepted) = plain.fill(jobs).await;
    let (drained, latency) = (plain.drain(&delivered).await, plain.latency().await);
    let (delivered, with_rules) = ruled.fill(jobs).await;
    ruled.drain(&delivered).await;
    json!({
        "enqueue_per_second": accepted, "with_rules_per_second": with_rules, "drain_per_second": drained,
        "latency_median_ms": latency, "rss_mb": server.memory_mb("VmHWM"), "workers_mb": server.rule_workers_mb(),
    })
}

async fn theirs(peer: &str, jobs: usize) -> Value {
    let mut body = tempfile::NamedTempFile::new().unwrap();
    body.write_all(payload().as_bytes()).unwrap();
    postgres(
        &cluster_url(),
        "DROP DATABASE IF EXISTS switchboard_bench WITH (FORCE)",
    )
    .await;
    postgres(&cluster_url(), "CHECKPOINT").await;
    let mut node = Command::new("node");
    node.args([
        "bench/peers/peer.mjs",
        peer,
        "--jobs",
        &jobs.to_string(),
        "--payload",
    ])
    .arg(body.path());
    // Switchboard asks for this on its own connections.
    node.env("PGOPTIONS", "-c default_toast_compression=lz4");
    let output = node
        .env("DATABASE_URL", cluster_url())
        .output()
        .await
        .unwrap();
    assert!(
        output.status.success(),
        "{peer}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

pub async fn run(options: &Options) {
    let ours_name = |store: Store| format!("Switchboard on {store:?}");
    let peers: Vec<_> = PEERS
        .into_iter()
        .chain([BATCHED])
        .filter(|_| !options.alone)
        .collect();
    let mut results: Vec<(String, Value)> = Vec::new();
    let ticks = cpu_ticks();
    for round in 1..=options.rounds {
        eprintln!("round {round} of {}", options.rounds);
        for store in options.stores() {
            results.push((ours_name(store), ours(store, options.jobs).await));
        }
        for peer in &peers {
            results.push((peer.to_string(), theirs(peer, options.jobs).await));
        }
    }
    let samples = |name: &str, measure: &str| -> Vec<f64> {
        results
            .iter()
            .filter(|(whose, _)| whose == name)
            .filter_map(|(_, result)| result[measure].as_f64())
            .collect()
    };

    println!(
        "\nMedians (ranges) of {} rounds of {} jobs. Switchboard's rate limits are off.\n",
        options.rounds, options.jobs
    );
    let [stolen, all] = [0, 1].map(|n| cpu_ticks()[n] - ticks[n]);
    println!(
        "The host gave {:.1}% of this machine's CPU time to others.\n",
        100.0 * stolen / all
    );
    println!(
        "| | {} |\n|{}",
        MEASURES.map(|(_, title)| title).join(" | "),
        "---|".repeat(MEASURES.len() + 1)
    );
    for name in options
        .stores()
        .into_iter()
        .map(ours_name)
        .chain(peers.iter().map(|peer| peer.to_string()))
    {
        println!(
            "| {name} | {} |",
            MEASURES
                .map(|(measure, _)| spread(samples(&name, measure)))
                .join(" | ")
        );
    }
    for name in options
        .stores()
        .into_iter()
        .map(ours_name)
        .filter(|_| !options.alone)
    {
        let middle = |name: &str, measure: usize| median(samples(name, MEASURES[measure].0));
        let against = |measure| {
            PEERS
                .map(|peer| {
                    format!(
                        "{:.2}× {peer}",
                        middle(&name, measure) / middle(peer, measure)
                    )
                })
                .join(", ")
        };
        println!("\n{name}\n  accepted: {}", against(0));
        println!(
            "  through 10 rules: {:.0}% of that",
            100.0 * middle(&name, 1) / middle(&name, 0)
        );
        println!(
            "  claim + complete: {}\n  time to a waiting worker: {}",
            against(2),
            against(3)
        );
    }
}

/// The time that a hypervisor has taken away, and all time.
fn cpu_ticks() -> [f64; 2] {
    let stat = std::fs::read_to_string("/proc/stat").unwrap();
    let ticks: Vec<f64> = stat
        .split_whitespace()
        .skip(1)
        .take(8)
        .map(|ticks| ticks.parse().unwrap())
        .collect();
    [ticks[7], ticks.iter().sum()]
}

fn spread(samples: Vec<f64>) -> String {
    let (Some(low), Some(high)) = (
        samples.iter().copied().reduce(f64::min),
        samples.iter().copied().reduce(f64::max),
    ) else {
        return "–".into();
    };
    let digits = if low < 10.0 { 2 } else { 0 };
    format!(
        "{:.digits$} ({low:.digits$}–{high:.digits$})",
        median(samples)
    )
}
