//! What happens as the backlog, the listeners and the running time grow.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::{sync::Notify, time::sleep};

use crate::{
    Options,
    http::{Connection, between},
    median,
    server::{Server, bearer, path},
    workload::{Endpoint, payload},
};

const ENDPOINTS: usize = 1000;

async fn median_ms(mut action: impl AsyncFnMut()) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..21 {
        let started = Instant::now();
        action().await;
        samples.push(started.elapsed().as_secs_f64() * 1e3);
    }
    median(samples)
}

/// Todos numbered `from` to `to`, spread evenly over the endpoints, half of each endpoint's pending and half done.
fn stored_todos(from: usize, to: usize) -> String {
    let now = jiff::Timestamp::now().as_millisecond();
    let numbers = format!(
        "WITH RECURSIVE numbers (n) AS (SELECT {from} UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {to})"
    );
    let (event, pending) = (
        format!("{} + n", 1_000_000_000 + 1000 * from),
        format!("n / {ENDPOINTS} % 2 = 0"),
    );
    format!(
        "BEGIN;
         {numbers} INSERT INTO events (id, owner_id, source, title, trust_mode, payload_size, received_at, disposition)
            SELECT {event}, 'own_local', 'operator', 'Stored', 'internal', 2, {now}, 'routed' FROM numbers;
         {numbers} INSERT INTO bodies (event_id, headers, bytes)
            SELECT {event}, '{{}}', (SELECT bytes FROM bodies WHERE event_id = 1) FROM numbers;
         {numbers}, endpoints AS (SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM endpoints)
         INSERT INTO todos (id, endpoint_id, queue, event_id, about, title, created_at, state, ready_at, ended_at, attempt, attempts_total, attempts)
            SELECT 'td_0' || ({event}), endpoints.id, 'inbox', {event}, '{{\"source\":\"operator\",\"kind\":\"task\",\"payload_size\":2}}', 'Stored', {now},
                CASE WHEN {pending} THEN 'pending' ELSE 'done' END, CASE WHEN {pending} THEN {now} END, CASE WHEN NOT {pending} THEN {now} END, 0, 0, '[]'
            FROM numbers JOIN endpoints ON place = n % {ENDPOINTS};
         COMMIT"
    )
}

pub async fn backlog(options: &Options) {
    for store in options.stores() {
        let server = Server::start(store, &[]).await;
        let endpoint = Endpoint::vend(
            &server,
            "measured",
            false,
            json!({"sender": {"login": "dev"}}).to_string(),
        )
        .await;
        server
            .api(
                "POST",
                "/endpoints/measured/todos",
                json!({"title": "First"}),
            )
            .await;
        for n in 1..ENDPOINTS {
            server
                .api(
                    "POST",
                    "/endpoints",
                    json!({"name": format!("endpoint {n}")}),
                )
                .await;
        }
        let mut browser = Connection::open(server.addr).await;
        browser
            .send(
                &format!(
                    "GET {}",
                    path(&server.api("POST", "/login-links", json!({})).await["url"])
                ),
                "",
                "",
            )
            .await;
        let cookie = format!(
            "cookie: sb_session={}\r\n",
            between(browser.answer().await.0, "sb_session=", ';').unwrap()
        );

        let mut columns = Vec::new();
        for (from, to) in [(0, 10_000), (10_000, 1_000_000)] {
            server.sql(&stored_todos(from, to)).await;
            let connection = &mut Connection::open(server.addr).await;
            // Counts of a large backlog are up to 10 s old; let them catch up.
            for _ in 0..2 {
                connection
                    .call("GET /api/v1/queues", &server.operator, "")
                    .await;
                sleep(Duration::from_secs(if from == 0 { 0 } else { 6 })).await;
            }
            columns.push([
                median_ms(async || _ = endpoint.deliver(connection).await).await,
                median_ms(async || _ = endpoint.claim(connection, 0).await.unwrap()).await,
                median_ms(async || _ = endpoint.call(connection, "list_todos", "{}").await).await,
                median_ms(async || {
                    _ = connection
                        .call("GET /api/v1/queues", &server.operator, "")
                        .await
                })
                .await,
                median_ms(async || _ = connection.call("GET /", &cookie, "").await).await,
                median_ms(async || {
                    _ = connection
                        .call("GET /metrics", &bearer(&json!("bench")), "")
                        .await
                })
                .await,
            ]);
        }
        println!("\n| {store:?}, median ms | 10,000 todos | 1,000,000 todos |\n|---|---|---|");
        for (n, name) in [
            "Delivery",
            "Claim",
            "List",
            "Queue list",
            "Board",
            "/metrics",
        ]
        .iter()
        .enumerate()
        {
            println!("| {name} | {:.2} | {:.2} |", columns[0][n], columns[1][n]);
        }
    }
}

pub async fn idle(options: &Options) {
    let files = getrlimit(Resource::Nofile);
    setrlimit(
        Resource::Nofile,
        Rlimit {
            current: files.maximum,
            ..files
        },
    )
    .unwrap();
    for store in options.stores() {
        let (server, mut streams) = (Server::start(store, &[]).await, Vec::new());
        for n in 0..ENDPOINTS {
            let endpoint = server
                .api(
                    "POST",
                    "/endpoints",
                    json!({"name": format!("endpoint {n}")}),
                )
                .await;
            for _ in 0..5 {
                let line = format!("GET {}", path(&endpoint["mcp_url"]));
                streams.push(
                    Connection::open(server.addr)
                        .await
                        .into_stream(&line, &bearer(&endpoint["token"]))
                        .await,
                );
            }
        }
        sleep(Duration::from_secs(2)).await;
        // Long enough for every stream to check its credential once.
        let (before, watched) = (server.cpu_seconds(), 45);
        sleep(Duration::from_secs(watched)).await;
        let (cpu, memory) = (
            100.0 * (server.cpu_seconds() - before) / watched as f64,
            server.memory_mb("VmRSS"),
        );

        server
            .api(
                "POST",
                "/endpoints/endpoint%200/todos",
                json!({"title": "Wake one"}),
            )
            .await;
        sleep(Duration::from_secs(3)).await;
        let rang = |stream: &&tokio::net::TcpStream| {
            let mut heard = [0; 4096];
            stream
                .try_read(&mut heard)
                .is_ok_and(|length| String::from_utf8_lossy(&heard[..length]).contains("Wake one"))
        };
        assert_eq!(
            streams.iter().filter(rang).count(),
            1,
            "a todo rings one listener"
        );
        println!(
            "{store:?}: {} idle listeners take {memory:.0} MB and {cpu:.1}% of a core",
            streams.len()
        );
        drop(streams);
        let (few, many) = (
            cpu_ms_to_wake(&server, 1).await,
            cpu_ms_to_wake(&server, 900).await,
        );
        println!(
            "  a todo for a waiting claim takes {few:.1} ms of CPU when 1 waits, and {many:.1} ms when 900 do"
        );
    }
}

/// The server's CPU time for a delivery, its claim and its completion, on an endpoint where so many workers wait.
async fn cpu_ms_to_wake(server: &Server, workers: usize) -> f64 {
    const TODOS: usize = 300;
    let (endpoint, done) = (
        Endpoint::vend(server, &format!("waiting-{workers}"), false, payload()).await,
        Notify::new(),
    );
    let work = async |_| {
        let connection = &mut Connection::open(server.addr).await;
        loop {
            if let Some(claim) = endpoint.claim(connection, 50).await {
                endpoint.complete(connection, &claim).await;
                done.notify_one();
            }
        }
    };
    let send = async {
        let connection = &mut Connection::open(server.addr).await;
        sleep(Duration::from_secs(3)).await;
        let before = server.cpu_seconds();
        for _ in 0..TODOS {
            sleep(Duration::from_millis(10)).await;
            endpoint.deliver(connection).await;
            done.notified().await;
        }
        1e3 * (server.cpu_seconds() - before) / TODOS as f64
    };
    let mut working: FuturesUnordered<_> = (0..workers).map(work).collect();
    tokio::select! { cpu = send => cpu, _ = working.next() => unreachable!("workers do not stop") }
}

pub async fn steady(options: &Options) {
    for store in options.stores() {
        let server = Server::start(store, &["--retention=30s"]).await;
        let endpoint = Endpoint::vend(&server, "steady", false, payload()).await;
        println!(
            "\n| {store:?}, minute | Jobs/s, in and done | Memory, MB | Database, MB | WAL, MB |\n|---|---|---|---|---|"
        );
        let mut minutes = Vec::new();
        for minute in 1..=options.minutes {
            let (started, mut jobs) = (Instant::now(), 0);
            while started.elapsed() < Duration::from_secs(60) {
                endpoint.drain(&endpoint.fill(1000).await.0).await;
                jobs += 1000;
            }
            let (rate, [database, wal]) = (
                f64::from(jobs) / started.elapsed().as_secs_f64(),
                server.disk_mb().await,
            );
            let row = [rate, server.memory_mb("VmRSS"), database, wal];
            println!(
                "| {minute} | {} |",
                row.map(|figure| format!("{figure:.0}")).join(" | ")
            );
            minutes.push(row);
        }
        let (last, third) = (minutes.len(), minutes.len() / 3);
        let sum = |end: usize, column: usize| {
            minutes[end - third..end]
                .iter()
                .map(|row| row[column])
                .sum::<f64>()
        };
        let growth = [0, 1, 2, 3].map(|n| {
            format!(
                "{:+.0}%",
                100.0 * (sum(last, n) / sum(last - third, n) - 1.0)
            )
        });
        if third > 0 {
            println!(
                "| Last {third}, to the {third} before | {} |",
                growth.join(" | ")
            );
        }
    }
}

pub async fn start(options: &Options) {
    for store in options.stores() {
        let (mut firsts, mut laters) = (Vec::new(), Vec::new());
        for _ in 0..11 {
            let server = Server::start(store, &[]).await;
            firsts.push(server.healthy_after.as_secs_f64() * 1e3);
            laters.push(server.restart().await.healthy_after.as_secs_f64() * 1e3);
        }
        let server = Server::start(store, &[]).await;
        let vend = median_ms(async || server.cli(&["endpoint", "vend", "timed"]).await).await;
        let (first, later) = (median(firsts), median(laters));
        println!(
            "{store:?}: healthy in {first:.0} ms at first and {later:.0} ms later; `endpoint vend` takes {vend:.0} ms"
        );
    }
}
