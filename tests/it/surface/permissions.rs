//! The permission table: every verb and route, really called by every kind of caller.
//!
//! Rows come from `tools/list`, the OpenAPI document and the routers' source, so a new verb or route
//! changes the snapshot; and its rightful caller must succeed, so a refusal in its row means something.

use std::net::SocketAddr;

use futures_util::{StreamExt, stream};
use reqwest::Method;

use super::{
    captures, paths_outside_the_api,
    scene::{SETTINGS, Scene, receiver},
};
use crate::{
    accounts::{Browser, oauth_token},
    harness::*,
    teams::token,
};

struct World {
    server: Server,
    receiver: SocketAddr,
    verbs: Vec<String>,
    /// Another owner, with an endpoint that holds every verb.
    stranger: Operator,
    strangers_endpoint: Endpoint,
    revoked: Endpoint,
    expired: Endpoint,
}

impl World {
    async fn new() -> Self {
        let server = Server::with(&SETTINGS).await;
        let verbs = texts(&server.get("/verbs").await["verbs"], "name");
        let stranger = server.another_owner().await;
        let strangers_endpoint = stranger.vend(json!({"verbs": verbs})).await;
        let revoked = server.vend(json!({"verbs": verbs})).await;
        let expired = server.vend(json!({"verbs": verbs, "ttl": "1s"})).await;
        server
            .api(
                &format!("POST /endpoints/{}/revoke", revoked.slug),
                Value::Null,
            )
            .await
            .ok();
        server.advance(1).await;
        Self {
            server,
            receiver: receiver().await,
            verbs,
            stranger,
            strangers_endpoint,
            revoked,
            expired,
        }
    }

    async fn scene(&self, action: &str) -> Scene {
        Scene::new(&self.server, self.receiver, &self.verbs, action).await
    }
}

fn table(callers: &[&str], rows: Vec<(String, Vec<String>)>) -> String {
    let mut table = comfy_table::Table::new();
    table
        .load_style(comfy_table::presets::ASCII_MARKDOWN)
        .set_header([""].iter().chain(callers));
    table
        .add_rows(
            rows.into_iter()
                .map(|(name, cells)| [vec![name], cells].concat()),
        )
        .to_string()
}

/// Asserts that an answer to another owner names nothing of the scene's that the request did not.
fn assert_blind(scene: &Scene, asked: &str, answer: &str) {
    for name in
        ["ref", "webhook_id", "hook_id", "title", "queue"].map(|field| text(&scene.fields[field]))
    {
        assert!(
            asked.contains(&name) || !answer.contains(&name),
            "{asked} showed {name}: {answer}"
        );
    }
}

const ENDPOINTS: [&str; 16] = [
    "none",
    "operator",
    "revoked",
    "expired",
    "other key",
    "other owner",
    "sibling",
    "all but it",
    "only it",
    "default",
    "todo",
    "webhook-admin",
    "all",
    "todo token",
    "oauth",
    "oauth without it",
];

async fn verb_row(world: &World, tool: &Value) -> (String, Vec<String>) {
    let verb = text(&tool["name"]);
    let mut scene = world.scene(&verb).await;
    let mut cells = Vec::new();
    for caller in ENDPOINTS {
        let others: Vec<_> = world
            .verbs
            .iter()
            .filter(|other| **other != verb)
            .cloned()
            .collect();
        let granted = async |verbs: Value| {
            scene
                .owner
                .api(
                    &format!("PATCH /endpoints/{}", scene.endpoint.slug),
                    json!({"verbs": verbs}),
                )
                .await
                .ok();
            scene.endpoint.clone()
        };
        let endpoint = match caller {
            "none" => scene.endpoint.with_token(""),
            "operator" => scene.endpoint.with_token(&scene.owner.token),
            "revoked" => world.revoked.clone(),
            "expired" => world.expired.clone(),
            "other key" => scene.endpoint.with_token(&scene.sibling.token),
            "other owner" => world.strangers_endpoint.clone(),
            "sibling" => scene.sibling.clone(),
            "all but it" => granted(json!(others)).await,
            "only it" => granted(json!([verb])).await,
            "default" => granted(json!(["todo", "get_default_lease", "set_default_lease"])).await,
            "todo token" => granted(json!(world.verbs))
                .await
                .with_token(&scene.todo_token),
            "oauth" => oauth(&scene, granted(json!(world.verbs)).await, &world.verbs).await,
            "oauth without it" => oauth(&scene, granted(json!(world.verbs)).await, &others).await,
            preset => granted(json!([preset])).await,
        };
        let arguments = scene.arguments(&tool["inputSchema"]);
        let answer = endpoint.call(&verb, arguments.clone()).await;
        if caller == "other owner" {
            assert_blind(&scene, &arguments.to_string(), &format!("{answer:?}"));
        }
        match caller {
            "only it" | "oauth" => {
                assert!(answer.is_ok(), "{verb} {arguments} as {caller}: {answer:?}")
            }
            "all but it" | "oauth without it" => {
                assert!(
                    answer.as_ref().is_err_and(|e| e.starts_with("forbidden")),
                    "{verb}: {answer:?}"
                )
            }
            _ => {}
        }
        if answer.is_ok() && tool["annotations"]["readOnlyHint"] == false {
            scene = world.scene(&verb).await;
        }
        cells.push(answer.map_or_else(|e| e.split(':').next().unwrap().into(), |_| "yes".into()));
    }
    (verb, cells)
}

/// The endpoint through an OAuth client for which these verbs were approved.
async fn oauth(scene: &Scene, endpoint: Endpoint, verbs: &[String]) -> Endpoint {
    endpoint.with_token(
        &oauth_token(
            &scene.owner,
            &endpoint,
            &verbs.iter().map(String::as_str).collect::<Vec<_>>(),
        )
        .await,
    )
}

/// A signed-in browser's cookie and CSRF token.
async fn browser(operator: &Operator) -> [String; 2] {
    let browser = Browser::signed_in(operator).await;
    [
        format!("sb_session={}", browser.cookie("sb_session")),
        browser.csrf,
    ]
}

#[tokio::test]
async fn every_verb_opens_to_its_holder_alone() {
    let world = World::new().await;
    let tools = world
        .strangers_endpoint
        .rpc("tools/list", json!({}))
        .await
        .ok()["result"]["tools"]
        .take();
    assert_eq!(texts(&tools, "name"), world.verbs);
    let rows = stream::iter(tools.as_array().unwrap())
        .map(|tool| verb_row(&world, tool))
        .buffered(8)
        .collect()
        .await;
    insta::assert_snapshot!("verbs", table(&ENDPOINTS, rows));
}

const PEOPLE: [&str; 10] = [
    "none",
    "revoked",
    "expired",
    "endpoint key",
    "todo token",
    "other operator",
    "other browser",
    "no csrf",
    "admin browser",
    "admin",
];

/// A token of each lesser role, and a browser that it signed in. The admin is the owner.
const ROLES: [&str; 4] = [
    "viewer",
    "viewer browser",
    "maintainer",
    "maintainer browser",
];

/// Calls a route as each of `callers` in turn, in one scene, and stops after one of the `ROLES` has
/// changed that. `body` is the schema of an API route's; other routes get a form.
async fn route_cells(
    world: &World,
    strangers: &[String; 2],
    (method, template, body): &(Method, String, Value),
    callers: &[&str],
) -> Vec<String> {
    let method = method.clone();
    let template = template.as_str();
    let name = format!("{method} {template}");
    let is_api = template.starts_with("/api/");
    let scene = world.scene(template).await;
    let mut cells = Vec::new();
    let path = scene.path(template);
    let mut own = browser(&scene.owner).await;
    let mut json = scene.arguments(body);
    match template.rsplit('/').next().unwrap() {
        "trusted-actors" if method == Method::PATCH => json = json!({"add": ["ada"]}),
        "trusted-actors" => json = scene.fields["trusted_actors"].clone(),
        "bulk" => json = json!({"action": "cancel", "pending": true}),
        "dismiss" => json = json!({"kind": "refused_verbs"}),
        "release" if template.contains("quarantine") => {
            json = json!({"queue": scene.fields["queue"]})
        }
        _ => {}
    }
    let path = match template {
        "/webhooks/w/{token}" => scene.endpoint.ingest_url.replace(&world.server.url, ""),
        "/api/v1/story" => format!("{path}?subject=acme/app%231"),
        "/git/{id}/info/refs" => format!("{path}?service=git-upload-pack"),
        "/.well-known/oauth-protected-resource/{*path}" => path.replace("{*path}", "api"),
        _ if template.contains("/clients/") => {
            oauth(&scene, scene.endpoint.clone(), &world.verbs).await;
            let listed = format!("/endpoints/{}/clients", scene.endpoint.slug);
            format!(
                "/api/v1{listed}/{}",
                captures(
                    r#""id":"([^"]+)""#,
                    &scene.owner.get(&listed).await.to_string()
                )[0]
            )
        }
        _ => path,
    };
    for &caller in callers {
        let request = client().request(method.clone(), format!("{}{path}", world.server.url));
        let role = ROLES
            .contains(&caller)
            .then(|| caller.trim_end_matches(" browser"));
        let in_role;
        let (request, csrf) = match caller {
            "none" => (request, ""),
            "revoked" => (request.bearer_auth(&world.revoked.token), ""),
            "expired" => (request.bearer_auth(&world.expired.token), ""),
            "endpoint key" => (request.bearer_auth(&scene.endpoint.token), ""),
            "todo token" => (request.bearer_auth(&scene.todo_token), ""),
            "admin" => (request.bearer_auth(&scene.owner.token), ""),
            "other operator" => (request.bearer_auth(&world.stranger.token), ""),
            "other browser" if template == "/auth/logout" => (
                request.header("cookie", &browser(&world.stranger).await[0]),
                "",
            ),
            "other browser" => (request.header("cookie", &strangers[0]), &*strangers[1]),
            "viewer" | "maintainer" => (
                request.bearer_auth(token(&scene.owner, caller).await.token),
                "",
            ),
            _ if role.is_some() => {
                in_role = browser(&token(&scene.owner, role.unwrap()).await).await;
                (request.header("cookie", &in_role[0]), &*in_role[1])
            }
            "no csrf" => (request.header("cookie", &own[0]), ""),
            _ => (request.header("cookie", &own[0]), &*own[1]),
        };
        let queue = text(&scene.fields["queue"]);
        let request = match method {
            Method::GET | Method::DELETE => request,
            _ if is_api => request.json(&json),
            _ if template.starts_with("/mcp/") => {
                request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}))
            }
            _ => request.form(&[("csrf", csrf), ("queue", &queue)]),
        };
        // A stream has no end to wait for.
        if method == Method::GET && template.starts_with("/mcp/") {
            cells.push(request.send().await.unwrap().status().as_str().into());
            continue;
        }
        let reply = send(request).await;
        if caller.starts_with("other") && !template.starts_with("/webhooks/w/") {
            assert_blind(&scene, &format!("{path} {json} {queue}"), &reply.text);
            let reaches_an_object = template.contains("{id}")
                || is_api && template.contains('{')
                || template.starts_with("/endpoints/{");
            assert!(
                !reaches_an_object
                    || reply.status >= 400
                    || reply.header("location").starts_with("/auth/"),
                "{name}: {reply:?}"
            );
        }
        assert!(
            reply.status < 500 && (!is_api || caller != "admin" || reply.status < 300),
            "{name} {json} as {caller}: {reply:?}"
        );
        if role.is_some() {
            for secret in &scene.secrets {
                assert!(
                    !reply.text.contains(secret),
                    "{name} showed a {caller} {secret}"
                );
            }
        }
        if reply.header("location").starts_with("/auth/login") {
            cells.push("sign in".into());
        } else {
            cells.push(reply.status.to_string());
            if role.is_some() && method != Method::GET && reply.status < 400 {
                break;
            }
        }
        if template == "/auth/logout" {
            own = browser(&scene.owner).await;
        }
    }
    cells
}

async fn route_row(
    world: &World,
    strangers: &[String; 2],
    route: &(Method, String, Value),
) -> (String, Vec<String>) {
    let callers = [&ROLES[..], &PEOPLE].concat();
    let mut cells = Vec::new();
    while cells.len() < callers.len() {
        cells.extend(route_cells(world, strangers, route, &callers[cells.len()..]).await);
    }
    (format!("{} {}", route.0, route.1), cells)
}

#[tokio::test]
async fn every_route_opens_to_its_owner_alone() {
    let world = World::new().await;
    let document = world.server.get("/openapi.json").await;
    let mut routes = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, route) in methods.as_object().unwrap() {
            routes.push((
                method.to_uppercase().parse().unwrap(),
                path.clone(),
                route["requestBody"]["content"]["application/json"]["schema"].clone(),
            ));
        }
    }
    let mut paths = paths_outside_the_api();
    paths.insert("/api/v1/openapi.json".into());
    for path in paths {
        routes.extend(
            [Method::GET, Method::POST, Method::DELETE]
                .map(|method| (method, path.clone(), Value::Null)),
        );
    }
    // Methods that a path does not have are 405 to everyone, and need no scene.
    let exists = async |(method, path, _): &(Method, String, Value)| {
        send(client().request(method.clone(), format!("{}{path}", world.server.url)))
            .await
            .status
            != 405
    };
    let strangers = browser(&world.stranger).await;
    let row = async |route| {
        if exists(route).await {
            Some(route_row(&world, &strangers, route).await)
        } else {
            None
        }
    };
    let rows: Vec<_> = stream::iter(&routes).map(row).buffered(8).collect().await;
    insta::assert_snapshot!(
        "routes",
        table(
            &[&ROLES[..], &PEOPLE].concat(),
            rows.into_iter().flatten().collect()
        )
    );
}
