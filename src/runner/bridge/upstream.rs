//! The server's side of the bridge: one MCP session, opened again whenever the server forgets it.

use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response, StatusCode, header};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use crate::{
    base::Code,
    client::{AgentClient, ClientError, ClientResult, http},
    runner::{
        backoff::Backoff,
        connection::{Connection, NEW_KEY_WAIT},
    },
};

const SESSION_HEADER: &str = "mcp-session-id";
const REVISION_HEADER: &str = "mcp-protocol-version";
/// How long a request waits for a server that takes no connection.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Upstream {
    pub connection: Connection,
    /// This is locked during a handshake, which holds back the requests behind it.
    session: Mutex<Session>,
}

#[derive(Clone, Default)]
struct Session {
    id: Option<String>,
    revision: Option<String>,
    /// The client's `initialize`, to open another session with.
    initialize: String,
}

#[derive(Clone, Copy)]
enum Exchange<'a> {
    Initialize(&'a str),
    Request(&'a str),
    OpenStream,
}

impl Upstream {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            session: Mutex::default(),
        }
    }

    /// Opens a session, and returns the server's answer. It waits for as long as the server is away.
    pub async fn initialize(&self, message: String) -> ClientResult<String> {
        let mut session = self.session.lock().await;
        self.open_session(&mut session, message).await
    }

    /// Posts a request, and returns the server's answer.
    pub async fn post(&self, message: &str) -> ClientResult<String> {
        let response = self.send_in_session(Exchange::Request(message)).await?;
        read_answer(response).await
    }

    /// Opens the stream of notifications. It waits for as long as the server is away.
    pub async fn open_stream(&self) -> ClientResult<Response> {
        self.send_in_session(Exchange::OpenStream).await
    }

    async fn open_session(
        &self,
        session: &mut Session,
        initialize: String,
    ) -> ClientResult<String> {
        let exchange = Exchange::Initialize(&initialize);
        let response = self.send(&Session::default(), exchange).await?;
        let id = response.headers().get(SESSION_HEADER);
        let id = id.and_then(|id| id.to_str().ok()).map(str::to_owned);
        let answer = read_answer(response).await?;
        let parsed: Value = serde_json::from_str(&answer).unwrap_or_default();
        let revision = parsed["result"]["protocolVersion"].as_str();
        *session = Session {
            id,
            revision: revision.map(str::to_owned),
            initialize,
        };
        Ok(answer)
    }

    /// Sends in the present session, or in a new one if the server no longer knows that.
    async fn send_in_session(&self, exchange: Exchange<'_>) -> ClientResult<Response> {
        let session = self.session.lock().await.clone();
        match self.send(&session, exchange).await {
            Err(error) if error.code() == Some(Code::NotFound) && session.id.is_some() => {
                let session = self.replace_session(session).await?;
                self.send(&session, exchange).await
            }
            result => result,
        }
    }

    async fn replace_session(&self, forgotten: Session) -> ClientResult<Session> {
        let mut session = self.session.lock().await;
        // Another request may have replaced it already.
        if session.id == forgotten.id {
            self.open_session(&mut session, forgotten.initialize)
                .await?;
        }
        Ok(session.clone())
    }

    /// Repeats only what the server cannot have acted on, since a second claim would take a second
    /// todo.
    async fn send(&self, session: &Session, exchange: Exchange<'_>) -> ClientResult<Response> {
        let start = Instant::now();
        let mut backoff = Backoff::new();
        loop {
            let client = self.connection.client();
            let response = match exchange.request(&client, session).send().await {
                Ok(response) => response,
                Err(cause) => {
                    let error = ClientError::transport(&client.url, &cause);
                    if !cause.is_connect() || exchange.is_overdue(start) {
                        return Err(error);
                    }
                    self.connection.note_outage(&error);
                    backoff.pause().await;
                    continue;
                }
            };
            if exchange.is_answered_by(response.status()) {
                self.connection.note_answer();
                return Ok(response);
            }
            let has_new_key = response.status() == StatusCode::UNAUTHORIZED
                && self
                    .connection
                    .wait_for_new_key(&client, NEW_KEY_WAIT)
                    .await;
            if !has_new_key {
                return Err(http::refusal(&client.url, response).await);
            }
        }
    }
}

impl Exchange<'_> {
    fn request(self, client: &AgentClient, session: &Session) -> RequestBuilder {
        let mut request = match self {
            Self::Initialize(message) | Self::Request(message) => client
                .request(Method::POST)
                .header(header::CONTENT_TYPE, "application/json")
                .body(message.to_owned()),
            Self::OpenStream => client.request(Method::GET),
        };
        if let Some(id) = &session.id {
            request = request.header(SESSION_HEADER, id);
        }
        if let Some(revision) = &session.revision {
            request = request.header(REVISION_HEADER, revision);
        }
        request
    }

    fn is_overdue(self, start: Instant) -> bool {
        matches!(self, Self::Request(_)) && start.elapsed() >= PATIENCE
    }

    /// A 400 to a message carries a JSON-RPC error, which is for the client to read.
    fn is_answered_by(self, status: StatusCode) -> bool {
        let is_message = !matches!(self, Self::OpenStream);
        status.is_success() || (is_message && status == StatusCode::BAD_REQUEST)
    }
}

/// Reads a JSON-RPC answer. Whatever else is at the URL, such as a proxy's error page, must stay
/// off standard output.
async fn read_answer(response: Response) -> ClientResult<String> {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
        #[serde(default)]
        id: Value,
        #[serde(default)]
        error: Value,
    }

    let url = response.url().clone();
    let text = response
        .text()
        .await
        .map_err(|error| ClientError::transport(&url, &error))?;
    let Ok(answer) = serde_json::from_str::<Answer>(&text) else {
        return Err(ClientError::unreachable(&url, "this is not MCP"));
    };
    // The server could not read the request's id. Without one, the client would wait for ever.
    if answer.id.is_null() {
        let cause = answer.error["message"].as_str().unwrap_or_default();
        return Err(ClientError::refused(cause));
    }
    Ok(text)
}
