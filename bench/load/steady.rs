//! Whether speed, memory and disk stay level under a long load, with retention on.

use std::time::{Duration, Instant};

use crate::{
    machine::Process,
    options::Options,
    server::Server,
    statistics::print_table_head,
    workload::{Endpoint, payload},
};

const BATCH: usize = 1000;
const COLUMNS: [&str; 5] = [
    "Jobs/s, in and done",
    "Generator's µs",
    "Memory, MB",
    "Database, MB",
    "WAL, MB",
];

/// One figure for each of [`COLUMNS`].
type Minute = [f64; 5];

pub async fn run(options: &Options) {
    for mut launch in options.launches() {
        launch.flags.push("--retention=30s");
        let server = launch.start().await;
        let endpoint = Endpoint::vend(&server, "steady", payload()).await;

        let corner = format!("{}, minute", launch.name);
        print_table_head(&[&[corner.as_str()], &COLUMNS[..]].concat());
        let mut minutes = Vec::new();
        for number in 1..=options.minutes {
            let minute = work_for_a_minute(&server, &endpoint).await;
            let cells = minute.map(|figure| format!("{figure:.0}"));
            println!("| {number} | {} |", cells.join(" | "));
            minutes.push(minute);
        }
        print_growth(&minutes);
    }
}

async fn work_for_a_minute(server: &Server, endpoint: &Endpoint) -> Minute {
    let cpu_before = Process::this().cpu_seconds();
    let began = Instant::now();
    let mut jobs = 0;
    while began.elapsed() < Duration::from_secs(60) {
        let delivered = endpoint.fill(BATCH).await;
        endpoint.drain(&delivered).await;
        jobs += BATCH;
    }
    let rate = jobs as f64 / began.elapsed().as_secs_f64();
    let cpu_seconds = Process::this().cpu_seconds() - cpu_before;
    let generator_us = cpu_seconds / jobs as f64 * 1e6;
    let disk = server.database.disk_use().await;
    let memory_mb = server.process().memory_mb();
    [rate, generator_us, memory_mb, disk.database_mb, disk.log_mb]
}

/// Sets the last third of the run against the third before it.
fn print_growth(minutes: &[Minute]) {
    let third = minutes.len() / 3;
    if third == 0 {
        return;
    }
    let (earlier, last) = minutes[minutes.len() - 2 * third..].split_at(third);
    let mut cells = Vec::new();
    for column in 0..COLUMNS.len() {
        let sum = |part: &[Minute]| part.iter().map(|minute| minute[column]).sum::<f64>();
        let percent = 100.0 * (sum(last) / sum(earlier) - 1.0);
        cells.push(format!("{percent:+.0}%"));
    }
    let cells = cells.join(" | ");
    println!("| Last {third}, to the {third} before | {cells} |");
}
