//! A request that sends its headers while its credential works, and its body once that has ended.
//!
//! The requests come from the OpenAPI document, `tools/list` and the routers' source, so a new
//! route, verb or page cannot be left out.

use std::collections::BTreeMap;

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};

use super::{
    paths_outside_the_api,
    scene::{SETTINGS, Scene, receiver},
};
use crate::{accounts::Browser, harness::*};

struct Withheld {
    socket: BufReader<TcpStream>,
    body: String,
}

struct Answer {
    status: u16,
    /// The headers and the body.
    text: String,
}

impl Withheld {
    /// Sends all but the body. `line` is a method and a path. The server says "100 Continue" when
    /// it starts to wait for the body; any other status is returned as the error.
    async fn start(server: &Server, line: &str, headers: &str, body: String) -> Result<Self, u16> {
        let host = server.url.trim_start_matches("http://");
        let mut socket = BufReader::new(TcpStream::connect(host).await.unwrap());
        let head = format!(
            "{line} HTTP/1.1\r\nhost: {host}\r\n{headers}\r\nconnection: close\r\n\
             expect: 100-continue\r\ntransfer-encoding: chunked\r\n\r\n"
        );
        socket.write_all(head.as_bytes()).await.unwrap();
        match read_status(&mut socket).await {
            100 => {
                socket.read_line(&mut String::new()).await.unwrap();
                Ok(Self { socket, body })
            }
            status => Err(status),
        }
    }

    async fn finish(mut self) -> Answer {
        let chunks = format!("{:x}\r\n{}\r\n0\r\n\r\n", self.body.len(), self.body);
        self.socket.write_all(chunks.as_bytes()).await.unwrap();
        let status = read_status(&mut self.socket).await;
        let mut text = String::new();
        self.socket.read_to_string(&mut text).await.unwrap();
        Answer { status, text }
    }
}

async fn read_status(socket: &mut BufReader<TcpStream>) -> u16 {
    let mut line = String::new();
    timeout(PATIENCE, socket.read_line(&mut line))
        .await
        .unwrap()
        .unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

async fn scene_with_every_verb() -> (Server, Scene) {
    let server = Server::with(&SETTINGS).await;
    let verbs = texts(&server.get("/verbs").await["verbs"], "name");
    let scene = Scene::new(&server, receiver().await, &verbs, "").await;
    (server, scene)
}

/// An operator token of the scene's owner, and the line that revokes it.
async fn doomed_token(scene: &Scene) -> (Operator, String) {
    let made = scene
        .owner
        .api("POST /tokens", json!({"name": "doomed"}))
        .await
        .ok();
    let operator = Operator {
        token: text(&made["token"]),
        ..scene.owner.clone()
    };
    (operator, format!("DELETE /tokens/{}", text(&made["id"])))
}

/// Finishes every request, and asserts that each is refused and that none changes anything.
async fn assert_all_refused(
    server: &Server,
    requests: BTreeMap<String, Withheld>,
    is_refusal: impl Fn(&Answer) -> bool,
) {
    let changes = "history WHERE action NOT LIKE 'refused:%'";
    let changes_before = server.db.count(changes).await;
    let credentials_before = server.db.count("credentials").await;
    for (name, request) in requests {
        let answer = request.finish().await;
        assert!(
            is_refusal(&answer),
            "{name}: {} {}",
            answer.status,
            answer.text
        );
    }
    assert_eq!(server.db.count(changes).await, changes_before);
    assert_eq!(server.db.count("credentials").await, credentials_before);
    assert_eq!(server.db.count("todos WHERE state = 'done'").await, 0);
}

#[tokio::test]
async fn no_route_and_no_verb_serves_a_credential_that_ended_while_the_body_was_withheld() {
    let (server, scene) = scene_with_every_verb().await;
    let (operator, revoke_operator) = doomed_token(&scene).await;
    let mut requests = BTreeMap::new();

    let json_with =
        |token: &str| format!("authorization: Bearer {token}\r\ncontent-type: application/json");
    let headers = json_with(&operator.token);
    let control = Withheld::start(&server, "GET /api/v1/endpoints", &headers, "{}".into()).await;
    assert_eq!(control.unwrap().finish().await.status, 200);
    let document = server.get("/openapi.json").await;
    for (template, methods) in document["paths"].as_object().unwrap() {
        for (method, route) in methods.as_object().unwrap() {
            let line = format!("{} {}", method.to_uppercase(), scene.path(template));
            let schema = &route["requestBody"]["content"]["application/json"]["schema"];
            let body = scene.arguments(schema).to_string();
            let request = Withheld::start(&server, &line, &headers, body).await;
            requests.insert(line, request.unwrap());
        }
    }

    // One endpoint's key is rotated, and the other endpoint is revoked.
    let tools = scene.endpoint.rpc("tools/list", json!({})).await.ok()["result"]["tools"].take();
    for endpoint in [&scene.endpoint, &scene.sibling] {
        let mut messages = vec![json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})];
        for tool in tools.as_array().unwrap() {
            let params =
                json!({"name": tool["name"], "arguments": scene.arguments(&tool["inputSchema"])});
            messages
                .push(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
        }
        let line = format!("POST /mcp/{}", endpoint.slug);
        let headers = json_with(&endpoint.token);
        for message in messages {
            let request = Withheld::start(&server, &line, &headers, message.to_string()).await;
            requests.insert(format!("{line} {message}"), request.unwrap());
        }
    }

    let rotate = format!("POST /endpoints/{}/rotate", scene.endpoint.slug);
    let revoke = format!("POST /endpoints/{}/revoke", scene.sibling.slug);
    for line in [revoke_operator, rotate, revoke] {
        scene.owner.api(&line, Value::Null).await.ok();
    }
    assert_all_refused(&server, requests, |answer| answer.status == 401).await;
}

#[tokio::test]
async fn no_page_serves_a_session_that_ended_while_the_form_was_withheld() {
    let (server, scene) = scene_with_every_verb().await;
    // A session ends with the token that asked for its link.
    let (operator, revoke_operator) = doomed_token(&scene).await;
    let browser = Browser::signed_in(&operator).await;
    let form_with = |cookie: &str| {
        format!("cookie: sb_session={cookie}\r\ncontent-type: application/x-www-form-urlencoded")
    };
    let headers = form_with(&browser.cookie("sb_session"));
    let form = format!(
        "csrf={}&queue={}",
        browser.csrf,
        text(&scene.fields["queue"])
    );
    let asks_to_sign_in =
        |answer: &Answer| answer.status == 303 && answer.text.contains("location: /auth/login");

    let pause = scene.path("POST /endpoints/{slug}/pause");
    let control = Withheld::start(&server, &pause, &headers, form.clone()).await;
    let control = control.unwrap().finish().await;
    assert!(control.text.contains("+Paused+"), "{}", control.text);

    let mut requests = BTreeMap::new();
    for template in paths_outside_the_api() {
        let path = scene.path(&template);
        let anonymous = send(client().post(format!("{}{path}", server.url))).await;
        let needs_a_session = anonymous.header("location").starts_with("/auth/login");
        if needs_a_session {
            let line = format!("POST {path}");
            let request = Withheld::start(&server, &line, &headers, form.clone()).await;
            requests.insert(line, request.unwrap());
        }
    }
    assert!(requests.len() > 20, "{:?}", requests.keys());

    scene.owner.api(&revoke_operator, Value::Null).await.ok();
    assert_all_refused(&server, requests, asks_to_sign_in).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_read_that_waited_while_its_credential_ended_is_refused_on_postgres() {
    let (server, scene) = scene_with_every_verb().await;
    let (operator, revoke_operator) = doomed_token(&scene).await;
    let (blocker, connection) = tokio_postgres::connect(&server.db.url(), tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    blocker
        .batch_execute("BEGIN; LOCK TABLE ingest_keys")
        .await
        .unwrap();

    let end_credentials = async {
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("both reads waiting", async || {
            (server.db.count(waiting).await == 2).then_some(())
        })
        .await;
        let rotate = format!("POST /endpoints/{}/rotate", scene.endpoint.slug);
        for line in [revoke_operator, rotate] {
            scene.owner.api(&line, Value::Null).await.ok();
        }
        blocker.batch_execute("COMMIT").await.unwrap();
    };
    let list = format!("GET /endpoints/{}/webhooks", scene.endpoint.slug);
    let (_, by_operator, ()) = tokio::join!(
        scene
            .endpoint
            .refused("list_webhooks", json!({}), "forbidden"),
        operator.api(&list, Value::Null),
        end_credentials,
    );
    by_operator.refused(401, "unauthorized");
}
