//! An endpoint as its agent and its sender see it.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{PATIENCE, Reply, Server, send, text, texts, unique};

#[derive(Clone)]
pub struct Endpoint {
    pub id: String,
    pub slug: String,
    pub url: String,
    pub token: String,
    pub webhook_id: String,
    pub ingest_url: String,
    pub session: Option<String>,
    pub http: reqwest::Client,
}

impl Endpoint {
    /// From the answer to a vend.
    pub fn of(vended: &Value, http: reqwest::Client) -> Self {
        let field = |pointer| vended.pointer(pointer).map(text).unwrap_or_default();
        Self {
            id: field("/id"),
            slug: field("/slug"),
            url: field("/mcp_url"),
            token: field("/token"),
            webhook_id: field("/webhook/webhook_id"),
            ingest_url: field("/webhook/ingest_url"),
            session: None,
            http,
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self {
            token: token.into(),
            ..self.clone()
        }
    }

    /// The same endpoint through another node.
    pub fn via(&self, server: &Server) -> Self {
        let moved = |url: &str| {
            url::Url::parse(url)
                .map(|url| format!("{}{}", server.url, url.path()))
                .unwrap_or_default()
        };
        Self {
            url: moved(&self.url),
            ingest_url: moved(&self.ingest_url),
            ..self.clone()
        }
    }

    /// The same credential in a session of its own.
    pub async fn in_session(&self) -> Self {
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        Self {
            session: Some(
                self.rpc("initialize", hello)
                    .await
                    .header("mcp-session-id")
                    .into(),
            ),
            ..self.clone()
        }
    }

    pub fn request(&self, method: Method) -> RequestBuilder {
        let request = self
            .http
            .request(method, &self.url)
            .bearer_auth(&self.token);
        self.session
            .iter()
            .fold(request, |request, id| request.header("mcp-session-id", id))
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Reply {
        send(
            self.request(Method::POST)
                .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})),
        )
        .await
    }

    /// A tool's result; or `code: message`, which for a refusal by HTTP starts with the status.
    pub async fn call(&self, verb: &str, arguments: Value) -> Result<Value, String> {
        let mut reply = self
            .rpc("tools/call", json!({"name": verb, "arguments": arguments}))
            .await;
        let result = reply.json["result"].take();
        match result["isError"].as_bool() {
            None => Err(format!("{}: {}", reply.status, reply.text)),
            Some(true) => Err(text(&result["content"][0]["text"])),
            Some(false) => Ok(result["structuredContent"].clone()),
        }
    }

    pub async fn ok(&self, verb: &str, arguments: Value) -> Value {
        self.call(verb, arguments)
            .await
            .unwrap_or_else(|e| panic!("{verb}: {e}"))
    }

    /// Asserts that the call fails with this code or status, and gives the message.
    pub async fn refused(&self, verb: &str, arguments: Value, code: &str) -> String {
        match self.call(verb, arguments).await {
            Err(message) if message.starts_with(&format!("{code}: ")) => message,
            other => panic!("{verb}: wanted {code}, got {other:?}"),
        }
    }

    pub async fn tools(&self) -> Vec<String> {
        texts(
            &self.rpc("tools/list", json!({})).await.ok()["result"]["tools"],
            "name",
        )
    }

    /// Delivers a payload as a new delivery, and gives its todo's id.
    pub async fn deliver(&self, payload: Value) -> String {
        text(
            &send(
                self.http
                    .post(&self.ingest_url)
                    .header("x-delivery-id", unique())
                    .json(&payload),
            )
            .await
            .ok()["id"],
        )
    }

    pub async fn listen(&self) -> Stream {
        Stream::of(
            self.request(Method::GET)
                .header("accept", "text/event-stream"),
        )
        .await
    }
}

pub struct Stream {
    response: reqwest::Response,
    buffer: Vec<u8>,
}

impl Stream {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 200);
        Self {
            response,
            buffer: Vec::new(),
        }
    }

    /// The next notification; `None` once the server has closed the stream.
    pub async fn next(&mut self) -> Option<Value> {
        let next = async {
            loop {
                while let Some(end) = self.buffer.iter().position(|byte| *byte == b'\n') {
                    if let Some(data) = self.buffer.drain(..=end).as_slice().strip_prefix(b"data: ")
                    {
                        return Some(serde_json::from_slice(data).unwrap());
                    }
                }
                self.buffer.extend(self.response.chunk().await.ok()??);
            }
        };
        tokio::time::timeout(PATIENCE, next)
            .await
            .expect("the stream stayed silent")
    }

    /// The id of the next todo that rings.
    pub async fn ring(&mut self) -> String {
        text(&self.next().await.expect("the stream closed")["params"]["meta"]["todo_id"])
    }
}
