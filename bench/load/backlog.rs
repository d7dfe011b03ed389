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
/// The stored titles are made of these. Their number is prime, so that they combine in many ways.
const WORDS: [&str; 31] = [
    "login", "fails", "after", "upgrade", "timeout", "when", "cache", "is", "empty", "crash", "on",
    "startup", "add", "support", "for", "proxy", "docs", "broken", "link", "slow", "query", "with",
    "large", "table", "remove", "unused", "flag", "memory", "leak", "in", "parser",
];
/// The newest events are not in the search index until there are this many of them.
const UNINDEXED_EVENTS: usize = 8192;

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
        let_index_catch_up(&server, 10_000).await;
        let with_few = time_operations(&server, &endpoint, &cookie).await;
        server.database.load(&stored_todos(10_000..1_000_000)).await;
        let_index_catch_up(&server, 1_000_000).await;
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

async fn let_index_catch_up(server: &Server, todos: usize) {
    let indexed = "SELECT CAST(coalesce(sum(row_count), 0) AS REAL) FROM search_segments";
    // The index counts each todo and its event.
    let expected = 2 * (todos - UNINDEXED_EVENTS);
    while server.database.number(indexed).await < expected as f64 {
        sleep(Duration::from_secs(1)).await;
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
    for (name, line) in [
        ("Search, a hit", "GET /api/v1/todos?q=login+crash"),
        ("Search, a miss", "GET /api/v1/todos?q=deadlock"),
        // Half of the titles have the one word, and the rest have the other.
        (
            "Search, a miss of common words",
            "GET /api/v1/todos?q=opened+closed",
        ),
        ("Search of events, a miss", "GET /api/v1/events?q=deadlock"),
    ] {
        times.push((name, time_get(line, operator).await));
    }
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
    let title = stored_title();
    // The search index passes over events that have only just arrived.
    let earlier = now - 60_000;
    format!(
        "BEGIN;

         WITH RECURSIVE {numbers}
         INSERT INTO events
            (id, owner_id, source, title, trust_mode, payload_size, received_at, disposition)
         SELECT {event_id}, 'own_local', 'operator', {title}, 'internal', 2, {earlier}, 'routed'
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
         SELECT 'td_0' || ({event_id}), places.id, 'inbox', {event_id}, '{about}', {title}, {now},
            CASE WHEN {is_pending} THEN 'pending' ELSE 'done' END,
            CASE WHEN {is_pending} THEN {now} END,
            CASE WHEN NOT {is_pending} THEN {now} END,
            0, 0, '[]'
         FROM numbers JOIN places ON place = n % {ENDPOINTS};

         COMMIT"
    )
}

/// An expression for the title of todo `n`: `Issue #7 opened in acme/app: slow leak in cache`.
fn stored_title() -> String {
    let mut cases = String::new();
    for (place, word) in WORDS.iter().enumerate() {
        cases += &format!(" WHEN {place} THEN ' {word}'");
    }
    let mut title = "'Issue #' || n || CASE n % 2 WHEN 0 THEN ' opened' ELSE ' closed' END \
                     || ' in acme/app:'"
        .to_owned();
    let count = WORDS.len();
    for digit in 0..4 {
        title += &format!(" || CASE n / {} % {count}{cases} END", count.pow(digit));
    }
    title
}
