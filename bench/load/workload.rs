//! The work: signed 8 KB deliveries in, and one claim and one completion for each.

use std::{
    cell::Cell,
    net::SocketAddr,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::sleep;

use crate::{
    http::{Connection, bearer, between, path, request},
    machine::Process,
    server::Server,
    statistics::{median, milliseconds},
};

pub const CLIENTS: usize = 32;
pub const LATENCY_SAMPLES: usize = 101;
/// A claim shows a larger payload only when it asks for the full view.
const LARGEST_SHOWN_UNASKED: usize = 256 << 10;

/// Repeated keys around unique ids, as in a real push. Plain padding would compress to nothing.
pub fn payload() -> String {
    let mut push = json!({
        "ref": "refs/heads/main",
        "repository": {"full_name": "acme/app"},
        "sender": {"login": "dev"},
        "commits": [],
    });
    while push.to_string().len() < 8192 {
        let id = hex::encode(&Sha256::digest(push.to_string())[..20]);
        let commit = json!({
            "id": id,
            "message": format!("Mend the export of {}", &id[..7]),
            "modified": [format!("src/{}.rs", &id[7..15])],
        });
        push["commits"].as_array_mut().unwrap().push(commit);
    }
    push.to_string()
}

/// Nine rules of the usual kinds that do not match, and a tenth that does.
fn ten_rules() -> Vec<Value> {
    let misses = [
        r#".kind | IN("check_run", "check_suite", "workflow_run", "status")"#,
        r#".payload.sender.login | endswith("[bot]")"#,
        r#".issue != null and any(.issue.labels[]; . == "ready")"#,
        r#".kind == "pull_request" and .payload.action == "opened""#,
        r#".kind == "issue_comment" and (.payload.comment.body | startswith("/agent"))"#,
        r#"(.payload.ref // "") | test("^refs/tags/v[0-9]+")"#,
        r#".payload.repository.full_name == "acme/archive""#,
        r#".payload.deleted == true"#,
        r#".size > 1000000"#,
    ];
    let mut rules = Vec::from(misses.map(|expr| json!({"expr": expr, "action": {"drop": true}})));
    rules.push(json!({
        "expr": r#".kind == "push" and .payload.ref == "refs/heads/main""#,
        "action": {"queue": "inbox"},
    }));
    rules
}

/// The JSON-RPC message that calls a verb.
pub fn tool_call(verb: &str, arguments: &str) -> String {
    let params = format!(r#"{{"name":"{verb}","arguments":{arguments}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
}

pub struct Claim {
    pub todo_id: String,
    lease_token: String,
}

/// Todos that were delivered or done together.
pub struct Batch {
    /// Sorted.
    pub todo_ids: Vec<String>,
    pub took: Duration,
    /// The load generator's own processor time.
    pub cpu_seconds: f64,
}

impl Batch {
    /// Times `work`, which returns the ids of its todos.
    pub async fn measure(work: impl Future<Output = Vec<String>>) -> Self {
        let cpu_before = Process::this().cpu_seconds();
        let began = Instant::now();
        let mut todo_ids = work.await;
        let took = began.elapsed();
        let cpu_seconds = Process::this().cpu_seconds() - cpu_before;
        todo_ids.sort();
        Self {
            todo_ids,
            took,
            cpu_seconds,
        }
    }
}

/// An endpoint with the default grant, fed by a signed GitHub webhook.
pub struct Endpoint {
    pub addr: SocketAddr,
    mcp_line: String,
    mcp_headers: String,
    webhook_id: String,
    ingest_line: String,
    /// Every delivery has the same body, under an id of its own.
    body: String,
    signature: String,
    deliveries_sent: Cell<usize>,
}

impl Endpoint {
    pub async fn vend(server: &Server, name: &str, body: String) -> Self {
        let terms = json!({"name": name, "webhook": false});
        let endpoint = server.api("POST", "/endpoints", terms).await;
        let source = json!({"source_type": "github", "trusted_actors": {"logins": ["dev"]}});
        let webhooks = format!("/endpoints/{name}/webhooks");
        let webhook = server.api("POST", &webhooks, source).await;

        let secret = webhook["signing_secret"].as_str().unwrap();
        let mut mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
        mac.update(body.as_bytes());
        Self {
            addr: server.addr,
            mcp_line: format!("POST {}", path(&endpoint["mcp_url"])),
            mcp_headers: format!(
                "{}accept: application/json, text/event-stream\r\n\
                 mcp-protocol-version: 2025-11-25\r\n",
                bearer(&endpoint["token"])
            ),
            webhook_id: webhook["webhook_id"].as_str().unwrap().to_owned(),
            ingest_line: format!("POST {}", path(&webhook["ingest_url"])),
            body,
            signature: hex::encode(mac.finalize().into_bytes()),
            deliveries_sent: Cell::new(0),
        }
    }

    pub async fn add_ten_rules(&self, server: &Server) {
        self.set_rules(server, ten_rules()).await;
    }

    pub async fn set_rules(&self, server: &Server, rules: Vec<Value>) {
        let path = format!("/webhooks/{}/rules", self.webhook_id);
        let rules = json!({"rules": rules});
        server.api("PUT", &path, rules).await;
    }

    /// Sets aside `count` numbers for deliveries, and returns the first.
    pub fn take_delivery_numbers(&self, count: usize) -> usize {
        let first = self.deliveries_sent.get();
        self.deliveries_sent.set(first + count);
        first
    }

    fn delivery_headers(&self, delivery_id: &str) -> String {
        format!(
            "x-github-event: push\r\n\
             x-github-delivery: {delivery_id}\r\n\
             x-hub-signature-256: sha256={}\r\n",
            self.signature
        )
    }

    /// The bytes of a delivery, for another program to send.
    pub fn delivery_request(&self, delivery_id: &str) -> Vec<u8> {
        let headers = self.delivery_headers(delivery_id);
        request(&self.ingest_line, &headers, self.body.as_bytes())
    }

    /// The bytes of a call of a verb, for another program to send.
    pub fn call_request(&self, verb: &str, arguments: &str) -> Vec<u8> {
        let message = tool_call(verb, arguments);
        request(&self.mcp_line, &self.mcp_headers, message.as_bytes())
    }

    /// Returns the new todo's id.
    pub async fn deliver(&self, connection: &mut Connection) -> String {
        let number = self.take_delivery_numbers(1);
        let headers = self.delivery_headers(&number.to_string());
        let answer = connection.call(&self.ingest_line, &headers, &self.body);
        let receipt = answer.await.body;
        let todo_id = between(receipt, r#""id":""#, '"');
        todo_id.expect(receipt).to_owned()
    }

    /// Calls a verb that must succeed, and returns the whole answer.
    pub async fn call<'a>(
        &self,
        connection: &'a mut Connection,
        verb: &str,
        arguments: &str,
    ) -> &'a str {
        let message = tool_call(verb, arguments);
        let answer = connection.call(&self.mcp_line, &self.mcp_headers, &message);
        let answer = answer.await.body;
        assert!(answer.ends_with(r#""isError":false}}"#), "{answer}");
        answer
    }

    /// Claims a todo with its whole payload.
    pub async fn claim(&self, connection: &mut Connection, wait_seconds: u32) -> Option<Claim> {
        let arguments = if self.body.len() > LARGEST_SHOWN_UNASKED {
            format!(r#"{{"wait_seconds":{wait_seconds},"payload_view":"full"}}"#)
        } else {
            format!(r#"{{"wait_seconds":{wait_seconds}}}"#)
        };
        let answer = self.call(connection, "claim_next", &arguments).await;
        // These are read out of the result's text, in which quotes are escaped.
        let todo_id = between(answer, r#"\"id\":\""#, '\\')?;
        let lease_token = between(answer, r#"\"lease_token\":\""#, '\\')?;
        let has_payload = answer.len() > 2 * self.body.len();
        assert!(has_payload, "a claim came without its payload");
        Some(Claim {
            todo_id: todo_id.to_owned(),
            lease_token: lease_token.to_owned(),
        })
    }

    pub async fn complete(&self, connection: &mut Connection, claim: &Claim) {
        let arguments = format!(
            r#"{{"id":"{}","lease_token":"{}"}}"#,
            claim.todo_id, claim.lease_token
        );
        self.call(connection, "complete", &arguments).await;
    }

    pub async fn fill(&self, jobs: usize) -> Batch {
        let end = self.deliveries_sent.get() + jobs;
        let send = async |connection: &mut Connection| {
            if self.deliveries_sent.get() == end {
                return None;
            }
            Some(self.deliver(connection).await)
        };
        self.on_every_client(send).await
    }

    /// Drains the endpoint, and checks the result.
    pub async fn drain(&self, delivered: &Batch) -> Batch {
        let work = async |connection: &mut Connection| {
            let claim = self.claim(connection, 0).await?;
            self.complete(connection, &claim).await;
            Some(claim.todo_id)
        };
        let done = self.on_every_client(work).await;
        self.check_drained(delivered, &done).await;
        done
    }

    /// Checks that exactly the `delivered` todos were done, each once.
    pub async fn check_drained(&self, delivered: &Batch, done: &Batch) {
        let is_each_once = done.todo_ids.windows(2).all(|pair| pair[0] != pair[1]);
        assert!(is_each_once, "a job was done twice");
        assert!(done.todo_ids == delivered.todo_ids, "a job was lost");

        let mut connection = Connection::open(self.addr).await;
        for state in ["pending", "claimed", "failed"] {
            let arguments = json!({"state": state}).to_string();
            let left = self.call(&mut connection, "list_todos", &arguments).await;
            assert!(left.contains(r#""todos":[]"#), "{left}");
        }
    }

    /// Repeats `step` on each client until it gives no todo.
    async fn on_every_client(
        &self,
        step: impl AsyncFn(&mut Connection) -> Option<String>,
    ) -> Batch {
        let connections = join_all((0..CLIENTS).map(|_| Connection::open(self.addr))).await;
        let client = async |mut connection| {
            let mut todo_ids = Vec::new();
            while let Some(id) = step(&mut connection).await {
                todo_ids.push(id);
            }
            todo_ids
        };
        let clients = join_all(connections.into_iter().map(client));
        Batch::measure(async { clients.await.concat() }).await
    }

    /// The median time from starting to send a delivery until a waiting worker holds its todo.
    pub async fn latency_ms(&self) -> f64 {
        let mut sender = Connection::open(self.addr).await;
        let mut worker = Connection::open(self.addr).await;
        let mut samples = Vec::new();
        for _ in 0..LATENCY_SAMPLES {
            let wait = async {
                let claim = self.claim(&mut worker, 10).await.unwrap();
                (claim, Instant::now())
            };
            let send = async {
                sleep(Duration::from_millis(20)).await;
                let sent_at = Instant::now();
                (self.deliver(&mut sender).await, sent_at)
            };
            let ((claim, claimed_at), (todo_id, sent_at)) = tokio::join!(wait, send);
            assert_eq!(claim.todo_id, todo_id);
            samples.push(milliseconds(claimed_at - sent_at));
            self.complete(&mut worker, &claim).await;
        }
        median(&samples)
    }
}
