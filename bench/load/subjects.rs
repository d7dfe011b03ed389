//! What subjects cost: a claim behind todos that wait, and a stream with `one_per_subject`.

use std::time::Duration;

use serde_json::json;

use crate::{
    options::Options,
    server::{Launch, Server},
    statistics::{median, median_and_range, median_ms, print_table_head},
    workload::{Endpoint, payload},
};

/// Deliveries in a row that share a subject, so that most of a stream's todos have to wait.
const TODOS_PER_SUBJECT: usize = 4;

/// The todos that were stored before those that are claimed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Backlog {
    None,
    OneSubject,
    Delayed,
}

impl Backlog {
    fn title(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::OneSubject => "of one subject",
            Self::Delayed => "delayed",
        }
    }
}

pub async fn run(options: &Options) {
    for launch in options.launches() {
        compare_claims(&launch, options).await;
        compare_streams(&launch, options).await;
    }
}

async fn compare_claims(launch: &Launch, options: &Options) {
    let corner = format!("{}, a claim behind {} todos", launch.name, options.backlog);
    print_table_head(&[&corner, "Median ms (range)", "To none"]);
    let mut behind_none = None;
    for backlog in [Backlog::None, Backlog::OneSubject, Backlog::Delayed] {
        let samples = time_claims(launch, backlog, options).await;
        let ratio = median(&samples) / *behind_none.get_or_insert(median(&samples));
        let figure = median_and_range(&samples);
        println!("| {} | {figure} | {ratio:.2}× |", backlog.title());
    }
}

/// The median time of a claim, for each round.
async fn time_claims(launch: &Launch, backlog: Backlog, options: &Options) -> Vec<f64> {
    let server = launch.start().await;
    let endpoint = vend(&server, "measured", Order::OnePerSubject).await;
    let connection = &mut server.connect().await;

    // This todo stays claimed, so the stored todos of its subject go on waiting behind it.
    let first = json!({"title": "First", "subject": "busy"});
    server.api("POST", "/endpoints/measured/todos", first).await;
    let long_lease = r#"{"lease_ttl_seconds": 86400}"#;
    endpoint.call(connection, "claim_next", long_lease).await;
    if backlog != Backlog::None {
        server
            .database
            .load(&stored_todos(backlog, options.backlog))
            .await;
    }

    // Loading may have outlasted the connection.
    let connection = &mut server.connect().await;
    let mut samples = Vec::new();
    for _ in 0..options.rounds {
        // Enough that each timed claim finds the first todo of some subject.
        endpoint.fill(25 * TODOS_PER_SUBJECT).await;
        let claim = async || {
            endpoint.claim(connection, 0).await.unwrap();
        };
        samples.push(median_ms(claim).await);
    }
    samples
}

/// A script that stores `count` copies of the first todo, none of them ready.
fn stored_todos(backlog: Backlog, count: usize) -> String {
    let next_week = jiff::Timestamp::now().as_millisecond() + 7 * 86_400_000;
    let (columns, values) = if backlog == Backlog::OneSubject {
        (
            "state, subject, place_in_line",
            "'waiting', subject, n".to_owned(),
        )
    } else {
        (
            "state, ready_at, not_before",
            format!("'delayed', {next_week}, {next_week}"),
        )
    };
    format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
         INSERT INTO todos
            (id, endpoint_id, queue, event_id, about, title, created_at,
             attempt, attempts_total, attempts, {columns})
         SELECT 'td_0' || (1000000000 + n), endpoint_id, queue, event_id, about, title, created_at,
            0, 0, '[]', {values}
         FROM (SELECT * FROM todos LIMIT 1) AS first CROSS JOIN numbers"
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Any,
    OnePerSubject,
}

/// An endpoint whose deliveries get their subjects from a rule.
async fn vend(server: &Server, name: &str, order: Order) -> Endpoint {
    let endpoint = Endpoint::vend(server, name, payload()).await;
    let number = r#".headers["x-github-delivery"] | tonumber"#;
    let subject = format!("{number} / {TODOS_PER_SUBJECT} | floor | tostring");
    let rule = json!({"expr": "true", "action": {"queue": "inbox", "subject": subject}});
    endpoint.set_rules(server, vec![rule]).await;
    if order == Order::OnePerSubject {
        let path = format!("/endpoints/{name}");
        server
            .api("PATCH", &path, json!({"one_per_subject": true}))
            .await;
    }
    endpoint
}

async fn compare_streams(launch: &Launch, options: &Options) {
    let mut without = Vec::new();
    let mut with = Vec::new();
    for _ in 0..options.rounds {
        without.push(jobs_per_second(launch, Order::Any, options).await);
        with.push(jobs_per_second(launch, Order::OnePerSubject, options).await);
    }
    print_table_head(&[&launch.name, "Jobs/s, in and done (range)", "To without"]);
    for (title, samples) in [("Without", &without), ("With", &with)] {
        let ratio = median(samples) / median(&without);
        let figure = median_and_range(samples);
        println!("| {title} `one_per_subject` | {figure} | {ratio:.2}× |");
    }
}

/// Fills and drains a new server's endpoint, in whole batches, for the length of a round.
async fn jobs_per_second(launch: &Launch, order: Order, options: &Options) -> f64 {
    let server = launch.start().await;
    let endpoint = vend(&server, "stream", order).await;
    let mut jobs = 0;
    let mut took = Duration::ZERO;
    while jobs == 0 || took.as_secs() < options.seconds {
        let delivered = endpoint.fill(options.jobs).await;
        took += delivered.took + endpoint.drain(&delivered).await.took;
        jobs += options.jobs;
    }
    jobs as f64 / took.as_secs_f64()
}
