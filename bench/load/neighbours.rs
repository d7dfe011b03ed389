//! How one endpoint fares while another misuses the server, with the limits as they ship.
//!
//! The quiet endpoint does *rounds*: on a new connection it takes a delivery through ten rules,
//! claims the todo and completes it. Each kind of noise has a server of its own.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use crate::{
    noise::{Neighbour, Noise},
    options::Options,
    server::{Launch, Server},
    statistics::{highest, median, milliseconds, print_table_head},
    workload::{Endpoint, payload},
};

const QUIET_TIME: Duration = Duration::from_secs(2);
const NOISY_TIME: Duration = Duration::from_secs(5);
const HEAD_START: Duration = Duration::from_millis(500);
/// A round that waits behind thousands of new connections shows as the slowest. With a few more
/// after it, the median shows how the server does while they stay open.
const FEWEST_ROUNDS: usize = 5;
/// Keeps the quiet endpoint well within its own rate limits.
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(20);
const LONGEST_ROUND: Duration = Duration::from_secs(30);
const HIGHEST_RATIO: f64 = 5.0;
const MOST_MEMORY_MB: f64 = 400.0;

pub async fn run(options: &Options) {
    println!(
        "\nAnother endpoint's median round, in ms. The targets are a ratio of at most \
         {HIGHEST_RATIO}, and under {MOST_MEMORY_MB} MB."
    );
    for mut launch in options.launches() {
        launch.flags.clear();
        print_table_head(&[
            &launch.name,
            "Quiet",
            "Under noise",
            "Ratio",
            "Slowest",
            "Peak memory, MB",
            "Growth",
            "Targets",
        ]);
        for noise in Noise::ALL {
            measure(launch.clone(), noise).await;
        }
    }
}

async fn measure(mut launch: Launch, noise: Noise) {
    if noise == Noise::IdleConnections {
        launch.open_file_limit = Some(1024);
    }
    let server = launch.start().await;
    let endpoint = Endpoint::vend(&server, "quiet", quiet_payload(noise)).await;
    endpoint.add_ten_rules(&server).await;
    let neighbour = Neighbour::prepare(&server, noise).await;
    let quiet_rounds = time_rounds(&server, &endpoint, QUIET_TIME).await;

    // A new process has no rule worker yet, and no peak of memory from the preparations.
    let server = server.restart().await;
    let stored_before = Stored::on(&server).await;
    let noisy_rounds = time_rounds_beside(neighbour, &server, &endpoint).await;
    let growth = Stored::on(&server).await.growth(&stored_before, noise);
    let memory_mb = server.process().peak_memory_mb();

    let quiet = median(&quiet_rounds);
    let noisy = median(&noisy_rounds);
    let ratio = noisy / quiet;
    let is_met = ratio <= HIGHEST_RATIO && memory_mb < MOST_MEMORY_MB;
    println!(
        "| {} | {quiet:.1} | {noisy:.1} | {ratio:.1} | {:.0} | {memory_mb:.0} | {growth} | {} |",
        noise.title(),
        highest(&noisy_rounds),
        if is_met { "met" } else { "MISSED" }
    );
}

/// Stalled uploads could hold up only deliveries that are large too.
fn quiet_payload(noise: Noise) -> String {
    let mut push: Value = serde_json::from_str(&payload()).unwrap();
    if noise == Noise::StalledUploads {
        push["log"] = json!("x".repeat(300_000));
    }
    push.to_string()
}

/// The noise comes from a thread of its own, so that making it does not delay the rounds.
async fn time_rounds_beside(
    neighbour: Neighbour,
    server: &Server,
    endpoint: &Endpoint,
) -> Vec<f64> {
    let (keep_going, stop) = oneshot::channel();
    let noise = thread::spawn(move || {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().unwrap();
        runtime.block_on(neighbour.make_noise(stop));
    });
    sleep(HEAD_START).await;
    let rounds = time_rounds(server, endpoint, NOISY_TIME).await;
    drop(keep_going);
    noise.join().unwrap();
    rounds
}

/// Does rounds for `duration`, and returns how many ms each took.
async fn time_rounds(server: &Server, endpoint: &Endpoint, duration: Duration) -> Vec<f64> {
    let end = Instant::now() + duration;
    let mut samples = Vec::new();
    while Instant::now() < end || samples.len() < FEWEST_ROUNDS {
        let began = Instant::now();
        let round = timeout(LONGEST_ROUND, do_round(server, endpoint));
        round.await.expect("the quiet endpoint was not served");
        samples.push(milliseconds(began.elapsed()));
        sleep(PAUSE_BETWEEN_ROUNDS).await;
    }
    samples
}

async fn do_round(server: &Server, endpoint: &Endpoint) {
    let connection = &mut server.connect().await;
    endpoint.deliver(connection).await;
    let claim = endpoint.claim(connection, 0).await;
    let claim = claim.expect("a good delivery made no todo");
    endpoint.complete(connection, &claim).await;
}

struct Stored {
    disk_mb: f64,
    history_rows: f64,
}

impl Stored {
    async fn on(server: &Server) -> Self {
        let database = &server.database;
        let disk = database.disk_use().await;
        Self {
            disk_mb: disk.database_mb + disk.log_mb,
            history_rows: database.number("SELECT count(*) FROM history").await,
        }
    }

    /// How much more there is of what `noise` would make grow.
    fn growth(&self, before: &Self, noise: Noise) -> String {
        match noise {
            Noise::GzipBombs => format!("{:.0} MB of disk", self.disk_mb - before.disk_mb),
            Noise::LeaseChanges => {
                let rows = self.history_rows - before.history_rows;
                format!("{rows} rows of history")
            }
            _ => "–".to_owned(),
        }
    }
}
