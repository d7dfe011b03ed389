//! A loopback server that keeps what it is sent.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use tokio::{net::TcpSocket, sync::watch};

use crate::harness::*;

#[derive(Debug, Clone)]
pub struct Call {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Bytes,
}

impl Call {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn id(&self) -> &str {
        &self.headers["webhook-id"]
    }

    /// `hook` is the answer that revealed a secret.
    pub fn is_signed_by(&self, hook: &Value) -> bool {
        let key = BASE64_STANDARD
            .decode(&text(&hook["signing_secret"])["whsec_".len()..])
            .unwrap();
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap();
        let mac = mac.chain_update(format!(
            "{}.{}.",
            self.id(),
            self.headers["webhook-timestamp"]
        ));
        let expected = format!(
            "v1,{}",
            BASE64_STANDARD.encode(mac.chain_update(&self.body).finalize().into_bytes())
        );
        self.headers["webhook-signature"]
            .split(' ')
            .any(|signature| signature == expected)
    }
}

pub struct Receiver {
    /// Its path stands for a chat service's secret.
    pub url: String,
    pub origin: String,
    /// Bound from the start, so that nothing else can have the port while it is down.
    socket: Mutex<Option<TcpSocket>>,
    calls: Arc<Mutex<Vec<Call>>>,
    behaviour: watch::Sender<Behaviour>,
}

#[derive(Clone)]
enum Behaviour {
    Answer(u16),
    Redirect(String),
    /// Answers with the status that this function gives for the body.
    Judge(fn(&Value) -> u16),
    /// Keeps callers waiting until it is given another behaviour.
    Hang,
}

impl Receiver {
    pub fn start() -> Self {
        let receiver = Self::down();
        receiver.come_up();
        receiver
    }

    pub fn down() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let origin = format!("http://{}", socket.local_addr().unwrap());
        Self {
            url: format!("{origin}/hunter2"),
            origin,
            socket: Some(socket).into(),
            calls: Arc::default(),
            behaviour: watch::Sender::new(Behaviour::Answer(200)),
        }
    }

    pub fn come_up(&self) {
        let socket = self.socket.lock().unwrap().take().unwrap();
        let listener = socket.listen(128).unwrap();
        let calls = self.calls.clone();
        let mut behaviours = self.behaviour.subscribe();
        let receive = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let headers = headers
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
            let call = Call {
                path: uri.to_string(),
                headers: headers.collect(),
                body,
            };
            // This is read first, so that a test which has seen a call cannot change its answer.
            let mut behaviour = behaviours.borrow_and_update().clone();
            calls.lock().unwrap().push(call.clone());
            let (status, location) = loop {
                match behaviour {
                    Behaviour::Answer(status) => break (status, String::new()),
                    Behaviour::Redirect(url) => break (307, url),
                    Behaviour::Judge(judge) => break (judge(&call.json()), String::new()),
                    Behaviour::Hang => behaviours.changed().await.unwrap(),
                }
                behaviour = behaviours.borrow_and_update().clone();
            };
            let status = StatusCode::from_u16(status).unwrap();
            (status, [("location", location)], "private answer")
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
    }

    pub fn answer(&self, status: u16) {
        self.behaviour.send_replace(Behaviour::Answer(status));
    }

    pub fn redirect_to(&self, url: &str) {
        self.behaviour.send_replace(Behaviour::Redirect(url.into()));
    }

    pub fn judge_by(&self, judge: fn(&Value) -> u16) {
        self.behaviour.send_replace(Behaviour::Judge(judge));
    }

    /// Takes calls and answers none, until it is given an answer.
    pub fn hang(&self) {
        self.behaviour.send_replace(Behaviour::Hang);
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// Waits for the `n`th call, from 1.
    pub async fn call(&self, n: usize) -> Call {
        eventually(&format!("call {n}"), async || {
            self.calls().get(n - 1).cloned()
        })
        .await
    }

    /// One field of every notice so far, sorted: notices may overtake each other.
    pub fn heard(&self, field: &str) -> Vec<String> {
        let mut heard: Vec<_> = self
            .calls()
            .iter()
            .map(|call| text(&call.json()[field]))
            .collect();
        heard.sort();
        heard
    }
}
