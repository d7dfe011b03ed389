//! Throughput, latency and memory, in alternating rounds: beside the peers, or of several binaries.

use crate::{
    generator::Generator,
    machine::{self, MachineTime},
    options::Options,
    round::{self, Rate, Round},
    server::Launch,
    statistics::{median, median_and_range, print_table_head},
};

/// The peers whose promise matches ours.
const PEERS: [&str; 2] = ["pg-boss", "graphile-worker"];
/// This one can lose hold of 500 jobs in a crash.
const BATCHED_PEER: &str = "graphile-worker-batched";

/// A column of the tables.
struct Measure {
    title: &'static str,
    of: fn(&Round) -> Option<f64>,
}

const ACCEPTED: Measure = Measure {
    title: "Accepted/s",
    of: |round| Some(round.accepted.per_second()),
};
const ACCEPTED_CPU: Measure = Measure {
    title: "Generator's µs",
    of: |round| Some(round.accepted.generator_microseconds()),
};
const THROUGH_RULES: Measure = Measure {
    title: "Through 10 rules/s",
    of: |round| round.through_rules.as_ref().map(Rate::per_second),
};
const THROUGH_RULES_CPU: Measure = Measure {
    title: "Generator's µs",
    of: |round| {
        round
            .through_rules
            .as_ref()
            .map(Rate::generator_microseconds)
    },
};
const DRAINED: Measure = Measure {
    title: "Claim + complete/s",
    of: |round| Some(round.drained.per_second()),
};
const DRAINED_CPU: Measure = Measure {
    title: "Generator's µs",
    of: |round| Some(round.drained.generator_microseconds()),
};
const LATENCY: Measure = Measure {
    title: "To a waiting worker, ms",
    of: |round| Some(round.latency_ms),
};
const MEMORY: Measure = Measure {
    title: "Peak memory, MB",
    of: |round| Some(round.memory_mb),
};
const RULE_WORKERS: Measure = Measure {
    title: "Rule workers, MB",
    of: |round| round.rule_workers_mb,
};

const FIGURES: [Measure; 9] = [
    ACCEPTED,
    ACCEPTED_CPU,
    THROUGH_RULES,
    THROUGH_RULES_CPU,
    DRAINED,
    DRAINED_CPU,
    LATENCY,
    MEMORY,
    RULE_WORKERS,
];
const RATIOS: [Measure; 5] = [ACCEPTED, THROUGH_RULES, DRAINED, LATENCY, MEMORY];

enum Kind {
    Server(Launch, Generator),
    Peer(&'static str),
}

struct Contender {
    kind: Kind,
    rounds: Vec<Round>,
}

impl Contender {
    fn name(&self) -> String {
        match &self.kind {
            Kind::Server(launch, generator) => format!("{}, {}", launch.name, generator.name()),
            Kind::Peer(peer) => (*peer).to_owned(),
        }
    }

    fn samples(&self, measure: &Measure) -> Vec<f64> {
        self.rounds.iter().filter_map(measure.of).collect()
    }

    /// A server is set against each peer of like promise, and against any other binary that had the
    /// same database and load.
    fn is_compared_with(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Server(ours, our_load), Kind::Server(theirs, their_load)) => {
                ours.name != theirs.name && ours.store() == theirs.store() && our_load == their_load
            }
            (Kind::Server(..), Kind::Peer(peer)) => PEERS.contains(peer),
            (Kind::Peer(_), _) => false,
        }
    }
}

pub async fn run(options: &Options) {
    let mut contenders = contenders(options);
    let machine_time = MachineTime::now();
    for number in 1..=options.rounds {
        for contender in &mut contenders {
            let round = match &contender.kind {
                Kind::Server(launch, generator) => {
                    round::of_server(launch, *generator, options).await
                }
                Kind::Peer(peer) => round::of_peer(peer, options).await,
            };
            eprintln!(
                "round {number} of {}: {}: {:.0} accepted and {:.0} done a second",
                options.rounds,
                contender.name(),
                round.accepted.per_second(),
                round.drained.per_second(),
            );
            contender.rounds.push(round);
        }
    }

    println!(
        "\nMedians (ranges) of {} rounds. Each rate is of at least {} s, in batches of {} jobs.",
        options.rounds, options.seconds, options.jobs
    );
    println!("Switchboard's rate limits are off.");
    println!("The processor is {}.", machine::processor());
    println!(
        "The host gave {:.1}% of this machine's CPU time to others.",
        machine_time.percent_stolen_since()
    );
    print_figures(&contenders);
    print_ratios(&contenders);
}

fn contenders(options: &Options) -> Vec<Contender> {
    let mut kinds = Vec::new();
    for launch in options.launches() {
        for generator in &options.generators {
            kinds.push(Kind::Server(launch.clone(), *generator));
        }
    }
    if options.has_peers() {
        kinds.extend(PEERS.map(Kind::Peer));
    }
    if options.batched_peer {
        kinds.push(Kind::Peer(BATCHED_PEER));
    }
    let with_no_rounds = |kind| Contender {
        kind,
        rounds: Vec::new(),
    };
    kinds.into_iter().map(with_no_rounds).collect()
}

fn print_head(corner: &str, measures: &[Measure]) {
    let mut titles = vec![corner];
    titles.extend(measures.iter().map(|measure| measure.title));
    print_table_head(&titles);
}

fn print_figures(contenders: &[Contender]) {
    print_head("", &FIGURES);
    for contender in contenders {
        let cells = FIGURES.map(|measure| median_and_range(&contender.samples(&measure)));
        println!("| {} | {} |", contender.name(), cells.join(" | "));
    }
}

fn print_ratios(contenders: &[Contender]) {
    let mut rows = Vec::new();
    for ours in contenders {
        for other in contenders {
            if ours.is_compared_with(other) {
                let cells = RATIOS.map(|measure| ratio(ours, other, &measure));
                let cells = cells.join(" | ");
                rows.push(format!("| {} to {} | {cells} |", ours.name(), other.name()));
            }
        }
    }
    if !rows.is_empty() {
        print_head("Ratio of medians", &RATIOS);
        println!("{}", rows.join("\n"));
    }
}

fn ratio(ours: &Contender, other: &Contender, measure: &Measure) -> String {
    let our_samples = ours.samples(measure);
    let their_samples = other.samples(measure);
    if our_samples.is_empty() || their_samples.is_empty() {
        return "–".to_owned();
    }
    format!("{:.2}×", median(&our_samples) / median(&their_samples))
}
