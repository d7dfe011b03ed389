//! One of everything that a page can show, with markup wherever a person or a sender writes text.

use axum::{Json, Router};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tokio::net::TcpListener;

use crate::{
    accounts::{Browser, operator_with},
    forges::stub,
    harness::{forge::ALLOW_LOOPBACK, *},
};

pub const MARKUP: &str = r#""'><img src=x onerror=alert(1)>"#;

pub struct Scene {
    pub server: Server,
    pub browser: Browser,
    /// Holds every admin verb and has used only todo verbs.
    pub endpoint: Endpoint,
    /// Waits for a retry.
    pub todo: String,
    /// For GitHub, with one rule. It has routed one delivery and holds another.
    pub webhook: String,
    pub held: String,
    pub hook: String,
    pub hook_url: String,
    pub schedule: String,
    /// The id of an operator token.
    pub token: String,
    /// A comment that awaits approval, on an endpoint of its own.
    pub action: String,
}

pub struct PageRoute {
    pub path: &'static str,
    pub has_page: bool,
    pub has_form: bool,
}

/// Every path that the pages' router declares, but for its assets.
pub fn routes() -> Vec<PageRoute> {
    let router = include_str!("../../../src/server/web/router.rs");
    let mut routes = Vec::new();
    for declaration in router.split(".route(").skip(1) {
        let route = PageRoute {
            path: declaration.split('"').nth(1).unwrap(),
            has_page: declaration.contains("get("),
            has_form: declaration.contains("post("),
        };
        if !route.path.starts_with("/assets/") {
            assert!(route.has_page || route.has_form, "{}", route.path);
            routes.push(route);
        }
    }
    assert!(routes.len() > 20);
    routes
}

async fn open_issue(server: &Server, webhook: &Value, login: &str) -> Value {
    let issue = json!({"number": 7, "title": MARKUP, "user": {"login": login}});
    let opened = json!({"action": "opened", "issue": issue, "sender": {"login": login}});
    deliver_issue_event(server, webhook, &opened).await
}

pub async fn deliver_issue_event(server: &Server, webhook: &Value, payload: &Value) -> Value {
    let body = payload.to_string();
    let mac = Hmac::<Sha256>::new_from_slice(text(&webhook["signing_secret"]).as_bytes())
        .unwrap()
        .chain_update(&body);
    let signature = format!("sha256={}", hex::encode(mac.finalize().into_bytes()));
    let request = server
        .http
        .post(text(&webhook["ingest_url"]))
        .header("x-hub-signature-256", signature);
    let request = request
        .header("x-github-event", "issues")
        .header("x-github-delivery", unique());
    send(request.header("x-note", MARKUP).body(body)).await.ok()
}

/// Stands for a forge and for a hook's receiver: it answers every request with an account.
async fn serve_account() -> String {
    let account = async || Json(json!({"login": MARKUP}));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(account)).into_future());
    url
}

async fn comment_awaiting_approval(server: &Server) -> String {
    let mut connection = stub::connection(&stub::stub_forge().await);
    connection["name"] = json!("replies");
    server.api("POST /connections", connection).await.ok();
    let terms = json!({
        "queue": "replies", "webhook": false,
        "verbs": ["todo", "add_comment"], "needs_approval": ["add_comment"],
    });
    let endpoint = server.vend(terms).await;
    let origin = json!({"connection": "replies", "repo": "acme/app", "number": 1});
    let todo = json!({"title": MARKUP, "subject": MARKUP, "origin": origin});
    let push = format!("POST /endpoints/{}/todos", endpoint.slug);
    let id = server.api(&push, todo).await.ok()["id"].take();
    let token = endpoint.ok("claim", json!({"id": id})).await["lease_token"].take();
    let comment = json!({"id": id, "lease_token": token, "body": MARKUP});
    let action = text(&endpoint.ok("add_comment", comment).await["id"]);
    endpoint
        .ok("complete", json!({"id": id, "lease_token": token}))
        .await;
    action
}

impl Scene {
    pub async fn set() -> Self {
        Self::on(Server::with(&[ALLOW_LOOPBACK]).await).await
    }

    pub async fn on(server: Server) -> Self {
        let endpoint = server.vend(json!({"name": MARKUP, "verbs": ["all"]})).await;
        let forge = json!({"source_type": "github", "trusted_actors": {"logins": ["mara"]}});
        let made = server
            .api(
                &format!("POST /endpoints/{}/webhooks", endpoint.slug),
                forge,
            )
            .await
            .ok();
        let webhook = text(&made["webhook_id"]);
        let rule = json!({"name": MARKUP, "expr": format!(".kind != {}", json!(MARKUP)), "action": {"queue": "inbox"}});
        let rules = json!({"rules": [rule], "params": {"note": MARKUP}});
        server
            .api(&format!("PUT /webhooks/{webhook}/rules"), rules)
            .await
            .ok();
        let todo = text(&open_issue(&server, &made, "mara").await["id"]);
        let held = open_issue(&server, &made, "stranger").await["event_id"].to_string();
        endpoint
            .ok("claim", json!({"id": todo, "claimant": MARKUP}))
            .await;
        endpoint
            .ok(
                "fail",
                json!({"id": todo, "summary": MARKUP, "result": {"note": MARKUP}}),
            )
            .await;
        endpoint
            .refused("list_notify_hooks", json!({}), "forbidden")
            .await;
        let script = server
            .api("POST /tokens", json!({"name": MARKUP}))
            .await
            .ok();
        let member = json!({"email": "grace@example.com", "role": "viewer"});
        operator_with(&server, &script["token"])
            .api("POST /members", member)
            .await
            .ok();

        let slug = &endpoint.slug;
        let hook_url = serve_account().await;
        let connection =
            json!({"name": "forge", "kind": "gitea", "url": hook_url, "token": "a-token"});
        server.api("POST /connections", connection).await.ok();
        let hook = json!({"name": "chat", "url": hook_url, "types": ["action.failed"]});
        let hook = server
            .api(&format!("POST /endpoints/{slug}/hooks"), hook)
            .await
            .ok();
        let schedule = json!({"name": "sweep", "title": MARKUP, "every_seconds": 366 * 86_400});
        let schedule = server
            .api(&format!("POST /endpoints/{slug}/schedules"), schedule)
            .await
            .ok();
        Self {
            hook: text(&hook["hook_id"]),
            hook_url,
            schedule: text(&schedule["id"]),
            token: text(&script["id"]),
            browser: Browser::signed_in(&server).await,
            action: comment_awaiting_approval(&server).await,
            server,
            endpoint,
            todo,
            webhook,
            held,
        }
    }

    /// A route's path, leading to this scene's object.
    pub fn path(&self, route: &str) -> String {
        let id = match route.split('/').nth(1).unwrap() {
            "actions" => &self.action,
            "todos" => &self.todo,
            "webhooks" => &self.webhook,
            "hooks" => &self.hook,
            "schedules" => &self.schedule,
            "tokens" => &self.token,
            _ => &self.held,
        };
        route
            .replace("{slug}", &self.endpoint.slug)
            .replace("{name}", "forge")
            .replace("{id}", id)
    }

    pub fn pages(&self) -> Vec<String> {
        routes()
            .into_iter()
            .filter(|route| route.has_page)
            .map(|route| self.path(route.path))
            .collect()
    }
}
