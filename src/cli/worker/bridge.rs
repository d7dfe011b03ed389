//! `switchboard bridge`: an endpoint as a stdio MCP server. Messages pass as they were written, each request on its own.

use std::{cell::RefCell, collections::HashMap, convert::Infallible, io, pin::pin, time::Duration};

use futures_util::{
    StreamExt,
    future::{AbortHandle, abortable},
    stream::{self, FuturesUnordered},
};
use reqwest::{Method, Response, StatusCode};
use rmcp::{ErrorData, model::ProtocolVersion};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdin},
    sync::{Mutex, Notify, mpsc},
    time::{Instant, timeout},
};

use super::{
    json_line,
    link::{KEY_DELAY, Link, Pause, code},
};
use crate::{
    base::{Code, Error},
    cli::{Failure, Outcome, agent::AgentFlags, api},
    server::handshake_revisions,
};

const SESSION_HEADER: &str = "mcp-session-id";
/// Above the server's own limit, so that its refusal is the one that clients usually see.
const LONGEST_MESSAGE: u64 = 8 << 20;
/// How long a request waits for a server that takes no connection.
const PATIENCE: Duration = Duration::from_secs(10);
/// The server sends a comment every 15 s.
const LONGEST_SILENCE: Duration = Duration::from_secs(40);
/// Refused keys count against this address, so one is not tried more often than this.
const REFUSED_KEY_PAUSE: Duration = Duration::from_secs(30);

struct Bridge {
    link: Link,
    /// Locked during a handshake, which holds back the requests behind it.
    session: Mutex<Session>,
    initialized: Notify,
    in_flight: RefCell<HashMap<String, InFlight>>,
    to_client: mpsc::Sender<String>,
}

#[derive(Clone, Default)]
struct Session {
    id: Option<String>,
    revision: Option<String>,
    /// The client's `initialize`, to open another session with.
    hello: String,
}

struct InFlight {
    hang_up: AbortHandle,
    waits: bool,
}

pub async fn run(flags: AgentFlags) -> Outcome {
    let (to_client, mut messages) = mpsc::channel::<String>(64);
    let bridge = Bridge {
        link: Link::open(flags)?,
        session: Mutex::default(),
        initialized: Notify::new(),
        in_flight: RefCell::default(),
        to_client,
    };
    let relay = async move {
        tokio::select! {
            () = bridge.serve() => Ok(()),
            never = bridge.listen() => match never {},
        }
    };
    let write = async {
        let mut stdout = tokio::io::stdout();
        while let Some(message) = messages.recv().await {
            stdout.write_all(json_line(&message).as_bytes()).await?;
            stdout.flush().await?;
        }
        io::Result::Ok(())
    };
    // Either end of the pipe closing is how a client leaves.
    let _ = tokio::try_join!(relay, write);
    Ok(())
}

/// The next line, cut at [`LONGEST_MESSAGE`].
async fn read_line(mut stdin: BufReader<Stdin>) -> Option<(Vec<u8>, BufReader<Stdin>)> {
    let mut part = async || {
        let mut bytes = Vec::new();
        (&mut stdin)
            .take(LONGEST_MESSAGE)
            .read_until(b'\n', &mut bytes)
            .await
            .ok()
            .filter(|n| *n > 0)
            .map(|_| bytes)
    };
    let line = part().await?;
    let mut is_whole = line.ends_with(b"\n");
    while !is_whole {
        is_whole = part().await.is_none_or(|rest| rest.ends_with(b"\n"));
    }
    Some((line, stdin))
}

fn is_handshake_revision(revision: &Value) -> bool {
    handshake_revisions()
        .iter()
        .any(|known| revision == known.as_str())
}

fn refusal(id: &Value, error: ErrorData) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string()
}

impl Bridge {
    async fn serve(&self) {
        let mut lines = pin!(stream::unfold(
            BufReader::new(tokio::io::stdin()),
            read_line
        ));
        let mut requests = FuturesUnordered::new();
        loop {
            tokio::select! {
                // A request is known by its id before the line that could cancel it is read.
                biased;
                Some(()) = requests.next() => {}
                line = lines.next() => match line {
                    Some(line) => requests.push(self.take(line)),
                    None => break,
                },
            }
        }
        // Nobody is left to work a todo, but what was already asked is seen through.
        self.in_flight
            .borrow()
            .values()
            .filter(|request| request.waits)
            .for_each(|request| request.hang_up.abort());
        let _ = timeout(PATIENCE, requests.count()).await;
    }

    async fn take(&self, line: Vec<u8>) {
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&line);
        let message = match serde_json::from_str::<Value>(&text) {
            _ if text.trim().is_empty() => return,
            Ok(message) if message.is_object() => message,
            Ok(_) => {
                let error =
                    ErrorData::invalid_request("send one JSON-RPC message on each line", None);
                return self.send(refusal(&Value::Null, error)).await;
            }
            Err(e) => {
                let error = ErrorData::parse_error(
                    format!("the line is not JSON of at most 8 MiB: {e}"),
                    None,
                );
                return self.send(refusal(&Value::Null, error)).await;
            }
        };
        // The server asks nothing and keeps nothing, so it has no use for answers and notifications.
        match (message["method"].as_str(), message.get("id")) {
            (Some("notifications/initialized"), None) => self.initialized.notify_one(),
            (Some("notifications/cancelled"), None) => {
                if let Some(request) = self
                    .in_flight
                    .borrow()
                    .get(&message["params"]["requestId"].to_string())
                {
                    request.hang_up.abort();
                }
            }
            (Some(method), Some(id)) => {
                let (answer, hang_up) = abortable(self.answer(method, &message, &text));
                let wait = &message["params"]["arguments"]["wait_seconds"];
                let waits = !wait.is_null() && wait != 0;
                self.in_flight
                    .borrow_mut()
                    .insert(id.to_string(), InFlight { hang_up, waits });
                let answer = answer.await;
                self.in_flight.borrow_mut().remove(&id.to_string());
                if let Ok(answer) = answer {
                    let failed =
                        |e: Failure| refusal(id, ErrorData::internal_error(e.to_string(), None));
                    self.send(answer.unwrap_or_else(failed)).await;
                }
            }
            _ => {}
        }
    }

    async fn answer(&self, method: &str, message: &Value, text: &str) -> Outcome<String> {
        let revision = &message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
        match method {
            "initialize" => self.initialize(message.clone()).await,
            // The stateless revision has no doorbell.
            _ if method == "server/discover"
                || !(revision.is_null() || is_handshake_revision(revision)) =>
            {
                let asked = serde_json::from_value(revision.clone())
                    .unwrap_or(ProtocolVersion::V_2026_07_28);
                Ok(refusal(
                    &message["id"],
                    ErrorData::unsupported_protocol_version(asked, handshake_revisions()),
                ))
            }
            // A client drops a server that misses a ping, and the bridge is there even when the server is not.
            "ping" => Ok(json!({"jsonrpc": "2.0", "id": message["id"], "result": {}}).to_string()),
            _ => {
                self.read(self.request(Some(text), Some(PATIENCE)).await?)
                    .await
            }
        }
    }

    async fn initialize(&self, mut hello: Value) -> Outcome<String> {
        if let Some(asked) = hello
            .pointer_mut("/params/protocolVersion")
            .filter(|asked| !is_handshake_revision(asked))
        {
            *asked = json!(ProtocolVersion::LATEST_WITH_INITIALIZE);
        }
        self.shake_hands(&mut *self.session.lock().await, hello.to_string())
            .await
    }

    async fn shake_hands(&self, session: &mut Session, hello: String) -> Outcome<String> {
        let response = self
            .exchange(&Session::default(), Some(&hello), None)
            .await?;
        let id = response
            .headers()
            .get(SESSION_HEADER)
            .and_then(|id| id.to_str().ok())
            .map(Into::into);
        let answer = self.read(response).await?;
        let agreed: Value = serde_json::from_str(&answer).unwrap_or_default();
        *session = Session {
            id,
            revision: agreed["result"]["protocolVersion"].as_str().map(Into::into),
            hello,
        };
        Ok(answer)
    }

    /// An exchange in the session, or in a new one if the server no longer knows it.
    async fn request(&self, body: Option<&str>, patience: Option<Duration>) -> Outcome<Response> {
        let used = self.session.lock().await.clone();
        let outcome = self.exchange(&used, body, patience).await;
        if code(&outcome) != Some(Code::NotFound) || used.id.is_none() {
            return outcome;
        }
        let mut session = self.session.lock().await;
        if session.id == used.id {
            self.shake_hands(&mut session, used.hello).await?;
        }
        let renewed = session.clone();
        drop(session);
        self.exchange(&renewed, body, patience).await
    }

    /// Posts `body`, or opens the stream. Only what cannot have been acted on is sent again: a second claim
    /// would take a second todo.
    async fn exchange(
        &self,
        session: &Session,
        body: Option<&str>,
        patience: Option<Duration>,
    ) -> Outcome<Response> {
        let (start, mut pause) = (Instant::now(), Pause::default());
        loop {
            let endpoint = self.link.endpoint();
            let mut request = match body {
                Some(body) => endpoint
                    .request(Method::POST)
                    .header("content-type", "application/json")
                    .body(body.to_owned()),
                None => endpoint.request(Method::GET),
            };
            for (name, value) in [
                (SESSION_HEADER, &session.id),
                ("mcp-protocol-version", &session.revision),
            ] {
                request = value
                    .iter()
                    .fold(request, |request, value| request.header(name, value));
            }
            let response = match request.send().await {
                Ok(response) => response,
                Err(e)
                    if e.is_connect()
                        && patience.is_none_or(|patience| start.elapsed() < patience) =>
                {
                    self.link.note_trouble(&api::unreachable(&endpoint.url, &e));
                    pause.take().await;
                    continue;
                }
                Err(e) => return Err(api::unreachable(&endpoint.url, &e)),
            };
            match response.status() {
                StatusCode::UNAUTHORIZED if self.link.find_new_key(&endpoint, KEY_DELAY).await => {}
                // A 400 carries a JSON-RPC error, which is the client's to read.
                status
                    if status.is_success()
                        || (status == StatusCode::BAD_REQUEST && body.is_some()) =>
                {
                    self.link.note_answer();
                    return Ok(response);
                }
                status => {
                    let other = |_| {
                        api::unreachable(&endpoint.url, &io::Error::other(format!("HTTP {status}")))
                    };
                    return Err(response
                        .json::<Error>()
                        .await
                        .map_or_else(other, Failure::Refused));
                }
            }
        }
    }

    /// Whatever else answers at the URL, such as a proxy's error page, stays off standard output.
    async fn read(&self, response: Response) -> Outcome<String> {
        #[derive(serde::Deserialize)]
        struct Answer {
            #[serde(rename = "jsonrpc")]
            _version: String,
            #[serde(default)]
            id: Value,
            #[serde(default)]
            error: Value,
        }
        let url = response.url().clone();
        let text = response
            .text()
            .await
            .map_err(|e| api::unreachable(&url, &e))?;
        match serde_json::from_str::<Answer>(&text) {
            Err(_) => Err(api::unreachable(&url, &io::Error::other("this is not MCP"))),
            // The server could not read the id, and the client would wait for ever.
            Ok(Answer {
                id: Value::Null,
                error,
                ..
            }) => Err(Failure::refused(
                error["message"].as_str().unwrap_or_default(),
            )),
            Ok(_) => Ok(text),
        }
    }

    /// Keeps the server's stream open for ever, and passes on what it says.
    async fn listen(&self) -> Infallible {
        self.initialized.notified().await;
        let (mut pause, mut was_away) = (Pause::default(), false);
        loop {
            let (endpoint, opened) = (self.link.endpoint(), self.request(None, None).await);
            let is_key_refused = code(&opened) == Some(Code::Unauthorized);
            match opened {
                Ok(stream) => {
                    if was_away {
                        // The grant may have changed meanwhile.
                        self.send(
                            json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
                                .to_string(),
                        )
                        .await;
                    }
                    let start = Instant::now();
                    self.pass_on(stream).await;
                    if start.elapsed() > PATIENCE {
                        pause = Pause::default();
                    }
                }
                // A todo token has no stream.
                Err(Failure::Refused(e)) if e.code == Code::MethodNotAllowed => {
                    return std::future::pending().await;
                }
                Err(failure) => self.link.note_trouble(&failure),
            }
            if is_key_refused {
                self.link.find_new_key(&endpoint, REFUSED_KEY_PAUSE).await;
            }
            was_away = true;
            pause.take().await;
        }
    }

    /// The server writes each event's data on one line.
    async fn pass_on(&self, mut stream: Response) {
        let mut buffer = Vec::new();
        while let Ok(Ok(Some(bytes))) = timeout(LONGEST_SILENCE, stream.chunk()).await {
            buffer.extend(bytes);
            while let Some(end) = buffer.iter().position(|byte| *byte == b'\n') {
                let line: Vec<_> = buffer.drain(..=end).collect();
                if let Some(Ok(message)) = line
                    .strip_prefix(b"data:")
                    .map(serde_json::from_slice::<Value>)
                {
                    self.send(message.to_string()).await;
                }
            }
        }
    }

    async fn send(&self, message: String) {
        let _ = self.to_client.send(message).await;
    }
}
