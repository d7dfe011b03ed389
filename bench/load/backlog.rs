//! How long each operation takes as the number of stored todos grows.

use std::{ops::Range, time::Duration};

use serde_json::json;
use tokio::time::sleep;

use crate::{
    http::{bearer, between, path},
    options::Options,
    server::{METRICS_TOKEN, Server},
    statistics::{median_ms, print_table_head},
    workload::Endpoint,
};

const ENDPOINTS: usize = 1000;

pub async fn run(options: &Options) {
    for launch in options.launches() {
        let server = launch.start().await;
        let body = json!({"sender": {"login": "dev"}}).to_string();
        let endpoint = Endpoint::vend(&server, "measured", body).await;
        // The stored todos are given copies of this one's body.
        let first = json!({"title": "First"});
        server.api("POST", "/endpoints/measured/todos", first).await;
        for number in 1..ENDPOINTS {
            let terms = json!({"name": format!("endpoint {number}")});
            server.api("POST", "/endpoints", terms).await;
        }
        let cookie = sign_in(&server).await;

        server.database.load(&stored_todos(0..10_000)).await;
        let with_few = time_operations(&server, &endpoint, &cookie).await;
        server.database.load(&stored_todos(10_000..1_000_000)).await;
        let_counts_catch_up(&server).await;
        let with_many = time_operations(&server, &endpoint, &cookie).await;

        let corner = format!("{}, median ms", launch.name);
        print_table_head(&[&corner, "10,000 todos", "1,000,000 todos"]);
        for ((name, few), (_, many)) in with_few.iter().zip(with_many) {
            println!("| {name} | {few:.2} | {many:.2} |");
        }
    }
}

/// Returns the header that holds a browser's session.
async fn sign_in(server: &Server) -> String {
    let link = server.api("POST", "/login-links", json!({})).await;
    let line = format!("GET {}", path(&link["url"]));
    let mut browser = server.connect().await;
    let answer = browser.call(&line, "", "").await;
    let session = between(answer.head, "sb_session=", ';').unwrap();
    format!("cookie: sb_session={session}\r\n")
}

/// The counts of a large backlog are up to 10 s old.
async fn let_counts_catch_up(server: &Server) {
    let mut connection = server.connect().await;
    for _ in 0..2 {
        let operator = &server.operator_header;
        connection.call("GET /api/v1/queues", operator, "").await;
        sleep(Duration::from_secs(6)).await;
    }
}

/// Each operation's name, and its median time.
async fn time_operations(
    server: &Server,
    endpoint: &Endpoint,
    cookie: &str,
) -> Vec<(&'static str, f64)> {
    let connection = &mut server.connect().await;
    let mut times = Vec::new();

    let deliver = async || {
        endpoint.deliver(connection).await;
    };
    times.push(("Delivery", median_ms(deliver).await));
    let claim = async || {
        endpoint.claim(connection, 0).await.unwrap();
    };
    times.push(("Claim", median_ms(claim).await));
    let list = async || {
        endpoint.call(connection, "list_todos", "{}").await;
    };
    times.push(("List", median_ms(list).await));

    let mut time_get = async |line: &str, headers: &str| {
        let get = async || {
            connection.call(line, headers, "").await;
        };
        median_ms(get).await
    };
    let operator = &server.operator_header;
    let scraper = bearer(&json!(METRICS_TOKEN));
    times.push(("Queue list", time_get("GET /api/v1/queues", operator).await));
    times.push(("Board", time_get("GET /", cookie).await));
    times.push(("/metrics", time_get("GET /metrics", &scraper).await));
    times
}

/// A script that stores the todos with these numbers, spread evenly over the endpoints. Half of
/// each endpoint's are pending, and half are done.
fn stored_todos(Range { start, end }: Range<usize>) -> String {
    let now = jiff::Timestamp::now().as_millisecond();
    let numbers = format!(
        "numbers (n) AS (SELECT {start} UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {end})"
    );
    // Far from the ids that the server gives out meanwhile.
    let event_id = format!("{} + n", 1_000_000_000 + 1000 * start);
    let is_pending = format!("n / {ENDPOINTS} % 2 = 0");
    let about = json!({"source": "operator", "kind": "task", "payload_size": 2});
    format!(
        "BEGIN;

         WITH RECURSIVE {numbers}
         INSERT INTO events
            (id, owner_id, source, title, trust_mode, payload_size, received_at, disposition)
         SELECT {event_id}, 'own_local', 'operator', 'Stored', 'internal', 2, {now}, 'routed'
         FROM numbers;

         WITH RECURSIVE {numbers}
         INSERT INTO bodies (event_id, headers, bytes)
         SELECT {event_id}, '{{}}', (SELECT bytes FROM bodies WHERE event_id = 1)
         FROM numbers;

         WITH RECURSIVE {numbers},
            places AS (SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM endpoints)
         INSERT INTO todos
            (id, endpoint_id, queue, event_id, about, title, created_at,
             state, ready_at, ended_at, attempt, attempts_total, attempts)
         SELECT 'td_0' || ({event_id}), places.id, 'inbox', {event_id}, '{about}', 'Stored', {now},
            CASE WHEN {is_pending} THEN 'pending' ELSE 'done' END,
            CASE WHEN {is_pending} THEN {now} END,
            CASE WHEN NOT {is_pending} THEN {now} END,
            0, 0, '[]'
         FROM numbers JOIN places ON place = n % {ENDPOINTS};

         COMMIT"
    )
}
