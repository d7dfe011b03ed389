//! Answers the MCP client's requests, side by side.

use std::{cell::RefCell, collections::HashMap, pin::pin, time::Duration};

use futures_util::{
    Stream, StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};
use rmcp::{ErrorData, model::ProtocolVersion};
use serde_json::{Value, json};
use tokio::{sync::Notify, time::timeout};

use super::{stdio::ToClient, upstream::Upstream};
use crate::client::ClientResult;

/// How long requests get to finish after the client has closed its input.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

pub struct Requests<'a> {
    upstream: &'a Upstream,
    to_client: &'a ToClient,
    /// Is notified when the client has finished its handshake.
    initialized: &'a Notify,
    /// By the JSON of each request's id.
    in_flight: RefCell<HashMap<String, InFlight>>,
}

struct InFlight {
    abort: AbortHandle,
    is_waiting_claim: bool,
}

impl<'a> Requests<'a> {
    pub fn new(upstream: &'a Upstream, to_client: &'a ToClient, initialized: &'a Notify) -> Self {
        Self {
            upstream,
            to_client,
            initialized,
            in_flight: RefCell::default(),
        }
    }

    /// Handles each line until there are no more.
    pub async fn serve(&self, lines: impl Stream<Item = Vec<u8>>) {
        let mut lines = pin!(lines);
        let mut handling = FuturesUnordered::new();
        loop {
            tokio::select! {
                // The order matters: a request must be in flight before the line that could
                // cancel it is read.
                biased;
                Some(()) = handling.next() => {}
                line = lines.next() => match line {
                    Some(line) => handling.push(self.handle_line(line)),
                    None => break,
                },
            }
        }
        // Nobody is left to work a todo, so no claim may go on waiting for one.
        for request in self.in_flight.borrow().values() {
            if request.is_waiting_claim {
                request.abort.abort();
            }
        }
        let _ = timeout(TIME_TO_FINISH, handling.count()).await;
    }

    async fn handle_line(&self, line: Vec<u8>) {
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&line);
        if text.trim().is_empty() {
            return;
        }
        let message = match parse_message(&text) {
            Ok(message) => message,
            Err(error) => return self.to_client.send(error_answer(&Value::Null, error)).await,
        };
        match (message["method"].as_str(), message.get("id")) {
            (Some(_), Some(id)) => self.handle_request(id, &message, &text).await,
            (Some("notifications/initialized"), None) => self.initialized.notify_one(),
            (Some("notifications/cancelled"), None) => self.cancel(&message["params"]["requestId"]),
            // The server asks nothing and keeps nothing, so it has no use for answers, or for
            // other notifications.
            _ => {}
        }
    }

    fn cancel(&self, id: &Value) {
        if let Some(request) = self.in_flight.borrow().get(&id.to_string()) {
            request.abort.abort();
        }
    }

    async fn handle_request(&self, id: &Value, message: &Value, text: &str) {
        let (answering, abort) = abortable(self.answer(message, text));
        let wait_seconds = &message["params"]["arguments"]["wait_seconds"];
        let request = InFlight {
            abort,
            is_waiting_claim: !wait_seconds.is_null() && wait_seconds != 0,
        };
        self.in_flight.borrow_mut().insert(id.to_string(), request);
        let result = answering.await;
        self.in_flight.borrow_mut().remove(&id.to_string());

        let answer = match result {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => error_answer(id, ErrorData::internal_error(error.to_string(), None)),
            // A request that was cancelled gets no answer.
            Err(_) => return,
        };
        self.to_client.send(answer).await;
    }

    /// `text` is the message as it was written. The server gets that, so no number is rounded.
    async fn answer(&self, message: &Value, text: &str) -> ClientResult<String> {
        let id = &message["id"];
        let method = &message["method"];
        if method == "initialize" {
            return self
                .upstream
                .initialize(with_handshake_revision(message))
                .await;
        }
        if let Some(revision) = stateless_revision(message) {
            let error = ErrorData::unsupported_protocol_version(revision, handshake_revisions());
            return Ok(error_answer(id, error));
        }
        // A client drops a server that misses a ping. The bridge is there even when the server
        // is not, so it answers itself.
        if method == "ping" {
            return Ok(json!({"jsonrpc": "2.0", "id": id, "result": {}}).to_string());
        }
        self.upstream.post(text).await
    }
}

fn parse_message(text: &str) -> Result<Value, ErrorData> {
    let message: Value = serde_json::from_str(text).map_err(|error| {
        ErrorData::parse_error(
            format!("the line is not JSON of at most 8 MiB: {error}"),
            None,
        )
    })?;
    if !message.is_object() {
        let cause = "send one JSON-RPC message on each line";
        return Err(ErrorData::invalid_request(cause, None));
    }
    Ok(message)
}

fn error_answer(id: &Value, error: ErrorData) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string()
}

/// The bridge offers only these revisions of MCP, because the stateless one has no doorbell.
fn handshake_revisions() -> &'static [ProtocolVersion] {
    ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE)
}

fn has_handshake(revision: &Value) -> bool {
    handshake_revisions()
        .iter()
        .any(|known| revision == known.as_str())
}

/// The revision that a message asks for, if the message is of the stateless kind.
fn stateless_revision(message: &Value) -> Option<ProtocolVersion> {
    let revision = &message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
    let names_other_revision = !revision.is_null() && !has_handshake(revision);
    if message["method"] != "server/discover" && !names_other_revision {
        return None;
    }
    Some(serde_json::from_value(revision.clone()).unwrap_or(ProtocolVersion::V_2026_07_28))
}

/// The client's `initialize`, asking for a revision that the bridge offers.
fn with_handshake_revision(initialize: &Value) -> String {
    let mut initialize = initialize.clone();
    if let Some(revision) = initialize.pointer_mut("/params/protocolVersion")
        && !has_handshake(revision)
    {
        *revision = json!(ProtocolVersion::LATEST_WITH_INITIALIZE);
    }
    initialize.to_string()
}
