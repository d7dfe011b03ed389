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

use crate::{
    http::{Connection, between},
    median,
    server::{Server, bearer, path},
};

pub const CLIENTS: usize = 32;

/// Repeated keys around unique ids, as in a real push. Plain padding would compress to nothing.
pub fn payload() -> String {
    let mut push = json!({"ref": "refs/heads/main", "repository": {"full_name": "acme/app"}, "sender": {"login": "dev"}, "commits": []});
    while push.to_string().len() < 8192 {
        let id = hex::encode(&Sha256::digest(push.to_string())[..20]);
        let commit = json!({"id": id, "message": format!("Mend the export of {}", &id[..7]), "modified": [format!("src/{}.rs", &id[7..15])]});
        push["commits"].as_array_mut().unwrap().push(commit);
    }
    push.to_string()
}

/// Nine rules of the usual kinds that do not match, and a tenth that does.
fn ten_rules() -> Value {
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
    let hit = json!({"expr": r#".kind == "push" and .payload.ref == "refs/heads/main""#, "action": {"queue": "inbox"}});
    misses
        .iter()
        .map(|expr| json!({"expr": expr, "action": {"drop": true}}))
        .chain([hit])
        .collect()
}

/// An endpoint with the default grant, fed by a signed GitHub webhook.
pub struct Endpoint {
    addr: SocketAddr,
    pub mcp_path: String,
    pub key: String,
    ingest: String,
    signature: String,
    body: String,
    sent: Cell<usize>,
}

impl Endpoint {
    pub async fn vend(server: &Server, name: &str, with_rules: bool, body: String) -> Self {
        let endpoint = server
            .api(
                "POST",
                "/endpoints",
                json!({"name": name, "webhook": false}),
            )
            .await;
        let source = json!({"source_type": "github", "trusted_actors": {"logins": ["dev"]}});
        let webhook = server
            .api("POST", &format!("/endpoints/{name}/webhooks"), source)
            .await;
        if with_rules {
            let id = webhook["webhook_id"].as_str().unwrap();
            server
                .api(
                    "PUT",
                    &format!("/webhooks/{id}/rules"),
                    json!({"rules": ten_rules()}),
                )
                .await;
        }
        let secret = webhook["signing_secret"].as_str().unwrap();
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
            .unwrap()
            .chain_update(&body)
            .finalize();
        let (mcp_path, key, ingest) = (
            path(&endpoint["mcp_url"]),
            bearer(&endpoint["token"]),
            format!("POST {}", path(&webhook["ingest_url"])),
        );
        Self {
            addr: server.addr,
            mcp_path,
            key,
            ingest,
            signature: hex::encode(mac.into_bytes()),
            body,
            sent: Cell::new(0),
        }
    }

    /// Gives the new todo's id.
    pub async fn deliver(&self, connection: &mut Connection) -> String {
        let (n, signature) = (self.sent.replace(self.sent.get() + 1), &self.signature);
        let headers = format!(
            "x-github-event: push\r\nx-github-delivery: {n}\r\nx-hub-signature-256: sha256={signature}\r\n"
        );
        between(
            connection.call(&self.ingest, &headers, &self.body).await,
            r#""id":""#,
            '"',
        )
        .unwrap()
        .into()
    }

    pub async fn call<'a>(
        &self,
        connection: &'a mut Connection,
        verb: &str,
        arguments: &str,
    ) -> &'a str {
        let call = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{verb}","arguments":{arguments}}}}}"#
        );
        let headers = format!(
            "{}accept: application/json, text/event-stream\r\nmcp-protocol-version: 2025-11-25\r\n",
            self.key
        );
        let answer = connection
            .call(&format!("POST {}", self.mcp_path), &headers, &call)
            .await;
        assert!(answer.ends_with(r#""isError":false}}"#), "{answer}");
        answer
    }

    /// Claims a todo with its whole payload, and gives its id and lease token.
    pub async fn claim(
        &self,
        connection: &mut Connection,
        wait_seconds: u32,
    ) -> Option<[String; 2]> {
        let answer = self
            .call(
                connection,
                "claim_next",
                &format!(r#"{{"wait_seconds":{wait_seconds}}}"#),
            )
            .await;
        // The first of each is in the result's text, where quotes are escaped.
        let id = between(answer, r#"\"id\":\""#, '\\')?;
        assert!(
            answer.len() > 2 * self.body.len(),
            "a claim came without its payload"
        );
        let token = between(&answer[answer.rfind(r#""lease_token""#)?..], r#":""#, '"')?;
        Some([id.into(), token.into()])
    }

    pub async fn complete(&self, connection: &mut Connection, [id, token]: &[String; 2]) {
        self.call(
            connection,
            "complete",
            &format!(r#"{{"id":"{id}","lease_token":"{token}"}}"#),
        )
        .await;
    }

    /// Runs `step` on every client until it gives nothing. Gives the ids, sorted, and their rate.
    async fn together(
        &self,
        step: impl AsyncFn(&mut Connection) -> Option<String>,
    ) -> (Vec<String>, f64) {
        let connections = join_all((0..CLIENTS).map(|_| Connection::open(self.addr))).await;
        let started = Instant::now();
        let client = async |mut connection| {
            let mut ids = Vec::new();
            while let Some(id) = step(&mut connection).await {
                ids.push(id);
            }
            ids
        };
        let mut ids = join_all(connections.into_iter().map(client)).await.concat();
        let rate = ids.len() as f64 / started.elapsed().as_secs_f64();
        ids.sort();
        (ids, rate)
    }

    pub async fn fill(&self, jobs: usize) -> (Vec<String>, f64) {
        let end = self.sent.get() + jobs;
        self.together(async |connection| {
            if self.sent.get() < end {
                Some(self.deliver(connection).await)
            } else {
                None
            }
        })
        .await
    }

    /// Drains the endpoint, and checks that exactly the `delivered` todos were done, each once.
    pub async fn drain(&self, delivered: &[String]) -> f64 {
        let work = async |connection: &mut Connection| {
            let claim = self.claim(connection, 0).await?;
            self.complete(connection, &claim).await;
            claim.into_iter().next()
        };
        let (done, rate) = self.together(work).await;
        assert!(
            done == delivered && done.windows(2).all(|pair| pair[0] != pair[1]),
            "a job was lost or done twice"
        );
        let mut connection = Connection::open(self.addr).await;
        for state in ["pending", "claimed", "failed"] {
            let left = self
                .call(
                    &mut connection,
                    "list_todos",
                    &format!(r#"{{"state":"{state}"}}"#),
                )
                .await;
            assert!(left.contains(r#""todos":[]"#), "{left}");
        }
        rate
    }

    /// The median time in ms from starting to send a delivery to a waiting worker holding its todo.
    pub async fn latency(&self) -> f64 {
        let (mut sender, mut worker) = (
            Connection::open(self.addr).await,
            Connection::open(self.addr).await,
        );
        let mut samples = Vec::new();
        for _ in 0..200 {
            let wait = async { (self.claim(&mut worker, 10).await.unwrap(), Instant::now()) };
            let send = async {
                tokio::time::sleep(Duration::from_millis(20)).await;
                (Instant::now(), self.deliver(&mut sender).await)
            };
            let ((claim, held), (sent, id)) = tokio::join!(wait, send);
            assert_eq!(claim[0], id);
            samples.push((held - sent).as_secs_f64() * 1e3);
            self.complete(&mut worker, &claim).await;
        }
        median(samples)
    }
}
