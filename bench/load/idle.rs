//! What listeners and waiting claims cost while there is no work, and when there is some.

use std::time::Duration;

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::json;
use tokio::{net::TcpStream, sync::Notify, time::sleep};

use crate::{
    http::{bearer, path},
    options::Options,
    server::Server,
    workload::{Endpoint, payload},
};

const ENDPOINTS: usize = 1000;
const LISTENERS_PER_ENDPOINT: usize = 5;
/// Long enough for every stream to check its credential once.
const TIME_WATCHED: Duration = Duration::from_secs(45);

pub async fn run(options: &Options) {
    for launch in options.launches() {
        let server = launch.start().await;
        let streams = open_streams(&server).await;
        sleep(Duration::from_secs(2)).await;

        let process = server.process();
        let cpu_before = process.cpu_seconds();
        sleep(TIME_WATCHED).await;
        let cpu_used = process.cpu_seconds() - cpu_before;
        println!(
            "{}: {} idle listeners take {:.0} MB and {:.1}% of a core",
            launch.name,
            streams.len(),
            process.memory_mb(),
            100.0 * cpu_used / TIME_WATCHED.as_secs_f64()
        );
        assert_one_listener_rings(&server, streams).await;

        let with_one = cpu_ms_per_todo(&server, 1).await;
        let with_many = cpu_ms_per_todo(&server, 900).await;
        println!(
            "  a todo for a waiting claim takes {with_one:.1} ms of CPU when 1 waits, \
             and {with_many:.1} ms when 900 do"
        );
    }
}

async fn open_streams(server: &Server) -> Vec<TcpStream> {
    let mut streams = Vec::new();
    for number in 0..ENDPOINTS {
        let terms = json!({"name": format!("idle-{number}")});
        let endpoint = server.api("POST", "/endpoints", terms).await;
        let line = format!("GET {}", path(&endpoint["mcp_url"]));
        let key = bearer(&endpoint["token"]);
        for _ in 0..LISTENERS_PER_ENDPOINT {
            let connection = server.connect().await;
            streams.push(connection.into_stream(&line, &key).await);
        }
    }
    streams
}

async fn assert_one_listener_rings(server: &Server, streams: Vec<TcpStream>) {
    let todo = json!({"title": "Wake one"});
    server.api("POST", "/endpoints/idle-0/todos", todo).await;
    sleep(Duration::from_secs(3)).await;
    let has_rung = |stream: &&TcpStream| {
        let mut heard = [0; 4096];
        let length = stream.try_read(&mut heard).unwrap_or(0);
        String::from_utf8_lossy(&heard[..length]).contains("Wake one")
    };
    assert_eq!(streams.iter().filter(has_rung).count(), 1);
}

/// The server's CPU time for a delivery, its claim and its completion, while `workers` wait.
async fn cpu_ms_per_todo(server: &Server, workers: usize) -> f64 {
    const TODOS: usize = 300;
    let endpoint = Endpoint::vend(server, &format!("waiting-{workers}"), payload()).await;
    let completed = Notify::new();
    let work = async |_| {
        let connection = &mut server.connect().await;
        loop {
            if let Some(claim) = endpoint.claim(connection, 50).await {
                endpoint.complete(connection, &claim).await;
                completed.notify_one();
            }
        }
    };
    let send = async {
        let connection = &mut server.connect().await;
        sleep(Duration::from_secs(3)).await;
        let cpu_before = server.process().cpu_seconds();
        for _ in 0..TODOS {
            sleep(Duration::from_millis(10)).await;
            endpoint.deliver(connection).await;
            completed.notified().await;
        }
        server.process().cpu_seconds() - cpu_before
    };
    let mut working: FuturesUnordered<_> = (0..workers).map(work).collect();
    tokio::select! {
        cpu_seconds = send => 1e3 * cpu_seconds / TODOS as f64,
        _ = working.next() => unreachable!("workers do not stop"),
    }
}
