mod changes;
mod cli;
mod faults;
mod forge_story;
mod gate;
mod hmac_source;
mod lifecycle;
mod limits;
mod quarantine;
mod reroute;
mod routing;
mod rule_edits;
mod rule_preview;
mod samples;
mod search;
mod senders;
mod subject_rules;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::harness::*;

fn hmac_hex(secret: &str, message: impl AsRef<[u8]>) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

/// A webhook as its operator and its sender see it.
#[derive(Clone)]
struct Webhook {
    operator: Operator,
    id: String,
    url: String,
    secret: String,
}

impl Webhook {
    fn of(operator: &Operator, made: &Value) -> Self {
        let secret = made["signing_secret"].as_str().unwrap_or_default().into();
        Self {
            operator: operator.clone(),
            id: text(&made["webhook_id"]),
            url: text(&made["ingest_url"]),
            secret,
        }
    }

    async fn create(operator: &Operator, endpoint: &Endpoint, body: Value) -> Self {
        Self::of(
            operator,
            &operator
                .api(&format!("POST /endpoints/{}/webhooks", endpoint.slug), body)
                .await
                .ok(),
        )
    }

    /// The one that came with the endpoint.
    fn vended(operator: &Operator, endpoint: &Endpoint) -> Self {
        Self::of(
            operator,
            &json!({"webhook_id": endpoint.webhook_id, "ingest_url": endpoint.ingest_url}),
        )
    }

    /// A GitHub webhook that trusts ada.
    async fn github(operator: &Operator, endpoint: &Endpoint) -> Self {
        Self::create(
            operator,
            endpoint,
            json!({"source_type": "github", "trusted_actors": {"logins": ["ada"]}}),
        )
        .await
    }

    /// `line` is a method, and perhaps a path below the webhook's.
    async fn api(&self, line: &str, body: Value) -> Reply {
        let (method, path) = line.split_once(' ').unwrap_or((line, ""));
        self.operator
            .api(&format!("{method} /webhooks/{}{path}", self.id), body)
            .await
    }

    async fn get(&self, path: &str) -> Value {
        self.api(&format!("GET {path}"), Value::Null).await.ok()
    }

    async fn set_rules(&self, rules: Value) -> Value {
        self.api("PUT /rules", json!({"rules": rules})).await.ok()
    }

    async fn route(&self, endpoint: &Endpoint) -> Value {
        self.api("POST /routes", json!({"target_endpoint_id": endpoint.id}))
            .await
            .ok()
    }

    async fn post(&self, headers: &[(&str, &str)], body: impl Into<reqwest::Body>) -> Reply {
        let request = self.operator.http.post(&self.url).body(body);
        send(headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        }))
        .await
    }

    /// A delivery with this id, as GitHub signs one.
    async fn signed(&self, id: &str, kind: &str, body: &str) -> Reply {
        let signature = format!("sha256={}", hmac_hex(&self.secret, body));
        let headers = [
            ("x-github-delivery", id),
            ("x-github-event", kind),
            ("x-hub-signature-256", &signature),
        ];
        self.post(&headers, body.to_owned()).await
    }

    /// A new delivery, which must be accepted.
    async fn deliver(&self, kind: &str, payload: Value) -> Value {
        self.signed(&unique(), kind, &payload.to_string())
            .await
            .ok()
    }

    async fn event(&self, answer: &Value) -> Value {
        self.operator
            .get(&format!("/events/{}", answer["event_id"]))
            .await
    }
}

fn issue(action: &str, number: i64, sender: &str, labels: &[&str]) -> Value {
    let labels: Vec<_> = labels.iter().map(|name| json!({"name": name})).collect();
    json!({
        "action": action,
        "label": labels.last(),
        "issue": {"number": number, "title": "Totals are off by one", "state": "open", "user": {"login": sender}, "labels": labels},
        "repository": {"full_name": "acme/app"},
        "sender": {"login": sender},
    })
}

fn rule(id: &str, expr: &str, action: Value) -> Value {
    json!({"id": id, "expr": expr, "action": action})
}

async fn todos(endpoint: &Endpoint) -> Vec<Value> {
    endpoint.ok("list_todos", json!({"limit": 200})).await["todos"]
        .as_array()
        .unwrap()
        .clone()
}

async fn admin(operator: &Operator, queues: &[&str]) -> Endpoint {
    operator
        .vend(json!({"verbs": ["all"], "queues": queues}))
        .await
}
