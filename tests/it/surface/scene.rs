//! One owner with one of everything, so that any verb or route has something to act on.

use std::net::SocketAddr;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{canned_forge, captures};
use crate::harness::*;

pub const SETTINGS: [(&str, &str); 3] = [
    ("OUTBOUND_ALLOW_CIDRS", "127.0.0.1"),
    ("TRUSTED_PROXIES", "127.0.0.1"),
    ("METRICS_TOKEN", "metrics-secret"),
];

/// Answers 200 to hooks and replays, and to a connection as GitHub would.
pub async fn receiver() -> SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let addr = listener.local_addr().unwrap();
    let routes = canned_forge::routes().fallback(async |_: String| "");
    tokio::spawn(async { axum::serve(listener, routes).await });
    addr
}

/// The origin that `action` needs its todo to have, if it needs one.
fn thread_for(action: &str) -> Option<i64> {
    match action {
        "get_thread" | "add_comment" | "set_labels" | "propose_change" => Some(canned_forge::ISSUE),
        "get_checkout" | "add_review" | "set_status" => Some(canned_forge::PULL_REQUEST),
        _ if action.starts_with("/git/") || action.contains("/actions/") => {
            Some(canned_forge::ISSUE)
        }
        _ => None,
    }
}

/// Makes an action that awaits approval, or for a route that retries, one that has failed.
async fn action_to_decide(
    owner: &Operator,
    endpoint: &Endpoint,
    lease: Value,
    route: &str,
) -> Value {
    let (verb, mut arguments) = if route.ends_with("/diff") {
        let files = json!([{"path": "a.txt", "content": "a"}]);
        (
            "propose_change",
            json!({"title": "Mend it", "files": files}),
        )
    } else {
        ("add_comment", json!({"body": "Some text"}))
    };
    let is_to_fail = route.ends_with("/retry");
    if !is_to_fail {
        let edit = format!("PATCH /endpoints/{}", endpoint.slug);
        owner
            .api(&edit, json!({"needs_approval": [verb]}))
            .await
            .ok();
    }
    arguments["id"] = lease["id"].clone();
    arguments["lease_token"] = lease["lease_token"].clone();
    let id = endpoint.ok(verb, arguments).await["id"].take();
    endpoint.ok("complete", lease).await;
    // The canned forge takes no comments.
    let path = format!("/actions/{}", text(&id));
    eventually("an action that is not queued", async || {
        (owner.get(&path).await["state"] != "queued").then_some(())
    })
    .await;
    id
}

pub struct Scene {
    pub owner: Operator,
    pub endpoint: Endpoint,
    /// Another endpoint of the same owner, with every verb.
    pub sibling: Endpoint,
    pub todo_token: String,
    /// A valid value for each field and path parameter that something requires.
    pub fields: Value,
    /// Every secret that was made on the way.
    pub secrets: Vec<String>,
    /// Text that only a payload holds.
    pub payload_text: String,
}

impl Scene {
    /// The todo is claimed, unless `action` needs it otherwise.
    pub async fn new(
        server: &Server,
        receiver: SocketAddr,
        verbs: &[String],
        action: &str,
    ) -> Self {
        let owner = server.another_owner().await;
        let queue = unique();
        let url = format!("http://{receiver}/{}", unique());
        let terms = json!({"queue": queue, "verbs": verbs, "webhook_max": 5});
        let endpoint = owner.vend(terms.clone()).await;
        let sibling = owner.vend(terms).await;
        let post = async |path: String, body| owner.api(&format!("POST {path}"), body).await.ok();
        let webhook = post(
            format!("/endpoints/{}/webhooks", endpoint.slug),
            json!({"source_type": "github"}),
        )
        .await;
        let webhook_id = text(&webhook["webhook_id"]);
        let secret = text(&webhook["signing_secret"]);
        let rules = json!({"rules": [{"id": "first", "expr": "false", "action": {"drop": true}}]});
        owner
            .api(&format!("PUT /webhooks/{webhook_id}/rules"), rules)
            .await
            .ok();

        let title = unique();
        let words = unique();
        let body =
            json!({"sender": {"login": "stranger"}, "title": title, "words": words}).to_string();
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
            .unwrap()
            .chain_update(&body)
            .finalize()
            .into_bytes();
        let signed = endpoint.http.post(text(&webhook["ingest_url"])).header(
            "x-hub-signature-256",
            format!("sha256={}", hex::encode(mac)),
        );
        let held = send(signed.header("x-github-event", "push").body(body))
            .await
            .ok();
        assert_eq!(held["quarantined"], true);

        let thread = thread_for(action);
        let forge_token = unique();
        // A hook's URL is a secret and a forge's is not, so they share no path.
        let forge_url = format!("http://{receiver}/forge/2");
        if action.contains("/connections/")
            || action.ends_with("/link")
            || action.ends_with("/catch-up")
            || thread.is_some()
        {
            let connection = json!({
                "name": title, "kind": "github", "url": forge_url, "token": forge_token,
            });
            post("/connections".into(), connection).await;
        }
        if action.ends_with("/catch-up") {
            let link = json!({"connection": title, "repos": ["acme/app"], "install": true});
            owner
                .api(&format!("PUT /webhooks/{webhook_id}/link"), link)
                .await
                .ok();
        }

        let id = match thread {
            None => endpoint.deliver(json!({"title": title})).await,
            Some(number) => {
                let origin = json!({"connection": title, "repo": "acme/app", "number": number});
                let todo = json!({"title": title, "origin": origin});
                text(&post(format!("/endpoints/{}/todos", endpoint.slug), todo).await["id"])
            }
        };
        let claimed = endpoint
            .ok("claim", json!({"id": id, "delegate": true}))
            .await;
        let lease = json!({"id": id, "lease_token": claimed["lease_token"]});
        let mut action_id = Value::Null;
        if action.contains("/actions/") {
            action_id = action_to_decide(&owner, &endpoint, lease, action).await;
        } else if action.starts_with("claim") {
            endpoint.ok("release", lease).await;
        } else if action.ends_with("/retry") {
            endpoint.ok("complete", lease).await;
        }
        let hook = post(
            format!("/endpoints/{}/hooks", endpoint.slug),
            json!({"url": url}),
        )
        .await;
        let token = post("/tokens".into(), json!({"name": title})).await;

        let email = format!("{}@example.com", unique());
        if action.contains("/members/") {
            post("/members".into(), json!({"email": email, "role": "viewer"})).await;
        }

        let id = if action.contains("reroute") {
            owner.get(&format!("/todos/{id}")).await["event_id"].take()
        } else if action.contains("event") || action.contains("quarantine") {
            held["event_id"].clone()
        } else if action.contains("/actions/") {
            action_id
        } else if action.contains("/tokens") {
            token["id"].clone()
        } else if action.contains("/schedules/") {
            let hourly = json!({"name": title, "title": title, "every_seconds": 3600});
            post(format!("/endpoints/{}/schedules", endpoint.slug), hourly).await["id"].take()
        } else if action.contains("/webhooks/") {
            json!(webhook_id)
        } else {
            json!(id)
        };
        let mut fields = json!({
            "id": id, "ref": endpoint.slug, "slug": endpoint.slug, "webhook_id": webhook_id, "hook_id": hook["hook_id"],
            "event_id": held["event_id"], "queue": queue, "target_queue": queue, "target_endpoint_id": sibling.id, "to": sibling.slug,
            "file": "[endpoints.from-a-file]", "rule_id": "first", "position": 0, "expr": "true", "action": {"drop": true}, "rules": [], "source_type": "generic",
            "email": email, "role": "viewer",
            "trusted_actors": {"allow_all": true}, "signing_secret": "another-secret", "default_lease_ttl_seconds": 600,
            "kind": "github", "token": forge_token, "connection": title, "repos": ["acme/app"],
            "lease_token": claimed["lease_token"], "every_seconds": 3600, "name": title, "title": title, "url": format!("{url}/2"), "target_url": url,
        });
        let of_forge_verbs = json!({
            "body": "Some text", "add": ["bug"], "verdict": "comment", "state": "success", "description": "Fine",
            "files": [{"path": "a.txt", "content": "a"}],
        });
        fields
            .as_object_mut()
            .unwrap()
            .extend(of_forge_verbs.as_object().unwrap().clone());
        let last_step = |url: &str| url.rsplit('/').next().unwrap().to_owned();
        let mut secrets = [
            &claimed["todo_token"],
            &claimed["lease_token"],
            &hook["signing_secret"],
            &token["token"],
        ]
        .map(text)
        .to_vec();
        secrets.extend([
            endpoint.token.clone(),
            owner.token.clone(),
            secret,
            forge_token,
        ]);
        secrets.extend(
            [&endpoint.ingest_url, &text(&webhook["ingest_url"]), &url].map(|url| last_step(url)),
        );
        Self {
            owner,
            endpoint,
            sibling,
            todo_token: text(&claimed["todo_token"]),
            fields,
            secrets,
            payload_text: words,
        }
    }

    /// The fields that `schema` requires, and the optional ones without which a call has nothing to do.
    pub fn arguments(&self, schema: &Value) -> Value {
        let required = |name: &str| {
            schema["required"]
                .as_array()
                .is_some_and(|names| names.iter().any(|required| required == name))
        };
        let is_connection = schema["properties"]["private_key"].is_object();
        let is_on_a_todo = schema["properties"]["lease_token"].is_object();
        let wanted = |name: &&String| {
            required(name)
                || ["lease_token", "target_url", "event_id", "every_seconds"]
                    .contains(&name.as_str())
                || is_connection && ["token", "url"].contains(&name.as_str())
                || is_on_a_todo && ["add", "body"].contains(&name.as_str())
        };
        let names = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys());
        names
            .filter(wanted)
            .map(|name| (name.clone(), self.fields[name].clone()))
            .collect()
    }

    /// Fills in a path's parameters.
    pub fn path(&self, template: &str) -> String {
        let mut path = template.to_owned();
        for name in captures(r"\{(\w+)\}", template) {
            let value = match &self.fields[&name] {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            path = path.replace(&format!("{{{name}}}"), &value);
        }
        path
    }
}
