//! The ways in which one endpoint can misuse a server, with its default key and its ingest URLs.

use std::{
    io::Write,
    net::SocketAddr,
    sync::atomic::{AtomicUsize, Ordering},
};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpSocket, sync::oneshot, task::JoinSet};

use crate::{
    http::{Connection, bearer, path, request},
    server::Server,
    workload::tool_call,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Noise {
    Listings,
    WithheldCalls,
    WithheldDeliveries,
    StalledUploads,
    GzipBombs,
    IdleConnections,
    LeaseChanges,
}

impl Noise {
    pub const ALL: [Self; 7] = [
        Self::Listings,
        Self::WithheldCalls,
        Self::WithheldDeliveries,
        Self::StalledUploads,
        Self::GzipBombs,
        Self::IdleConnections,
        Self::LeaseChanges,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Listings => "`list_todos` over 240 KB todos, on 8 connections",
            Self::WithheldCalls => "2,000 MCP requests of 1 MiB, unfinished",
            Self::WithheldDeliveries => "5,000 deliveries of 256 KiB, unfinished",
            Self::StalledUploads => "4 stalled uploads of 25 MiB, beside 300 KB deliveries",
            Self::GzipBombs => "Gzip that inflates to 24 MiB, on 2 connections",
            Self::IdleConnections => "1,100 idle connections, under `ulimit -n 1024`",
            Self::LeaseChanges => "`set_default_lease`, on 2 connections",
        }
    }
}

/// The endpoint that makes the noise.
pub struct Neighbour {
    noise: Noise,
    addr: SocketAddr,
    /// What it sends. Making these is no part of the time that is measured.
    requests: Vec<Vec<u8>>,
}

impl Neighbour {
    pub async fn prepare(server: &Server, noise: Noise) -> Self {
        let terms = json!({"name": "loud"});
        let endpoint = server.api("POST", "/endpoints", terms).await;
        let mcp_line = format!("POST {}", path(&endpoint["mcp_url"]));
        let key = bearer(&endpoint["token"]);
        let ingest_line = format!("POST {}", path(&endpoint["webhook"]["ingest_url"]));
        let call = |verb, arguments: Value| {
            let message = tool_call(verb, &arguments.to_string());
            request(&mcp_line, &key, message.as_bytes())
        };

        let requests = match noise {
            Noise::Listings => {
                store_large_todos(server, &ingest_line).await;
                let arguments = json!({"limit": 200, "payload_fields": ["c[].zz"]});
                vec![call("list_todos", arguments)]
            }
            Noise::WithheldCalls => vec![unfinished(&mcp_line, &key, 1 << 20, 1)],
            Noise::WithheldDeliveries => vec![unfinished(&ingest_line, "", 256 << 10, 1)],
            Noise::StalledUploads => stalled_uploads(server).await,
            Noise::GzipBombs => gzip_bombs(&ingest_line),
            Noise::IdleConnections => vec![Vec::new()],
            Noise::LeaseChanges => {
                let lease = |seconds| json!({"default_lease_ttl_seconds": seconds});
                let set = |seconds: u32| call("set_default_lease", lease(seconds));
                (60..160).map(set).collect()
            }
        };
        Self {
            noise,
            addr: server.addr,
            requests,
        }
    }

    /// Makes the noise until `stop` is closed, and then closes all its connections.
    pub async fn make_noise(self, stop: oneshot::Receiver<()>) {
        let noise = async {
            match self.noise {
                Noise::Listings => self.repeat_on(8).await,
                Noise::GzipBombs | Noise::LeaseChanges => self.repeat_on(2).await,
                Noise::WithheldCalls => self.hold_open(2000).await,
                Noise::WithheldDeliveries => self.hold_open(5000).await,
                Noise::StalledUploads => self.hold_open(4).await,
                Noise::IdleConnections => self.hold_open(1100).await,
            }
        };
        tokio::select! {
            () = noise => unreachable!("noise does not stop by itself"),
            _ = stop => {}
        }
    }

    /// Sends the requests in turn, again and again, whatever the answers are.
    async fn repeat_on(&self, connections: usize) {
        let sent = AtomicUsize::new(0);
        let repeat = async |_| {
            let mut connection = Connection::open(self.addr).await;
            loop {
                let index = sent.fetch_add(1, Ordering::Relaxed) % self.requests.len();
                if connection.exchange(&self.requests[index]).await.is_err() {
                    connection = Connection::open(self.addr).await;
                }
            }
        };
        join_all((0..connections).map(repeat)).await;
    }

    /// Sends one request on each connection, as far as the server takes it, and keeps them open.
    async fn hold_open(&self, connections: usize) {
        let requests: Vec<Bytes> = self.requests.iter().cloned().map(Into::into).collect();
        let mut holding = JoinSet::new();
        for request in requests.into_iter().cycle().take(connections) {
            let socket = TcpSocket::new_v4().unwrap();
            // Otherwise this machine's kernel would buffer gigabytes on the sender's side.
            socket.set_send_buffer_size(16 << 10).unwrap();
            let mut stream = socket.connect(self.addr).await.unwrap();
            holding.spawn(async move {
                let _ = stream.write_all(&request).await;
                std::future::pending::<()>().await;
            });
        }
        holding.join_all().await;
    }
}

/// A request with a body of `size`, without its last `withheld` bytes.
fn unfinished(line: &str, headers: &str, size: usize, withheld: usize) -> Vec<u8> {
    let mut request = request(line, headers, &vec![b' '; size]);
    request.truncate(request.len() - withheld);
    request
}

async fn store_large_todos(server: &Server, ingest_line: &str) {
    let body = json!({"c": vec![json!({"a": 1}); 30_000]}).to_string();
    let mut connection = server.connect().await;
    for number in 0..200 {
        let headers = format!("x-delivery-id: {number}\r\n");
        connection.call(ingest_line, &headers, &body).await;
    }
}

/// The first MiB of an upload to each of four webhooks.
async fn stalled_uploads(server: &Server) -> Vec<Vec<u8>> {
    let mut requests = Vec::new();
    for _ in 0..4 {
        let source = json!({"source_type": "generic"});
        let webhook = server.api("POST", "/endpoints/loud/webhooks", source).await;
        let line = format!("POST {}", path(&webhook["ingest_url"]));
        requests.push(unfinished(&line, "", 25 << 20, 24 << 20));
    }
    requests
}

/// More of them than a server can take in a run, so that none is a duplicate.
fn gzip_bombs(ingest_line: &str) -> Vec<Vec<u8>> {
    let body = json!({"log": "x".repeat(24 << 20)}).to_string();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(body.as_bytes()).unwrap();
    let gzip = encoder.finish().unwrap();
    let bomb = |number| {
        let headers = format!("content-encoding: gzip\r\nx-delivery-id: {number}\r\n");
        request(ingest_line, &headers, &gzip)
    };
    (0..1000).map(bomb).collect()
}
